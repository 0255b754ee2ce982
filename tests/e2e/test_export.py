"""Tracebacks and profiles, read by Go's own tools and compared with the program's own."""

import base64
import collections
import functools
import json
import re

import pytest

from harness import ROOT, gnu_build_id, gocore, incident_releases
from testcores import build, go_command, make, process

BUILDS = pytest.mark.parametrize("variant", ["default", "stripped"])


@functools.cache
def pprof_tool():
    return go_command(["tool", "-n", "pprof"]).strip()


def pprof(path, *options):
    return process.run([pprof_tool(), "-symbolize=none", *options, path])


def samples(path):
    """The sample types, and the values of each stack and label set, from pprof's listing."""
    text = pprof(path, "-raw")
    head, listed, located = re.split(r"^(?:Samples:|Locations|Mappings)\n", text, flags=re.M)[:3]
    lines = {
        number: re.findall(r"(\S.*?) (\S+?:\d+)(?::\d+)? s=", calls)
        for number, calls in re.findall(
            r"^ *(\d+): 0x\w+ (?:M=\d+ )?(.*(?:\n {8}.*)*)", located, re.M
        )
    }
    found = collections.defaultdict(collections.Counter)
    pattern = r"^ *([\d ]+): ([\d ]*)((?:\n {12,}\S+:\[.*)*)"
    for values, numbers, labels in re.findall(pattern, listed, re.M):
        stack = tuple(call for number in numbers.split() for call in lines[number])
        found[stack, " ".join(labels.split())].update(dict(enumerate(map(int, values.split()))))
    kind = re.findall(r"^Period.*", head, re.M), listed.splitlines()[0]
    return kind, {key: +values for key, values in found.items() if +values}


def export(tmp_path, dump, kind, *options):
    path = tmp_path / kind
    gocore("export", dump, "--to", kind, "-o", path, *options)
    return path


def both_profiles(tmp_path, dump, name):
    """The program's and ours, without what its main goroutine did while writing them."""
    own = tmp_path / "own"
    own.write_bytes(base64.b64decode(re.search(rf"^{name} (.*)", dump.stdout, re.M)[1]))

    def settled(path):
        kind, found = samples(path)
        busy = {"main.main"} if name == "goroutine" else {"runtime/pprof.(*Profile).WriteTo"}
        found = {key: values for key, values in found.items() if not busy & dict(key[0]).keys()}
        if name in ("block", "mutex"):  # the runtime's own locks can be contended at any time
            found = {key: values for key, values in found.items() if "main.contend" in dict(key[0])}
        return kind, found

    return settled(own), settled(export(tmp_path, dump, f"pprof-{name}"))


def blocks(text):
    """Each goroutine's text by id, without a mark that old runtimes can forget."""
    text = text.replace("...additional frames elided...\n", "")
    found = re.findall(r"^goroutine (\d+) (.*:\n(?:.+\n)+)", text, re.M)
    return {int(number): block for number, block in reversed(found)}


@pytest.mark.matrix
@BUILDS
def test_traceback_is_the_runtimes_byte_for_byte(go, variant):
    dump = make("recorded", go, variant, args=["profiles"])
    text = gocore("export", dump, "--to", "traceback").stdout
    ours = blocks(text)
    parked = {n: block for n, block in blocks(dump.stderr).items() if "main.wait" in block}
    assert len(parked) == 10
    assert {number: ours[number] for number in parked} == parked
    assert text.startswith("panic: secret-panic\n\tgoroutine 99 [running]:\n\ngoroutine 1 ")
    assert ours[1] == blocks(dump.stderr)[1]


@pytest.mark.matrix("1.22", "1.26", "1.27")
@pytest.mark.parametrize(("depth", "labels"), [(5, 1), (2000, 0)])
def test_godebug_sets_the_depth_of_profiles_and_the_labels_of_tracebacks(
    tmp_path, go, depth, labels
):
    env = {"GODEBUG": f"profstackdepth=1,tracebacklabels={labels},profstackdepth={depth}"}
    dump = make("recorded", go, "stripped", args=["profiles"], env=env)
    own, ours = both_profiles(tmp_path, dump, "goroutine")
    waiting = [
        {key: count for key, count in found.items() if key[0][0][0] == "runtime.gopark"}
        for _, found in (own, ours)
    ]
    assert waiting[0] and waiting[0] == waiting[1]

    def headers(text):
        return sorted(re.findall(r"^goroutine (\d+) .*(\[chan receive.*)", text, re.M))

    assert ("/quote" in dump.stderr) == (labels == 1 and go >= "1.26")
    for source in (dump, dump.dir / "stderr.txt"):
        assert headers(gocore("export", source, "--to", "traceback").stdout) == headers(dump.stderr)
        assert "route" not in gocore("export", source, "--to", "traceback", "--redact").stdout


