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
    is_comparison: bool = False
    """For the built-in model: what is shown are the two sides of a comparison."""
    lead: str = ""
    """For the built-in model: what to search for next, since this is half of an answer."""
