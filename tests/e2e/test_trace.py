"""Execution traces recovered from cores, read by `go tool trace`."""

import base64
import functools
import re

import pytest

from harness import gocore, report
from testcores import go_command, make, process, toolchain

BUILDS = pytest.mark.parametrize("variant", ["default", "stripped"])
# Generations as long as the runtime allows, and a death that does not end the last one.
STEADY = {"GODEBUG": "traceadvanceperiod=2000000000", "ABORT": "1"}


@functools.cache
def trace_tool():
    """One that reads every trace format: the installed Go's, if that is recent enough."""
    go = "1.26" if toolchain.minor(toolchain.version(None)) < 26 else None
    return go_command(["tool", "-n", "trace"], go).strip()


def recover(tmp_path, dump):
    path = tmp_path / "trace"
    gocore("export", dump, "--to", "trace", "-o", path)
    return path, process.run([trace_tool(), "-d=parsed", path])


def logged(events):
    return re.findall(r' Log .*Message="(\w+)', events)


def jobs(*rounds, count=20):
    return [f"{name}{number}" for name in rounds for number in range(count)]


def stack_of_log(events, message):
    stack = re.search(rf'Message="{message}"\nStack=\n((?:\t.*\n)+)', events)[1]
    return re.findall(r"\t(\S+) @ (\w+)\n\t\t(\S+)", stack)


@pytest.mark.matrix(since="1.25")
@BUILDS
def test_flight_recorder_to_the_last_event(tmp_path, go, variant):
    dump = make("recorded", go, variant, args=["flight", "20"], env=STEADY)
    path, events = recover(tmp_path, dump)
    assert logged(events) == [*jobs("first", "second", "last"), "dying"]
    # The runtime wrote the first stack, and gocore the second.
    assert stack_of_log(events, "second0") == stack_of_log(events, "last0")

    own = tmp_path / "own"
    own.write_bytes(base64.b64decode(re.search(r"^trace (.*)", dump.stdout, re.M)[1]))
    text = gocore("export", dump, "--to", "trace-text").stdout
    assert text == process.run([trace_tool(), "-d=wire", path])
    assert text.startswith(process.run([trace_tool(), "-d=wire", own]))

    summary = report("analyze", dump)["trace"]
    assert summary["flight_recorder"]
    assert summary["generations"] >= 2


@pytest.mark.matrix(since="1.22")
@BUILDS
def test_trace_start_gives_its_unfinished_generation(tmp_path, go, variant):
    dump = make("recorded", go, variant, args=["start", "20"], env=STEADY)
    path, events = recover(tmp_path, dump)
    assert logged(events) == [*jobs("last"), "dying"]
    assert re.search(rf"main\.note @ \w+\n\t\t\S+main\.go:{dump.line('LOG')}\n", events)
    parked = [number for number, g in dump.traceback.items() if g.state == "chan receive"]
    assert len(parked) >= 10
    assert all(re.search(rf"GoID={number} (Undetermined|NotExist)->", events) for number in parked)
    text = gocore("export", dump, "--to", "trace-text").stdout
    assert text == process.run([trace_tool(), "-d=wire", path])


@pytest.mark.matrix("1.22", "1.27", since="1.22")
def test_regions_and_tasks_that_span_two_generations(tmp_path, go):
    """Load decides which buffers are used again, and so whether the earlier generation survives."""
    _, events = recover(tmp_path, make("recorded", go, args=["span"], env={"ABORT": "1"}))
    regions = re.findall(r' Region(Begin|End) .*Type="(.*)"', events)
    assert regions[-2:] == [("End", "query"), ("End", "serve")]
    assert regions[:-2] in ([], [("Begin", "serve"), ("Begin", "query")])
    assert " TaskEnd " in events
    assert 'Reason="(not in the core)"' not in events


def test_the_generation_that_a_panic_ends_is_kept(tmp_path):
    _, events = recover(tmp_path, make("recorded", args=["flight", "20"]))
    assert logged(events) == [*jobs("first", "second", "last"), "dying"]


@pytest.mark.parametrize("mode", ["busy-flight", "busy-start"])
@pytest.mark.parametrize("env", [{}, STEADY], ids=["panic", "signal"])
def test_a_busy_programs_trace_is_recovered(tmp_path, mode, env):
    """Death may come just as a generation begins, so a run may be refused, but not every run."""
    path = tmp_path / "trace"
    for run in range(10):
        dump = make("recorded", args=[mode], env=env, run=run)
        done = gocore("export", dump, "--to", "trace", "-o", path, status=(0, 1))
        if done.returncode == 0:
            break
        assert "too little of it is in memory" in done.stderr
    assert path.exists(), "every trace was refused"
    assert "StateTransition" in process.run([trace_tool(), "-d=parsed", path])


def test_analyze_mentions_a_trace_only_when_there_is_one():
    traced = make("recorded", args=["start", "20"], env=STEADY)
    assert "gocore export --to trace" in gocore("analyze", traced).stdout
    assert report("analyze", traced)["trace"]["flight_recorder"] is False
    assert report("analyze", make("recorded", args=["profiles"]))["trace"] is None


def test_no_trace_is_an_error_and_no_file(tmp_path):
    done = gocore("export", make("nilfield"), "--to", "trace", "-o", tmp_path / "out", status=1)
    assert "no trace was being taken" in done.stderr
    assert not list(tmp_path.iterdir())
