"""Gets the built-in chat model ready as one GGUF file.

Every command calls this, so once the file is there it uses no network and no heavy import.
"""

import hashlib
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from citeloop.errors import ConfigurationError
from citeloop.inference import hub
from citeloop.inference.cache import build_once, read_record, slug, write_record
from citeloop.inference.fallback import FailedCheckError, load_with_fallback
from citeloop.inference.llama_server import prepare_openmp
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.settings import Settings

FIRST_CHOICE = "Qwen/Qwen3-4B-GGUF"
FALLBACK = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Part of a converted file's name. Raise it when the converter writes something else.
CONVERSION_VERSION = 1

_CONFIG_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
_TEMPLATE = "chat_template.jinja"
_WEIGHTS = "model.safetensors"
_WEIGHTS_PART = re.compile(r"model-\d{5}-of-(?P<count>\d{5})\.safetensors")
_KNOWN_FILES = {FIRST_CHOICE: "Qwen3-4B-Q4_K_M.gguf", FALLBACK: _WEIGHTS}
_PREFERRED_PRECISIONS = ("q4_k_m", "q4_0", "q4", "q5", "q6", "q8")
# An image projector, or one part of a split model.
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|-\d{5}-of-\d{5}")
_CHECK_QUESTION = "The ferry is called Marigold. What is the ferry called? Answer in one word."
_CHECK_ANSWER = "marigold"


def prepare_chat_model(settings: Settings, reporter: Reporter = LOG_REPORTER) -> Path:
    """Download, convert and check the model that `settings.model` names, as far as needed."""
    if settings.model_provider != "local":
        raise ConfigurationError(
            f"{settings.model} is not a built-in model. Set CITELOOP_MODEL to local."
        )
    prepare_openmp(settings.cache, reporter)
    store = settings.cache / "chat"
    if name := settings.model_name:
        path = Path(name).expanduser()
        if path.exists() or name.startswith(("/", ".", "~")) or path.suffix == ".gguf":
            return _from_disk(path.resolve(), store, reporter)
        return _from_hub(name, store, reporter)

    def load(repository: str) -> Path:
        model = _from_hub(repository, store, reporter)
        if repository == FIRST_CHOICE:
            passed = store / f"{slug(repository)}.checked"
            build_once(
                passed,
                lambda temporary: _check_and_mark(model, settings.cache, temporary, reporter),
            )
        return model

    return load_with_fallback(
        "chat", FIRST_CHOICE, FALLBACK, load, cache=settings.cache, reporter=reporter
    )


def check_chat_model(model: Path, cache: Path) -> None:
    """Raise `FailedCheckError` unless the model loads and can repeat a name that it was told."""
    command = [sys.executable, "-P", "-m", "citeloop.inference.llama_server"]
    asked = subprocess.run(
        [*command, str(model), str(cache), _CHECK_QUESTION],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if _CHECK_ANSWER not in asked.stdout.decode(errors="replace").lower():
        fault = "did not load" if asked.returncode else "got a known answer wrong"
        raise FailedCheckError(f"{model.name} {fault}. Name another model in CITELOOP_MODEL.")


def _check_and_mark(model: Path, cache: Path, marker: Path, reporter: Reporter) -> None:
    reporter.say("Checking the chat model on a known answer, once.")
    check_chat_model(model, cache)
    marker.touch()


def _from_disk(path: Path, store: Path, reporter: Reporter) -> Path:
    if not path.exists():
        raise ConfigurationError(
            f"There is no model at {path}. Write local:<GGUF file, folder or repository>."
        )
    if path.is_dir():
        path /= _best_file(str(path), [file.name for file in path.iterdir()])
    if not (weights := [path.with_name(name) for name in _weights_files(path.name)]):
        return _require_gguf(path)
    statuses = ((file, file.stat()) for file in weights if file.exists())
    identity = " ".join(f"{file!a} {one.st_size} {one.st_mtime_ns}" for file, one in statuses)
    name = hashlib.sha256(identity.encode()).hexdigest()[:16]
    return _converted(name, lambda: weights, store, reporter)


def _from_hub(repository: str, store: Path, reporter: Reporter) -> Path:
    def record_file(temporary: Path) -> None:
        file = _KNOWN_FILES.get(repository) or _best_file(repository, hub.list_files(repository))
        write_record(temporary, {"file": file})

    file: str = read_record(build_once(store / f"{slug(repository)}.json", record_file))["file"]
    if weights := _weights_files(file):
        fetch = partial(_fetch_convertible, repository, weights, reporter)
        return _converted(slug(repository), fetch, store, reporter)
    return _require_gguf(hub.fetch(repository, [file], reporter=reporter).folder / file)


def _best_file(source: str, files: Sequence[str]) -> str:
    whole = sorted(f for f in files if f.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(f))
    preferred = [f for precision in _PREFERRED_PRECISIONS for f in whole if precision in f.lower()]
    if candidates := [*preferred, *whole, *filter(_weights_files, files)]:
        return candidates[0]
    raise ConfigurationError(
        f"{source} has neither a GGUF model in one file nor a {_WEIGHTS}. "
        "Name another, or the path of a split GGUF model's first part.",
        code="unsupported_model",
    )


def _weights_files(file: str) -> list[str]:
    """All parts of the safetensors weights that `file` belongs to. None for any other file."""
    if part := _WEIGHTS_PART.fullmatch(file):
        numbers = range(1, int(part["count"]) + 1)
        return [f"model-{number:05}-of-{part['count']}.safetensors" for number in numbers]
    return [file] if file == _WEIGHTS else []


def _require_gguf(path: Path) -> Path:
    try:
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                return path
        fault = "it is not a GGUF file"
    except OSError as error:
        fault = str(error.strerror).lower()
    raise FailedCheckError(f"Cannot use {path}: {fault}. Name another model in CITELOOP_MODEL.")


def _fetch_convertible(repository: str, weights: Sequence[str], reporter: Reporter) -> list[Path]:
    from citeloop.inference.llama_gguf import chat_template, require_convertible

    described = hub.fetch(repository, _CONFIG_FILES, reporter=reporter)
    fetch = partial(hub.fetch, repository, revision=described.revision, reporter=reporter)
    if not chat_template(described.folder):
        with suppress(hub.HubRefusedError):  # Its lack is then the reason for the refusal.
            fetch([_TEMPLATE])
    require_convertible(described.folder)
    folder = fetch(weights).folder
    return [folder / file for file in weights]


def _converted(
    name: str, source: Callable[[], list[Path]], store: Path, reporter: Reporter
) -> Path:
    def build(temporary: Path) -> None:
        from citeloop.inference.llama_gguf import convert

        convert(source(), temporary, reporter)

    return build_once(store / f"{name}.v{CONVERSION_VERSION}.gguf", build)
