"""Plain text, Markdown and JSON, however they were saved."""

import json
import unicodedata

import pytest

from tests.readers.files import lines, place_of, read

FRENCH = "Le café ouvre à 9 h.\nL’entrée coûte 15 €, « même » en été."
RUSSIAN = "Библиотека открыта с девяти часов утра.\nВход для читателей свободный."
CHINESE = "图书馆每天早上九点开门。\n读者可以免费进入阅览室。"


@pytest.mark.parametrize("text", [FRENCH, RUSSIAN, CHINESE])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
def test_unicode_encodings_need_no_byte_order_mark(text, encoding):
    assert read(f"{text}\n".encode(encoding)).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FRENCH, "cp1252"),
        ("Keep it at 5°C ± 2, with 10 µg a m².", "cp1252"),
        ("A naïve résumé", "cp1252"),
        ("Straße, Größe", "cp1252"),
        ("Tea costs £4", "cp1252"),
        ("Total: 15 €", "cp1252"),
        ("BMW Händler", "cp1252"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        (CHINESE, "gbk"),
        ("圖書館每天早上九點開門，讀者可以免費進入。", "big5"),
        ("図書館は毎朝九時に開きます。", "cp932"),
        ("図書館の資料は C:\\Data に保存します。", "cp932"),
        ("図書館は毎朝九時に開きます。", "iso2022_jp"),
        ("도서관은 매일 아침 아홉 시에 문을 엽니다.", "cp949"),
        ("Biblioteka jest otwarta od dziewiątej, a wstęp w środę był bezpłatny.", "cp1250"),
    ],
)
def test_code_pages_are_recognised(text, encoding):
    assert read(text.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("ending", "encoding"), [(FRENCH, "utf-8"), (FRENCH, "cp1252"), (RUSSIAN, "cp1251")]
)
def test_the_encoding_is_decided_on_the_whole_file(ending, encoding):
    text = "Only plain letters here.\n" * 20_000 + ending
    assert read(text.encode(encoding)).text == text


@pytest.mark.parametrize("text", ["BMI by age", "OTTO order 7", "token +AGEAYgBj- ends"])
def test_ascii_that_resembles_another_format_is_read_as_written(text):
    assert read(text).text == text


def test_windows_text_pasted_into_utf8_spoils_neither():
    assert read(FRENCH.encode() + " Zoë".encode("cp1252")).text == f"{FRENCH} Zoë"


@pytest.mark.parametrize(
    "saved",
    [
        FRENCH.replace("\n", "\r\n"),
        FRENCH.replace("\n", "\r"),
        FRENCH.replace("\n", "\r\r\n"),
        FRENCH.replace(" ", "\xa0"),
        FRENCH.replace("ouvre", "ou\xadv\0re"),
        FRENCH.replace("café", "\x1b[31mcafé\x1b[0m"),
        FRENCH + "\n\n\x1a",
        FRENCH + "\0" * 500,
        unicodedata.normalize("NFD", FRENCH),
    ],
)
def test_text_that_looks_the_same_reads_the_same(saved):
    assert read(saved).text == FRENCH


def test_any_other_plain_text_is_kept_as_written():
    code = "def f():\n\tif x:\n\t\treturn 1  # a, b\n\n\nf()"
    assert read(code, "script.py").text == code


def test_markdown_is_kept_and_its_headings_are_marked():
    text = "# Guide\n\nIntro.\n\n## The *X200*\n\n```\n# no heading\n```\n\nCare\n----\n\nDust it."
    found = read(text, "guide.md")
    assert found.text == text
    assert place_of(found, "no heading") == (None, "Guide > The X200")
    assert place_of(found, "Dust it") == (None, "Guide > Care")


@pytest.mark.parametrize(
    ("text", "live"),
    [
        ("Pay in ~~sixty~~ ten days, ~~or\nlater~~.", "Pay in ten days, ."),
        ("Pay <del>9</del> <s>8</s> 7", "Pay 7"),
        ("|A|B|\n|-|-|\n|x|~~9~~ 7|", "A: x | B: 7"),
        ("Type `~~a~~` or ~5 to ~~ 6 ~~", "Type `~~a~~` or ~5 to ~~ 6 ~~"),
        ("~~~\n~~code~~\n~~~", "~~~\n~~code~~\n~~~"),
    ],
)
def test_struck_out_markdown_is_left_out_except_in_code(text, live):
    assert read(text, "terms.md").text == live


def test_front_matter_is_no_heading():
    assert read("---\ntitle: Notes\n---\n\nBody.", "notes.md").landmarks == []


def test_a_markdown_table_row_keeps_its_column_names():
    text = "Fares:\n\n| Route | Fare |\n|---|--:|\n| R1 | 18 |\n\nEnd."
    assert lines(text, "fares.md") == ["Fares:", "Route: R1 | Fare: 18", "End."]


def test_a_markdown_table_with_a_stray_bar_loses_nothing():
    text = "| Command | Does |\n|---|---|\n| `ls | wc` | counts |"
    assert read(text, "tips.md").text == text


def test_a_picture_embedded_in_markdown_is_left_out():
    text = f"![plan](data:image/png;base64,{'QUJD' * 500})"
    assert read(text, "plan.md").text == "![plan](data:image/png;base64,)"


@pytest.mark.parametrize("layout", [{}, {"indent": 2, "ensure_ascii": False}])
def test_json_reads_the_same_however_it_is_laid_out(layout):
    value = {"inn": {"name": "Café", "tags": ["a", "b"]}, "rooms": [{"n": "007", "sea": True}]}
    assert lines(json.dumps(value, **layout), "inn.json") == [
        "inn.name: Café",
        "inn.tags: a, b",
        "rooms: n: 007 | sea: true",
    ]


def test_each_json_line_is_a_row_with_its_numbers_as_written():
    assert lines('{"a": 1.50, "b": 2}\n{"a": 1e400}\n', "a.jsonl") == ["a: 1.50 | b: 2", "a: 1e400"]


def test_json_that_does_not_parse_is_still_text():
    assert read('// note\n{"a": 1,}', "a.json").text == '// note\n{"a": 1,}'


def test_half_a_surrogate_pair_cannot_reach_the_index():
    assert read('{"a": "x\\ud83d"}', "a.json").text == "a: x\ufffd"


def test_a_windows_file_whose_lines_all_look_like_mail_headers_is_text():
    settings = [f"key{number}: value" for number in range(200)]
    assert lines("\r\n".join(settings), "settings.yaml") == settings
