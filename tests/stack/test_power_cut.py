"""A power cut can end a file of Redis or Chroma anywhere. What comes back is whole."""

import numpy as np
import pytest
import redis

from citeloop.knowledge.store.knowledge_store import KnowledgeStore
from citeloop.settings import load_settings
from citeloop.stack import hold
from citeloop.stack.append_only_file import repair_tail
from citeloop.stack.holding import state_folder_of
from tests.processes import CACHE, RedisServer

# A job's state changes like this: several writes of one script, which are all or nothing.
MOVE = "redis.call('SET', 'first', ARGV[1]); redis.call('SET', 'second', ARGV[1])"


class Told(list):
    say = list.append

    def advance(self, *_):
        pass


def newest_file(folder):
    return max(folder.glob("appendonlydir/*.incr.aof"))


def write_twice(client, folder):
    """The file's length after each of two scripts. The second's value looks like its own end."""
    client.eval(MOVE, 0, "accepted")
    first = newest_file(folder).stat().st_size
    client.eval(MOVE, 0, "cut short\r\n*1\r\n$4\r\nEXEC\r\n")
    return first, newest_file(folder).stat().st_size


@pytest.fixture
def written(tmp_path):
    with RedisServer(tmp_path) as server, redis.Redis.from_url(server.url) as client:
        first, _ = write_twice(client, tmp_path)
    file = newest_file(tmp_path)
    return file, file.read_bytes(), first


@pytest.mark.parametrize("zeros", [0, 4096])
def test_a_cut_at_any_byte_goes_back_to_the_last_whole_write(written, tmp_path, zeros):
    file, whole, first = written
    for length in range(first + 1, len(whole)):
        file.write_bytes(torn := whole[:length] + bytes(zeros))
        said = repair_tail(tmp_path)
        assert file.read_bytes() == whole[:first], length
        [copy] = tmp_path.glob("*.torn-*")
        assert (copy.read_bytes(), str(copy) in said) == (torn, True)
        copy.unlink()


def test_a_sound_file_and_one_with_a_fault_in_its_middle_are_left_alone(written, tmp_path):
    file, whole, first = written
    for data in (whole, whole[: first - 20] + bytes(20) + whole[first:] + b"*3"):
        file.write_bytes(data)
        assert (repair_tail(tmp_path), file.read_bytes()) == (None, data)


@pytest.mark.parametrize("tail", [b"", bytes(4096)], ids=["in a transaction", "zeros"])
def test_the_stack_repairs_it_says_so_and_replays_nothing_of_it_later(tmp_path, tail):
    settings = load_settings(data=tmp_path / "data", home=tmp_path / "home", cache=CACHE)
    folder = state_folder_of(settings).store("redis")
    with hold(settings, {"redis"}) as held, redis.Redis.from_url(held.redis_url) as client:
        _, length = write_twice(client, folder)
    file = newest_file(folder)
    file.write_bytes(file.read_bytes()[: length - 30] + tail)

    for is_first_start in (True, False):
        told = Told()
        with (
            hold(settings, {"redis"}, told) as held,
            redis.Redis.from_url(held.redis_url) as client,
        ):
            assert client.mget("first", "second") == [b"accepted"] * 2
            client.eval("redis.call('INCR', 'a'); redis.call('INCR', 'b')", 0)
        assert ("A copy from before the repair" in "".join(told)) == is_first_start


def test_uploads_outlive_a_torn_graph_and_vectors_keep_theirs(tmp_path):
    settings = load_settings(data=tmp_path / "data", home=tmp_path / "home", cache=CACHE)
    folder = state_folder_of(settings).store("chroma")
    blobs = {key: b"Upload %d" % key for key in range(1000)}
    with hold(settings, {"chroma"}) as held:
        store = KnowledgeStore(held)
        store.uploads().put(blobs)
        [saved] = folder.glob("*/index_metadata.pickle")
        store.create_index_version("a")
        store.vectors("a").put(range(1200), np.random.default_rng(0).random((1200, 4), np.float32))
    saved.write_bytes(b"")

    with hold(settings, {"chroma"}) as held:
        store = KnowledgeStore(held)
        store.uploads().put({1: b"Another", 1000: b"New"})
        store.uploads().delete([0])
        kept = {key: blob for key, blob in blobs.items() if key} | {1000: b"New"}
        assert dict(store.uploads().get(range(1001))) == kept
        assert len(store.vectors("a").get(range(1200))) == 1200
