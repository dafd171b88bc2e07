"""Which encoders turn text into vectors."""

from typing import Literal

from citeloop.settings.group import SettingsGroup


class EmbeddingSettings(SettingsGroup):
    """Embeddings"""

    embedding_model: str | None = None
    """A Hugging Face repository or a folder. Changing it needs `index --rebuild`."""
    embedding_backend: Literal["onnx", "huggingface"] = "onnx"
    """What runs the embedder. `huggingface` needs the extra of that name."""
