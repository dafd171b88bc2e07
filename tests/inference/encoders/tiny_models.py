"""Models small enough to check by hand, laid out as their real repositories are."""

import json
import re

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from citeloop.inference.encoders.sanity_check import QUESTIONS_AND_ANSWERS

DIMENSIONS = 768
KNOWN_WORDS = [re.findall(r"\w+", f"{q} {a}".lower()) for q, a in QUESTIONS_AND_ANSWERS.items()]
VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "search", "_", "query", "document", ":", "red", "boat"),
    *sorted({word for words in KNOWN_WORDS for word in words}),
]


def write_tiny_nomic(folder, *, sound=True, pooling="mean_tokens"):
    """A token's state is its row of the table that is returned.

    In a `sound` model, the words of a known question and of its answer point the same way.
    """
    table = np.random.default_rng(7).normal(size=(len(VOCABULARY), DIMENSIONS)).astype("float32")
    for topic, words in enumerate(KNOWN_WORDS if sound else []):
        table[[VOCABULARY.index(word) for word in words], topic] += 100
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    (folder / "1_Pooling").mkdir(exist_ok=True)
    for graph in ("model.onnx", "model_quantized.onnx"):
        onnx.save(_look_up_graph(table), folder / "onnx" / graph)
    descriptions = {
        "config.json": {"model_type": "nomic_bert", "max_position_embeddings": 2048},
        "sentence_bert_config.json": {"max_seq_length": 8192},
        "tokenizer_config.json": {"model_max_length": 8192},
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True, "include_prompt": True},
        "tokenizer.json": _word_piece_tokenizer(),
    }
    for name, content in descriptions.items():
        (folder / name).write_text(json.dumps(content))
    return table


def _look_up_graph(table):
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "token_type_ids", "attention_mask")
    ]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        inputs,
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _word_piece_tokenizer():
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(VOCABULARY)},
        },
    }
