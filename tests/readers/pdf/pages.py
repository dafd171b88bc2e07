"""Draws what the tests of PDF layout read."""

from tests.readers.files import pdf_file, show


def column(*texts, x=72, y=700, step=14, **style):
    return "".join(show(text, x, y - step * n, **style) for n, text in enumerate(texts))


def row(cells, y, xs=(72, 220, 320, 420, 500), **style):
    return "".join(show(cell, x, y, **style) for cell, x in zip(cells, xs, strict=False) if cell)


def table(*rows, y=700, step=16, **style):
    return "".join(row(cells, y - step * n, **style) for n, cells in enumerate(rows))


def rule(x0, y0, x1, y1):
    return f"{x0} {y0} m {x1} {y1} l S\n"


def grid(xs, ys):
    across = "".join(rule(xs[0], y, xs[-1], y) for y in ys)
    return across + "".join(rule(x, ys[0], x, ys[-1]) for x in xs)


def with_map(content, letters):
    """A file whose Plain font maps the codes a, b, c... to `letters`, as a subset font does."""
    pairs = " ".join(
        f"<{97 + n:02x}> <{text.encode('utf-16-be').hex()}>" for n, text in enumerate(letters)
    )
    cmap = f"begincmap {len(letters)} beginbfchar {pairs} endbfchar endcmap"
    return with_font(pdf_file(content, cmap), "/BaseFont /Helvetica /ToUnicode 6 0 R")


def with_font(data, entries):
    """PDFium rebuilds the table of offsets that this spoils."""
    return data.replace(b"/BaseFont /Helvetica>>", f"{entries}>>".encode())
