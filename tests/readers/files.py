"""Makes the files that the tests read."""

import io
import zipfile

import docx
import openpyxl
import pytest

from citeloop.errors import UnreadableFileError
from citeloop.readers import extract
from citeloop.readers.extraction import landmark_at
from citeloop.settings.reading import ReadingSettings

OFFICE = "http://schemas.openxmlformats.org"
NAMESPACES = (
    f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" '
    f'xmlns:m="{OFFICE}/officeDocument/2006/math" '
    f'xmlns:r="{OFFICE}/officeDocument/2006/relationships" '
    f'xmlns:mc="{OFFICE}/markup-compatibility/2006" '
    f'xmlns:a="{OFFICE}/drawingml/2006/main"'
)
DEFAULTS = ReadingSettings.model_construct()


def read(data, name="file.txt", **limits):
    data = data.encode() if isinstance(data, str) else data
    return extract(data, name, DEFAULTS.model_copy(update=limits))


def lines(data, name="file.txt"):
    return [line for line in read(data, name).text.split("\n") if line]


def refusal(data, name="file.txt", **limits):
    with pytest.raises(UnreadableFileError) as raised:
        read(data, name, **limits)
    return raised.value


def place_of(extraction, phrase):
    landmark = landmark_at(extraction.landmarks, extraction.text.index(phrase))
    return landmark.page, landmark.heading


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def relationships(**targets):
    """Each keyword is both the id and the kind of one relationship."""
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{entries}</Relationships>'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(r if r.startswith('<') else run(r) for r in runs)}</w:p>"


def word_file(body, **parts):
    """A bare .docx from XML, for what python-docx cannot write. A keyword is a kind of part."""
    return zipped(
        {
            "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relationships(**{k: f"{k}.xml" for k in parts}),
            **{f"word/{k}.xml": f"<w:{k} {NAMESPACES}>{xml}</w:{k}>" for k, xml in parts.items()},
        }
    )


def word_table(rows):
    document = docx.Document()
    table = document.add_table(len(rows), len(rows[0]))
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    return document, table


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def show(text, x=72, y=700, size=11, font="Plain"):
    """A PDF operator that draws one string."""
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n"


SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"


def pdf_file(*pages, catalog="", page="", trailer=""):
    """Each page is a string of operators. Page n is object 2n + 1."""
    fonts = "".join(
        f"/{name} <</Type /Font /Subtype /Type1 /BaseFont /{face}>>"
        for name, face in {"Plain": "Helvetica", "Bold": "Helvetica-Bold"}.items()
    )
    kids = " ".join(f"{2 * n + 3} 0 R" for n in range(len(pages)))
    objects = [
        f"<</Type /Catalog /Pages 2 0 R {catalog}>>",
        f"<</Type /Pages /Kids [{kids}] /Count {len(pages)}>>",
    ]
    for n, content in enumerate(pages):
        objects += [
            f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {2 * n + 4} 0 R "
            f"/Resources <</Font <<{fonts}>>>> {page}>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        ]
    pieces, table, length = ["%PDF-1.4\n"], ["0000000000 65535 f \n"], 9
    for number, body in enumerate(objects, start=1):
        table.append(f"{length:010} 00000 n \n")
        pieces.append(f"{number} 0 obj\n{body}\nendobj\n")
        length += len(pieces[-1])
    end = f"trailer\n<</Size {len(table)} /Root 1 0 R {trailer}>>\nstartxref\n{length}\n%%EOF"
    return f"{''.join(pieces)}xref\n0 {len(table)}\n{''.join(table)}{end}".encode("latin-1")
