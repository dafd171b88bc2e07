"""A Llama model of SmolLM's kind with random weights, small enough to make in a test.

It writes nonsense, so whatever is well-formed in its replies is the grammar's doing.
"""

import json

import numpy as np

WIDTH, HEADS, KEY_HEADS, LAYERS, INNER = 64, 4, 2, 2, 96
HEAD = WIDTH // HEADS
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KEY_HEADS,
    "num_hidden_layers": LAYERS,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10_000,
    "vocab_size": len(SPECIAL) + 256 + 1,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
TEMPLATE = (
    "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}"
    # As Qwen3 is kept from thinking.
    "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}{% endif %}"
)


def write(folder, **config):
    """Write the model as a repository holds it. Keywords change its configuration."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        "config.json": CONFIG | config,
        "tokenizer.json": _tokenizer(),
        "tokenizer_config.json": {"chat_template": TEMPLATE},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    (folder / "model.safetensors").write_bytes(as_bfloat16(weights()))
    return folder


def weights():
    random = np.random.default_rng(7)

    def matrix(rows, columns):
        # Sixteen levels, with the lowest in every block: four bits lose nothing of it.
        levels = random.integers(-7, 8, (rows, columns))
        levels[:, ::32] = -8
        return (levels / 32).astype(np.float32)

    def gains():
        return (random.integers(6, 11, WIDTH) / 8).astype(np.float32)

    tensors = {"embed_tokens": matrix(CONFIG["vocab_size"], WIDTH), "norm": gains()}
    for layer in range(LAYERS):
        parts = {
            "input_layernorm": gains(),
            "self_attn.q_proj": matrix(WIDTH, WIDTH),
            "self_attn.k_proj": matrix(KEY_HEADS * HEAD, WIDTH),
            "self_attn.v_proj": matrix(KEY_HEADS * HEAD, WIDTH),
            "self_attn.o_proj": matrix(WIDTH, WIDTH),
            "post_attention_layernorm": gains(),
            "mlp.gate_proj": matrix(INNER, WIDTH),
            "mlp.up_proj": matrix(INNER, WIDTH),
            "mlp.down_proj": matrix(WIDTH, INNER),
        }
        tensors |= {f"layers.{layer}.{name}": tensor for name, tensor in parts.items()}
    return tensors


def next_token_log_probabilities(tokens):
    """Llama as Transformers defines it, in plain numpy."""
    w, length = weights(), len(tokens)
    angles = np.outer(range(length), CONFIG["rope_theta"] ** (-np.arange(0, HEAD, 2) / HEAD))
    future = np.triu(np.full((length, length), -np.inf), 1)

    def normalised(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + CONFIG["rms_norm_eps"]) * w[name]

    def heads(x, name):
        split = (x @ w[name].T).reshape(length, -1, HEAD).swapaxes(0, 1)
        return split.repeat(HEADS // len(split), axis=0)

    def rotated(x):
        turned = (x[..., : HEAD // 2] + 1j * x[..., HEAD // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], axis=-1)

    x = w["embed_tokens"][tokens]
    for layer in (f"layers.{number}." for number in range(LAYERS)):
        h = normalised(x, layer + "input_layernorm")
        q, k, v = (heads(h, f"{layer}self_attn.{part}_proj") for part in "qkv")
        attention = np.exp(rotated(q) @ rotated(k).swapaxes(1, 2) / HEAD**0.5 + future)
        mixed = attention / attention.sum(-1, keepdims=True) @ v
        x = x + mixed.swapaxes(0, 1).reshape(length, WIDTH) @ w[layer + "self_attn.o_proj"].T
        h = normalised(x, layer + "post_attention_layernorm")
        gate, up = (h @ w[f"{layer}mlp.{part}_proj"].T for part in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ w[layer + "mlp.down_proj"].T
    logits = normalised(x[-1], "norm") @ w["embed_tokens"].T
    return logits - np.logaddexp.reduce(logits)


def _tokenizer():
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    alphabet = map(chr, [*printable, *range(256, 512 - len(printable))])
    tokens = [*SPECIAL, *alphabet, "th"]
    return {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"id": number, "content": text} for number, text in enumerate(SPECIAL)],
        "model": {"vocab": {text: n for n, text in enumerate(tokens)}, "merges": [["t", "h"]]},
    }


def as_bfloat16(tensors):
    header, data = {}, b""
    for name, tensor in tensors.items():
        upper_halves = (tensor.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(upper_halves)]
        entry = {"dtype": "BF16", "shape": tensor.shape, "data_offsets": offsets}
        header[f"model.{name}.weight"] = entry
        data += upper_halves
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data
