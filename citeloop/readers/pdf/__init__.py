"""PDF: characters to lines, lines to blocks."""
