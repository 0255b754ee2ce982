"""Signatures are the same for one bug, and differ between bugs."""

import shutil

import pytest

from harness import ROOT, report
from testcores import make

# These are promised: a change here changes the buckets of everyone who has saved a report.
PARTS = {
    "nil": ["panic: nil dereference", "main.valueOf", "main.main"],
    "method": ["panic: nil dereference", "main.(*node).last", "main.main"],
    "index": ["panic: index out of range", "main.column", "main.main"],
    "generic": ["panic: index out of range", "main.first", "main.main"],
    "divide": ["panic: division by zero", "main.either", "main.main"],
    "dereference": ["panic: nil dereference", "main.either", "main.main"],
    "load": ["panic", "main.must", "main.load", "main.main"],
    "store": ["panic", "main.must", "main.store", "main.main"],
    "inlined-closure": ["panic: nil dereference", "newHandler.func1", "main.serve", "main.main"],
    "first-closure": ["panic: nil dereference", "spawn.func1"],
    "second-closure": ["panic: nil dereference", "spawn.func2"],
    "global-closure": ["panic: nil dereference", "init.func1", "main.main"],
    "callback": ["panic: nil dereference", "main.valueOf", "main.func1", "main.main"],
    "deep": ["panic: nil dereference", "main.descend", "main.main"],
    "overflow": ["fatal: stack overflow", "main.ping", "main.pong"],
    "rethrow": [
        "panic: nil dereference",
        "main.valueOf",
        "main.rethrow",
        "main.main",
        "then rethrow.func1",
    ],
    "unlock": ["fatal: sync: unlock of unlocked mutex", "main.main"],
}
DEADLOCKS = {
    "two-locks": ["deadlock", "main.lockBoth"],
    "one-lock": ["deadlock", "main.lockTwice"],
}


def by_the_recipe(parts):
    value = 0xCBF29CE484222325
    for byte in "".join(f"{part}\n" for part in parts).encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


def check_all(program, go, variant, value):
    dumps = {bug: make(program, go, variant, args=[bug, value]) for bug in PARTS}
    buckets = report("triage", *(dump.core for dump in dumps.values()))["buckets"]
    found = {core: bucket for bucket in buckets for core in bucket["cores"]}
    assert {bug: found[str(dumps[bug].core)]["signature_parts"] for bug in PARTS} == PARTS
    assert {b["signature"] for b in buckets} == {by_the_recipe(p) for p in PARTS.values()}
    assert len(buckets) == len(PARTS)


@pytest.mark.matrix("1.18", "1.20", "1.22", "1.27")
def test_releases_and_stripping_leave_signatures_alone(go):
    check_all("bugs", go, "stripped", "1")


def test_values_moved_lines_and_aslr_leave_signatures_alone(tmp_path):
    moved = shutil.copytree(ROOT / "testcores/programs/bugs", tmp_path / "moved")
    source = (moved / "main.go").read_text()
    (moved / "main.go").write_text(source.replace("\nfunc ", "\n\n\nfunc "))
    check_all(moved, None, "pie+trimpath", "48")


@pytest.mark.matrix("1.18", "1.27")
@pytest.mark.parametrize("bug", DEADLOCKS)
def test_a_deadlock_has_one_whoever_else_is_there(go, bug):
    for variant, bystanders in (("default", "0"), ("stripped", "9")):
        found = report("analyze", make("bugs", go, variant, args=[bug, bystanders], stop="abort"))
        assert [d["signature"] for d in found["deadlocks"]] == [by_the_recipe(DEADLOCKS[bug])]
        assert found["crash"]["signature"] == found["deadlocks"][0]["signature"]


@pytest.mark.matrix("1.20", "1.27")
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_a_fault_in_c_goes_by_the_function_that_go_called(go, variant):
    parts = report("analyze", make("cgosegv", go, variant))["crash"]["signature_parts"]
    assert parts == ["signal: SIGSEGV", "C.codec_open", "main.openCodec"]


def test_a_fault_on_a_c_thread_differs_from_a_signal_that_was_sent():
    assert report("analyze", make("cthread"))["crash"]["signature_parts"] == [
        "signal: SIGSEGV",
        "C",
    ]
