"""PDF, which says where each letter is drawn and little else.

`content` takes the text, the rules and the form fields from each page, or has OCR find the text.
`layout` then works out what a reader of the page would see: columns, tables and paragraphs.
"""
