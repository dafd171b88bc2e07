"""Retrieval quality of the three search modes, through the real index.

python -m benchmarks.retrieval SET..., where each SET is a folder that `citeloop eval` takes.
"""

import argparse
import tempfile
from pathlib import Path

from citeloop.evaluation import evaluate
from citeloop.settings import load_settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--limit", type=int, help="only the first N questions of each set")
    parser.add_argument("--model", help="an embedder for every language, in place of the defaults")
    parser.add_argument("--keep", type=Path, help="keep the indexes here, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = load_settings(home=arguments.keep or scratch, embedding_model=arguments.model)
        for folder in arguments.sets:
            evaluation = evaluate(folder, settings, arguments.limit, answers=False)
            ndcg = {mode: scores.ndcg_at_10 for mode, scores in evaluation.retrieval.items()}
            lead = ndcg["hybrid"] - max(ndcg["vector"], ndcg["keyword"])
            print(folder.name, *evaluation.lines(), sep="\n  ")
            print(f"  hybrid less the better single mode: {lead:+.3f}", flush=True)


if __name__ == "__main__":
    main()
