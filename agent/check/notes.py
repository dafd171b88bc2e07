"""The sentences that the check adds to an answer, in the answer's language."""

from agent.evidence.language import Language


def _in_each_language(en: str, de: str, ru: str, zh: str) -> dict[Language, str]:
    return {"en": en, "de": de, "ru": ru, "zh": zh, "other": en}


CUT_OFF = _in_each_language(
    "This answer is partial: it rests on results that were cut off.",
    "Diese Antwort ist unvollständig: Sie beruht auf gekürzten Ergebnissen.",
    "Ответ неполный: он основан на сокращённых результатах.",
    "此回答不完整：它所依据的结果已被截断。",
)
LEFT_OUT = _in_each_language(
    "This answer is partial: what could not be verified was left out.",
    "Diese Antwort ist unvollständig: Was sich nicht belegen ließ, wurde weggelassen.",
    "Ответ неполный: то, что не удалось подтвердить, опущено.",
    "此回答不完整：无法核实的内容已被省略。",
)
CONFLICT = _in_each_language(
    "The sources conflict: another one says otherwise, and may be the one that applies {}.",
    "Die Quellen widersprechen sich: Eine andere sagt etwas anderes und gilt vielleicht {}.",
    "Источники противоречат друг другу: возможно, действует другой {}.",
    "资料之间存在冲突：另一份资料的说法不同，可能以它为准{}。",
)
NOT_ALL_READ = _in_each_language(
    "This answer is partial: it does not account for every document, so there may be more.",
    "Diese Antwort ist unvollständig: Nicht jedes Dokument wurde berücksichtigt.",
    "Ответ неполный: учтены не все документы, могут быть и другие.",
    "此回答不完整：并未涵盖所有文档，可能还有其他。",
)
COVERS_PAGES = _in_each_language(
    "It covers only these pages: {} of {}.",
    "Sie umfasst nur diese Seiten: {} von {}.",
    "Охвачены только страницы: {} из {}.",
    "仅涵盖以下页面：{}（共{}页）。",
)
COVERS_SHARE = _in_each_language(
    "It covers only {} of the document's text, where its citations stand.",
    "Sie umfasst nur {} des Textes, an den zitierten Stellen.",
    "Охвачено только {} текста, в процитированных местах.",
    "仅涵盖文档的{}，即引文所在的部分。",
)
