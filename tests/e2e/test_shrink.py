"""A shrunk core gives the same report, and debuggers open it."""

from types import SimpleNamespace

import pytest

from harness import delve, files_up_to, gocore, need, report, shared_dump
from testcores import make, process

SECTIONS = ("crash", "goroutines", "threads", "waits", "deadlocks", "sched", "memory", "warnings")
EITHER = (0, 3)


def shrunk(dump, folder):
    small = folder / "small.zst"
    assert "secrets" in gocore("shrink", dump, "-o", small, status=EITHER).stderr
    assert small.stat().st_mode & 0o777 == 0o600
    assert small.stat().st_size < 2_000_000
    before = report("analyze", dump, status=EITHER)
    after = report("analyze", small, dump.prog, status=3 if before["partial"] else 0)
    assert after["target"]["shrunk"] and after["target"]["time"] == before["target"]["time"]
    for section in SECTIONS:
        assert after[section] == before[section], section
    return small


def unpacked(small):
    process.run([need("zstd"), "-qd", small])
    return small.with_suffix("")


@pytest.mark.parametrize(
    ("name", "variant"),
    [("census", "default"), ("census", "stripped"), ("abba", "default"), ("cgosegv", "default")],
)
def test_the_report_is_the_same(name, variant, tmp_path):
    shrunk(make(name, None, variant), tmp_path)


@pytest.mark.parametrize("name", ["linux-s390x", "linux-arm", "linux-arm64-pie", "linux-ppc64le"])
def test_on_other_cpus(name, tmp_path):
    shrunk(shared_dump(name), tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("target", ["netbsd/arm64", "dragonfly/amd64", "freebsd/386"])
def test_on_other_systems(target, tmp_path):
    shrunk(make("parked", target=target), tmp_path)


@pytest.mark.full
def test_a_real_server(tmp_path):
    shrunk(make("natsserver", args=["busy"], stop="abort"), tmp_path)


@pytest.mark.parametrize(
    ("name", "function"), [("nilfield", "main.shippingZone"), ("cgosegv", "main.main")]
)
def test_delve_shows_the_crashing_stack(name, function, tmp_path):
    dump = make(name)
    small = SimpleNamespace(prog=dump.prog, core=unpacked(shrunk(dump, tmp_path)))
    stack = delve(small, "bt")
    assert function in stack and stack == delve(dump, "bt")


@pytest.mark.parametrize("name", ["nilfield", "cgosegv"])
def test_gdb_shows_the_same_stack(name, tmp_path):
    dump = make(name)

    def stack(core):
        text = process.run([need("gdb"), "-nx", "-batch", "-ex", "bt", dump.prog, core])
        return [line.partition(" (")[0] for line in text.splitlines() if line.startswith("#")]

    frames = stack(unpacked(shrunk(dump, tmp_path)))
    assert len(frames) > 5 and frames == stack(dump.core)


def test_heap_says_that_it_was_left_out(tmp_path):
    dump = make("nilfield")
    small = shrunk(dump, tmp_path)
    assert "left out" in gocore("heap", small, dump.prog, status=3).stdout


def test_a_failure_keeps_the_old_output_and_leaves_no_draft(tmp_path):
    output = tmp_path / "small"
    output.write_text("old")
    done = gocore("shrink", make("nilfield"), "-o", output, status=1, preexec_fn=files_up_to(4096))
    assert "cannot write" in done.stderr
    assert list(tmp_path.iterdir()) == [output] and output.read_text() == "old"
