"""One way to write a table down, and the same table in each format.

Cells are parted by bars. `<` and `^` merge a cell into its neighbour, and `*` makes it bold.
"""

import csv
import io

import docx
import openpyxl
import pptx
from openpyxl.styles import Font

from tests.readers.files import read, saved


def _cells(layout):
    """Each cell as its row, column, last row, last column, text and weight."""
    grid = [[cell.strip() for cell in line.split("|")] for line in layout]
    width = max(map(len, grid))
    grid = [row + [""] * (width - len(row)) for row in grid]
    cells = []
    for top, row in enumerate(grid):
        for left, text in enumerate(row):
            if text in ("<", "^"):
                continue
            bottom, right = top, left
            while right + 1 < width and row[right + 1] == "<":
                right += 1
            while bottom + 1 < len(grid) and grid[bottom + 1][left] == "^":
                bottom += 1
            cells.append((top, left, bottom, right, text.lstrip("*"), text.startswith("*")))
    return cells, len(grid), width


def as_csv(layout):
    cells, height, width = _cells(layout)
    rows = [[""] * width for _ in range(height)]
    for top, left, _, _, text, _ in cells:
        rows[top][left] = text
    csv.writer(buffer := io.StringIO()).writerows(rows)
    return buffer.getvalue()


def as_html(layout):
    cells, height, _ = _cells(layout)
    rows = ["<tr>"] * height
    for top, left, bottom, right, text, bold in cells:
        spans = f"rowspan={bottom - top + 1} colspan={right - left + 1}"
        rows[top] += f"<td {spans}>{f'<b>{text}</b>' if bold else text}"
    return f"<table>{''.join(rows)}</table>"


def as_xlsx(layout):
    book = openpyxl.Workbook()
    for top, left, bottom, right, text, bold in _cells(layout)[0]:
        book.active.cell(top + 1, left + 1, text).font = Font(bold=bold)
        if (top, left) != (bottom, right):
            book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book)


def as_docx(layout):
    cells, height, width = _cells(layout)
    document = docx.Document()
    table = document.add_table(height, width)
    for top, left, bottom, right, text, bold in cells:
        cell = table.cell(top, left).merge(table.cell(bottom, right))
        cell.paragraphs[0].add_run(text).bold = bold
    return saved(document)


def as_pptx(layout):
    cells, height, width = _cells(layout)
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    table = shapes.add_table(height, width, 0, 0, 100, 100).table
    for top, left, bottom, right, text, bold in cells:
        if (top, left) != (bottom, right):
            table.cell(top, left).merge(table.cell(bottom, right))
        run = table.cell(top, left).text_frame.paragraphs[0].add_run()
        run.text, run.font.bold = text, bold
    return saved(deck)


WRITERS = {"csv": as_csv, "html": as_html, "xlsx": as_xlsx, "docx": as_docx, "pptx": as_pptx}


def table_lines(*layout, saved_as="html"):
    text = read(WRITERS[saved_as](layout), f"table.{saved_as}").text
    return [line for line in text.removeprefix("Sheet\n").split("\n") if line]
