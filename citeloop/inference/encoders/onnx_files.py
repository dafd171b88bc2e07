"""Gets an encoder into a folder that ONNX Runtime can run: model.onnx and tokenizer.json."""

import contextlib
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from citeloop.errors import ConfigurationError
from citeloop.inference.cache import build_once
from citeloop.inference.encoders.spec import EncoderSpec
from citeloop.inference.fallback import FailedCheckError
from citeloop.inference.hub import HubRefusedError
from citeloop.progress import Reporter

if TYPE_CHECKING:
    from citeloop.inference.encoders.bert_onnx import Output

GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"
CHECKPOINT = "model.safetensors"
PUBLISHED_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
POOLINGS = ("mean", "cls")


def prepare_onnx(
    spec: EncoderSpec, cache_folder: Path, reporter: Reporter, output: "Output" = "states"
) -> Path:
    def build(temporary: Path) -> None:
        _require_supported(spec)
        temporary.mkdir()
        shutil.copyfile(spec.fetch([TOKENIZER], reporter) / TOKENIZER, temporary / TOKENIZER)
        # Our conversion comes first: it is faster and truer than BERT's published int8 graphs.
        # Of other designs, only the answer check's models have been compared with their originals.
        if (spec.architecture == "bert" or output != "states") and CHECKPOINT in spec.files:
            _convert(spec, temporary / GRAPH, reporter, output)
        else:
            _copy_published(spec, temporary, reporter)

    return build_once(cache_folder / "onnx", build)


def _require_supported(spec: EncoderSpec) -> None:
    if TOKENIZER not in spec.files:
        raise _unsupported(spec, f"has no {TOKENIZER}")
    if spec.pooling not in POOLINGS:
        raise _unsupported(spec, f"uses {spec.pooling} pooling")
    if spec.extra_layers:
        raise _unsupported(spec, f"has a {spec.extra_layers[0]} layer")


def _convert(spec: EncoderSpec, target: Path, reporter: Reporter, output: "Output") -> None:
    from safetensors import SafetensorError

    from citeloop.inference.encoders.bert_onnx import BertGraph
    from citeloop.inference.encoders.deberta_onnx import DebertaGraph

    checkpoint = spec.fetch(["config.json", CHECKPOINT], reporter)
    graph = DebertaGraph if spec.architecture == "deberta-v2" else BertGraph
    try:
        graph(checkpoint).save(target, output)
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        otherwise = "; otherwise set CITELOOP_EMBEDDING_BACKEND=huggingface"
        raise FailedCheckError(
            f"Cannot convert {checkpoint / CHECKPOINT} ({error!r}). If it is damaged, get it "
            f"again{otherwise if output == 'states' else ''}."
        ) from error


def _copy_published(spec: EncoderSpec, temporary: Path, reporter: Reporter) -> None:
    graphs = [name for name in PUBLISHED_GRAPHS if name in spec.files]
    if not graphs:
        raise _unsupported(spec, f"is a {spec.architecture} model with no ONNX file")
    for graph in graphs[:-1]:
        with contextlib.suppress(HubRefusedError):
            return _copy_graph(spec, graph, temporary, reporter)
    return _copy_graph(spec, graphs[-1], temporary, reporter)


def _copy_graph(spec: EncoderSpec, graph: str, temporary: Path, reporter: Reporter) -> None:
    """A large graph keeps its weights in a second file, which it finds by name."""
    weights = [name for name in spec.files if name == f"{graph}_data"]
    folder = spec.fetch([graph, *weights], reporter)
    shutil.copyfile(folder / graph, temporary / GRAPH)
    for name in weights:
        shutil.copyfile(folder / name, temporary / Path(name).name)


def _unsupported(spec: EncoderSpec, reason: str) -> ConfigurationError:
    return FailedCheckError(
        f"{spec.source} {reason}, so the onnx backend cannot run it. Install Citeloop's "
        "huggingface extra and set CITELOOP_EMBEDDING_BACKEND=huggingface.",
        code="unsupported_model",
    )
