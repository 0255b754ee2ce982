"""Every threaded path gives the same bytes for any --jobs. CI runs this under ThreadSanitizer too.

Each input is just large enough for threads to start, and strace shows that they do.
"""

import functools
import os
import random
import subprocess
import tempfile
from contextlib import closing
from typing import NamedTuple

import pytest

from damage import Copies, Overwrite
from harness import GOCORE, need, words
from supervised import cpu_cgroup
from testcores import make, process

PACKERS = {
    "one stream": ("zstd", "-1"),
    "frames": ("pzstd", "-1", "-p", "2"),
    "blocks": ("xz", "-0", "-T2", "--block-size=4MiB"),
}


class Answer(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


def counted(*arguments, prefix=(), **options):
    """The answer, and how many threads the main thread started."""
    with tempfile.NamedTemporaryFile("r") as log:
        strace = (need("strace"), "-o", log.name, "-e", "trace=?clone,?clone3", "-z")
        command = words((*prefix, *strace, GOCORE, *arguments))
        done = subprocess.run(command, capture_output=True, timeout=300, **options)
        return Answer(done.returncode, done.stdout, done.stderr), log.read().count("CLONE_THREAD")


@functools.cache
def threads_of_a_sanitizer():
    return counted("--version")[1]


def same_for_any_jobs(*arguments, loops=1, **options):
    """Gives the answer. At least that many parallel LOOPS must run."""
    alone, threads = counted(*arguments, "--jobs", 1, **options)
    assert alone.status in (0, 1, 3), alone.stderr
    assert threads == threads_of_a_sanitizer()
    for jobs in (2, 3, 8):
        answer, threads = counted(*arguments, "--jobs", jobs, **options)
        assert answer.stderr.decode() == alone.stderr.decode(), f"--jobs {jobs}"
        is_same = answer == alone  # pytest would take minutes to compare megabytes
        assert is_same, f"--jobs {jobs}"
        assert threads >= threads_of_a_sanitizer() + loops, f"--jobs {jobs}: too few threads"
    return alone


def heap():
    return make("heap", args=["210000"])


def goroutines():
    return make("goroutines", args=["17000"])


@pytest.mark.parametrize(
    "command",
    [
        "heap --format json",
        "heap --tree --all",
        "objects main.record --sort retained --fields id",
        "analyze --heap",
    ],
)
def test_many_objects(command):
    name, *options = command.split()
    assert b"main.record" in same_for_any_jobs(name, heap(), *options).stdout


@pytest.mark.parametrize("command", ["analyze", "goroutines --format json", "waits --leaks"])
def test_many_goroutines(command):
    """One loop maps the goroutines' structs, and another unwinds."""
    name, *options = command.split()
    assert b"main.recv" in same_for_any_jobs(name, goroutines(), *options, loops=2).stdout


@pytest.mark.parametrize(("subject", "command"), [(heap, "heap"), (goroutines, "goroutines")])
def test_a_damaged_heap(subject, command, tmp_path):
    dump, rng = subject(), random.Random(0)
    process.run(["cp", "--sparse=always", dump.core, tmp_path])
    with closing(Copies(tmp_path, ["core"])) as copy:
        start, data = max(copy.extents["core"], key=lambda extent: len(extent[1]))
        places = rng.sample(range(start + len(data) // 2, start + len(data) - 64, 8), 500)
        arguments = (command, tmp_path / "core", dump.prog, "--all")
        intact, _ = counted(*arguments)
        with copy.damaged([Overwrite("core", at, rng.randbytes(64)) for at in places]):
            assert same_for_any_jobs(*arguments).stdout != intact.stdout


@pytest.mark.parametrize("packer", PACKERS)
def test_a_compressed_core_whole_cut_and_damaged(packer, tmp_path):
    dump, core = heap(), tmp_path / "core"
    tool, *options = PACKERS[packer]
    packed = subprocess.check_output([need(tool), "--stdout", *options, dump.core])
    half = len(packed) // 2
    damaged = packed[:half] + bytes(range(256)) + packed[half + 256 :]
    for data, statuses in ((packed, {0}), (packed[:half], {3}), (damaged, {0, 1, 3})):
        core.write_bytes(data)
        assert same_for_any_jobs("analyze", core, dump.prog).status in statuses


def test_the_compressed_dwarf_of_libc():
    dump = make("cgoabort")
    if b"abort.c" not in counted("analyze", dump, "--format", "json")[0].stdout:
        pytest.skip("libc's debug file is not installed")
    same_for_any_jobs("analyze", dump, "--format", "json")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
class TestTheDefault:
    def is_threaded(self, *prefix):
        answer, threads = counted("heap", heap(), prefix=prefix)
        assert answer.status == 0
        return threads > threads_of_a_sanitizer()

    def test_respects_the_affinity_mask(self):
        assert not self.is_threaded("taskset", "--cpu-list", min(os.sched_getaffinity(0)))

    @pytest.mark.parametrize(("cpus", "threaded"), [(1, False), (1.5, True)])
    def test_respects_the_quota_of_its_cgroup(self, cpus, threaded):
        with cpu_cgroup(cpus) as inside:
            assert self.is_threaded(*inside) == threaded
