import pytest

from agent.check.values import check_values
from agent.evidence.language import detect_language
from agent.evidence.ledger import Ledger


@pytest.fixture
def check():
    """Checks a claim that cites `texts`, which are passages of one document."""

    def check(claim, *texts, others=(), source="notes.md", heading=None, page=None, **options):
        ledger = Ledger()
        entries = [
            ledger.add(source=source, heading=heading, page=page, text=text, start=1000 * n)
            for n, text in enumerate([*texts, *others])
        ]
        cited, rest = entries[: len(texts)], entries[len(texts) :]
        language = detect_language(claim, detect_language(texts[0]))
        return check_values(claim, language, cited, others=rest, **options)

    return check
