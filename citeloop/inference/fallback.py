"""The first-choice model, or its fallback: decided once, so that an index keeps its embedder."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from citeloop.errors import ConfigurationError
from citeloop.inference.cache import build_once, read_record, write_record
from citeloop.inference.hub import HubRefusedError, cached_revision
from citeloop.progress import LOG_REPORTER, Reporter

Model = TypeVar("Model")


class FailedCheckError(ConfigurationError):
    """A model does not load, or gets a known answer wrong."""

    code = "model_check_failed"


def load_with_fallback(
    role: str,
    first: str,
    fallback: str,
    load: Callable[[str], Model],
    *,
    cache: Path,
    reporter: Reporter = LOG_REPORTER,
) -> Model:
    """Load the model on record for `role`, deciding first if there is none.

    Only a definite refusal or a failed check moves to the fallback. A network fault decides
    nothing, and neither does a hub that refuses both.
    """
    record = cache / "choices" / f"{role}.json"
    loaded: list[Model] = []

    def decide(temporary: Path) -> None:
        name, reason = first, None
        try:
            loaded.append(load(first))
        except (HubRefusedError, FailedCheckError) as error:
            name, reason = fallback, str(error).partition(". ")[0].rstrip(".")
            reporter.say(
                f"{reason}. The {role} model is {fallback} instead; "
                f"delete {record} to try the first choice again."
            )
            loaded.append(load(fallback))
        write_record(
            temporary, {"model": name, "revision": cached_revision(name), "reason": reason}
        )

    build_once(record, decide)
    return loaded[0] if loaded else load(read_record(record)["model"])
