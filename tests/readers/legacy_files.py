"""Makes files in Office's binary formats, each with the fewest records that will do."""

import io
import struct

import xlwt
from aspose.email_foss.cfb import CFBDocument, CFBStorage, CFBStream, CFBWriter

from tests.readers.files import relationships, zipped

# A Word character property, and the byte that switches it on.
RAISED, STRUCK, DELETED, HIDDEN = b"\x48\x2a\1", b"\x37\x08\1", b"\x00\x08\1", b"\x3c\x08\1"


def compound_file(streams):
    children = [CFBStream(name, data) for name, data in streams.items()]
    return CFBWriter.to_bytes(CFBDocument(CFBStorage("Root Entry", children=children)))


def doc_file(*runs, flags=0):
    """A Word 97 file of one paragraph. A run is its text, or its text and its properties."""
    runs = [(run, b"") if isinstance(run, str) else run for run in (*runs, "\r")]
    text = "".join(text for text, _ in runs).encode("utf-16-le")
    edges = [1024]
    for run, _ in runs:
        edges.append(edges[-1] + 2 * len(run))
    characters = bytearray(512)
    struct.pack_into(f"<{len(edges)}I", characters, 0, *edges)
    for index, (_, properties) in enumerate(runs):
        if properties:
            start = 256 + 8 * index
            characters[4 * len(edges) + index] = start // 2
            characters[start : start + 4] = bytes([len(properties)]) + properties
    characters[511] = len(runs)
    paragraphs = struct.pack("<2I", edges[0], edges[-1]).ljust(511, b"\0") + b"\1"
    tables = {
        12: struct.pack("<3I", edges[0], edges[-1], 4),  # The page of character properties.
        13: struct.pack("<3I", edges[0], edges[-1], 5),  # That of paragraph properties.
        33: struct.pack("<BI2IHIH", 2, 16, 0, len(text) // 2, 0, edges[0], 0),  # The one piece.
    }
    header = bytearray(1024)
    struct.pack_into("<HH6xH", header, 0, 0xA5EC, 0xC1, 0x1204 | flags)
    struct.pack_into("<H28xHI8xI", header, 32, 14, 22, 3072, len(text) // 2)
    struct.pack_into("<H", header, 152, 93)
    table_stream = b""
    for index, table in tables.items():
        struct.pack_into("<2I", header, 154 + 8 * index, len(table_stream), len(table))
        table_stream += table
    main = bytes(header) + text.ljust(1024, b"\0") + characters + paragraphs
    return compound_file({"WordDocument": main, "1Table": table_stream})


def _atom(kind, body=b"", instance=0, version=0):
    return struct.pack("<HHI", instance << 4 | version, kind, len(body)) + body


def _container(kind, *children, instance=0):
    return _atom(kind, b"".join(children), instance, version=15)


def text_box(text, left=0, top=0, width=1000, height=200, title=False, raised=0):
    """A shape for `ppt_file`. `raised` is how many of its last characters are raised."""
    styles = struct.pack("<IHI", len(text) + 1, 0, 0) + struct.pack("<II", len(text) - raised, 0)
    styles += struct.pack("<IIh", raised + 1, 1 << 19, 30 * bool(raised))
    placeholder = _container(0xF011, _atom(3011, struct.pack("<IBBH", 0, 13, 0, 0)))
    return _container(
        0xF004,
        _atom(0xF00A, struct.pack("<II", 1025, 0xA00), instance=202, version=2),
        _atom(0xF010, struct.pack("<4h", top, left, left + width, top + height)),
        placeholder if title else b"",
        _container(
            0xF00D,
            _atom(3999, struct.pack("<I", 0 if title else 4)),
            _atom(4000, text.encode("utf-16-le")),
            _atom(4001, styles),
        ),
    )


def ppt_file(*slides, token=0xE391C05F):
    """A PowerPoint 97 file. Each slide is a list of text boxes."""
    listed = (_atom(1011, struct.pack("<5I", 2 + n, 0, 0, 256 + n, 0)) for n in range(len(slides)))
    size = _atom(1001, struct.pack("<2i", 5760, 4320).ljust(40, b"\0"), version=1)
    objects = [_container(1000, size, _container(4080, *listed))]
    group = _container(0xF004, _atom(0xF009, bytes(16), version=1))
    for boxes in slides:
        drawing = _container(1036, _container(0xF002, _container(0xF003, group, *boxes)))
        objects.append(_container(1006, _atom(1007, bytes(24), version=2), drawing))
    offsets = [sum(map(len, objects[:n])) for n in range(len(objects))]
    stream = b"".join(objects)
    directory = _atom(6002, struct.pack(f"<{len(offsets) + 1}I", len(offsets) << 20 | 1, *offsets))
    edit = _atom(4085, struct.pack("<7I", 256, 0x03000000, 0, len(stream), 1, len(objects), 1))
    user = _atom(4086, struct.pack("<3I", 20, token, len(stream + directory)).ljust(24, b"\0"))
    return compound_file({"PowerPoint Document": stream + directory + edit, "Current User": user})


def xls_book(rows):
    """A cell is its value, or its value and its number format."""
    book = xlwt.Workbook()
    sheet = book.add_sheet("Menu")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            if value is not None:
                sheet.write(number, column, value, xlwt.easyxf(num_format_str=code))
    return book, sheet


def xls_file(rows):
    buffer = io.BytesIO()
    xls_book(rows)[0].save(buffer)
    return buffer.getvalue()


def _record(kind, body=b""):
    """No kind needs over two bytes here, and no size over one."""
    head = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
    return bytes([*head, len(body)]) + body


def _string(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb_file(rows, merged=()):
    """Cells as for `xls_book`. A merged range is its top, bottom, left and right."""
    codes, cells = ["General"], b""
    for number, row in enumerate(rows):
        cells += _record(0, struct.pack("<I13x", number))
        for column, cell in enumerate(row):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            codes.append(code)
            place = struct.pack("<II", column, len(codes) - 1)
            if isinstance(value, str):
                cells += _record(6, place + _string(value))
            elif value is not None:
                cells += _record(5, place + struct.pack("<d", value))
    count = struct.pack("<I", len(codes))
    styles = [
        _record(615, count),
        *(_record(44, struct.pack("<H", 164 + n) + _string(c)) for n, c in enumerate(codes)),
        _record(616) + _record(617, count),
        *(_record(47, struct.pack("<2xH12x", 164 + n)) for n in range(len(codes))),
        _record(618),
    ]
    extent = _record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1))
    ranges = b"".join(_record(176, struct.pack("<4I", *each)) for each in merged)
    sheet = _record(156, bytes(8) + _string("worksheet") + _string("Menu"))
    return zipped(
        {
            "_rels/.rels": relationships(officeDocument="xl/workbook.bin"),
            "xl/workbook.bin": sheet + _record(144) + _record(132),
            "xl/_rels/workbook.bin.rels": relationships(
                worksheet="worksheets/sheet1.bin", styles="styles.bin"
            ),
            "xl/styles.bin": b"".join(styles),
            "xl/worksheets/sheet1.bin": extent + _record(145) + cells + _record(146) + ranges,
        }
    )
