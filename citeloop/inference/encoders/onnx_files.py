"""Gets an encoder into a folder that ONNX Runtime can run: model.onnx and tokenizer.json."""

import contextlib
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from citeloop.errors import ConfigurationError
from citeloop.inference.cache import build_once
from citeloop.inference.choice import FailedCheckError
from citeloop.inference.encoders.card import EncoderCard
from citeloop.inference.hub import RefusedError
from citeloop.progress import Reporter

if TYPE_CHECKING:
    from citeloop.inference.encoders.bert_onnx import Output

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"
CHECKPOINT = "model.safetensors"
PUBLISHED_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
POOLINGS = ("mean", "cls")


def prepare_onnx(
    card: EncoderCard, place: Path, reporter: Reporter, output: "Output" = "states"
) -> Path:
    def build(draft: Path) -> None:
        _require_supported(card)
        draft.mkdir()
        shutil.copyfile(card.fetch([TOKENIZER], reporter) / TOKENIZER, draft / TOKENIZER)
        # Our conversion comes first: it is faster and truer than BERT's published int8 graphs.
        # Of RoBERTas, only the answer finder has been compared with its original.
        if (card.architecture == "bert" or output == "spans") and CHECKPOINT in card.files:
            _convert(card, draft / GRAPH, reporter, output)
        else:
            _copy_published(card, draft, reporter)

    return build_once(place / "onnx", build)


def _require_supported(card: EncoderCard) -> None:
    if TOKENIZER not in card.files:
        raise _unsupported(card, f"has no {TOKENIZER}")
    if card.pooling not in POOLINGS:
        raise _unsupported(card, f"uses {card.pooling} pooling")
    if card.extra_layers:
        raise _unsupported(card, f"has a {card.extra_layers[0]} layer")


def _convert(card: EncoderCard, target: Path, reporter: Reporter, output: "Output") -> None:
    from safetensors import SafetensorError

    from citeloop.inference.encoders.bert_onnx import convert

    checkpoint = card.fetch(["config.json", CHECKPOINT], reporter)
    try:
        convert(checkpoint, target, output)
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise FailedCheckError(
            f"Cannot convert {checkpoint / CHECKPOINT} ({error!r}). If it is damaged, get it "
            "again; otherwise set CITELOOP_EMBEDDING_BACKEND=huggingface."
        ) from error


def _copy_published(card: EncoderCard, draft: Path, reporter: Reporter) -> None:
    graphs = [name for name in PUBLISHED_GRAPHS if name in card.files]
    if not graphs:
        raise _unsupported(card, f"is a {card.architecture} model with no ONNX file")
    for graph in graphs[:-1]:
        with contextlib.suppress(RefusedError):
            return _copy_graph(card, graph, draft, reporter)
    return _copy_graph(card, graphs[-1], draft, reporter)


def _copy_graph(card: EncoderCard, graph: str, draft: Path, reporter: Reporter) -> None:
    """A large graph keeps its weights in a second file, which it finds by name."""
    weights = [name for name in card.files if name == f"{graph}_data"]
    folder = card.fetch([graph, *weights], reporter)
    shutil.copyfile(folder / graph, draft / GRAPH)
    for name in weights:
        shutil.copyfile(folder / name, draft / Path(name).name)


def _unsupported(card: EncoderCard, reason: str) -> ConfigurationError:
    return FailedCheckError(
        f"{card.source} {reason}, so the onnx backend cannot run it. Install Citeloop's "
        "huggingface extra and set CITELOOP_EMBEDDING_BACKEND=huggingface.",
        code="unsupported_model",
    )
