"""Whoever shows a citation says so if its document is no longer what was quoted."""

from citeloop.client import Client
from citeloop.errors import CiteloopError, NotFoundError
from citeloop.schemas import Citation


def staleness(client: Client, citation: Citation) -> str | None:
    """A clause that warns the reader, or None if the citation is current or of no document."""
    if citation.kind != "document":
        return None
    try:
        version = client.read(citation.source, length=1).version
    except NotFoundError:
        return "the document has been removed since"
    except CiteloopError:
        return "the document cannot be read just now"
    return None if version == citation.version else "the document has changed since"
