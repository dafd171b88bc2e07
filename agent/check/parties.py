"""The entailment model takes two parties with one root for the same: licensor and licensee."""

import re

_ACTING = re.compile(r"\b([a-z]{3,})(?:er|or)s?\b", re.IGNORECASE)
_RECEIVING = re.compile(r"\b([a-z]{3,})ees?\b|\bthe (insur)ed\b", re.I)


def tell_parties_apart(premise: str, hypothesis: str) -> tuple[str, str]:
    """Gives the acting party a name that the model cannot mistake, in both texts."""
    acting = [{root.lower() for root in _ACTING.findall(text)} for text in (premise, hypothesis)]
    receiving = [
        {"".join(groups).lower() for groups in _RECEIVING.findall(text)}
        for text in (premise, hypothesis)
    ]
    roots = (acting[1] & receiving[0]) | (receiving[1] & acting[0])
    # "The employer gives employees a bonus" adds a party that goes without saying.
    roots -= (acting[1] & receiving[1]) - (acting[0] & receiving[0])

    def rename(party: re.Match[str]) -> str:
        return "other party" if party[1].lower() in roots else party[0]

    return _ACTING.sub(rename, premise), _ACTING.sub(rename, hypothesis)
