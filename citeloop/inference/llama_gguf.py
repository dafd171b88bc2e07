"""Converts a model of the SmolLM family from safetensors to GGUF, without torch.

Anything wider (another tokenizer, scaled rotary positions, biases) would load and then write
nonsense, so it is refused. One tensor is in memory at a time, and only in its quantised form.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray

from citeloop.errors import ConfigurationError
from citeloop.progress import LOG_REPORTER, Reporter

# llama.cpp's name for each architecture's tokenizer, and the steps by which it is recognised.
_TOKENIZERS = {
    "llama": ("smollm", ["Digits", "ByteLevel"]),
    "smollm3": ("llama-bpe", ["Split", "ByteLevel"]),
}
# llama.cpp leaves out the rotary positions of every fourth SmolLM3 layer, whatever a file says.
_UNROTATED_EVERY = (None, 4)
_REQUIRED = (
    *("num_hidden_layers", "num_attention_heads", "num_key_value_heads", "hidden_size"),
    *("intermediate_size", "max_position_embeddings", "rope_theta", "rms_norm_eps"),
    *("vocab_size", "bos_token_id", "eos_token_id"),
)
_ELEMENT_TYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_BLOCK = 32
# Few enough that the quantiser's temporary arrays stay in the processor's cache.
_VALUES_AT_A_TIME = 2**17


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    element_type: str
    file: Path
    offset: int

    @property
    def precision(self) -> Precision:
        if len(self.shape) == 1:
            return Precision.F32
        # These two decide between tokens directly, and suffer most from rounding.
        return Precision.Q8_0 if self.name.startswith(("token_embd", "output")) else Precision.Q4_0

    @property
    def converted_size(self) -> int:
        return int(np.prod(gguf.quant_shape_to_byte_shape(self.shape, self.precision)))


def require_convertible(folder: Path) -> None:
    """Needs the description files alone, so that a refusal comes before the large download."""
    config = _read_json(folder / "config.json")
    tokenizer = _read_json(folder / "tokenizer.json")
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    lacking = [name for name in _REQUIRED if config.get(name) is None]
    if (architecture := str(config.get("model_type"))) not in _TOKENIZERS:
        raise _refusal(f"its architecture is {architecture}")
    skips_others = config.get("no_rope_layer_interval") not in _UNROTATED_EVERY
    objections = {
        f"its config.json lacks {', '.join(lacking)}": lacking,
        "it scales its rotary positions": config.get("rope_scaling"),
        "other layers than SmolLM3's lack rotary positions": skips_others,
        "its layers have biases": config.get("attention_bias") or config.get("mlp_bias"),
        "its tokenizer is not SmolLM's": [s["type"] for s in steps] != _TOKENIZERS[architecture][1],
        "it has no chat template": not chat_template(folder),
    }
    for objection, holds in objections.items():
        if holds:
            raise _refusal(objection)


def convert(weights: Sequence[Path], target: Path, reporter: Reporter = LOG_REPORTER) -> None:
    """`weights` are the safetensors files, in the folder that holds the description files."""
    require_convertible(folder := weights[0].parent)
    config = _read_json(folder / "config.json")
    tensors = [one for file in weights for one in _list_tensors(file, config["num_hidden_layers"])]
    total = sum(tensor.converted_size for tensor in tensors)
    _require_space(target.parent, total)
    reporter.say(f"Converting the chat model, once. It will take {total / 1e6:,.0f} MB.")
    writer = gguf.GGUFWriter(target, config["model_type"])
    try:
        _describe_layers(writer, config)
        _describe_tokenizer(writer, folder, config)
        _write_header(writer, tensors)
        done = 0
        for tensor in tensors:
            writer.write_tensor_data(_converted(tensor, config))
            done += tensor.converted_size
            reporter.advance("Converting the chat model", done, total)
    finally:
        writer.close()


def _refusal(reason: str) -> ConfigurationError:
    return ConfigurationError(
        f"Cannot convert this chat model: {reason}. Name a GGUF file or a repository that has one.",
        code="unsupported_model",
    )


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise _refusal(f"{path.name} is missing or is not a JSON object") from None


def chat_template(folder: Path) -> str:
    """Newer repositories keep it in a file of its own."""
    if (own := folder / "chat_template.jinja").is_file():
        return own.read_text(encoding="utf-8", errors="replace")
    template = _read_json(folder / "tokenizer_config.json").get("chat_template")
    return template if isinstance(template, str) else ""


def _require_space(folder: Path, needed: int) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise ConfigurationError(
            f"Converting the chat model needs {needed / 1e6:,.0f} MB in {folder}, which has "
            f"{free / 1e6:,.0f} MB free. Free some space, or set CITELOOP_CACHE to another disk.",
            code="disk_full",
        )


def _list_tensors(weights: Path, layers: int) -> list[_Tensor]:
    """Reads the header itself: the safetensors package cannot give numpy a bfloat16 tensor."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    try:
        with weights.open("rb") as file:
            size = weights.stat().st_size
            start = 8 + int.from_bytes(file.read(8), "little")
            header = dict(json.loads(file.read(min(start, size) - 8)))
    except (OSError, ValueError, TypeError):
        raise _refusal(f"{weights.name} is missing or damaged") from None
    header.pop("__metadata__", None)
    tensors = []
    for source, entry in header.items():
        name = names.get_name(source, try_suffixes=(".weight",))
        if not name or entry["dtype"] not in _ELEMENT_TYPES or entry["shape"][-1] % _BLOCK:
            raise _refusal(f"its tensor {source} is of an unknown kind")
        first, last = entry["data_offsets"]
        if start + last > size:
            raise _refusal(f"{weights.name} is cut short")
        tensors.append(_Tensor(name, tuple(entry["shape"]), entry["dtype"], weights, start + first))
    return tensors


