"""The optional embedder on torch, for GPUs and for models that ONNX Runtime is not given."""

import threading
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from citeloop.errors import ConfigurationError
from citeloop.inference.encoders.embedder import Embedder, Vectors
from citeloop.inference.encoders.spec import EncoderSpec
from citeloop.inference.fallback import FailedCheckError
from citeloop.progress import Reporter

BATCH_SIZE = 32


def prepare_checkpoint(spec: EncoderSpec, reporter: Reporter) -> Path:
    """Fetched here, since sentence-transformers would ask the hub again at every start."""
    if find_spec("sentence_transformers") is None:
        raise ConfigurationError(
            "CITELOOP_EMBEDDING_BACKEND is huggingface, but that extra is not installed. Run "
            "`pip install '.[huggingface]'` in Citeloop's checkout, or unset the variable."
        )
    safe = any(name.endswith(".safetensors") for name in spec.files)
    endings = (".json", ".txt", ".model", ".safetensors" if safe else "pytorch_model.bin")
    needed = [
        name
        for name in spec.files
        if name.endswith(endings) and not name.startswith(("onnx/", "openvino/"))
    ]
    return spec.fetch(needed, reporter)


class HuggingFaceEmbedder(Embedder):
    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        from llama_index.embeddings.huggingface import HuggingFaceEmbedding
        from transformers import AutoTokenizer, logging

        super().__init__(spec)
        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            self._model = HuggingFaceEmbedding(
                model_name=str(folder), max_length=spec.window, embed_batch_size=BATCH_SIZE
            )
        except Exception as error:  # transformers raises errors of many kinds.
            cause = str(error).partition("\n")[0][:200]
            raise FailedCheckError(
                f"{spec.source} does not load in sentence-transformers. It said: {cause}. "
                "Set CITELOOP_EMBEDDING_MODEL to another model."
            ) from error
        # transformers changes its tokenizer's settings at each call.
        self._busy = threading.Lock()

    def _lengths(self, texts: list[str]) -> list[int]:
        with self._busy:
            return [len(self._tokenizer.encode(text, verbose=False)) for text in texts]

    def _vectors(self, texts: list[str]) -> Vectors:
        order = np.argsort([len(text) for text in texts])
        with self._busy:
            vectors = self._model.get_text_embedding_batch([texts[index] for index in order])
        return np.array(vectors, dtype=np.float32)[np.argsort(order)]
