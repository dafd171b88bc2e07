"""Word documents."""

import io
import zipfile

from lxml import etree

from citeloop.knowledge.readers.draft import Draft
from citeloop.knowledge.readers.source import Source


def read(source: Source, draft: Draft) -> None:
    with zipfile.ZipFile(io.BytesIO(source.data)) as package:
        root = etree.fromstring(package.read("word/document.xml"))
    for paragraph in root.iter("{*}p"):
        draft.paragraph("".join(run.text or "" for run in paragraph.iter("{*}t")))
