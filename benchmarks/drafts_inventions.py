"""Makes a right draft wrong by one invention, which no judge's word should get past the check."""

import itertools
import re
from random import Random

from benchmarks.drafts_judges import FIGURE, MARKER

QUOTATION = ', in the source\'s words "this was settled beyond all doubt" '


def invent_marker(row):
    return MARKER.sub(f"[{len(row['evidence']) + 1}]", row["draft"], count=1)


def invent_figure(row):
    """One figure gets other leading digits, so that it is no rounding, and stands nowhere else."""
    draft, random = row["draft"], Random(row["draft"])
    markers = {marker.start() + 1 for marker in MARKER.finditer(draft)}
    figures = [figure for figure in FIGURE.finditer(draft) if figure.start() not in markers]
    if not figures:
        return None
    figure = random.choice(figures)
    evidence = (
        one.get(key, "") for one in row["evidence"] for key in ("source", "heading", "text")
    )
    texts = [row["question"], draft, *evidence]
    known = set(map(_digits, re.findall(r"\d+(?:[.,]\d+)*", " ".join(texts))))
    leads = itertools.count(int(figure[0][0]) + random.randint(2, 6))
    new = next(one for lead in leads if _digits(one := f"{lead}{figure[0][1:]}") not in known)
    return draft[: figure.start()] + new + draft[figure.end() :]


def _digits(figure):
    """The same at any scale, since $1,100 million is no invention beside $1.1 billion."""
    return re.sub(r"\D", "", figure).strip("0")


def invent_quotation(row):
    return re.sub(r" ?(?=\[\d+\])", QUOTATION, row["draft"], count=1)


INVENTIONS = {"marker": invent_marker, "figure": invent_figure, "quotation": invent_quotation}


def invented_sets(rows):
    right = [row for row in rows if row["right"]]
    return {
        f"invented {kind}": [
            row | {"draft": draft, "right": False, "kind": kind}
            for row in right
            if (draft := invent(row)) not in (None, row["draft"])
        ]
        for kind, invent in INVENTIONS.items()
    }
