"""A check that an embedder works on this machine, before an index is built on it."""

from citeloop.inference.choice import FailedCheckError
from citeloop.inference.encoders.embedder import Embedder

# A question and its answer share no telling word, so random weights cannot pass by overlap.
KNOWN_ANSWERS = {
    "How do I bake bread?": "Knead the dough, let it rise, and put the loaf in a hot oven.",
    "Why won't my car start?": "A flat battery keeps the vehicle's engine from turning over.",
    "What helps with a headache?": "Aspirin or ibuprofen relieves the pain of mild migraines.",
    "Which planet is the largest?": "Jupiter outweighs everything else that orbits our Sun.",
    "When must I pay the bill?": "Invoices fall due thirty days after they are issued.",
    "Who won the football match?": "Their striker scored two goals for victory in the cup final.",
}


def check_known_answers(embedder: Embedder) -> None:
    answers = embedder.embed_documents(list(KNOWN_ANSWERS.values()))
    for place, question in enumerate(KNOWN_ANSWERS):
        if (answers @ embedder.embed_query(question)).argmax() != place:
            raise FailedCheckError(
                f"{embedder.name} got a known answer wrong on this machine. "
                "Set CITELOOP_EMBEDDING_MODEL to another model."
            )
