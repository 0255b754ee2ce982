"""The test machinery itself: getting cores on any host, and noticing wrong reports."""

import os
import sys

import pytest

from harness import GOCORE, ROOT, report
from testcores import Dump, build, compare, make, native, process
from testcores.launch import Launch

SYSTEMD = "|/usr/lib/systemd/systemd-coredump %P %u %g %s %t %c %h"
APPORT = "|/usr/share/apport/apport -p%p -s%s -c%c -d%d -P%P -u%u -g%g -- %E"


@pytest.fixture
def fake_tool(tmp_path, monkeypatch):
    """Puts a shell script on PATH."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("pattern", "stored_as"),
    [
        ("core", "run/core.77"),
        ("%e-%t.dump", "run/prog-1700000000.dump"),
        ("{root}/crash/core.%e.%p", "crash/core.prog.77"),
        (APPORT, "crash/core._tmp_prog.0.5ab1.77.123456"),
    ],
)
def test_cores_are_collected_from_files(tmp_path, monkeypatch, pattern, stored_as):
    monkeypatch.setattr(native, "APPORT_CORES", tmp_path / "crash")
    for folder in ("run", "crash"):
        (tmp_path / folder).mkdir()
    (tmp_path / "crash/core.prog.78").write_text("another process")
    (tmp_path / stored_as).write_text("ours")
    assert native.collect(pattern.format(root=tmp_path), 77, tmp_path / "run/core")
    assert (tmp_path / "run/core").read_text() == "ours"


def test_cores_are_collected_from_systemd(tmp_path, fake_tool):
    fake_tool("coredumpctl", '[ "$2" = dump ] && [ "$4" = --output ] && echo "core of $3" >"$5"')
    assert native.collect(SYSTEMD, 77, tmp_path / "core")
    assert (tmp_path / "core").read_text() == "core of 77\n"


def test_gdb_makes_the_core_when_the_kernels_is_out_of_reach(tmp_path, monkeypatch):
    (tmp_path / "core_pattern").write_text("|/bin/false\n")
    monkeypatch.setattr(native, "CORE_PATTERN", tmp_path / "core_pattern")
    (tmp_path / "prog").symlink_to(build("census"))
    native.dump(tmp_path, Launch((), {"GOTRACEBACK": "crash"}, core_limit=0))
    dump = Dump(tmp_path)
    assert compare.census(dump, report("analyze", dump)) == []


def test_the_comparison_notices_each_kind_of_mistake():
    dump = make("census")
    document = report("analyze", dump)
    first, second, third, *_ = (g for g in document["goroutines"] if g["status"] == "waiting")
    first["frames"][1]["line"] += 1
    second["wait_reason"] = "daydream"
    document["goroutines"].remove(third)
    document["memory"]["memstats"]["HeapObjects"] *= 1.02
    document["crash"]["frame"]["line"] += 1
    assert len(compare.census(dump, document)) == 5


@pytest.mark.parametrize("where", [[], ["--ssh", "linux-host"]], ids=["here", "over-ssh"])
def test_the_check_command(fake_tool, where):
    fake_tool("ssh", 'exec sh -c "$2"')
    command = [sys.executable, "-m", "testcores", "check", "--gocore", GOCORE, *where]
    assert "agree with the runtime" in process.run(command, cwd=ROOT)
