"""Turns a BERT or RoBERTa checkpoint into an int8 ONNX graph, without torch.

The graph takes one unpadded text at a time, so it has no attention mask.
"""

import json
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

# Seven bits: without VNNI, x86 adds two products in 16 bits, where full weights would overflow.
LARGEST_WEIGHT = 63
_LARGE_VOCABULARY = 100_000
RUNTIME_OPERATORS = {"BiasGelu", "DynamicQuantizeMatMul", "MatMulNBits", "MultiHeadAttention"}

Output = Literal["states", "logits", "spans"]
"""Every token's state; the text's class; or how well each token begins and ends an answer."""


class BertGraph:
    """Each method adds nodes, and returns the name of their result."""

    inputs: tuple[str, ...] = ("input_ids", "token_type_ids")

    def __init__(self, checkpoint: Path) -> None:
        self._config = json.loads((checkpoint / "config.json").read_bytes())
        prefix = f"{self._config['model_type'].removesuffix('-v2')}."
        self._checkpoint = cast(Any, safe_open(checkpoint / "model.safetensors", "numpy"))
        names = self._checkpoint.keys()
        self._stored_names = {name.removeprefix(prefix): name for name in names}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def save(self, target: Path, output: Output) -> None:
        states = self.embeddings()
        layers = self._config["num_hidden_layers"]
        for layer in range(layers):
            first_only = output == "logits" and layer == layers - 1
            states = self.layer(f"encoder.layer.{layer}", states, first_only=first_only)
        head = {"logits": self.logits, "spans": self.spans}.get(output)
        result = head(states) if head else states
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in self.inputs
        ]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        model = helper.make_model(
            helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        onnx.save(model, target)

    def embeddings(self) -> str:
        positions, types = (
            self._parameter(f"embeddings.{kind}_embeddings.weight")
            for kind in ("position", "token_type")
        )
        length = self._node("Shape", "input_ids", start=1)
        tokens = self._node("Add", self.words(), self._node("Gather", types, "token_type_ids"))
        # RoBERTa numbers its positions from after the padding token's.
        is_roberta = self._config["model_type"] == "roberta"
        first = self._index(self._config["pad_token_id"] + 1 if is_roberta else 0)
        places = self._node("Slice", positions, first, self._node("Add", first, length))
        return self._add_and_normalize("embeddings", tokens, places)

    def words(self) -> str:
        """A large vocabulary is most of its model's size, and is kept at half precision."""
        kind = np.float16 if self._config["vocab_size"] > _LARGE_VOCABULARY else np.float32
        table = self._constant(self._read("embeddings.word_embeddings.weight", kind))
        return self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)

    def layer(self, name: str, states: str, *, first_only: bool) -> str:
        """A classifier reads the first token alone, so its last layer skips the others."""
        asking = self._first_token(states) if first_only else states
        attended = self.attention(f"{name}.attention.self", asking, states)
        attended = self._linear(f"{name}.attention.output.dense", attended)
        states = self._add_and_normalize(f"{name}.attention.output", attended, asking)
        wide = self._node(
            "BiasGelu",
            self._linear(f"{name}.intermediate.dense", states, bias=False),
            self._parameter(f"{name}.intermediate.dense.bias"),
        )
        narrow = self._linear(f"{name}.output.dense", wide)
        return self._add_and_normalize(f"{name}.output", narrow, states)

    def attention(self, name: str, asking: str, states: str) -> str:
        return self._node(
            "MultiHeadAttention",
            self._linear(f"{name}.query", asking),
            self._linear(f"{name}.key", states),
            self._linear(f"{name}.value", states),
            num_heads=self._config["num_attention_heads"],
        )

    def logits(self, states: str) -> str:
        return self._exact_linear("classifier", self._pool(self._node("Flatten", states)))

    def spans(self, states: str) -> str:
        return self._linear("qa_outputs", states)

    def _first_token(self, states: str) -> str:
        return self._node("Slice", states, self._index(0), self._index(1), self._index(1))

    def _pool(self, first: str) -> str:
        return self._node("Tanh", self._exact_linear("pooler.dense", first))

    def _linear(self, name: str, states: str, *, bias: bool = True) -> str:
        weight = self._read(f"{name}.weight")
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / LARGEST_WEIGHT
        return self._node(
            "DynamicQuantizeMatMul",
            states,
            self._constant(np.round(weight.T / scale).astype(np.int8)),
            self._constant(scale),
            *(("", self._parameter(f"{name}.bias")) if bias else ()),
        )

    def _exact_linear(self, name: str, states: str) -> str:
        weight, bias = self._parameter(f"{name}.weight"), self._parameter(f"{name}.bias")
        return self._node("Gemm", states, weight, bias, transB=1)

    def _add_and_normalize(self, name: str, first: str, second: str) -> str:
        return self._normalize(name, self._node("Add", first, second))

    def _normalize(self, name: str, states: str) -> str:
        return self._node(
            "LayerNormalization",
            states,
            self._parameter(f"{name}.LayerNorm.weight"),
            self._parameter(f"{name}.LayerNorm.bias"),
            epsilon=self._config.get("layer_norm_eps", 1e-12),
        )

    def _parameter(self, name: str) -> str:
        return self._constant(self._read(name))

    def _read(self, name: str, kind: DTypeLike = np.float32) -> NDArray[Any]:
        return np.asarray(self._checkpoint.get_tensor(self._stored_names[name]), kind)

    def _index(self, *values: int) -> str:
        return self._constant(np.array(values, dtype=np.int64))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._tensor(np.ascontiguousarray(value), name))
        return name

    def _tensor(self, value: NDArray[Any], name: str) -> TensorProto:
        return numpy_helper.from_array(value, name)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._nodes)}"
        domain = "com.microsoft" if operator in RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name
