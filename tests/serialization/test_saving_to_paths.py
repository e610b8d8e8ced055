"""What `save` does to the file at a path: its identity, its other readers, and what a failure or a kill leaves."""

import fcntl
import io
import itertools
import mmap
import os
import subprocess
import sys
import tempfile
import threading

import pytest
from checkpoint_files import loaded

import rushlight as rl
from rushlight import serialization
from rushlight._base import system

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's own calls")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="changes users")
NOBODY = 65534


@pytest.fixture
def path(tmp_path):
    rl.save(rl.ones(5000), tmp_path / "x.pt")
    return tmp_path / "x.pt"


@pytest.fixture
def link(path):
    os.link(path, link := path.with_name("link.pt"))
    return link


def command(code):
    return [sys.executable, "-c", f"import os, rushlight as rl\n{code}"]


@pytest.mark.parametrize("zipped", [True, False])
def test_a_save_while_another_thread_trains_can_be_loaded(path, zipped):
    weights, done = rl.zeros(1 << 20), threading.Event()

    def train():
        while not done.is_set():
            weights.add_(1)

    (trainer := threading.Thread(target=train)).start()
    try:
        for _ in range(3):
            rl.save(weights, path, _use_new_zipfile_serialization=zipped)
            assert rl.load(path).shape == weights.shape
    finally:
        done.set()
        trainer.join()


def test_an_open_temporary_file_gets_every_save():
    with tempfile.NamedTemporaryFile() as file:
        for size in (3, 500, 1):
            rl.save(rl.ones(size), file.name)
            file.seek(0)
            assert loaded(file.read()).tolist() == [1] * size


@on_linux
def test_a_child_fills_its_parents_open_file(path):
    with open(path, "r+b") as file:
        subprocess.run(command(f"rl.save(7, {str(path)!r})"), check=True)
        assert rl.load(file) == 7


@on_linux
@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
def test_a_descriptors_path(path, folder):
    with tempfile.TemporaryFile() as unnamed, system.memory_file() as memory, open(path, "rb") as named:
        for file in (unnamed, memory, named):
            rl.save(7, f"{folder}/{file.fileno()}")
            assert rl.load(file) == 7
    assert list(path.parent.iterdir()) == [path]


@on_linux
def test_standard_output(path):
    saving = command("rl.save(7, '/dev/stdout')")
    with open(path, "w+b") as file:
        subprocess.run(saving, stdout=file, check=True)
        assert rl.load(file) == 7
    assert loaded(subprocess.check_output(saving)) == 7


@on_linux
def test_a_file_that_is_mounted_by_itself(path):
    if subprocess.run("unshare -m true", shell=True, capture_output=True).returncode:
        pytest.skip("mounting is not allowed here")
    (mounted := path.with_name("mounted.pt")).touch()
    script = 'mount --bind "$0" "$1" && shift && exec "$@"'
    saving = command(f"rl.save(7, {str(mounted)!r})")
    subprocess.run(["unshare", "-m", "sh", "-c", script, path, mounted, *saving], check=True)
    assert rl.load(path) == 7 and len(list(path.parent.iterdir())) == 2


