"""SQL over the documents' tables: `names` finds them, and `statement` has `engine` run one."""
