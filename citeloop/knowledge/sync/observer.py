"""How whoever runs a step of a sync follows it, and stops it."""


class SyncObserver:
    """It stops a step by raising, and finished work stays finished."""

    def check(self) -> None:
        """Called between small steps."""

    def files_read(self, done: int, path: str) -> None:
        """`done` files of the batch are searchable, `path` the last of them."""

    def working(self, done: int, path: str, page: int, pages: int) -> None:
        """How far a long file has come."""

    def recognised(self) -> None:
        """One more page is stored, and will not need OCR again."""

    def embedded(self, share: float, chunks: int) -> None:
        """This `share` of the slice has its vectors, `chunks` of them from this run."""
