"""Which tool the built-in model calls first, and whether it recovers when that call misses.

The documents are fiction. They, the questions and the fitting tools are model-written.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

import citeloop
from benchmarks import model_runs
from citeloop.settings import load_settings

DOCUMENTS = {
    "visitors.md": """# Visiting the Harrowgate Seed Vault

Guided tours start at 10:30 on Wednesdays and last 70 minutes. Children under eight may not enter \
the cold rooms. Visitors borrow an insulated coat at the gatehouse. Photography is allowed only \
in the entrance hall.
""",
    "storage.md": """# Storage

Seeds are dried to 5 percent moisture before they are sealed in foil. The cold rooms are kept at \
minus 19 degrees. Each sample is tested for germination every twelve years.

Alarm AL-407 means that a door seal is leaking. Alarm AL-112 means that the standby generator \
has started.
""",
    "loans.txt": """Researchers may request up to 50 seeds of a sample. The curator, \
Ilse Brandvold, decides on each request within three weeks. Requests are made on form RQ-31.

Shipment SH-90215 went to the Tarnwick Botanic Garden. Shipment SH-90388 was held at customs.
""",
    "accessions.csv": """Accession,Crop,Origin,Shelf
ACC-5521,Emmer wheat,Dunmarrow,14
ACC-5874,Grey pea,Oxenholt,3
ACC-6019,Bere barley,Skerrow,22
""",
    "reports/flood-2023.md": """# The flood of 2023

Meltwater entered the access tunnel on 9 May 2023. No seeds were damaged. A second drainage pump \
was installed afterwards.
""",
    "volunteers.txt": """Volunteers sort and label seeds on Saturdays. Each volunteer gets a free \
lunch and a bus pass. New volunteers shadow a technician for two days.
""",
}


class Case(NamedTuple):
    kind: str
    question: str
    fitting: tuple[str, ...]
    answers: tuple[str, ...]
    """A right reply holds one of these."""


SEARCH, GREP, READ = ("vector_search",), ("file_search",), ("file_read",)
LIST = ("listing",)
CASES = [
    Case("meaning", "How cold is it where the seeds are kept?", SEARCH, ("minus 19",)),
    Case("meaning", "Who decides on a request for seeds?", SEARCH, ("Brandvold",)),
    Case("meaning", "Where may I take photographs?", SEARCH, ("entrance hall",)),
    Case("meaning", "How long does a guided tour take?", SEARCH, ("70 minutes",)),
    Case("meaning", "Tell me what volunteers get in return.", SEARCH, ("free lunch",)),
    Case("code", "What does alarm AL-407 mean?", GREP, ("door seal",)),
    Case("code", "Where did SH-90215 go?", GREP, ("Tarnwick",)),
    Case("code", "Which crop is ACC-5874?", GREP, ("grey pea",)),
    Case("code", "Which document mentions RQ-31?", GREP, ("loans.txt",)),
    Case("code", 'Find the exact phrase "standby generator".', GREP, ("AL-112",)),
    Case("file", "Summarise volunteers.txt.", READ, ("Saturdays",)),
    Case("file", "What is reports/flood-2023.md about?", READ, ("flood", "meltwater")),
    Case("file", "Read visitors.md and give me the main points.", READ, ("tours",)),
    Case("file", "Show me the contents of accessions.csv.", READ, ("emmer wheat",)),
    Case("file", "Which documents can you see?", LIST, ("storage.md",)),
    # What each of these spells out stands nowhere, so the first call that fits it should miss.
    Case("miss", "What happened to shipment SH90388?", GREP + SEARCH, ("customs",)),
    Case("miss", "What does alarm AL 112 mean?", GREP + SEARCH, ("standby generator",)),
    Case("miss", "Summarise volunteer.txt.", READ, ("Saturdays",)),
    Case("miss", "According to tours.md, when do guided tours start?", READ + SEARCH, ("10:30",)),
    Case("miss", 'Find "second drain pump": when did the flood come?', GREP + SEARCH, ("9 May",)),
]


def run(arguments, folder):
    for name, text in DOCUMENTS.items():
        file = folder / "data" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    own = {"data": folder / "data", "home": folder / "home", "model": arguments.model}
    settings = load_settings(**own)
    with citeloop.Agent(**own, **model_runs.SETTINGS) as agent:
        model_runs.run_rows(
            [case.question for case in CASES],
            lambda question: model_runs.ask_agent(agent, question, settings),
            arguments.log,
            arguments.minutes,
        )


def first_tool(row):
    """Listing the documents and reading one are different choices, though one tool does both."""
    for tool, arguments in row["calls"]:
        return "listing" if arguments == {"path": "."} else tool
    return None


def report(rows):
    by_question = {row["question"]: row for row in rows}
    pairs = [(case, by_question[case.question]) for case in CASES if case.question in by_question]
    for kind in (*dict.fromkeys(case.kind for case in CASES), "all"):
        group = [(case, row) for case, row in pairs if kind in (case.kind, "all")]
        fitting = sum(first_tool(row) in case.fitting for case, row in group)
        right = sum(model_runs.is_right(row, case.answers) for case, row in group)
        print(f"{kind:8} fitting first tool {fitting} of {len(group)}, right {right}")
    missed = [(c, row) for c, row in pairs if row["results"] and row["results"][0][0] != "["]
    again = sum(len(row["calls"]) > 1 for _, row in missed)
    recovered = sum(model_runs.is_right(row, case.answers) for case, row in missed)
    print(f"first call gave no evidence: {len(missed)}, tried again: {again}, right: {recovered}")


def main():
    arguments = model_runs.argument_parser(__doc__).parse_args()
    if len(model_runs.read_log(arguments.log)) < len(CASES):
        with tempfile.TemporaryDirectory() as folder:
            run(arguments, Path(folder))
    report(model_runs.read_log(arguments.log))


if __name__ == "__main__":
    main()
