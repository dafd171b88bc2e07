"""The cross-encoder, which judges how well a passage answers a question."""

from collections.abc import Sequence
from pathlib import Path

from citeloop.inference.encoders.onnx_encoder import OnnxEncoder
from citeloop.inference.encoders.spec import EncoderSpec
from citeloop.surrogates import valid_unicode


class CrossEncoder:
    """Thread-safe. A pair's score does not depend on the pairs beside it."""

    def __init__(self, spec: EncoderSpec, folder: Path) -> None:
        self._encoder = OnnxEncoder(spec.source, folder, max_tokens=spec.window)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A logit for each (question, passage). Past the window, the longer of the two is cut."""
        return self._encoder.map(self._logit, pairs)

    def _logit(self, pair: tuple[str, str]) -> float:
        texts = (valid_unicode(pair[0]), valid_unicode(pair[1]))
        [encoding] = self._encoder.tokenizer.encode_batch([texts])
        return float(self._encoder.run(encoding.ids, encoding.type_ids)[0])
