"""How an encoder must be used, read once from its repository or folder and kept in the cache."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from citeloop.errors import ConfigurationError
from citeloop.inference import hub
from citeloop.inference.cache import build_once, read_record, slug, write_record
from citeloop.progress import Reporter

# Raise it when the same model would give another spec or graph.
LAYOUT_VERSION = 1
DEFAULT_WINDOW = 512

CONFIG_FILES = (
    "config.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)
# These families need prefixes that their own files do not name: (query, document).
PREFIXES = {
    r"nomic.bert|nomic-embed-text": ("search_query: ", "search_document: "),
    r"\be5-(small|base|large)(?!-instruct)": ("query: ", "passage: "),
}


@dataclass(frozen=True)
class EncoderSpec:
    name: str
    """What an index remembers: the repository, or a hash of the folder's model."""
    source: str
    revision: str | None
    """None for a folder."""
    files: list[str]
    architecture: str
    window: int
    pooling: str
    extra_layers: list[str]
    query_prefix: str
    document_prefix: str

    def fetch(self, files: Sequence[str], reporter: Reporter) -> Path:
        """The folder that holds `files`."""
        if self.revision is None:
            return Path(self.source)
        return hub.fetch(self.source, files, revision=self.revision, reporter=reporter).folder


def cache_folder_for(model: str, cache: Path) -> Path:
    """Where everything made from `model` is kept. A folder gets a new one when it changes."""
    key = model
    if folder := _as_folder(model):
        stats = [(name, (folder / name).stat()) for name in _model_files(folder)]
        state = repr([folder, *((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)])
        key = f"folder-{hashlib.sha256(state.encode()).hexdigest()[:16]}"
    return cache / "encoders" / f"{slug(key)}-v{LAYOUT_VERSION}"


def read_spec(model: str, cache_folder: Path, reporter: Reporter) -> EncoderSpec:
    def write(temporary: Path) -> None:
        write_record(temporary, asdict(_describe(model, reporter)))

    return EncoderSpec(**read_record(build_once(cache_folder / "card.json", write)))


def _as_folder(model: str) -> Path | None:
    path = Path(model).expanduser()
    return path.resolve() if path.is_dir() else None


def _model_files(folder: Path) -> list[str]:
    endings = (".json", ".txt", ".model", ".safetensors", ".bin", ".onnx", ".onnx_data")
    found = [*folder.glob("*"), *folder.glob("[!.]*/*")]
    return sorted(
        path.relative_to(folder).as_posix()
        for path in found
        if path.suffix in endings and path.is_file()
    )


def _describe(model: str, reporter: Reporter) -> EncoderSpec:
    folder = _as_folder(model)
    files = _model_files(folder) if folder else hub.list_files(model)
    if "config.json" not in files:
        raise ConfigurationError(
            f"{model} has no config.json. Set CITELOOP_EMBEDDING_MODEL to a "
            "sentence-transformers model, or unset it."
        )
    if folder:
        name, source, revision = f"folder:{_content_hash(folder, files)}", str(folder), None
    else:
        present = [file for file in CONFIG_FILES if file in files]
        cached = hub.fetch(model, present, reporter=reporter)
        name, source, revision, folder = model, model, cached.revision, cached.folder
    config, tokenizer, modules, sentence, usage, pooling = (
        _read_json(folder / file) for file in CONFIG_FILES
    )
    layers = [module["type"].rpartition(".")[2] for module in modules]
    architecture = _architecture(config)
    query_prefix, document_prefix = _prefixes(f"{architecture} {Path(model).name}", usage)
    return EncoderSpec(
        name=name,
        source=source,
        revision=revision,
        files=files,
        architecture=architecture,
        window=_window(config, tokenizer, sentence),
        pooling=_pooling(pooling),
        extra_layers=sorted(set(layers) - {"Transformer", "Pooling", "Normalize"}),
        query_prefix=query_prefix,
        document_prefix=document_prefix,
    )


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise ConfigurationError(f"Cannot read {path} ({error}). Copy the model again.") from error


def _content_hash(folder: Path, files: Sequence[str]) -> str:
    """The same on every host, wherever the folder is mounted."""
    digest = hashlib.sha256()
    for name in files:
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _architecture(config: dict[str, Any]) -> str:
    """Plain "bert" only for the original design, which is all that our converter knows."""
    kind: str = config.get("model_type", "unknown")
    original = (
        config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )
    return "modified bert" if kind == "bert" and not original else kind


def _window(config: dict[str, Any], tokenizer: dict[str, Any], sentence: dict[str, Any]) -> int:
    limits = [
        sentence.get("max_seq_length"),
        tokenizer.get("model_max_length"),
        config.get("max_position_embeddings"),
        config.get("max_trained_positions"),
    ]
    # A tokenizer with no limit states 10**30.
    return min((int(limit) for limit in limits if limit and limit < 1e9), default=DEFAULT_WINDOW)


def _pooling(config: dict[str, Any]) -> str:
    """Older repositories have a flag for each mode; newer ones name the mode."""
    if mode := config.get("pooling_mode"):
        return mode if isinstance(mode, str) else "+".join(mode)
    flags = [key.removeprefix("pooling_mode_") for key, value in config.items() if value is True]
    modes = [re.sub(r"_tokens?$", "", flag) for flag in flags if flag != "include_prompt"]
    return "+".join(modes) or "mean"


def _prefixes(family: str, usage: dict[str, Any]) -> tuple[str, str]:
    prompts = usage.get("prompts") or {}
    named = (prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or "")
    known = (pair for pattern, pair in PREFIXES.items() if re.search(pattern, family))
    return named if any(named) else next(known, named)
