"""Turns a BERT or RoBERTa checkpoint into an int8 ONNX graph, without torch.

The graph takes one unpadded text at a time, so it has no attention mask.
"""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

# Seven bits: without VNNI, x86 adds two products in 16 bits, where full weights would overflow.
LARGEST_WEIGHT = 63
RUNTIME_OPERATORS = {"BiasGelu", "DynamicQuantizeMatMul", "MultiHeadAttention"}

Output = Literal["states", "logits", "spans"]
"""Every token's state; the text's class; or how well each token begins and ends an answer."""


def convert(checkpoint: Path, target: Path, output: Output) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    tensors = load_file(checkpoint / "model.safetensors")
    prefix = f"{config['model_type']}."
    graph = _Bert({name.removeprefix(prefix): value for name, value in tensors.items()}, config)
    states = graph.embeddings()
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        first_only = output == "logits" and layer == layers - 1
        states = graph.layer(f"encoder.layer.{layer}", states, first_only=first_only)
    head = {"logits": graph.logits, "spans": graph.spans}.get(output)
    onnx.save(graph.model(head(states) if head else states), target)


class _Bert:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        words, positions, types = (
            self._parameter(f"embeddings.{kind}_embeddings.weight")
            for kind in ("word", "position", "token_type")
        )
        length = self._node("Shape", "input_ids", start=1)
        tokens = self._node(
            "Add",
            self._node("Gather", words, "input_ids"),
            self._node("Gather", types, "token_type_ids"),
        )
        # RoBERTa numbers its positions from after the padding token's.
        is_roberta = self._config["model_type"] == "roberta"
        first = self._index(self._config["pad_token_id"] + 1 if is_roberta else 0)
        places = self._node("Slice", positions, first, self._node("Add", first, length))
        return self._add_and_normalize("embeddings", tokens, places)

    def layer(self, name: str, states: str, *, first_only: bool) -> str:
        """A classifier reads the first token alone, so its last layer skips the others."""
        zero, one = (self._index(0), self._index(1)) if first_only else ("", "")
        asking = self._node("Slice", states, zero, one, one) if first_only else states
        attended = self._node(
            "MultiHeadAttention",
            self._linear(f"{name}.attention.self.query", asking),
            self._linear(f"{name}.attention.self.key", states),
            self._linear(f"{name}.attention.self.value", states),
            num_heads=self._config["num_attention_heads"],
        )
        attended = self._linear(f"{name}.attention.output.dense", attended)
        states = self._add_and_normalize(f"{name}.attention.output", attended, asking)
        wide = self._node(
            "BiasGelu",
            self._linear(f"{name}.intermediate.dense", states, bias=False),
            self._parameter(f"{name}.intermediate.dense.bias"),
        )
        narrow = self._linear(f"{name}.output.dense", wide)
        return self._add_and_normalize(f"{name}.output", narrow, states)

    def logits(self, states: str) -> str:
        first = self._node("Flatten", states)
        pooled = self._node("Tanh", self._exact_linear("pooler.dense", first))
        return self._exact_linear("classifier", pooled)

    def spans(self, states: str) -> str:
        return self._linear("qa_outputs", states)

    def model(self, output: str) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )

    def _linear(self, name: str, states: str, *, bias: bool = True) -> str:
        weight = self._weights[f"{name}.weight"].astype(np.float32)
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
        return self._node(
            "LayerNormalization",
            self._node("Add", first, second),
            self._parameter(f"{name}.LayerNorm.weight"),
            self._parameter(f"{name}.LayerNorm.bias"),
            epsilon=self._config.get("layer_norm_eps", 1e-12),
        )

    def _parameter(self, name: str) -> str:
        return self._constant(self._weights[name].astype(np.float32))

    def _index(self, value: int) -> str:
        return self._constant(np.array([value], dtype=np.int64))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._nodes)}"
        domain = "com.microsoft" if operator in RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name
