"""The quick form of benchmarks.mutations."""

import random
from collections import Counter

import pytest

from citeloop.readers.process import ReaderProcess
from tests.readers.files import DEFAULTS
from tests.readers.mutations import mutated, outcome
from tests.readers.samples import samples

SAMPLES = samples()


@pytest.fixture(scope="module")
def process():
    with ReaderProcess(DEFAULTS.model_copy(update={"ocr": False})) as process:
        yield process


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_text_or_a_reason(process, name):
    assert "Tea" in process.extract(SAMPLES[name], name).text
    chance = random.Random(name)
    ends = Counter(outcome(process, mutated(SAMPLES[name], chance), name) for _ in range(25))
    assert ends.keys() <= {"text", "refused"}
