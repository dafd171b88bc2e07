"""The first-choice model, or its stand-by: decided once, so that an index keeps its embedder."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from citeloop.errors import ConfigurationError
from citeloop.inference.cache import build_once, read_record, write_record
from citeloop.inference.hub import RefusedError, cached_revision
from citeloop.progress import LOG_REPORTER, Reporter

Model = TypeVar("Model")


class FailedCheckError(ConfigurationError):
    """A model does not load, or gets a known answer wrong."""

    code = "model_check_failed"


def choose(
    role: str,
    first: str,
    stand_by: str,
    load: Callable[[str], Model],
    *,
    cache: Path,
    reporter: Reporter = LOG_REPORTER,
) -> Model:
    """Load the model on record for `role`, deciding first if there is none.

    Only a definite refusal or a failed check moves to the stand-by. A network fault decides
    nothing, and neither does a hub that refuses both.
    """
    record = cache / "choices" / f"{role}.json"
    loaded: list[Model] = []

    def decide(draft: Path) -> None:
        name, reason = first, None
        try:
            loaded.append(load(first))
        except (RefusedError, FailedCheckError) as error:
            name, reason = stand_by, str(error).partition(". ")[0].rstrip(".")
            reporter.say(
                f"{reason}. The {role} model is {stand_by} instead; "
                f"delete {record} to try the first choice again."
            )
            loaded.append(load(stand_by))
        write_record(draft, {"model": name, "revision": cached_revision(name), "reason": reason})

    build_once(record, decide)
    return loaded[0] if loaded else load(read_record(record)["model"])