def _describe_layers(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(tokens, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]], kinds[added["id"]] = added["content"], gguf.TokenType.CONTROL
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_TOKENIZERS[config["model_type"]][0])
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([kinds.get(number, gguf.TokenType.UNUSED) for number in numbers])
    # Newer tokenizer files hold each merge as a pair.
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template(folder))


def _write_header(writer: gguf.GGUFWriter, tensors: list[_Tensor]) -> None:
    for tensor in tensors:
        writer.add_tensor_info(
            tensor.name, tensor.shape, np.dtype("f4"), tensor.converted_size, tensor.precision
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()


def _converted(tensor: _Tensor, config: dict[str, Any]) -> NDArray[Any]:
    rows = np.concatenate(
        [gguf.quants.quantize(part, tensor.precision) for part in _read_rows(tensor)]
    )
    if ".attn_q." in tensor.name:
        return _interleave(rows, config["num_attention_heads"])
    if ".attn_k." in tensor.name:
        return _interleave(rows, config["num_key_value_heads"])
    return rows


def _read_rows(tensor: _Tensor) -> Iterator[NDArray[np.float32]]:
    width, total = tensor.shape[-1], int(np.prod(tensor.shape))
    step = max(1, _VALUES_AT_A_TIME // width) * width
    with tensor.file.open("rb") as file:
        file.seek(tensor.offset)
        for done in range(0, total, step):
            values = np.fromfile(file, _ELEMENT_TYPES[tensor.element_type], min(step, total - done))
            if tensor.element_type == "BF16":
                # A bfloat16 is the upper half of a float32.
                values = (values.astype(np.uint32) << 16).view(np.float32)
            yield values.astype(np.float32, copy=False).reshape(-1, width)


def _interleave(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    """Transformers rotates a head's two halves against each other, llama.cpp adjacent rows."""
    return rows.reshape(heads, 2, -1, rows.shape[-1]).swapaxes(1, 2).reshape(rows.shape)
