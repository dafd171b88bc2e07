"""Makes OpenDocument files, EPUB books and the XML of Excel 2003."""

from tests.readers.files import zipped

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_PREFIXES = {name: name for name in ("office", "text", "table", "style", "presentation")}
_PREFIXES |= {"draw": "drawing", "fo": "xsl-fo-compatible", "dc": "dc"}
NAMESPACES = " ".join(f'xmlns:{key}="{_OASIS}:{name}:1.0"' for key, name in _PREFIXES.items())


def open_document(kind, body, styles="", master="", flat=False):
    """`kind` is text, spreadsheet or presentation."""
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    master = f"<office:master-styles>{master}</office:master-styles>"
    content = (
        f"<office:automatic-styles>{styles}</office:automatic-styles>{master * flat}"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    )
    if flat:
        root = f'office:document {NAMESPACES} office:mimetype="{media_type}"'
        return f'<?xml version="1.0"?>\n<{root}>{content}</office:document>'.encode()
    parts = {"content": content, "styles": master}
    return zipped(
        {"mimetype": media_type}
        | {
            f"{name}.xml": f"<office:document-{name} {NAMESPACES}>{xml}</office:document-{name}>"
            for name, xml in parts.items()
        }
    )


def open_cell(text="", **attributes):
    """A keyword such as `office_date_value` is the attribute `office:date-value`."""
    spelt = (f'{k.replace("_", ":", 1).replace("_", "-")}="{v}"' for k, v in attributes.items())
    shown = f"<text:p>{text}</text:p>" if text else ""
    return f"<table:table-cell {' '.join(spelt)}>{shown}</table:table-cell>"


def open_table(rows, name="Menu"):
    cells = ("".join(c if c.startswith("<") else open_cell(c) for c in row) for row in rows)
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    return f'<table:table table:name="{name}">{body}</table:table>'


def epub_parts(*chapters, css=""):
    """The archive lists the chapters backwards, since only the spine gives their order."""
    numbers = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="text/part%20{n}.xhtml" media-type="application/xhtml+xml"/>'
        for n in numbers
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    head = '<head><link rel="stylesheet" href="../book.css"/></head>'
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
        "book/all.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
        "book/book.css": css,
    } | {
        f"book/text/part {n}.xhtml": f"<html>{head}<body>{chapters[n]}</body></html>"
        for n in reversed(numbers)
    }


def excel_xml(rows, styles=""):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return (
        '<?xml version="1.0"?>\n<?mso-application progid="Excel.Sheet"?>\n'
        f'<Workbook xmlns="{space}" xmlns:ss="{space}"><Styles>{styles}</Styles>'
        f'<Worksheet ss:Name="Menu"><Table>{rows}</Table></Worksheet></Workbook>'
    )


def xml_cell(value, kind="String", **attributes):
    spelt = "".join(f' ss:{name}="{given}"' for name, given in attributes.items())
    return f'<Cell{spelt}><Data ss:Type="{kind}">{value}</Data></Cell>'