def test_hard_links_stay_joined_under_the_programs_own_lock(path, link):
    with open(path, "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        rl.save(7, path)
    assert path.samefile(link) and rl.load(link) == 7


def test_a_reader_keeps_the_old_content(path):
    with open(path, "rb") as reader:
        rl.save(7, path)
        assert rl.load(reader).sum() == 5000


@on_linux
@as_root
def test_owner_mode_and_attributes_are_kept(path):
    os.chown(path, NOBODY, NOBODY)
    path.chmod(0o640)
    try:
        os.setxattr(path, "user.run", b"12")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    rl.save(7, path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (NOBODY, NOBODY, 0o640)
    assert os.getxattr(path, "user.run") == b"12" and rl.load(path) == 7


@as_root
@pytest.mark.parametrize("folder_mode", [0o555, 0o777, 0o1777], ids=oct)
def test_another_users_writable_file(folder_mode):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        rl.save(1, path := f"{folder}/x.pt")
        os.chmod(path, 0o666)
        os.chmod(folder, folder_mode)
        subprocess.run(command(f"import tempfile; save = rl.save; os.setuid({NOBODY}); save(7, {path!r})"), check=True)
        assert rl.load(path) == 7 and os.stat(path).st_uid == 0 and os.listdir(folder) == ["x.pt"]


@pytest.mark.parametrize("flags", [mmap.MAP_PRIVATE, mmap.MAP_SHARED])
def test_mapped_tensors_outlast_a_save_in_place(path, link, flags):
    with serialization.set_default_mmap_options(flags):
        tensor = rl.load(path, mmap=True)
    tensor[-1] = 2
    rl.save(["moved", tensor], path)
    assert rl.load(link)[1].sum() == 5001
    rl.save(7, path)
    assert tensor.add_(1).sum() == 10_001 and rl.load(link) == 7


@on_linux
def test_tensors_mapped_by_another_process_outlast_a_save(path, link):
    reading = command(f"x = rl.load({str(path)!r}, mmap=True); print(flush=True); input(); print(x.sum().item())")
    with subprocess.Popen(reading, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        with pytest.warns(UserWarning, match="another process"):
            rl.save(7, path)
        assert reader.communicate(b"\n")[0] == b"5000.0\n" and rl.load(path) == 7


@pytest.mark.parametrize("size", [10, 20_000], ids=["shrinking", "growing"])
def test_a_save_in_place_can_stop_after_any_step(path, link, monkeypatch, size):
    """The file as it is at each sync is what a kill there would leave."""
    old, sync, moments = path.read_bytes(), os.fsync, []
    for failing in itertools.count():
        calls = itertools.count()

        def fail_once(descriptor, calls=calls, failing=failing):
            if next(calls) == failing:
                moments.append(path.read_bytes())
                raise OSError(28, "No space left on device")
            sync(descriptor)

        monkeypatch.setattr(os, "fsync", fail_once)
        with pytest.raises(RuntimeError, match="No space"):
            rl.save(rl.zeros(size), path)
        if path.read_bytes() != old:
            break
    monkeypatch.undo()
    assert len(moments) == 5 and loaded(moments.pop()).shape == (size,)
    for moment in moments:
        path.write_bytes(moment)
        assert rl.load(link).sum() == rl.load(link, mmap=True).sum() == rl.load(io.BytesIO(moment)).sum() == 5000
        rl.save(7, path)
        assert rl.load(link) == 7 and path.stat().st_size < 1000


@pytest.mark.parametrize("unnamed", [True, False], ids=["O_TMPFILE", "hidden file"])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_the_next_save_clears_what_a_killed_one_left(path, step, unnamed):
    setup = "" if unnamed else "vars(os).pop('O_TMPFILE', None); "
    killed = command(f"{setup}os.{step} = lambda *_: os.kill(os.getpid(), 9); rl.save(7, {str(path)!r})")
    assert subprocess.run(killed).returncode == -9 and rl.load(path).sum() == 5000
    rl.save(7, other := path.with_name("y.pt"))
    assert sorted(path.parent.iterdir()) == [path, other]


def test_only_abandoned_drafts_are_cleared(path):
    dead, locked, remote, foreign = (
        path.with_name(f".{middle}0123456789a{last}.tmp")
        for middle, last in [("x.pt.", 0), ("x.pt.", 1), ("x.pt.rushlight-00000000-", 2), ("notes.", 3)]
    )
    for draft in (dead, locked, remote, foreign):
        draft.write_bytes(b"PK")
    with open(locked, "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        rl.save(7, path)
    assert set(path.parent.iterdir()) == {path, locked, remote, foreign}
    os.utime(remote, (0, 0))
    rl.save(7, path)
    assert set(path.parent.iterdir()) == {path, foreign}
