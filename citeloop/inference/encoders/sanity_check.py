"""A check that an embedder works on this machine, before an index is built on it."""

from citeloop.inference.encoders.embedder import Embedder
from citeloop.inference.fallback import FailedCheckError

# A question and its answer share no telling word, so random weights cannot pass by overlap.
QUESTIONS_AND_ANSWERS = {
    "How do I bake bread?": "Knead the dough, let it rise, and put the loaf in a hot oven.",
    "Why won't my car start?": "A flat battery keeps the vehicle's engine from turning over.",
    "What helps with a headache?": "Aspirin or ibuprofen relieves the pain of mild migraines.",
    "Which planet is the largest?": "Jupiter outweighs everything else that orbits our Sun.",
    "When must I pay the bill?": "Invoices fall due thirty days after they are issued.",
    "Who won the football match?": "Their striker scored two goals for victory in the cup final.",
}


def check_embedder(embedder: Embedder) -> None:
    answers = embedder.embed_documents(list(QUESTIONS_AND_ANSWERS.values()))
    for index, question in enumerate(QUESTIONS_AND_ANSWERS):
        if (answers @ embedder.embed_query(question)).argmax() != index:
            raise FailedCheckError(
                f"{embedder.name} got a known answer wrong on this machine. "
                "Set CITELOOP_EMBEDDING_MODEL to another model."
            )
