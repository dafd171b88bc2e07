"""Reading, storing and searching documents."""
