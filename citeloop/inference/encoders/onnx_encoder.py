"""Runs an ONNX encoder: one text at a time, on every core.

On a CPU that beats batching. Nothing is padded, a text's states stay in the core's cache, and
no thread spins while other processes want the core. It also makes results repeatable, since
int8 rounding would otherwise depend on the rest of the batch.
"""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from citeloop.inference.encoders.onnx_files import GRAPH, TOKENIZER
from citeloop.inference.fallback import FailedCheckError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 16


class OnnxEncoder:
    def __init__(self, source: str, folder: Path, *, max_tokens: int | None = None) -> None:
        self._source, self._folder = source, folder
        try:
            self.tokenizer = _open_tokenizer(folder / TOKENIZER, max_tokens)
            self._session = _open_session(folder / GRAPH)
        except Exception as error:  # Both libraries raise plain exceptions.
            raise self._broken(error) from error
        self._inputs = {
            node.name: np.int32 if node.type == "tensor(int32)" else np.int64
            for node in self._session.get_inputs()
        }
        self._output = self._session.get_outputs()[0].name
        self._threads = ThreadPoolExecutor(_cores(), thread_name_prefix="encoder")

    def run(self, ids: Sequence[int], type_ids: Sequence[int]) -> NDArray[np.float32]:
        """The graph's first output for one text."""
        known = {"input_ids": ids, "token_type_ids": type_ids, "attention_mask": [1] * len(ids)}
        try:
            feed = {name: np.array([known[name]], kind) for name, kind in self._inputs.items()}
            output: NDArray[np.float32] = self._session.run([self._output], feed)[0][0]
        except Exception as error:
            raise self._broken(error) from error
        return output

    def map(self, encode: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """A lone item, such as a query, stays on the caller's thread and waits behind nothing."""
        return [encode(items[0])] if len(items) == 1 else list(self._threads.map(encode, items))

    def _broken(self, error: Exception) -> FailedCheckError:
        cause = str(error).partition("\n")[0][:200]
        return FailedCheckError(
            f"{self._source} does not run on ONNX Runtime. It said: {cause}. "
            f"Delete {self._folder} to have it made again, or use another model."
        )


def _open_tokenizer(path: Path, max_tokens: int | None) -> Any:
    """Serves tokenizers 1 and 0.23, which transformers needs. Only the JSON is common to both."""
    from tokenizers import Tokenizer

    cut = {"max_length": max_tokens, "strategy": "LongestFirst", "direction": "Right", "stride": 0}
    overrides = {"padding": None, "truncation": cut if max_tokens else None}
    tokenizer = Tokenizer.from_str(json.dumps(json.loads(path.read_bytes()) | overrides))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _open_session(path: Path) -> Any:
    # The runtime reports to Microsoft as it starts, before its API could forbid that.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # It would keep a plan for each length of text.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(
        path,
        options,
        providers=["CPUExecutionProvider"],
        # The fused kernel takes about three times as long as the two that it replaces.
        disabled_optimizers=["SkipLayerNormFusion"],
    )


def _cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, MAX_THREADS)
