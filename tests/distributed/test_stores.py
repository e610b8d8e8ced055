"""Stores, and who is let in."""

import contextlib
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import jobs
import pytest

from rushlight import distributed as dist
from rushlight.distributed import _network


def pair(kind, folder):
    if kind == "file":
        return [dist.FileStore(str(folder / "store"), 2) for _ in range(2)]
    if kind == "tcp":
        master = dist.TCPStore("localhost", 0, is_master=True)
        return master, dist.TCPStore("localhost", master.port)
    (shared := dist.HashStore()).set("outside", "1")
    return dist.PrefixStore("a", shared), dist.PrefixStore("a", shared)


@pytest.mark.parametrize("kind", ["file", "tcp", "prefix"])
def test_two_stores_share_their_keys(kind, tmp_path):
    first, second = pair(kind, tmp_path)
    first.multi_set(["text", "bytes"], ["é\n", bytes(range(256))])
    second.append("text", "!")
    assert second.multi_get(["text", "bytes"]) == ["é\n!".encode(), bytes(range(256))]
    assert [second.compare_set("new", *values) for values in (("x", "y"), ("", "a"), ("b", "c"))] == [b"x", b"a", b"a"]
    assert second.delete_key("new") and not first.delete_key("new") and not first.check(["text", "new"])
    assert sorted(second.list_keys()) == ["bytes", "text"] and first.num_keys() == 2
    with ThreadPoolExecutor(3) as pool:
        late = pool.submit(second.get, "late")
        assert sorted(pool.map(lambda store: store.add("count", 1), [first, second] * 20)) == list(range(1, 41))
        first.set("late", "here")
        assert late.result() == b"here"
    with pytest.raises(dist.DistStoreError, match="waiting for key 'never'"):
        second.wait(["never"], timedelta(seconds=0.01))
    with pytest.raises(ValueError, match="no number"):
        second.add("text", 1)
    del first, second, late
    assert not list(tmp_path.iterdir())


def test_a_file_store_reads_version_1_and_leaves_other_files_alone(tmp_path):
    (path := tmp_path / "store").write_text('rushlight store 1\n[{"key": "value"}, {}]')
    assert dist.FileStore(str(path)).get("key") == b"value"
    path.write_text("precious")
    with pytest.raises(ValueError, match="other data"):
        dist.FileStore(str(path))
    assert path.read_text() == "precious"


def test_a_store_turns_away_a_client_without_the_key(monkeypatch):
    master = dist.TCPStore("localhost", 0, is_master=True)
    with socket.create_connection(("127.0.0.1", master.port)) as stranger:
        stranger.sendall(bytes(64) + b'["set", "key", "value"]\n')
        with contextlib.suppress(ConnectionError):
            while stranger.recv(64):
                pass
    monkeypatch.setenv("RUSHLIGHT_JOB_KEY", "another")
    with pytest.raises(dist.DistNetworkError, match="RUSHLIGHT_JOB_KEY"):
        dist.TCPStore("localhost", master.port)
    assert master.num_keys() == 0


def test_the_default_key_is_made_once_and_is_private(tmp_path, monkeypatch):
    monkeypatch.delenv("RUSHLIGHT_JOB_KEY")
    monkeypatch.setenv("HOME", str(tmp_path))
    with ThreadPoolExecutor(4) as pool:
        (key,) = set(pool.map(lambda _: _network.job_key(), range(4)))
    assert len(key) == 64 and stat.S_IMODE((tmp_path / ".rushlight/job_key").stat().st_mode) == 0o600


@pytest.mark.skipif(not dist.is_available() or not Path("/proc/net/tcp").exists(), reason="needs mpi4py and /proc")
def test_ranks_meet_through_a_store_without_the_stranger_and_then_listen_nowhere_else(tmp_path):
    source = """if True:
        import os, sys, torch, torch.distributed as dist
        rank = int(sys.argv[1])
        dist.init_process_group(store=dist.FileStore("store"), rank=rank, world_size=2)
        dist.all_reduce(x := torch.ones(1))
        links = [os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")]
        ours = {link.rpartition("[")[2][:-1] for link in links}
        print(x.item(), [row for row in map(str.split, open("/proc/net/tcp")) if row[3] == "0A" and row[9] in ours])"""
    first = jobs.start([*jobs.RUN, "-c", source, 0], tmp_path)
    status, _, errors = jobs.finish(jobs.start([*jobs.RUN, "-c", source, 1], tmp_path, RUSHLIGHT_JOB_KEY="another"))
    assert status == 1 and "does not have this job's key" in errors
    second = jobs.start([*jobs.RUN, "-c", source, 1], tmp_path)
    assert [jobs.finish(job) for job in (first, second)] == [(0, "2.0 []\n", "")] * 2
