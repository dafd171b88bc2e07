"""Everything that must last, kept in Chroma. docs/documents.md describes the layout."""
