"""Past each limit on texts, numbers and saved reports comes what the manual says, within caps."""

import json

import pytest

from damage import run_capped
from harness import gocore, need, report, validate
from testcores import make, process

PANIC = "panic: boom\n\n"
TAIL = "main.main()\n\t/src/main.go:9 +0x1d\n"
NOISE = "2026/03/01 03:00:00 served\n"


def frame(name):
    return f"main.{name}()\n\t/src/main.go:5 +0x1d\n"


def goroutine(number=1, frames="", state="running"):
    return f"goroutine {number} [{state}]:\n{frames}{TAIL}\n"


CRASH = PANIC + goroutine(frames=frame("inner"))


@pytest.fixture
def run(tmp_path):
    def capped(text, *options, command="analyze", status=0, form="json"):
        (tmp_path / "input").write_bytes(text if isinstance(text, bytes) else text.encode())
        assert run_capped((command, "input", *options, "--format", form), tmp_path) == status
        (tmp_path / "input").unlink()
        output = (tmp_path / ("stderr" if status == 1 else "stdout")).read_text()
        return json.loads(output) if form == "json" and status != 1 else output

    return capped


def names(document):
    return [call["function"] for call in document["crash"]["frames"]]


def test_a_line_that_is_too_long_is_read_as_several(run):
    found = run("x" * (17 << 20) + "\n" + CRASH)
    assert (found["crash"]["message"], found["target"]["line"]) == ("boom", 3)


def test_a_function_with_too_long_a_line_is_no_frame(run):
    fits, too_long = "f" * (4095 - len("main.()")), "g" * (4097 - len("main.()"))
    found = run(PANIC + goroutine(frames=frame(fits) + frame(too_long)), status=3)
    assert names(found) == [f"main.{fits}", "main.main"]
    assert "frames are missing" in found["warnings"][0]


def test_logs_within_logs(run):
    text = CRASH
    for depth in range(1, 7):
        text = "".join(json.dumps({"log": line}) + "\n" for line in text.splitlines(True))
        if depth == 4:
            assert names(run(text)) == ["main.inner", "main.main"]
    assert "no Go traceback" in run(text, status=1)


def test_prefixes_past_the_limit_are_learnt_like_unknown_ones(run):
    text = "".join(f"{'> ' * 100}{line}" for line in CRASH.splitlines(True))
    assert names(run(text)) == ["main.inner", "main.main"]


@pytest.mark.parametrize(("processes", "whole"), [(64, 64), (65, 0)])
def test_processes_that_print_at_once(run, processes, whole):
    lines = CRASH.splitlines(True)
    text = "".join(f"[pod/{n}/c] {line}" for line in lines for n in range(processes))
    found = run(text, command="triage", status=0 if whole else 3)
    assert sum(b["count"] for b in found["buckets"] if b["message"] == "boom") == whole


@pytest.mark.parametrize(("others", "goroutines"), [(1000, 2), (1001, 1)])
def test_other_lines_within_a_traceback(run, others, goroutines):
    found = run(CRASH + NOISE * others + goroutine(7, state="sleep"))
    assert len(found["goroutines"]) == goroutines


@pytest.mark.parametrize(("others", "message"), [(100, "boom"), (101, None)])
def test_other_lines_before_the_first_stack(run, others, message):
    assert run(PANIC + NOISE * others + goroutine())["crash"]["message"] == message


def test_too_many_goroutines(run):
    profile = (
        "goroutine profile: total 5000000\n5000000 @ 0x1\n#\t0x1\tmain.wait+0x1\t/src/main.go:5\n"
    )
    text = run(profile, command="goroutines", status=3, form="text")
    assert "only the first 4194304 goroutines" in text


def test_too_many_frames(run):
    found = run(PANIC + goroutine(frames=frame("down") * 70_000), status=3)
    assert (len(names(found)), found["crash"]["frames_error"]) == (65_536, "past a limit")
    assert "65536 frames" in found["warnings"][0]


def test_too_many_race_reports(run):
    race = (
        f"WARNING: DATA RACE\nWrite at 0x10 by goroutine 7:\n{frame('put')}\n"
        f"Previous read at 0x10 by goroutine 8:\n{frame('get')}{'=' * 18}\n"
    )
    assert "the first 100 of 101 race reports" in run(race * 101)["warnings"][0]
    assert run(race * 101, command="triage")["buckets"][0]["count"] == 101


def test_too_many_levels_of_who_started_whom(run):
    text = "".join(
        f"goroutine {n} [sleep]:\n{frame('run')}"
        f"created by main.level{n} in goroutine {n - 1}\n\t/src/main.go:{n} +0x1\n\n"
        for n in range(2, 102)
    )
    nodes, depth, count = run(text, "--tree", command="goroutines")["spawn_tree"], 0, 0
    while nodes:
        depth, count = depth + 1, count + sum(node["count"] for node in nodes)
        nodes = [child for node in nodes for child in node["children"]]
    assert (depth, count) == (32, 100)


