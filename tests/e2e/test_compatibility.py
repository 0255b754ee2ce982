"""What was compiled against release 0.1, or written by it, keeps working."""

import hashlib
import json
import re
import subprocess

import pytest

from harness import GOCORE, LEDGER, attaches, functions, goroutines_in, need, report, validate
from testcores import build, make, process, running

RELEASE = LEDGER.parent
STORED_CORE, STORED_REPORT = RELEASE / "core.zst", RELEASE / "report.json"
BINARY_SHA256 = "baee07b4b7de9ddbfb187b958b530f87e65fc7846d13f6feb5059cf7754b0086"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    path = tmp_path_factory.mktemp("client") / "client"
    library = GOCORE.with_name("libgocore.so.0")
    rpath = f"-Wl,-rpath,{library.parent}"
    process.run(["cc", "-I", RELEASE, RELEASE / "client.c", library, rpath, "-o", path])
    return path


def run_client(client, folder, *arguments):
    env = {"MALLOC_PERTURB_": "165"}  # spoils freed memory
    done = subprocess.run([client, *arguments], cwd=folder, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def listing(document):
    """What the client prints from the getters."""
    crash = document["crash"]
    yield from (crash[key] for key in ("kind", "message", "signature"))
    yield "{} {function}:{line}".format(crash["goroutine"], **crash["frame"])
    for g in sorted(document["goroutines"], key=lambda g: g["id"]):
        yield f"{g['id']} {g['status']} {g['wait_reason'] or '-'} {g['system']:d}"
        yield from ("  {function} {file}:{line} {pc} {inlined:d}".format(**f) for f in g["frames"])


def test_the_client_calls_every_released_function(client):
    header = (RELEASE / "gocore/gocore.h").read_text()
    declared = set(re.findall(r"^GOCORE_API .*?(\w+)\(", header, re.M))
    called = set(re.findall(r"gocore_\w+", process.run([need("nm"), "-Du", client])))
    assert "gocore_open" in called and called == declared


def test_the_client_reads_a_core(client, tmp_path):
    dump = make(LEDGER)
    printed = run_client(client, tmp_path, dump.core, dump.prog)
    document = validate(json.loads((tmp_path / "analyze.json").read_text()))
    assert document["crash"]["frame"]["line"] == dump.line("FAULT")
    assert printed.splitlines() == list(listing(document))
    (bucket,) = json.loads((tmp_path / "triage.json").read_text())["buckets"]
    assert (bucket["count"], bucket["signature"]) == (2, document["crash"]["signature"])
    assert "main.transfer" in (tmp_path / "waits.txt").read_text()
    assert dump.stderr.splitlines()[0] in (tmp_path / "traceback.txt").read_text()
    assert "siginfo" in (tmp_path / "abi.txt").read_text()


@attaches
def test_the_client_reads_a_process(client, tmp_path):
    with running(build(LEDGER), ["wait"]) as ledger:
        assert "main.transfer" in run_client(client, tmp_path, str(ledger.pid))
    dumped = report("goroutines", tmp_path / "dumped", build(LEDGER))
    assert len(goroutines_in(dumped, "main.transfer")) == 2


@pytest.fixture
def stored_binary():
    binary = build(LEDGER, "1.25.14", "trimpath", "linux/amd64")
    assert hashlib.sha256(binary.read_bytes()).hexdigest() == BINARY_SHA256, "not reproduced"
    return binary


def lost(old, new, path):
    """Where NEW lacks or changes something of OLD. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from lost(old[key], new.get(key, "absent"), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from lost(*pair, f"{path}[]")
    elif old != new:
        yield f"{path}: {old!r:.100} became {new!r:.100}"


@pytest.mark.full
def test_the_stored_shrunk_core_gives_all_of_the_stored_report(stored_binary):
    old = json.loads(STORED_REPORT.read_text())
    old["target"] |= {"core": str(STORED_CORE), "binary": str(stored_binary), "shrunk": True}
    old["sched"]["stopping_world"] = False  # that release took every crash for a stop of the world
    new = report("analyze", STORED_CORE, stored_binary)
    assert list(lost(old, new, "")) == []
    assert "main.parentBalance" in functions(new["goroutines"][0]["frames"])
    for command in ("goroutines", "waits", "sched", "signals"):
        assert report(command, STORED_CORE, stored_binary)["warnings"] == []


def test_the_stored_report_is_valid_and_shares_a_bucket_with_a_new_core():
    old = validate(json.loads(STORED_REPORT.read_text()))
    (bucket,) = report("triage", STORED_REPORT, make(LEDGER).core)["buckets"]
    assert (bucket["count"], bucket["signature"]) == (2, old["crash"]["signature"])
