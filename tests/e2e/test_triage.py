"""gocore triage, on cores, saved reports and lines, and the recipes in its manual."""

import gzip
import json
import os
import re
import shutil
import subprocess

import pytest

from harness import GOCORE, ROOT, gocore, need, report, validate
from testcores import build, capture, goroot, make, process

COUNTS = {"main.valueOf": 3, "main.must": 2, "main.column": 1}
DAY = 86400


def bug(name, value="1", variant="default"):
    return make("bugs", variant=variant, args=[name, value])


def sparse_copy(source, destination):
    process.run(["cp", "--sparse=always", source, destination])


def counts(found):
    return {bucket["frame"]["function"]: bucket["count"] for bucket in found["buckets"]}


def shell(script, folder, **options):
    env = os.environ | {"PATH": f"{GOCORE.parent}:{os.environ['PATH']}", "HOME": str(folder)}
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    return subprocess.run(
        command, cwd=folder, env=env, stdout=subprocess.PIPE, check=True, **options
    )


def recipe(page, mark):
    """The one code block of a manual page that holds MARK."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    (block,) = [block for block in blocks if mark in block]
    return block


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A folder with cores/, whose six cores are of three bugs and were written a day apart."""
    folder = tmp_path_factory.mktemp("fleet")
    (folder / "cores/older").mkdir(parents=True)
    dumps = [bug("nil"), bug("nil", "2"), bug("nil", variant="stripped")]
    dumps += [bug("load", "1"), bug("load", "2"), bug("index")]
    for number, dump in enumerate(dumps, 1):
        path = folder / ("cores/older" if number == 1 else "cores") / f"core.{number}"
        sparse_copy(dump.core, path)
        os.utime(path, (number * DAY, number * DAY))
    return folder


def test_buckets_come_by_count_with_times_versions_and_an_example(fleet):
    found = report("triage", "cores", cwd=fleet)
    assert list(counts(found).items()) == list(COUNTS.items())
    largest = found["buckets"][0]
    assert sorted(largest["cores"]) == ["cores/core.2", "cores/core.3", "cores/older/core.1"]
    assert largest["first_time"] == "1970-01-02T00:00:00Z"
    assert largest["last_time"] == "1970-01-04T00:00:00Z"
    assert largest["example"] == "cores/core.3"
    single = report("analyze", bug("nil"))
    assert largest["signature"] == single["crash"]["signature"]
    assert [(v["go_version"], v["count"]) for v in largest["versions"]] == [
        (single["target"]["go_version"], 3)
    ]
    assert found == report("triage", "cores", "-j", "5", cwd=fleet)
    assert found == report("triage", "cores", "-j", "1", cwd=fleet)
    for form in ("text", "markdown", "html"):
        text = gocore("triage", "cores", "--format", form, cwd=fleet).stdout
        assert "6 cores in 3 buckets" in text and largest["signature"] in text


def test_bad_files_are_listed_and_stop_nothing(fleet, tmp_path):
    bad = {
        "empty": b"",
        "notes.txt": b"not a core\n",
        "header": bug("nil").core.open("rb").read(100),
        "other.json": b'{"name": "x"}',
        "cut.json": b'{"schema": 1, "crash": {',
        "newer.json": b'{"schema": 2}',
        "stacks.json": gocore("goroutines", bug("nil"), "--format", "json").stdout.encode(),
    }
    for name, contents in bad.items():
        (tmp_path / name).write_bytes(contents)
    (tmp_path / "prog").symlink_to(bug("nil").prog)
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    found = report("triage", tmp_path, fleet / "cores", tmp_path / "absent", status=3)
    assert counts(found) == COUNTS
    assert {os.path.basename(f["path"]) for f in found["failed"]} == {*bad, "absent"}
    assert all(failure["error"] for failure in found["failed"]) and found["warnings"]

    lines = gocore("triage", tmp_path, "--format", "jsonl", status=3).stdout
    assert len([validate(json.loads(line)) for line in lines.splitlines()]) == len(bad)
    assert report("triage", "-", input=lines, status=3)["failed"] == found["failed"][:-1]


def test_a_binary_that_moved_is_found_by_its_build_id(tmp_path):
    dump = bug("nil")
    (tmp_path / "releases/v1").mkdir(parents=True)
    shutil.copy(dump.prog, tmp_path / "releases/v1/renamed")
    (tmp_path / "releases/other").symlink_to(bug("nil", variant="stripped").prog)
    (tmp_path / "cores").mkdir()
    core = dump.core.read_bytes().replace(b"/prog\0", b"/gone\0")
    (tmp_path / "cores/core.gz").write_bytes(gzip.compress(core, 1))
    arguments = ("triage", "cores")
    (failure,) = report(*arguments, cwd=tmp_path, status=3)["failed"]
    assert "--binaries" in failure["error"]
    found = report(*arguments, "--binaries", "releases", cwd=tmp_path)
    assert counts(found) == {"main.valueOf": 1}
    assert "--binaries" in gocore(*arguments, "--binaries", "x", cwd=tmp_path, status=1).stderr


