"""A scripted judge."""

import json


class Judge:
    """Passes each claim, pointing at all that it cites. `rulings` change the claims' entries."""

    def __init__(self, *rulings, reply=None, write=json.dumps):
        self.rulings, self.reply, self.write = rulings, reply, write
        self.requests = []

    async def __call__(self, instructions, material):
        self.requests.append((instructions, material))
        if self.reply is not None:
            return self.reply
        material = json.loads(material)
        ids = [one for passage in material["evidence"] for one in passage["sentences"]]
        entries = [
            {
                "claim": claim["claim"],
                "verdict": "supported",
                "sentences": [i for i in ids if int(i.split("-")[0]) in claim["cites"]] or ids[:1],
                "answers_question": True,
            }
            for claim in material["claims"]
        ]
        for entry, ruling in zip(entries, self.rulings, strict=False):
            entry.update(ruling)
        return self.write({"claims": entries})
