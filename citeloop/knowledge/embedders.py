"""Which model embeds a text: the index's own, or the multilingual one that shares its space."""

import logging
import re
import time
from functools import cache
from typing import Any

from citeloop.errors import CiteloopError
from citeloop.inference.encoders import Embedder, load_embedder, load_multilingual
from citeloop.languages import ENGLISH, language_of
from citeloop.progress import LOG_REPORTER, Reporter
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

_SAMPLES, _SAMPLE_LENGTH = 5, 600
_ENGLISH_TOKENS_PER_CHARACTER = 0.28
"""An English vocabulary spells other languages out in scraps, which takes more tokens than this."""
_FOREIGN_ODDS = 30
"""How much likelier than English another language must be. A name or a term is not enough."""
_SECONDS_BETWEEN_DOWNLOADS = 300
# Figures and codes belong to no language.
_NOT_WORDS = re.compile(r"[!-~]*[\d_@/\\][!-~]*|[!-&(-@\[-`{-~]")
_NAME = re.compile(r"\b[A-ZÀ-ÖØ-Þ][\w'’]*")


class Embedders:
    """Thread-safe. A model that the settings name embeds everything, as its user asked."""

    def __init__(self, settings: Settings, reporter: Reporter = LOG_REPORTER) -> None:
        self._settings, self._reporter = settings, reporter
        self._try_again_at = 0.0

    @property
    def main(self) -> Embedder:
        return load_embedder(self._settings, self._reporter)

    def multilingual(self) -> Embedder:
        """Downloads it on first use."""
        return load_multilingual(self._settings, self._reporter)

    def for_document(self, text: str, was_multilingual: bool | None = None) -> Embedder:
        """Judged at several places, since a cover or an abstract may be in another language."""
        if was_multilingual is not None:
            return self.multilingual() if was_multilingual else self.main
        step = max(len(text) // _SAMPLES, _SAMPLE_LENGTH)
        samples = [text[at : at + _SAMPLE_LENGTH] for at in range(0, len(text), step)][:_SAMPLES]
        is_foreign = self._may_choose and 2 * sum(map(self._is_foreign, samples)) > len(samples)
        return self._multilingual_or_main() if is_foreign else self.main

    def for_question(self, text: str, *, documents_are_foreign: bool) -> Embedder:
        text = text[:_SAMPLE_LENGTH]
        if self._may_choose and (
            documents_are_foreign
            or (not self._is_english_but_names(text) and self._is_foreign(text))
        ):
            return self._multilingual_or_main()
        return self.main

    @property
    def _may_choose(self) -> bool:
        return not self._settings.embedding_model and time.monotonic() >= self._try_again_at

    def _multilingual_or_main(self) -> Embedder:
        """With no hub in reach, keywords still find other languages."""
        try:
            return self.multilingual()
        except CiteloopError as error:
            logger.warning("Search by meaning is for English only, for now. %s", error)
            self._try_again_at = time.monotonic() + _SECONDS_BETWEEN_DOWNLOADS
            return self.main

    def _is_english_but_names(self, text: str) -> bool:
        """In a few words, one foreign name would outweigh the rest."""
        words = _NOT_WORDS.sub(" ", _NAME.sub(" ", text)).split()
        are_known = self.main.count_tokens([" ".join(words)])[0] <= len(words)
        return are_known and language_of(text) in (None, ENGLISH)

    def _is_foreign(self, text: str) -> bool:
        words = " ".join(_NOT_WORDS.sub(" ", text).lower().split())
        # This spares English text the identifier, which takes half a second and 70 MB to load.
        if self.main.count_tokens([words])[0] <= _ENGLISH_TOKENS_PER_CHARACTER * len(words):
            return False
        chances = dict(_language_identifier().rank(words))
        return bool(max(chances.values()) >= _FOREIGN_ODDS * chances["en"])


@cache
def _language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