@pytest.mark.parametrize("name", ["nilfield", "repanic", "cgosegv", "cgoabort", "stackoverflow"])
def test_traceback_starts_as_the_runtimes_does(name):
    dump = make(name)
    text = gocore("export", dump, "--to", "traceback").stdout
    assert text.split("\n\n")[0] == dump.stderr.split("\n\n")[0]
    assert text.split("\n\n")[1].split("(")[0] == dump.stderr.split("\n\n")[1].split("(")[0]


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["--redact"]])
def test_panicparse_reads_the_traceback(tmp_path, options):
    dump = make("parked")
    path = export(tmp_path, dump, "traceback", *options)
    found = json.loads(process.run([build(ROOT / "testcores/panicparse"), path]))
    assert found.keys() == set(map(str, dump.traceback))
    for number, truth in dump.traceback.items():
        if truth.state.startswith(("chan", "select")):
            assert found[str(number)]["Calls"] == [frame.function for frame in truth.frames]


@incident_releases
@BUILDS
@pytest.mark.parametrize("name", ["goroutine", "allocs", "block", "mutex"])
def test_profile_equals_the_programs_own(tmp_path, go, variant, name):
    own, ours = both_profiles(tmp_path, make("recorded", go, variant, args=["profiles"]), name)
    assert own[1]
    assert ours == own


def test_profile_names_its_binary_and_labels(tmp_path):
    dump = make("recorded", args=["profiles"])
    path = export(tmp_path, dump, "pprof-goroutine")
    assert f"File: prog\nBuild ID: {gnu_build_id(dump.prog)}\n" in pprof(path, "-top")
    assert re.search(r"^ +4\b.*: /quote$", pprof(path, "-tags"), re.M)
    assert "runtime.bgsweep" not in pprof(path, "-raw")
    assert "runtime.bgsweep" in pprof(export(tmp_path, dump, "pprof-goroutine", "--all"), "-raw")


def test_text_is_what_protoc_decodes(tmp_path):
    dump = make("recorded", args=["profiles"])
    packed = tmp_path / "packed"
    process.run(["sh", "-c", 'gzip -dc "$0" >"$1"', export(tmp_path, dump, "pprof-allocs"), packed])
    decode = 'protoc-c -I "$0" --decode pprof.Profile profile.proto <"$1"'
    truth = process.run(["sh", "-c", decode, ROOT / "analyzer/export", packed])
    assert gocore("export", dump, "--to", "pprof-allocs", "--text").stdout == truth


@pytest.mark.parametrize("name", ["allocs", "block", "mutex"])
def test_says_when_sampling_was_off(tmp_path, name):
    done = gocore("export", make("nilfield"), "--to", f"pprof-{name}", "-o", tmp_path / "out")
    assert "sampling was off" in done.stderr
    assert "sampling was off" in pprof(tmp_path / "out", "-comments")


@pytest.mark.parametrize("kind", [["traceback"], ["pprof-goroutine", "--text"]])
def test_redact_drops_messages_labels_and_arguments(kind):
    dump = make("recorded", args=["profiles"])
    assert "secret-" in gocore("export", dump, "--to", *kind).stdout
    text = gocore("export", dump, "--to", *kind, "--redact").stdout
    assert "main.serve" in text
    assert "secret-" not in text
    assert "(0x" not in text


@pytest.mark.parametrize(
    "options",
    [[], ["--to", "svg"], ["--to", "traceback", "--text"], ["--to", "trace", "--redact"]],
)
def test_wrong_usage_writes_nothing(tmp_path, options):
    gocore("export", make("nilfield"), *options, "-o", tmp_path / "out", status=2)
    assert not list(tmp_path.iterdir())
