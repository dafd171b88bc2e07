"""The small models: prepared once for each cache, and loaded once in each process.

Every command prepares them, so a runtime is imported only when a model is loaded.
"""

import threading
from collections.abc import Callable, Hashable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from citeloop.inference.cache import build_once, slug
from citeloop.inference.encoders.answer_finder import AnswerFinder
from citeloop.inference.encoders.cross_encoder import CrossEncoder
from citeloop.inference.encoders.embedder import Embedder
from citeloop.inference.encoders.entailment import EntailmentModel, Inference
from citeloop.inference.encoders.huggingface import HuggingFaceEmbedder, prepare_checkpoint
from citeloop.inference.encoders.multilingual import RotatedEmbedder, write_rotation
from citeloop.inference.encoders.onnx_embedder import OnnxEmbedder
from citeloop.inference.encoders.onnx_files import prepare_onnx
from citeloop.inference.encoders.sanity_check import check_embedder
from citeloop.inference.encoders.spec import EncoderSpec, cache_folder_for, read_spec
from citeloop.inference.fallback import load_with_fallback
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.settings import Settings

if TYPE_CHECKING:
    from citeloop.inference.encoders.bert_onnx import Output

__all__ = [
    "AnswerFinder",
    "CrossEncoder",
    "Embedder",
    "EntailmentModel",
    "Inference",
    "load_answer_finder",
    "load_embedder",
    "load_entailment",
    "load_multilingual",
    "load_relevance",
    "prepare_answer_finder",
    "prepare_embedder",
    "prepare_entailment",
    "prepare_relevance",
]

FIRST_CHOICE_EMBEDDER = "nomic-ai/nomic-embed-text-v1.5"
FALLBACK_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RELEVANCE_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
ANSWER_FINDER_MODEL = "deepset/tinyroberta-squad2"
ENTAILMENT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

Model = TypeVar("Model")

_loaded: dict[Hashable, object] = {}
_loading_embedder, _loading_for_check = threading.Lock(), threading.Lock()
# Their own, since a download that takes minutes must not hold up those who do without the model.
_loading_entailment, _loading_multilingual = threading.Lock(), threading.Lock()


def prepare_embedder(
    settings: Settings, reporter: Reporter = LOG_REPORTER
) -> Callable[[], Embedder]:
    """Download, convert and check whatever is missing. Calling the result loads the model."""
    if settings.embedding_model:
        return _prepare_embedder(settings.embedding_model, settings, reporter)
    prepare = partial(
        _prepare_embedder, settings=settings, reporter=reporter, check=FIRST_CHOICE_EMBEDDER
    )
    return load_with_fallback(
        "embedding",
        FIRST_CHOICE_EMBEDDER,
        FALLBACK_EMBEDDER,
        prepare,
        cache=settings.cache,
        reporter=reporter,
    )


def load_embedder(settings: Settings, reporter: Reporter = LOG_REPORTER) -> Embedder:
    key = (settings.embedding_model, settings.embedding_backend, settings.cache)
    with _loading_embedder:
        return _load_once(key, partial(prepare_embedder, settings, reporter))


def load_multilingual(settings: Settings, reporter: Reporter = LOG_REPORTER) -> Embedder:
    """The embedder for other languages, with vectors in the space of `load_embedder`'s."""
    english = load_embedder(settings, reporter)

    def prepare() -> Callable[[], Embedder]:
        spec, folder = _prepare_graph(MULTILINGUAL_EMBEDDER, "states", settings, reporter)
        fit = partial(write_rotation, spec, folder, english)
        rotation = build_once(folder.parent / f"to-{slug(english.name)}.npy", fit)
        return partial(RotatedEmbedder, spec, folder, rotation)

    with _loading_multilingual:
        return _load_once((RotatedEmbedder, english.name, settings.cache), prepare)


def prepare_relevance(
    settings: Settings, reporter: Reporter = LOG_REPORTER
) -> Callable[[], CrossEncoder]:
    """As `prepare_embedder`, for the cross-encoder."""
    return partial(CrossEncoder, *_prepare_graph(RELEVANCE_MODEL, "logits", settings, reporter))


def load_relevance(settings: Settings, reporter: Reporter = LOG_REPORTER) -> CrossEncoder:
    with _loading_for_check:
        return _load_once(
            (CrossEncoder, settings.cache), partial(prepare_relevance, settings, reporter)
        )


def prepare_answer_finder(
    settings: Settings, reporter: Reporter = LOG_REPORTER
) -> Callable[[], AnswerFinder]:
    """As `prepare_embedder`, for the answer finder."""
    return partial(AnswerFinder, *_prepare_graph(ANSWER_FINDER_MODEL, "spans", settings, reporter))


def load_answer_finder(settings: Settings, reporter: Reporter = LOG_REPORTER) -> AnswerFinder:
    with _loading_for_check:
        return _load_once(
            (AnswerFinder, settings.cache), partial(prepare_answer_finder, settings, reporter)
        )


def prepare_entailment(
    settings: Settings, reporter: Reporter = LOG_REPORTER
) -> Callable[[], EntailmentModel]:
    """As `prepare_embedder`, for the entailment model."""
    return partial(EntailmentModel, *_prepare_graph(ENTAILMENT_MODEL, "logits", settings, reporter))


def load_entailment(settings: Settings, reporter: Reporter = LOG_REPORTER) -> EntailmentModel:
    with _loading_entailment:
        return _load_once(
            (EntailmentModel, settings.cache), partial(prepare_entailment, settings, reporter)
        )


def _load_once(key: Hashable, prepare: Callable[[], Callable[[], Model]]) -> Model:
    """The caller holds a lock, so that two threads do not both load the model."""
    if key not in _loaded:
        _loaded[key] = prepare()()
    return cast(Model, _loaded[key])


def _prepare_graph(
    model: str, output: "Output", settings: Settings, reporter: Reporter
) -> tuple[EncoderSpec, Path]:
    cache_folder = cache_folder_for(model, settings.cache)
    spec = read_spec(model, cache_folder, reporter)
    return spec, prepare_onnx(spec, cache_folder, reporter, output)


def _prepare_embedder(
    model: str, settings: Settings, reporter: Reporter, check: str | None = None
) -> Callable[[], Embedder]:
    cache_folder = cache_folder_for(model, settings.cache)
    spec = read_spec(model, cache_folder, reporter)
    load: Callable[[], Embedder]
    if settings.embedding_backend == "onnx":
        load = cache(partial(OnnxEmbedder, spec, prepare_onnx(spec, cache_folder, reporter)))
    else:
        load = cache(partial(HuggingFaceEmbedder, spec, prepare_checkpoint(spec, reporter)))

    def run_check(marker: Path) -> None:
        check_embedder(load())
        marker.touch()

    if model == check:
        build_once(cache_folder / f"{settings.embedding_backend}.checked", run_check)
    return load
