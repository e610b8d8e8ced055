"""The number of threads follows the quota of the process's own control group."""

import pytest
from isolated import needs_posix

from rushlight import _native

pytestmark = needs_posix


def version_1(folder, quota):
    return {f"cpu/{folder}/cpu.cfs_quota_us": f"{quota}\n", f"cpu/{folder}/cpu.cfs_period_us": "100000\n"}


CASES = {
    "a container's own namespace": ("0::/", {"cpu.max": "200000 100000\n"}, 2),
    "a unit of systemd": ("0::/a.slice/b.service", {"a.slice/b.service/cpu.max": "250000 100000\n"}, 3),
    "a parent's": ("0::/job/step", {"job/cpu.max": "400000 100000\n", "job/step/cpu.max": "max 100000\n"}, 4),
    "the tightest": ("0::/a/b", {"cpu.max": "8 1\n", "a/cpu.max": "50000 100000\n", "a/b/cpu.max": "6 1\n"}, 1),
    "a colon in the path": ("0::/pod:1", {"pod:1/cpu.max": "500000 100000\n"}, 5),
    "only a sibling's": ("0::/a", {"b/cpu.max": "100000 100000\n"}, 0),
    "version 1": ("3:cpuset:/b\n2:cpu,cpuacct:/a\n0::/", {**version_1("a", 300000), **version_1("b", 100000)}, 3),
    "version 1, with the host's path": ("2:cpuacct,cpu:/docker/f00", version_1(".", 200000), 2),
    "version 1, without a quota": ("1:cpu:/", version_1(".", -1), 0),
    "nonsense": ("cpu\n:\n0::", {"cpu.max": "1 0\n"}, 0),
}


@pytest.mark.parametrize(("groups", "files", "cores"), CASES.values(), ids=CASES)
def test_quota(tmp_path, groups, files, cores):
    texts = {"proc/self/cgroup": f"{groups}\n", **{f"sys/fs/cgroup/{name}": text for name, text in files.items()}}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _native.cores_in_quota(str(tmp_path)) == cores


def test_a_system_without_groups_has_no_quota(tmp_path):
    assert _native.cores_in_quota(str(tmp_path)) == 0
