"""Tracebacks and logs give what the core of the same crash gives."""

import gzip
import json
import random
import subprocess

import pytest

from harness import gocore, goroutines_in, report
from testcores import build, make

STAMP = "2026-03-01T03:00:00.123456789Z"
PROGRAMS = "nilfield indexrange panicerr repanic stackoverflow mapwrites asleep oom abba".split()


def each(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.splitlines()).encode()


WRAPPINGS = {
    "journald": each(lambda line: f"Mar  1 03:00:00 host api[7]: {line.expandtabs()}"),
    "syslog": each(lambda line: "Mar 11 03:00:00 host api: " + line.replace("\t", "#011")),
    "docker": each(lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr"})),
    "test": each(lambda line: json.dumps({"Package": "p", "Output": f"{line}\n"})),
    "cri": each(lambda line: f"{STAMP} stderr P {line[:5]}\n{STAMP} stderr F {line[5:]}"),
    "kubectl": each(lambda line: f"[pod/a/c] {STAMP} {line}\n[pod/b/c] {STAMP} hello"),
    "actions": each(lambda line: f"job\tRun tests\t{STAMP} {line}"),
    "unknown": each(lambda line: f"2026/03/01 03:00:00 [child] {line}"),
    "interleaved": each(lambda line: f"{line}\n2026/03/01 03:00:00 served (main.go:12)"),
    "quote": each(lambda line: f"> \x1b[31m{line}\x1b[0m\r"),
    "fence": lambda text: f"It died:\n```\n{text}```\n".replace("\n\n", "\n").encode(),
    "field": lambda text: json.dumps({"level": "error", "stack": text}).encode(),
    "logfmt": lambda text: f"level=ERROR stack={json.dumps(text)}\n".encode(),
    "utf16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def read(data, *words, command="analyze", status=0):
    data = data.encode() if isinstance(data, str) else data
    return report(command, "-", *words, input=data, text=False, status=status)


def gist(document):
    crash = document["crash"]
    frame = crash["frame"] and (crash["frame"]["function"], crash["frame"]["line"])
    return crash["kind"], crash["message"], frame, crash["signature_parts"]


def printed(program, *args, **env):
    return subprocess.run([program, *args], capture_output=True, env=env).stderr


@pytest.mark.matrix
@pytest.mark.parametrize("name", PROGRAMS)
def test_text_and_export_agree_with_the_core(go, name):
    dump = make(name, go)
    core = report("analyze", dump)
    exported = gocore("export", dump, "--to", "traceback").stdout
    again = gocore("export", "-", "--to", "traceback", input=exported).stdout
    assert core["target"]["input"] == "core"
    for text in (dump.stderr, exported, again):
        document = read(text)
        assert document["target"]["input"] == "text"
        assert gist(document) == gist(core)


@pytest.mark.parametrize("level", ["single", "all", "system"])
@pytest.mark.parametrize("name", ["nilfield", "repanic"])
def test_every_level_gives_the_same_crash(name, level):
    dump = make(name)
    assert gist(read(printed(dump.prog, GOTRACEBACK=level))) == gist(read(dump.stderr))


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_wrappings_change_nothing(wrapping):
    text = make("repanic").stderr
    clean, wrapped = read(text), read(WRAPPINGS[wrapping](text))
    assert (gist(wrapped), wrapped["goroutines"]) == (gist(clean), clean["goroutines"])


def test_a_cut_text_gives_the_same_crash_or_says_so():
    text, chance = make("repanic").stderr, random.Random(15)
    for at in chance.sample(range(200, len(text) - 400), 12):
        for part in (text[:at], text[at:]):
            document = read(part, status=(0, 3))
            assert gist(document) == gist(read(text)) or "cut" in str(document["warnings"])


def test_several_crashes():
    log = make("nilfield").stderr * 2 + make("repanic").stderr
    assert gist(read(log)) == gist(read(make("repanic").stderr))
    assert "3 crashes" in read(log)["warnings"][0]
    assert [bucket["count"] for bucket in read(log, command="triage")["buckets"]] == [2, 1]


def test_refusals():
    assert "no Go traceback" in gocore("analyze", "-", input="hello\n", status=1).stderr
    assert "needs a core" in gocore("heap", "-", input=make("repanic").stderr, status=1).stderr


@pytest.mark.parametrize("scene", ["served", "recovered"])
def test_recovered_panics(scene):
    kind, message, frame, _ = gist(read(printed(build("logged"), scene)))
    assert (kind, message, frame[0]) == ("panic", "boom", "main.handle")


@pytest.mark.parametrize("level", "012")
def test_profiles_and_their_growth(level, tmp_path):
    old = tmp_path / "old"
    old.write_bytes(printed(build("logged"), "2", "2"))
    new = printed(build("logged"), level, "5")
    assert len(goroutines_in(read(new), "main.waiter")) == 5
    assert len(read(new)["waits"][0]["waiters"]) == 5
    grown = read(new, "--base", old, command="goroutines")["goroutine_growth"]["groups"][0]
    assert (grown["frame"]["function"], grown["before"], grown["after"]) == ("main.waiter", 2, 5)


def test_holders_come_from_the_source_or_the_binary():
    dump = make("abba")
    truth = report("waits", dump)["deadlocks"][0]["goroutines"]
    moved = dump.stderr.replace("\t/", "\t/nowhere/")
    assert read(dump.stderr)["deadlocks"][0]["goroutines"] == truth
    assert read(moved, dump.prog)["deadlocks"][0]["goroutines"] == truth
    assert read(moved)["deadlocks"] is None
    assert read(moved)["undecided"][0]["question"] == "deadlock"
