"""E-mail, and web pages that were saved as one MIME file."""

import contextlib
import email
import email.policy
from email.message import MIMEPart

from citeloop.knowledge.readers import html
from citeloop.knowledge.readers.decoding import decode
from citeloop.knowledge.readers.draft import Draft, one_line
from citeloop.knowledge.readers.source import Source


def read(source: Source, draft: Draft) -> None:
    message = email.message_from_bytes(source.data, policy=email.policy.default)
    draft.heading(message.get("Subject", ""))
    draft.items(
        f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if message[name]
    )
    if (body := message.get_body(("html", "plain"))) is not None:
        if body.get_content_subtype() == "html":
            html.write(_text(body), draft)
        else:
            draft.paragraph(_text(body))
    attached = [one_line(part.get_filename() or "") for part in message.iter_attachments()]
    if names := ", ".join(filter(None, attached)):
        draft.warnings.append(f"Its attachments were not read: {names[:300]}.")


def _text(part: MIMEPart) -> str:
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    with contextlib.suppress(LookupError, ValueError):
        return data.decode(part.get_content_charset("ascii"))
    return decode(data)
