"""Turns a DeBERTa-v3 classifier into an int8 ONNX graph, without torch.

It is a BERT with no positions in its input. Attention instead adds two scores for how far apart
two tokens stand: the query against a key for that distance, and the key against a query for it.
"""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

from citeloop.inference.encoders.bert_onnx import BertGraph, Output

BLOCK = 128
"""How many neighbouring weights, or activations, share one scale."""
INT8_ACTIVATIONS = 4
WEIGHTS_FILE = "model.onnx_data"
PAGE_BYTES = 4096


class _Distances(NamedTuple):
    start: str
    end: str
    """The rows of the table of distances that a text of this length can need."""
    of_pairs: str
    """For each head and each two tokens, their row, counted from `start`."""


class DebertaGraph(BertGraph):
    inputs = ("input_ids",)

    def save(self, target: Path, output: Output) -> None:
        with target.with_name(WEIGHTS_FILE).open("wb") as self._weights_file:
            super().save(target, output)

    def embeddings(self) -> str:
        return self._normalize("embeddings", self.words())

    def attention(self, name: str, asking: str, states: str) -> str:
        query, key, value = (
            self._linear(f"{name}.{role}_proj", states) for role in ("query", "key", "value")
        )
        by_query = self._node(
            "MatMul",
            self._split_heads(query, order=[0, 2, 1, 3]),
            self._project_distances(f"{name}.key_proj", order=[1, 2, 0]),
        )
        by_key = self._node(
            "MatMul",
            self._project_distances(f"{name}.query_proj", order=[1, 0, 2]),
            self._split_heads(key, order=[0, 2, 3, 1]),
        )
        bias = self._node(
            "Add",
            self._node("GatherElements", by_query, self._distances.of_pairs, axis=3),
            self._node("GatherElements", by_key, self._distances.of_pairs, axis=2),
        )
        inputs = (query, key, value, "", "", bias)
        attended = self._node(
            "MultiHeadAttention", *inputs, num_heads=self._heads, scale=self._scale
        )
        return attended if asking == states else self._first_token(attended)

    @property
    def _heads(self) -> int:
        return int(self._config["num_attention_heads"])

    @property
    def _scale(self) -> float:
        """Three scores are summed, where BERT has one."""
        return float((3 * self._config["hidden_size"] / self._heads) ** -0.5)

    @cached_property
    def _distances(self) -> _Distances:
        table = _buckets(self._config["max_position_embeddings"], self._config["position_buckets"])
        length = self._node("Shape", "input_ids", start=1)
        square = self._node("Concat", length, length, axis=0)
        buckets = self._node("Slice", self._constant(table), self._index(0, 0), square)
        flat = self._node("Reshape", buckets, self._index(-1))
        start = self._node("ReduceMin", flat)
        end = self._node("Add", self._node("ReduceMax", flat), self._index(1))
        from_start = self._node("Sub", buckets, start)
        of_pairs = self._node("Expand", from_start, self._index(1, self._heads, 1, 1))
        return _Distances(start, end, of_pairs)

    def _project_distances(self, name: str, order: list[int]) -> str:
        """No text changes these, so they are computed here. A text picks those that it spans."""
        table = self._read("encoder.rel_embeddings.weight")
        table -= table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        table = table * self._read("encoder.LayerNorm.weight") + self._read(
            "encoder.LayerNorm.bias"
        )
        projected = (
            table @ self._read(f"{name}.weight").T + self._read(f"{name}.bias")
        ) * self._scale
        by_head = self._constant(projected.reshape(len(table), self._heads, -1).transpose(order))
        start, end, _ = self._distances
        return self._node("Slice", by_head, start, end, self._index(order.index(0)))

    def _split_heads(self, states: str, order: list[int]) -> str:
        split = self._node("Reshape", states, self._index(0, 0, self._heads, -1))
        return self._node("Transpose", split, perm=order)

    def _linear(self, name: str, states: str, *, bias: bool = True) -> str:
        """A few of DeBERTa's activations are huge, and one scale for all would erase the rest."""
        weight = self._read(f"{name}.weight")
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        return self._node(
            "MatMulNBits",
            states,
            self._constant((np.round(blocks / scales[..., None]) + 128).astype(np.uint8)),
            self._constant(scales),
            *(("", "", self._parameter(f"{name}.bias")) if bias else ()),
            K=inputs,
            N=outputs,
            bits=8,
            block_size=BLOCK,
            accuracy_level=INT8_ACTIVATIONS,
        )

    def _pool(self, first: str) -> str:
        weight = self._parameter("pooler.dense.weight")
        pooled = self._node("Gemm", first, weight, transB=1)
        return self._node("BiasGelu", pooled, self._parameter("pooler.dense.bias"))

    def _tensor(self, value: NDArray[Any], name: str) -> TensorProto:
        """Large ones go straight to a file, which the runtime maps: unused words take no memory."""
        if value.nbytes < PAGE_BYTES:
            return super()._tensor(value, name)
        file = self._weights_file
        file.write(bytes(-file.tell() % PAGE_BYTES))
        place = {"location": WEIGHTS_FILE, "offset": file.tell(), "length": value.nbytes}
        file.write(value.data)
        return TensorProto(
            name=name,
            dims=value.shape,
            data_type=helper.np_dtype_to_tensor_dtype(value.dtype),
            data_location=TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(entry)} for key, entry in place.items()],
        )


def _buckets(window: int, count: int) -> NDArray[np.int64]:
    """For each two positions, the row of their distance. Far distances share rows."""
    distance = np.subtract.outer(np.arange(window), np.arange(window))
    near = count // 2
    far = np.log(np.maximum(np.abs(distance), near) / near) / np.log((window - 1) / near)
    bucket = np.minimum(np.abs(distance), near) + np.ceil(far * (near - 1)).astype(np.int64)
    rows: NDArray[np.int64] = np.sign(distance) * bucket + count
    return rows
