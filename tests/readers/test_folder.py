import os
import sys

import pytest

from citeloop.errors import ConfigurationError, InvalidInputError, UnreadableFileError
from citeloop.knowledge.sources.folder import clean_path, read_file, scan
from tests.readers.files import DEFAULTS


@pytest.fixture
def root(tmp_path):
    (tmp_path / "secret.txt").write_text("outside")
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def fill(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(path)


def listed(root, paths=None):
    return [file.path for file in scan(root, paths).files]


def test_every_file_is_listed_and_read_whatever_its_name(root):
    paths = ["A b [1].TXT", "a/notes.md", "b/notes.md", "back\\slash", "résumé (2)/100%.csv"]
    fill(root, *paths)
    assert listed(root) == paths
    assert [read_file(root, path, DEFAULTS).decode() for path in paths] == paths


def test_an_edit_shows_even_if_size_and_time_were_put_back(root):
    fill(root, "a.txt")
    [before] = scan(root).files
    while (after := scan(root).files[0]) == before:
        (root / "a.txt").write_text("b.txt")
        os.utime(root / "a.txt", ns=(0, before.mtime_ns))
    assert (after.size, after.mtime_ns) == (before.size, before.mtime_ns)


def test_clutter_is_passed_over(root):
    fill(root, "a.docx", "~$a.docx", ".~lock.a.odt#", "a.md~", ".git/config", ".env", "Thumbs.db")
    os.mkfifo(root / "pipe")
    assert listed(root) == ["a.docx"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_ignore_file_works_as_gitignore_does(root, encoding):
    fill(root, "a.log", "keep.log", "x/drafts/b.txt", "top.txt", "x/top.txt")
    (root / "alias.txt").symlink_to("a.log")
    rules = "*.log\r\n!keep.log\r\n# note\r\ndrafts/\r\n/top.txt\r\n"
    (root / ".citeloopignore").write_bytes(rules.encode(encoding))
    assert listed(root) == ["keep.log", "x/top.txt"]
    assert listed(root, ["a.log", "x/drafts/b.txt"]) == []


def test_an_ignore_file_that_cannot_be_read_stops_the_scan(root):
    (root / ".citeloopignore").mkdir()
    with pytest.raises(ConfigurationError, match="citeloopignore"):
        scan(root)


def test_paths_narrow_the_scan(root):
    fill(root, "a/1.txt", "a/b/2.txt", "ab/3.txt", "c/4.txt", "c/5.txt")
    assert listed(root, ["./a/", "a/b", "c/4.txt", "gone"]) == ["a/1.txt", "a/b/2.txt", "c/4.txt"]
    assert listed(root, []) == []


def test_loops_and_broken_links_are_passed_over(root):
    fill(root, "a/1.txt")
    for name, target in {
        "a/up": root,
        "above": root.parent,
        "self": "self",
        "dead": "gone",
    }.items():
        (root / name).symlink_to(target)
    assert listed(root) == ["a/1.txt"]
    assert scan(root).problems == []


def test_a_link_to_a_file_inside_is_followed(root):
    fill(root, "a.txt")
    (root / "b.txt").symlink_to("a.txt")
    assert listed(root) == ["a.txt", "b.txt"]
    assert read_file(root, "b.txt", DEFAULTS) == b"a.txt"


@pytest.mark.parametrize("path", ["link.txt", "above/secret.txt"])
def test_a_link_that_leaves_the_folder_is_listed_and_never_followed(root, path):
    (root / "link.txt").symlink_to("../secret.txt")
    (root / "above").symlink_to("..")
    assert listed(root) == ["link.txt"]
    with pytest.raises(UnreadableFileError, match="leaves the data folder"):
        read_file(root, path, DEFAULTS)


def test_the_folder_itself_may_be_a_link(root):
    fill(root, "a.txt")
    (link := root.with_name("link")).symlink_to(root)
    assert read_file(link, *listed(link), DEFAULTS) == b"a.txt"


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system refuses such names")
def test_a_name_that_is_not_utf8_is_spelt_out_and_can_be_read(root):
    (root / os.fsdecode(b"caf\xe9.txt")).write_text("text")
    assert listed(root) == ["caf\\xe9.txt"]
    assert read_file(root, "caf\\xe9.txt", DEFAULTS) == b"text"


def test_a_folder_that_cannot_be_entered_is_a_problem_and_not_empty(root, monkeypatch):
    fill(root, "locked/a.txt", "open/b.txt")
    scandir = os.scandir

    def refuse_locked(path):
        # Permissions would not stop root, who runs the tests in a container.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_locked)
    assert listed(root) == ["open/b.txt"]
    assert [problem.path for problem in scan(root).problems] == ["locked"]


def test_a_missing_folder_is_an_error(root):
    with pytest.raises(ConfigurationError) as raised:
        scan(root / "unmounted")
    assert raised.value.code == "folder_missing"


def test_a_file_that_vanished_is_not_found(root):
    with pytest.raises(FileNotFoundError):
        read_file(root, "gone.txt", DEFAULTS)


def test_a_huge_file_is_refused_unread(root):
    with (root / "huge.txt").open("wb") as file:
        file.truncate(2**36)
    with pytest.raises(UnreadableFileError, match="too large"):
        read_file(root, "huge.txt", DEFAULTS)


@pytest.mark.parametrize("path", ["", "/etc", "../a", "a/../../b", "a\0", "\ud800"])
def test_a_path_must_lie_in_the_folder(path):
    with pytest.raises(InvalidInputError):
        clean_path(path)
