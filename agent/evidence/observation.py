"""A tool's result, as references into the ledger."""

from pydantic import BaseModel


class Shown(BaseModel):
    """Evidence as the model sees it: whole, or as the excerpt in `text`."""

    n: int
    text: str | None = None


class Observation(BaseModel):
    """A tool's result. Only what is `shown` can be cited."""

    preface: str = ""
    shown: list[Shown] = []
    footer: str = ""
    failed: bool = False
    strength: float = 0.0
    """How well its evidence bears on the question, from 0 to 1."""
    shortenings: int = 0