def test_too_many_panics_in_a_chain(run):
    chain = "".join(f"\tpanic: number {n}\n" for n in range(1, 1500))
    found = run(f"panic: number 0\n{chain}\n{goroutine()}")
    assert len(found["crash"]["panics"]) == 1000
    assert found["crash"]["panics"][0]["message"] == "number 0"
    assert found["crash"]["message"] == "number 1499"


@pytest.mark.parametrize("start", ["", "x", "xx"])
def test_a_long_message_is_cut_between_characters(run, start):
    message = start + "€" * 30_000
    text = f"panic: {message}\n\n{goroutine()}"
    kept = run(text)["crash"]["message"]
    assert kept == message[: len(kept) - 1] + "…" and 65_536 <= len(kept.encode()) <= 65_539
    for form in ("text", "markdown", "html"):
        assert "\\xe2" not in run(text, form=form) + run(text, command="triage", form=form)


@pytest.mark.parametrize("start", ["", "x", "xx"])
def test_so_is_every_text_of_a_core(start):
    dump = make("recorded", args=["long", start + "€" * 300])
    questions = [
        *(("analyze", "--locals", "--format", form) for form in ("text", "markdown", "html")),
        *((command, "--format", "json") for command in ("analyze", "goroutines")),
        *(("print", "main.kept", "--format", form) for form in ("text", "json")),
        *(("export", "--to", kind) for kind in ("traceback", "sentry")),
    ]
    for command, *options in questions:
        text = gocore(command, dump, *options).stdout
        assert "€€" in text and "\\xe2" not in text, (command, options)
    crash = report("signals", dump)["crash"]
    for kept in (crash["message"], crash["labels"]["text"]):
        assert kept.endswith("€…") and 65_536 <= len(kept.encode()) <= 65_539


def test_large_integers_pass_through_jq_whole():
    dump = make("recorded", args=["long", "€" * 300])

    def through_jq(*question):
        text = gocore(question[0], dump, *question[1:], "--format", "json").stdout
        rounded = process.run([need("jq"), "(.. | numbers) += 0"], stdin=text)
        return validate(json.loads(text)), json.loads(rounded)

    _, printed = through_jq("print", "main.ids")
    data = printed["value"]["data"]
    assert data == {"Small": 2**53 - 1, "Large": str(2**53 + 1), "Least": str(-(2**63))}
    whole, rounded = (document["memory"]["memstats"] for document in through_jq("memory"))
    assert int(rounded["LastGC_exact"]) == whole["LastGC"] > 2**53
    assert list(map(int, rounded["PauseEnd_exact"])) == whole["PauseEnd"]


def test_a_binary_profile_that_is_too_large(tmp_path):
    with (tmp_path / "input").open("wb") as file:
        file.write(b"H\x80\x01")
        file.truncate((256 << 20) + 1)
    assert run_capped(("analyze", "input"), tmp_path) == 1
    assert "256 MiB" in (tmp_path / "stderr").read_text()


def test_a_signature_has_at_most_64_lines(run):
    sleepers = "".join(goroutine(n, frame(f"f{n}"), "chan send") for n in range(1, 100))
    found = run(f"fatal error: all goroutines are asleep - deadlock!\n\n{sleepers}")
    assert len(found["crash"]["signature_parts"]) == 64


def saved(program="api", **more):
    crash = {"kind": "panic", "signature": "0" * 16, "signature_parts": ["panic"]}
    target = {"os": "linux", "arch": "amd64", "program": program}
    return json.dumps({"schema": 1, "target": target, "crash": crash} | more) + "\n"


def test_a_saved_report_is_read_in_memory_that_does_not_grow_with_it(run):
    """As a tree, this would take more memory than the cap allows."""
    text = saved(goroutines=[]).replace("[]", "[" + "{}," * 8_000_000 + "{}]")
    assert run(text, command="triage")["buckets"][0]["count"] == 1


def test_a_bucket_with_many_programs(run):
    text = "".join(saved(f"job-{n % 60_000}") for n in range(60_010))
    (bucket,) = run(text, command="triage")["buckets"]
    assert [version["count"] for version in bucket["versions"]] == [2] * 10 + [1] * 59_990


def test_saved_reports_that_are_too_large_too_deep_or_too_damaged(run):
    large = saved(crash={"message": "x" * (16 << 20)})
    deep = saved(more=[]).replace("[]", "[" * 600 + "]" * 600)
    cut = '{"schema":1,"more":[\n' * 10_000
    found = validate(run(large + deep + cut + saved(), command="triage", status=3))
    errors = [failure["error"] for failure in found["failed"]]
    assert "too large" in errors[0] and "line 2 " in errors[1]
    assert (len(errors), found["buckets"][0]["count"]) == (21, 1)
    assert "9982 more" in errors[-1]
