"""Our int8 graphs against the same weights on torch."""

from itertools import pairwise

import numpy as np
import pytest

from citeloop.inference.encoders import (
    ANSWER_FINDER_MODEL,
    ENTAILMENT_MODEL,
    RELEVANCE_MODEL,
    Inference,
    load_answer_finder,
    load_embedder,
    load_entailment,
    load_relevance,
)
from citeloop.inference.encoders.sanity_check import QUESTIONS_AND_ANSWERS
from citeloop.inference.hub import fetch
from tests.inference.encoders.tiny_models import VOCABULARY, write_tiny_nomic
from tests.inference.loopback_hub import serve_hub

pytestmark = pytest.mark.huggingface

ANSWERS = list(QUESTIONS_AND_ANSWERS.values())
TEXTS = [" ".join(ANSWERS * 5), *ANSWERS, "Die Fähre legt um neun Uhr ab.", "INV-2024-117"]


@pytest.fixture(scope="module")
def on_torch(make_settings):
    return load_embedder(make_settings(embedding_backend="huggingface"))


def test_both_backends_can_share_an_index(minilm, on_torch):
    assert type(on_torch) is not type(minilm)
    assert (on_torch.name, on_torch.max_tokens) == (minilm.name, minilm.max_tokens)
    assert on_torch.count_tokens(TEXTS) == minilm.count_tokens(TEXTS)
    cosines = (on_torch.embed_documents(TEXTS) * minilm.embed_documents(TEXTS)).sum(axis=1)
    assert cosines.min() > 0.98
    assert on_torch.embed_query("ferry times") @ minilm.embed_query("ferry times") > 0.98


def test_the_backend_starts_again_without_the_hub(on_torch, make_settings, monkeypatch):
    from huggingface_hub import constants

    from citeloop.inference.encoders import prepare_embedder

    with serve_hub(monkeypatch, constants.HF_HUB_CACHE) as hub:
        prepare_embedder(make_settings(embedding_backend="huggingface"))().embed_query("ferry")
    assert [path for _, path in hub.requests if "MiniLM" in path] == []


def test_nomic_gets_its_prefixes_on_torch_too(make_settings, tmp_path):
    import torch
    from transformers import BertTokenizer, NomicBertConfig, NomicBertModel

    folder = tmp_path / "nomic"
    write_tiny_nomic(folder)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = NomicBertModel(NomicBertConfig(vocab_size=len(VOCABULARY) + 1, **shape)).eval()
    model.save_pretrained(folder)
    BertTokenizer({token: n for n, token in enumerate(VOCABULARY)}).save_pretrained(folder)
    settings = make_settings(
        embedding_model=str(folder), embedding_backend="huggingface", cache=tmp_path / "cache"
    )

    def expected(kind):
        tokens = ["[CLS]", "search", "_", kind, ":", "boat", "[SEP]"]
        ids = torch.tensor([[VOCABULARY.index(token) for token in tokens]])
        mean = model(ids).last_hidden_state[0].mean(dim=0).detach().numpy()
        return pytest.approx(mean / np.linalg.norm(mean), abs=1e-4)

    nomic = load_embedder(settings)
    assert nomic.embed_query("boat") == expected("query")
    assert nomic.embed_documents(["boat"])[0] == expected("document")


def test_the_cross_encoder_gives_torchs_logits(make_settings):
    import torch
    from sentence_transformers import CrossEncoder

    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    reference = CrossEncoder(str(fetch(RELEVANCE_MODEL, files).folder))
    pairs = [(question, text) for question in QUESTIONS_AND_ANSWERS for text in TEXTS[:4]]

    exact = reference.predict(pairs, batch_size=1, activation_fn=torch.nn.Identity())
    errors = np.abs(load_relevance(make_settings()).score(pairs) - exact)

    assert errors.mean() < 0.15
    assert errors.max() < 1


def test_the_answer_finder_marks_the_words_that_torch_marks(make_settings):
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    folder = fetch(ANSWER_FINDER_MODEL, files).folder
    question, passage = "When do invoices fall due?", " ".join(ANSWERS)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer(question, passage, return_tensors="pt")
    exact = AutoModelForQuestionAnswering.from_pretrained(folder)(**tokens)
    starts, ends = exact.start_logits[0].detach(), exact.end_logits[0].detach()

    found = load_answer_finder(make_settings()).find(question, passage)

    marked = tokens["input_ids"][0, starts.argmax() : ends.argmax() + 1]
    assert found.text == tokenizer.decode(marked).strip() != ""
    assert found.margin == pytest.approx(starts.max() + ends.max() - starts[0] - ends[0], abs=1.5)


def test_the_entailment_model_gives_torchs_probabilities(make_settings):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    folder = fetch(ENTAILMENT_MODEL, files).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    reference = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    order = [reference.config.label2id[label] for label in Inference._fields]
    # The last premise is cut, and has tokens so far apart that their distances share buckets.
    pairs = [*zip(ANSWERS, QUESTIONS_AND_ANSWERS, strict=True), *pairwise(TEXTS[1:])]
    pairs.append((" ".join([ANSWERS[0], *ANSWERS[1:] * 12]), ANSWERS[0]))

    def exact(pair):
        tokens = tokenizer(*pair, truncation="only_first", max_length=512, return_tensors="pt")
        return reference(**tokens).logits[0].softmax(0).detach().numpy()[order]

    errors = np.abs(load_entailment(make_settings()).infer(pairs) - np.array([*map(exact, pairs)]))

    assert errors.mean() < 0.02
    assert errors.max() < 0.1
