"""The C library, through clients of its public headers."""

import resource
import shutil
import signal
import subprocess

import pytest

from harness import GOCORE, gocore, report
from testcores import make, process


def host(scene, *files):
    return subprocess.run(
        [GOCORE.parent / "tests/host_client", scene, *files],
        capture_output=True,
        text=True,
        timeout=300,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    )


def test_values_lists_and_codes():
    dump = make("orders")
    lines = process.run([GOCORE.parent / "tests/values_client", dump.core, dump.prog]).splitlines()
    found = dict(line.split(" ", 1) for line in lines)
    assert found.pop("referrer").startswith("[]*main.Order")
    assert found == {
        "zeta": f"500 {sum(i for i in range(1000) if i % 4 in (1, 2))}",
        "retained": "1",
        "field": "Tenant",
        "twice": "777",
        "key": "4",
        "codes": "1 2 4 3 6 2",  # usage, not found, nil, invalid, unmapped, not found
        "first": '"zeta!"',
    }


def ids(numbers):
    return ",".join(str(number) for number in numbers or () if number is not None)


@pytest.mark.parametrize("source", ["deadlock", "requests", "text"])
def test_records_say_what_the_reports_do(source):
    dump = (
        make("service", None, "stripped", args=["stalled"])
        if source == "requests"
        else make("abba")
    )
    files = [dump.dir / "stderr.txt"] if source == "text" else [dump.core, dump.prog]
    expected = [["refused", "9"]] if source == "text" else []
    for f in report("analyze", *files)["findings"]:
        expected.append(["finding", f["kind"], f["summary"], ids(f["goroutines"])])
    for w in report("waits", *files)["waits"]:
        waiters = ids(waiter["goroutine"] for waiter in w["waiters"])
        address = str(int(w["address"] or "0", 16))
        expected.append(["wait", w["kind"], address, waiters, ids(w["holders"])])
    for r in report("requests", *files)["requests"] if source != "text" else ():
        expected.append(["request", r["kind"], str(r["goroutine"]), r["url"] or ""])
    assert [line.split("\t") for line in host("records", *files).stdout.splitlines()] == expected
    assert expected[-1][0] == ("request" if source == "requests" else "wait")


def test_separate_targets_on_separate_threads():
    dump = make("abba")
    done = host("threads", dump.core, dump.prog)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == gocore("analyze", dump).stdout + gocore("heap", dump).stdout


def test_a_core_that_shrinks_is_an_error(tmp_path):
    dump = make("abba")
    done = host("shrink", shutil.copy(dump.core, tmp_path), dump.prog)
    failure, handler = done.stdout.splitlines()
    assert failure.startswith("1 13 an input file shrank")
    assert (done.returncode, handler) == (0, "restored")


@pytest.mark.parametrize(("scene", "status"), [("fault", -signal.SIGBUS), ("handled", 42)])
def test_the_callers_own_fault_stays_its_own(scene, status):
    dump = make("abba")
    assert host(scene, dump.core, dump.prog).returncode == status
