"""One small file for each reader."""

from email.message import EmailMessage

import pptx
from aspose.email_foss.msg import MapiMessage

from tests.readers import files, legacy_files, xml_files

ROWS = [["Item", "Price"], ["Tea", "4"], ["Kvass", "12"]]
TABLE = "".join(f"<tr><td>{item}<td colspan=2>{price}" for item, price in ROWS)


def _presentation():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[1]).shapes.title.text = "Tea"
    return files.saved(deck)


def _letter():
    message = EmailMessage()
    message["Subject"], message["From"] = "Thé", "desk@example.org"
    message.set_content("See the file.")
    message.add_attachment("Item,Price\nTea,4", subtype="csv", filename="menu.csv")
    message.set_boundary("part")
    return message.as_bytes()


def _outlook_message():
    message = MapiMessage.create("Tea", "See the file.")
    message.add_attachment("menu.txt", b"Tea is 4.")
    message.add_embedded_message_attachment(MapiMessage.create("First", "Kvass is 12."))
    return message.to_bytes()


def samples():
    boxes = [
        legacy_files.text_box(text, 1000 * column, 200 * number)
        for number, row in enumerate(ROWS)
        for column, text in enumerate(row)
    ]
    cells = "".join(f"<Row>{''.join(map(xml_files.xml_cell, row))}</Row>" for row in ROWS)
    table = xml_files.open_table(ROWS)
    row = r"\trowd\cellx1000\cellx2000\pard\intbl {}\cell {}\cell\row ".format
    made = {
        "csv": "\n".join(map(",".join, ROWS)),
        "json": '{"menu": [{"item": "Tea", "price": 4}]}',
        "md": "# Menu\n\n| Item | Price |\n| --- | --- |\n| Tea | ~~5~~ 4 |\n",
        "html": f"<html><h1>Menu</h1><table>{TABLE}</table>",
        "pdf": files.pdf_file(files.show("Tea") + files.show("4", x=300)),
        "docx": files.word_file(files.paragraph("Tea is 4.")),
        "xlsx": files.saved(files.workbook(ROWS)),
        "pptx": _presentation(),
        "doc": legacy_files.doc_file("Tea is 10", ("6", legacy_files.RAISED)),
        "ppt": legacy_files.ppt_file(boxes),
        "xls": legacy_files.xls_file([*ROWS, ["Tax", (0.2, "0%")]]),
        "xlsb": legacy_files.xlsb_file([*ROWS, ["Tax", (0.2, "0%")]]),
        "xml": xml_files.excel_xml(cells),
        "rtf": r"{\rtf1\ansi Tea 10{\super 6}\par" + "".join(row(*r) for r in ROWS) + "}",
        "odt": xml_files.open_document("text", table),
        "ods": xml_files.open_document("spreadsheet", table),
        "odp": xml_files.open_document("presentation", f"<draw:page>{table}</draw:page>"),
        "epub": files.zipped(xml_files.epub_parts("<h1>Menu</h1><p>Tea is 4.</p>")),
        "eml": _letter(),
        "mbox": (b"From desk Tue Mar  4 09:12:00 2025\n" + _letter() + b"\n") * 2,
        "msg": _outlook_message(),
        "zip": files.zipped({"a.txt": "Tea is 4.", "b.eml": _letter()}),
    }
    return {
        f"menu.{suffix}": data.encode() if isinstance(data, str) else data
        for suffix, data in made.items()
    }
