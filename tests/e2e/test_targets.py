"""Cores of other CPUs and systems agree with their runtimes, as docs/support.md claims."""

import re

import pytest

from harness import (
    all_cpus,
    functions,
    goroutines_in,
    need,
    on_bsds,
    printed_in,
    report,
    shared_dump,
)
from testcores import compare, make, process
from testcores.bsd.abi import TARGETS as BSD_TARGETS

SHARED_CORES = ["amd64", "386", "arm64", "arm64-pie", "arm", "ppc64le", "s390x", "riscv64"]
READ_BY_LLDB = [f"{os}/{cpu}" for os in ("freebsd", "netbsd") for cpu in ("amd64", "386", "arm64")]


def analyze(dump, target):
    document = report("analyze", dump)
    assert f"{document['target']['os']}/{document['target']['arch']}" == target
    return document


def check_census(dump, target):
    assert compare.census(dump, analyze(dump, target)) == []
    heap = report("heap", dump)["heap"]
    garbage = 2000 * 208  # what the program drops after its last collection
    assert heap["live_bytes"] == pytest.approx(dump.facts["HeapAlloc"] - garbage, rel=0.01)


def check_parked(dump, target):
    document = analyze(dump, target)
    assert compare.nil_dereference(dump, document) == []
    assert compare.parked_goroutines(dump, document) == []
    (spinner,) = goroutines_in(document, "main.spinner")
    assert functions(spinner["frames"])[-2:] == ["main.spinner", "runtime.goexit"]
    return document


def check_deadlock(dump, target):
    """`abba` dies of a signal that was sent, so that every thread is inside a signal handler."""
    document = analyze(dump, target)
    crash = document["crash"]
    assert (crash["kind"], crash["goroutine"]) == ("signal", None)
    assert crash["signal"]["name"] == "SIGABRT"
    assert compare.parked_goroutines(dump, document) == []
    (deadlock,) = document["deadlocks"]
    assert sorted(deadlock["goroutines"]) == printed_in(dump, "main.transfer")
    assert sorted(deadlock["victims"]) == printed_in(dump, "main.balance")


@pytest.mark.parametrize("name", SHARED_CORES)
def test_shared_kernel_cores(name):
    dump = shared_dump(f"linux-{name}")
    check_parked(dump, f"linux/{name.removesuffix('-pie')}")


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "go", "variant"),
    [
        ("linux/386", None, "default"),
        ("linux/386", None, "stripped"),
        ("linux/386", "1.18", "stripped"),
        ("linux/arm64", None, "stripped"),
        ("linux/arm64", "1.18", "default"),
        ("linux/arm", None, "stripped"),
        ("linux/mips", None, "stripped"),
    ],
)
def test_linux_on_other_cpus(target, go, variant):
    dump = make("census", go, variant, target)
    check_census(dump, target)


@pytest.mark.full
@pytest.mark.parametrize("target", ["linux/386", "linux/arm64"])
def test_a_deadlock_on_other_cpus(target):
    check_deadlock(make("abba", target=target), target)


@pytest.mark.full
def test_a_chain_of_panics_with_a_link_register():
    dump = make("repanic", None, "stripped", "freebsd/arm64")
    panics = analyze(dump, "freebsd/arm64")["crash"]["panics"]
    lines = [dump.line(marker) for marker in ("FIRST", "SECOND", "THIRD")]
    assert [panic["frame"]["line"] for panic in panics] == lines


@all_cpus
@pytest.mark.parametrize(
    "cpu", ["ppc64le", "s390x", "riscv64", "ppc64", "loong64", "mips64", "mipsle", "mips64le"]
)
def test_linux_on_the_remaining_cpus(cpu):
    target = f"linux/{cpu}"
    dump = make("census", None, "stripped", target)
    check_census(dump, target)


@pytest.mark.parametrize("target", on_bsds(BSD_TARGETS))
def test_stripped_programs_on_the_bsds(target):
    dump = make("census", None, "stripped", target)
    check_census(dump, target)


@pytest.mark.parametrize("target", on_bsds(BSD_TARGETS))
def test_stacks_cross_each_bsd_signal_frame(target):
    document = check_parked(make("parked", target=target), target)
    (dying,) = (t for t in document["threads"] if t["id"] == document["crash"]["thread"])
    stack = functions(dying["frames"])
    interrupted = stack[stack.index("runtime.sigtramp") :]
    assert "runtime.dieFromSignal" in interrupted


@pytest.mark.full
@pytest.mark.parametrize(
    "target", ["freebsd/amd64", "netbsd/arm64", "openbsd/amd64", "dragonfly/amd64"]
)
def test_a_deadlock_on_the_bsds(target):
    check_deadlock(make("abba", target=target), target)


@pytest.mark.parametrize("target", on_bsds(READ_BY_LLDB))
def test_lldb_reads_the_same_threads(target):
    dump = make("parked", target=target)
    lldb = [need("lldb"), "--batch", "--no-lldbinit", dump.prog, "--core", dump.core]
    listing = process.run([*lldb, "-o", "thread list"])
    theirs = {int(tid): int(pc, 16) for tid, pc in re.findall(r"tid = (\d+), (0x\w+)", listing)}
    assert {t["id"]: int(t["pc"], 16) for t in report("sched", dump)["threads"]} == theirs
