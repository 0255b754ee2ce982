"""Tracebacks and logs give what the core of the same crash gives."""

import gzip
import json
import os
import random
import re
import subprocess

import pytest

from harness import gocore, goroutines_in, incident_releases, report
from testcores import build, cache, capture, go_command, goroot, make, source_dir, toolchain

STAMP = "2026-03-01T03:00:00.123456789Z"
PROGRAMS = [
    "nilfield",
    "indexrange",
    "panicerr",
    "stackoverflow",
    "mapwrites",
    "asleep",
    "oom",
    "abba",
]

SIGNALS = [
    ("cgosegv", [], None),
    ("mixed", ["nilcall"], None),
    ("addresses", ["raise"], None),
    ("cgoabort", [], "1.18"),  # the last thread to print ends the process, not the first
]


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


def check_text_and_export(dump):
    core = report("analyze", dump)
    exported = gocore("export", dump, "--to", "traceback").stdout
    again = gocore("export", "-", "--to", "traceback", input=exported).stdout
    assert core["target"]["input"] == "core"
    for text in (dump.stderr, exported, again):
        document = read(text)
        assert document["target"]["input"] == "text"
        assert gist(document) == gist(core)


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["census", "repanic"])
def test_the_text_of_every_release_agrees_with_the_core(go, name):
    check_text_and_export(make(name, go))


@incident_releases
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_text_of_every_incident_agrees_with_the_core(go, name):
    check_text_and_export(make(name, go))


@pytest.mark.parametrize("name", ["causes", "deaths"])
def test_every_scene_agrees_with_its_core(name):
    scenes = re.findall(r'"(\w+)": +func', (source_dir(name) / "main.go").read_text())
    assert len(scenes) > 20
    for scene in sorted(set(scenes) - {"race", "crowd"}):  # there, threads die at once
        dump = make(name, args=[scene])
        core, text = (
            gist(json.loads(gocore("analyze", inputs, "--format", "json").stdout))
            for inputs in (dump, dump.dir / "stderr.txt")
        )
        assert text == core, scene


@pytest.mark.matrix("1.18", "1.21")
@pytest.mark.skipif(toolchain.host_target() != "linux/amd64", reason="a guess for amd64 alone")
def test_the_wrappers_of_deferred_calls_are_told_from_closures(go):
    scenes = re.findall(r'"(\w+)": +func', (source_dir("deferred") / "main.go").read_text())
    dumps = [make("deferred", go, args=[scene]) for scene in scenes]
    inputs = [path for dump in dumps for path in (dump.core, dump.dir / "stderr.txt")]
    buckets = report("triage", *inputs)["buckets"]
    assert [b["signature_parts"] for b in buckets if b["count"] != 2] == []
    assert len(buckets) == 11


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


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_long_log_streams(pack, monkeypatch):
    monkeypatch.setenv("TMPDIR", "/nowhere")
    text, noise = make("repanic").stderr, f"{STAMP} served\n" * 20000
    log = pack((noise + text + noise).encode())
    assert gist(read(log)) == gist(read(text))
    assert read(log)["target"]["line"] == 20001
    assert "1 dump in 1 bucket" in gocore("triage", "-", input=log, text=False).stdout.decode()
    if pack is gzip.compress:
        assert "cut short" in str(read(log[:-20], status=3)["warnings"])


@pytest.mark.parametrize(("name", "scene", "go"), SIGNALS)
def test_signals_share_the_signature_of_the_core(name, scene, go):
    dump = make(name, go, args=scene)
    core = report("analyze", dump)["crash"]
    for text in (dump.stderr, gocore("export", dump, "--to", "traceback").stdout):
        crash = read(text)["crash"]
        assert (crash["kind"], crash["signature"]) == ("signal", core["signature"])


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


def test_exported_arguments_stay_text():
    text = b"panic: boom\n\ngoroutine 1 [running]:\nmain.main(0x1\x07\x80)\n\t/main.go:3 +0x9\n"
    exported = gocore("export", "-", "--to", "traceback", input=text, text=False).stdout
    assert rb"main.main(0x1\x07\x80)" in exported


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


