"""A share that is unmounted keeps its documents, whatever it leaves behind."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from citeloop.errors import ConfigurationError
from citeloop.knowledge.sources import mounts
from citeloop.schemas import IndexResult
from tests.knowledge.library import plan, run

FILES = {"team/our share/handbook.md": "Book the ferry.", "note.txt": "Lunch is at noon."}
SHARE = "team/our share"
KEPT = [f"{SHARE}/handbook.md"]


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """Says which folders are bind mounts, as Linux does. Real mounts need privileges."""
    monkeypatch.setattr(mounts, "_MOUNT_TABLE", table := tmp_path / "mountinfo")

    def mount(*folders):
        points = [str(folder.resolve()).replace(" ", r"\040") for folder in folders]
        table.write_text("".join(f"7 1 8:0 /srv {at} rw - ext4 /dev/sda rw\n" for at in points))

    return mount


@pytest.fixture
def share(library, mount):
    """A subfolder that was a mount point while it was indexed, and is one no longer."""
    mount(share := library.folder / SHARE)
    library.sync(FILES)
    mount()
    return share


def empty(share):
    (share / "handbook.md").unlink()


def vanish(share):
    shutil.rmtree(share.parent)


def uncover_a_marker(share):
    empty(share)
    (share / "not-mounted.txt").write_text("The share is not mounted.")


LEFT_BEHIND = {empty: "become empty", vanish: "vanished", uncover_a_marker: "no longer mounted"}


@pytest.mark.parametrize("unmount", LEFT_BEHIND)
def test_an_unmounted_share_is_reported_and_keeps_its_documents(library, share, unmount):
    unmount(share)
    library.sync(paths=[f"{SHARE}/not-mounted.txt"])
    for request in ({}, {"paths": KEPT}, {"rebuild": True}, {}):
        [problem] = library.sync(**request).failed
        assert problem.path == SHARE
        assert re.search(f"{LEFT_BEHIND[unmount]}.*mount it", problem.reason)
    assert library.matched("ferry") == KEPT


@pytest.mark.parametrize("unmount", LEFT_BEHIND)
def test_a_share_that_is_unmounted_in_mid_sync_erases_nothing(library, share, indexer, unmount):
    (share / "handbook.md").write_text("Edited.")
    [batch] = plan(indexer).batches
    unmount(share)
    with pytest.raises(ConfigurationError, match=f"our share .*{LEFT_BEHIND[unmount]}"):
        run(indexer, batch)
    assert library.matched("ferry") == KEPT


@pytest.mark.parametrize("unmount", LEFT_BEHIND)
def test_a_share_can_really_be_removed(library, share, unmount):
    unmount(share)
    result = library.sync({f"{SHARE}/.citeloopignore": ""})
    assert (result.removed, result.failed) == (1, [])


def test_a_share_that_is_mounted_may_change_all_its_files(library, share, mount):
    mount(share)
    empty(share)
    result = library.sync({f"{SHARE}/new.md": "Take the train."})
    assert (result.added, result.removed, result.failed) == (1, 1, [])


def test_a_share_that_became_a_plain_folder_may_lose_a_file(library, share):
    library.sync({f"{SHARE}/new.md": "Take the train."})
    empty(share)
    assert library.sync() == IndexResult(removed=1, unchanged=2)


def test_a_mount_is_noted_though_none_of_its_files_changed(library, monkeypatch):
    library.sync(FILES)
    with monkeypatch.context() as another_disk:
        another_disk.setattr(os.path, "ismount", lambda path: path.name == "our share")
        library.sync()
    vanish(library.folder / SHARE)
    assert [problem.path for problem in library.sync().failed] == [SHARE]


def test_the_data_folder_may_itself_be_the_share(library, mount):
    mount(library.folder)
    library.sync({"handbook.md": "Book the ferry."})
    mount()
    empty(library.folder)
    with pytest.raises(ConfigurationError, match="has become empty"):
        library.sync()
    assert [problem.path for problem in library.sync({"marker.txt": "Unmounted."}).failed] == ["."]
    assert library.matched("ferry") == ["handbook.md"]


def test_a_real_bind_mount_is_recognised(tmp_path):
    (point := tmp_path / "data" / SHARE).mkdir(parents=True)
    bound = ["unshare", "-Urm", "sh", "-c", 'mount --bind "$0" "$0" && "$@"', point]
    if not shutil.which("unshare") or subprocess.run([*bound, "true"], check=False).returncode:
        pytest.skip("This machine allows no mount namespace.")
    code = f"import pathlib, {mounts.__name__} as m; print(m.mounts_above(pathlib.Path(), {KEPT}))"
    printed = subprocess.check_output([*bound, sys.executable, "-c", code], cwd=tmp_path / "data")
    assert printed.decode().strip() == repr({SHARE})