SAVED_AS = {
    "as it was": lambda text: text.encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without BOM": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "local times": lambda text: text.replace("T00:00:00Z", " 05:30:00.0+05:30").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "reformatted": lambda text: "".join(
        json.dumps(json.loads(line), indent="\t", sort_keys=True) for line in text.splitlines()
    ).encode(),
    "an array": lambda text: f"[{','.join(text.splitlines())}]".encode(),
    "joined with BOMs": lambda text: b"".join(
        line.encode("utf-8-sig") for line in text.splitlines(True)
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_lines_give_the_same_buckets(fleet, tmp_path, form):
    lines = gocore("triage", fleet / "cores", "--format", "jsonl").stdout
    assert len([validate(json.loads(line)) for line in lines.splitlines()]) == 6
    (tmp_path / "saved").write_bytes(SAVED_AS[form](lines))
    assert report("triage", tmp_path / "saved") == report("triage", fleet / "cores")


def test_a_damaged_line_costs_only_that_line(fleet):
    lines = gocore("triage", fleet / "cores", "--format", "jsonl").stdout.splitlines(True)
    lines.insert(2, lines[0][:50] + "\n")
    found = report("triage", "-", input="".join(lines), status=3)
    assert counts(found) == COUNTS
    assert ["line 3" in failure["error"] for failure in found["failed"]] == [True]


def test_saved_reports_join_their_cores(tmp_path):
    gocore("analyze", bug("nil"), "--format", "json", "--redact", "-o", tmp_path / "a.json")
    first_release = ROOT / "tests/e2e/data/schema1-report.json"
    found = report("triage", tmp_path, first_release, bug("nil").core)
    assert counts(found) == {"main.valueOf": 3}


def test_a_compressed_log_that_is_cut_is_listed(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(bug("nil").stderr.encode())[:-8])
    found = report("triage", tmp_path, status=3)
    assert counts(found) == {"main.valueOf": 1} and "cut short" in found["failed"][0]["error"]


def test_the_recipe_for_gnu_parallel(fleet):
    need("parallel")
    done = shell(recipe("triage.md", "find cores"), fleet, text=True)
    assert done.stdout == gocore("triage", "cores", cwd=fleet).stdout


def test_the_recipe_for_core_pattern(tmp_path):
    handler = recipe("triage.md", "#!/bin/sh").replace("/var/crash", str(tmp_path))
    (tmp_path / "handler").write_text(handler.replace("/usr/bin/gocore", str(GOCORE)))
    dump = bug("index")
    for second in (DAY, 2 * DAY):
        shell(f"cat {dump.core} | sh handler {os.getpid()} {second}", tmp_path)
    (bucket,) = report("triage", tmp_path / "go.jsonl")["buckets"]
    assert (bucket["count"], bucket["frame"]["function"]) == (2, "main.column")
    assert bucket["first_time"] == "1970-01-02T00:00:00Z"
    piped = shell(f"cat {dump.core} | gocore triage --format jsonl -", tmp_path).stdout
    assert json.loads(piped)["crash"]["signature"] == bucket["signature"]


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        (".crash.frame", r"panic\tmain\.valueOf\t\S+/main\.go:\d+\n"),
        (".wait_reason", r"(\d+\t.+\n)+"),
        (".example] | @tsv", r"3\t\w{16}\tmain.valueOf\tcores/core.3\n2\t.*\n1\t.*\n"),
        ("known.txt", r"cores/core.5\ncores/core.6\n"),
    ],
)
def test_the_recipes_for_jq(fleet, mark, expected):
    need("jq")
    for name, file in (("core", bug("nil").core), ("server", bug("nil").prog)):
        if not (fleet / name).exists():
            (fleet / name).symlink_to(file)
    (fleet / "known.txt").write_text(report("analyze", bug("nil"))["crash"]["signature"] + "\n")
    assert re.fullmatch(expected, shell(recipe("json.md", mark), fleet, text=True).stdout)


