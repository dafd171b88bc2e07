"""The small models: prepared once for each cache, and loaded once in each process.

Every command prepares them, so a runtime is imported only when a model is loaded.
"""

import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from citeloop.knowledge.encoders.answer_finder import AnswerFinder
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
    "AnswerFinder",
    "CrossEncoder",
    "Embedder",
    "load_answer_finder",
    "load_embedder",
    "load_relevance",
    "prepare_answer_finder",
    "prepare_embedder",
    "prepare_relevance",
]

FIRST_EMBEDDER = "nomic-ai/nomic-embed-text-v1.5"
STAND_BY_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RELEVANCE_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
ANSWER_FINDER_MODEL = "deepset/tinyroberta-squad2"

_embedders: dict[tuple[str | None, str, Path], Embedder] = {}
_cross_encoders: dict[Path, CrossEncoder] = {}
_answer_finders: dict[Path, AnswerFinder] = {}
_loading_embedder, _loading_for_check = threading.Lock(), threading.Lock()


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
    return partial(CrossEncoder, card, prepare_onnx(card, place, reporter, "logits"))


def load_relevance(settings: Settings, reporter: Reporter = LOG_REPORTER) -> CrossEncoder:
    with _loading_for_check:
        if settings.cache not in _cross_encoders:
            _cross_encoders[settings.cache] = prepare_relevance(settings, reporter)()
        return _cross_encoders[settings.cache]


def prepare_answer_finder(
    settings: Settings, reporter: Reporter = LOG_REPORTER
) -> Callable[[], AnswerFinder]:
    """As `prepare_embedder`, for the answer finder."""
    place = workspace(ANSWER_FINDER_MODEL, settings.cache)
    card = read_card(ANSWER_FINDER_MODEL, place, reporter)
    return partial(AnswerFinder, card, prepare_onnx(card, place, reporter, "spans"))


def load_answer_finder(settings: Settings, reporter: Reporter = LOG_REPORTER) -> AnswerFinder:
    with _loading_for_check:
        if settings.cache not in _answer_finders:
            _answer_finders[settings.cache] = prepare_answer_finder(settings, reporter)()
        return _answer_finders[settings.cache]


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