def test_only_a_true_relock_is_a_deadlock():
    program = build("logged")

    def deadlocks(scene, *binary):
        return read(printed(program, "relock", scene), *binary)["deadlocks"]

    assert len(deadlocks("twice")) == len(deadlocks("twice", program)) == 1
    moved = printed(program, "relock", "twice").replace(b"\t/", b"\t/nowhere/")
    assert len(read(moved, program)["deadlocks"]) == 1
    assert [deadlocks(scene) for scene in ("branches", "walk", "rival")] == [None] * 3
    assert deadlocks("helper", program) is None
    certainty = {
        scene: read(printed(program, "relock", scene))["findings"][0]["certainty"]
        for scene in ("twice", "helper")
    }
    assert certainty == {"twice": "likely", "helper": "possible"}


def test_a_wrong_binary_is_noticed():
    dump = make("nilfield")
    assert read(dump.stderr, dump.prog)["warnings"] == []
    assert "another build" in read(dump.stderr, make("repanic").prog)["warnings"][0]


@pytest.fixture(scope="module")
def tested():
    source = source_dir("tested")

    def fill(folder):
        arguments = ["test", "-vet=off", "-c", "-o", folder / "prog"]
        go_command(arguments, cwd=source, env={"CGO_ENABLED": "0"})

    return cache.folder("build", f"{source.name}-{toolchain.version(None)}-test", fill) / "prog"


@pytest.mark.parametrize("flags", [[], ["-json"]])
def test_go_test(flags):
    go = [goroot(None) / "bin/go", "test", "-vet=off", "-run=Panic", *flags]
    env = os.environ | {"CGO_ENABLED": "0"}
    done = subprocess.run(go, cwd=source_dir("tested"), env=env, capture_output=True)
    _, message, _, parts = gist(read(done.stdout))
    assert message == "secret" and "TestPanic.func1" in parts


@pytest.mark.parametrize(
    ("test", "mark"), [("Bubble", r"\[.*bubble \d+\]"), ("Ancestors", r"\[originating .*")]
)
def test_bubbles_and_ancestors_are_exported_as_printed(tested, test, mark):
    dump = capture(tested, [f"-test.run={test}"], {"GODEBUG": "tracebackancestors=5"})
    truth = sorted(re.findall(mark, dump.stderr))
    assert truth and gist(read(dump.stderr)) == gist(report("analyze", dump))
    for inputs in (dump, dump.dir / "stderr.txt"):
        exported = gocore("export", inputs, "--to", "traceback").stdout
        assert sorted(re.findall(mark, exported)) == truth


def test_a_windows_exception_has_its_name_and_stack():
    text = (
        "Exception 0xc0000005 0x1 0x0 0x140091e50\nPC=0x140091e50\n\n"
        "main.store()\n\tC:/app/main.go:39 +0x9\nmain.main()\n\tC:/app/main.go:54 +0x277\n"
    )
    _, _, frame, parts = gist(read(text))
    assert (frame, parts[0]) == (("main.store", 39), "signal: EXCEPTION_ACCESS_VIOLATION")
    assert "at main.store main.go:39" in gocore("analyze", "-", input=text).stdout


@pytest.mark.matrix("1.27")
def test_a_race_report(go):
    text = printed(build("tested", go, "race"))
    assert re.match(r"DATA RACE: .*main\.add", gocore("analyze", "-", input=text.decode()).stdout)


def test_redact_leaves_no_message_or_label(tested):
    text = printed(tested, "-test.run=Ancestors", GODEBUG="tracebacklabels=1").decode()
    formats = [["analyze", "--format", name] for name in ("text", "json", "markdown", "html")]
    for command, *words in [*formats, ["goroutines"], ["triage"], ["export", "--to", "traceback"]]:
        assert "secret" in gocore(command, "-", *words, input=text).stdout
        assert "secret" not in gocore(command, "-", *words, "--redact", input=text).stdout