def telemetry(tmp_path, *inputs, **config):
    (tmp_path / "config.json").write_text(json.dumps(config))
    options = ["--telemetry-config", tmp_path / "config.json"] if config else []
    done = gocore("triage", *inputs, "--format", "telemetry", *options)
    return validate(json.loads(done.stdout))


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """A program that holds x/telemetry's own crash monitor, from the copy in Go's source."""
    go, module = "1.26", tmp_path_factory.mktemp("telemetry") / "judge"
    vendored = goroot(go) / "src/cmd/vendor/golang.org/x/telemetry/internal"
    for package in ("counter", "crashmonitor", "mmap", "telemetry"):
        (module / "internal" / package).mkdir(parents=True)
        for file in (vendored / package).glob("*.go"):
            shutil.copyfile(file, module / "internal" / package / file.name)
    (module / "internal/crashmonitor/export.go").write_text(
        "package crashmonitor\n"
        "var WriteSentinel, CounterName = writeSentinel, telemetryCounterName\n"
    )
    (module / "go.mod").write_text(f"module golang.org/x/telemetry\ngo {go}\n")
    shutil.copyfile(ROOT / "tests/e2e/data/telemetry_judge.go", module / "main.go")
    return build(module, go)


def test_telemetry_is_a_report_that_go_reads(judge, tmp_path):
    dump = capture(judge, ["crash", "nil"])
    written = telemetry(tmp_path, dump.core, dump.core)
    assert json.loads(process.run([judge, "decode"], stdin=json.dumps(written))) == written
    (program,) = written["Programs"]
    assert (program["Program"], program["Version"]) == ("golang.org/x/telemetry", "devel")
    assert program["Counters"]["crash/kind:panic"] == 2
    assert list(program["Stacks"].values()) == [2]
    (program,) = telemetry(tmp_path, dump.dir / "stderr.txt")["Programs"]
    assert "crash/no-running-goroutine" not in program["Counters"]


@pytest.mark.parametrize(
    "scene", ["nil", "deep", "wrapper", "fatal", "overflow", "memory", "c", "locked"]
)
def test_telemetry_is_what_the_crash_monitor_would_count(judge, tmp_path, scene):
    dump = capture(judge, ["crash", scene])
    # The monitor itself gives up at a line that says that frames are elided.
    name = process.run([judge, "name"], stdin=re.sub(r"\.\.\.\d+ frames.*\n", "", dump.stderr))
    assert (name == "crash/no-running-goroutine") == (scene in ("c", "locked"))
    gocore("analyze", dump, "--format", "json", "-o", tmp_path / "saved")
    for source in (dump.core, tmp_path / "saved"):
        (program,) = telemetry(tmp_path, source)["Programs"]
        counted = program["Stacks"] | program["Counters"]
        assert [key for key in counted if ":" not in key.split("\n")[0]] == [name]


@pytest.mark.matrix("1.25", "1.26")
def test_telemetry_names_a_build_with_experiments_as_go_does(judge, tmp_path, go):
    dump = make("nilfield", go, "exp=greenteagc")
    version = process.run([judge, "program", dump.prog]).split()[0]
    assert (version == "devel") == (go == "1.25")  # later it is the default
    gocore("analyze", dump, "--format", "json", "-o", tmp_path / "saved")
    (program,) = telemetry(tmp_path, dump.core, tmp_path / "saved")["Programs"]
    assert program["GoVersion"] == version


def test_an_upload_config_limits_what_is_reported(fleet, tmp_path):
    def programs(rate=1, name="example.com/bugs", **more):
        entry = {
            "Name": name,
            "Versions": ["devel"],
            "Counters": [{"Name": "crash/kind:{fatal,panic}", "Rate": 1}],
            "Stacks": [{"Name": "crash/crash", "Rate": rate, "Depth": 1.0}],
        }
        written = telemetry(tmp_path, fleet / "cores", Programs=[entry], **more)
        return written["Programs"], written["X"]

    (program,), _ = programs()
    assert program["Counters"] == {"crash/kind:panic": 6}
    ((name, count),) = program["Stacks"].items()
    assert re.fullmatch(r"crash/crash\nruntime\.gopanic:\+\d+,\+0x\w+", name) and count == 6
    for rate in (0, 0.3, 0.5, 0.7):
        (program,), x = programs(rate)
        assert bool(program["Stacks"]) == (x <= rate)
    assert programs(name="example.com/other")[0] == []
    assert programs(GOOS=["plan9"])[0] == []
    assert programs(GoVersion=["go1.0"])[0] == []

    options = ("--format", "telemetry", "--telemetry-config", tmp_path / "config.json")
    for key, wrong in {
        "Programs": [],
        "GOOS": {"GOOS": "linux", "Programs": []},
        "Rate": {"Programs": [{"Stacks": [{"Name": "crash/crash", "Rate": "1"}]}]},
    }.items():
        (tmp_path / "config.json").write_text(json.dumps(wrong))
        assert f'"{key}"' in gocore("triage", fleet, *options, status=1).stderr
