"""A document's own title and date. Search ranks and filters by them, so in doubt there is none."""
