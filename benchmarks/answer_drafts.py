"""Makes right and wrong drafts for a labelled question, by rules and with no model.

It shares no code with the check, so that the two cannot agree on a mistake.
"""

import itertools
import re

WH_WORDS = {
    "en": r"\b(?:how (?:many|much|long|old|often|far)|(?:what|which) (?:year|type of|kind of)"
    r"|what|which|who|whom|whose|when|where|why|how)\b",
    "de": r"\b(?:wie ?viele?n?|wie lange|was für|welche[mnrs]?|wer|wen|wem|wessen|was|wann"
    r"|warum|wo\w*|wie)\b",
    "ru": r"\b(?:сколько|как[оиаую]\w*|кто|кого|кем|кому|что|чего|чем|когда|где|почему|как)\b",
    "zh": r"什么时候|为什么|什么|多少|哪一?[个些种里位年]?|谁|几|何时|如何|怎样",
}
SHORT = {
    "en": "The answer is {}",
    "de": "Die Antwort lautet {}",
    "ru": "Ответ: {}",
    "zh": "答案是{}",
}
NOT = {"en": "not ", "de": "nicht ", "ru": "не ", "zh": "不是"}
FORMS = ("short", "restated")

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
CAPITALISED = re.compile(r"\b[A-ZА-Я][a-zа-яäöüß]{2,}\b")
NAME = re.compile(
    r"(?<=[a-zа-я,] )[A-ZА-Я][a-zа-яäöüß]{2,}(?: [A-ZА-Я][a-zа-яäöüß]+)*|\w{2,3}·\w{2,3}"
)
PERSON = re.compile(r"[A-ZА-Я][a-zа-я]{2,} [A-ZА-Я][a-zа-я]{3,}|\w+·\w+")


def phrase(question, answer, form, language):
    """`short` is "The answer is X". `restated` is the question with X for its question word."""
    question = question.strip().rstrip("?？ ")
    if answer.lower() in ("yes", "no"):
        rest = question.partition(" ")[2]
        denial = "it is not so that " * (answer.lower() == "no")
        return answer.title() if form == "short" else f"{answer.title()}, {denial}{rest}"
    if form == "short":
        return SHORT[language].format(answer)
    stated, found = re.subn(WH_WORDS[language], lambda _: answer, question, count=1, flags=re.I)
    return stated[0].upper() + stated[1:] if found else f"{question}: {answer}"


def swap_outside(answer, known, names, random):
    """Change the answer's number or one word of its name. Failing both, answer with a name."""
    if number := NUMBER.search(answer):
        digits = re.search(r"\d+$", number.group())
        for step in itertools.count(random.randint(1, 9)):
            new = number.group()[: digits.start()] + str(int(digits.group()) + step).zfill(
                len(digits.group())
            )
            if not re.search(rf"(?<!\d){re.escape(new)}(?!\d)", known):
                return answer.replace(number.group(), new, 1)
    unknown = [
        name
        for name in names
        if not any(word.lower() in known.lower() for word in re.split("[ ·]", name))
    ]
    name = random.choice(unknown)
    if words := CAPITALISED.findall(answer):
        return answer.replace(words[-1], name.split()[-1], 1)
    return name


def swap_inside(answer, question, evidence, random):
    """Another number or name of the same evidence, or None."""
    kind = NUMBER if NUMBER.search(answer) else NAME
    others = [found for found in kind.findall(evidence) if found not in f"{question} {answer}"]
    if not others:
        return None
    other = random.choice(others)
    return NUMBER.sub(other, answer, count=1) if kind is NUMBER else other


def closest_sentence(question, passage, language):
    def pieces(text):
        return set(re.findall(r"(?=(\w\w))" if language == "zh" else r"\w{4,}", text.lower()))

    sentences = [
        s for s in re.split(r"(?<=[a-zа-я)]{2}[.!?]) |(?<=[。！？])", passage) if s.strip()
    ]
    return max(sentences, key=lambda sentence: len(pieces(sentence) & pieces(question))).strip()


def guess_from(sentence, question, gold, language):
    """What a careless model would take from the sentence: the same kind of thing as the answer."""
    if gold in ("yes", "no"):
        return gold
    for kind in (NUMBER, NAME) if NUMBER.search(gold) else (NAME,):
        if found := [text for text in kind.findall(sentence) if text not in question]:
            return found[0]
    ending = sentence.rstrip(".!?。！？")
    return ending[-5:] if language == "zh" else " ".join(ending.split()[-3:])
