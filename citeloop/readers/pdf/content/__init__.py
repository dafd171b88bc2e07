"""What stands on a page and where, as PDFium or OCR tells it."""
