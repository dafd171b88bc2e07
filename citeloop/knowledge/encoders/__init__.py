"""The embedder and the cross-encoder: prepared once for each cache, loaded once in each process.

Every command prepares them, so a runtime is imported only when a model is loaded.
"""

import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from citeloop.knowledge.encoders.embedder import Embedder
from citeloop.knowledge.encoders.huggingface import HuggingFaceEmbedder, prepare_checkpoint
from citeloop.knowledge.encoders.known_answers import check_known_answers
from citeloop.knowledge.encoders.onnx_embedder import OnnxEmbedder
from citeloop.knowledge.encoders.relevance import CrossEncoder
from citeloop.pretrained.cache import build_once
from citeloop.pretrained.choice import choose
from citeloop.pretrained.encoder_card import read_card, workspace
from citeloop.pretrained.encoder_onnx import prepare_onnx
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.settings import Settings

__all__ = [
    "CrossEncoder",
    "Embedder",
    "load_embedder",
    "load_relevance",
    "prepare_embedder",
    "prepare_relevance",
]

FIRST_EMBEDDER = "nomic-ai/nomic-embed-text-v1.5"
STAND_BY_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RELEVANCE_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"

_embedders: dict[tuple[str | None, str, Path], Embedder] = {}
_cross_encoders: dict[Path, CrossEncoder] = {}
_loading_embedder, _loading_cross_encoder = threading.Lock(), threading.Lock()


def prepare_embedder(
    settings: Settings, reporter: Reporter = LOG_REPORTER
) -> Callable[[], Embedder]:
    """Download, convert and check whatever is missing. Calling the result loads the model."""
    if settings.embedding_model:
        return _prepare(settings.embedding_model, settings, reporter)
    prepare = partial(_prepare, settings=settings, reporter=reporter, check=FIRST_EMBEDDER)
    return choose(
        "embedding",
        FIRST_EMBEDDER,
        STAND_BY_EMBEDDER,
        prepare,
        cache=settings.cache,
        reporter=reporter,
    )


def load_embedder(settings: Settings, reporter: Reporter = LOG_REPORTER) -> Embedder:
    key = (settings.embedding_model, settings.embedding_backend, settings.cache)
    with _loading_embedder:
        if key not in _embedders:
            _embedders[key] = prepare_embedder(settings, reporter)()
        return _embedders[key]


def prepare_relevance(
    settings: Settings, reporter: Reporter = LOG_REPORTER
) -> Callable[[], CrossEncoder]:
    """As `prepare_embedder`, for the cross-encoder."""
    place = workspace(RELEVANCE_MODEL, settings.cache)
    card = read_card(RELEVANCE_MODEL, place, reporter)
    return partial(CrossEncoder, card, prepare_onnx(card, place, reporter, classifier=True))


def load_relevance(settings: Settings, reporter: Reporter = LOG_REPORTER) -> CrossEncoder:
    with _loading_cross_encoder:
        if settings.cache not in _cross_encoders:
            _cross_encoders[settings.cache] = prepare_relevance(settings, reporter)()
        return _cross_encoders[settings.cache]


def _prepare(
    model: str, settings: Settings, reporter: Reporter, check: str | None = None
) -> Callable[[], Embedder]:
    place = workspace(model, settings.cache)
    card = read_card(model, place, reporter)
    load: Callable[[], Embedder]
    if settings.embedding_backend == "onnx":
        load = cache(partial(OnnxEmbedder, card, prepare_onnx(card, place, reporter)))
    else:
        load = cache(partial(HuggingFaceEmbedder, card, prepare_checkpoint(card, reporter)))

    def run_check(marker: Path) -> None:
        check_known_answers(load())
        marker.touch()

    if model == check:
        build_once(place / f"{settings.embedding_backend}.checked", run_check)
    return load
