"""Dumps before death, the limits on a directory of captures, and handing captures on."""

import json
import os
import signal
import stat

import pytest

from harness import files_up_to, gocore, report
from supervised import cores_in, eventually, reports_in, supervised
from testcores import build, make


def die(folder, scene, *flags, status=(1, 2), **options):
    command = ["run", "--dir", folder, *flags, build("endings"), *scene.split()]
    return gocore(*command, status=status, **options)


@pytest.mark.parametrize(
    ("condition", "order"),
    [
        ("rss>40M", "keep 48"),
        ("heap>32MiB", "keep 48"),
        ("goroutines>100 for 200ms", "park 150"),
        ("threads>40", "lock 50"),
        ("cpu>2%", "burn"),
        ("deadlock", "deadlock"),
    ],
)
def test_a_condition_dumps_once_and_the_program_goes_on(tmp_path, condition, order):
    # The dump's own pause, or a busy machine, makes a share of the CPU fall and rise again.
    interval = "1h" if condition.startswith("cpu") else "0"
    with supervised(tmp_path, "--when", condition, "--min-interval", interval) as program:
        program.do(order)
        eventually(lambda: reports_in(tmp_path))
        program.do("ok")
        status, errors = program.finish()
    assert status == 0 and "goes on" in errors
    later = report("analyze", *cores_in(tmp_path))
    assert (later["crash"]["kind"], later["target"]["trigger"]) == ("none", condition)


def test_conditions_that_do_not_hold_dump_nothing(tmp_path):
    never = ["--when=rss>1M for 1h30m", "--when=heap>90%", "--when=deadlock", "--when=sigterm"]
    with supervised(tmp_path, *never, "--when=goroutines>20 for 1s") as program:
        program.do("park 30")
        eventually(lambda: reports_in(tmp_path))
        program.finish()
    assert [r["target"]["trigger"] for r in reports_in(tmp_path)] == ["goroutines>20 for 1s"]


def test_a_shutdown_that_hangs_is_dumped(tmp_path):
    with supervised(tmp_path, "--when", "sigterm for 100ms") as program:
        program.do(f"notify {signal.SIGTERM:d}")
        program.process.terminate()
        eventually(lambda: cores_in(tmp_path))
        assert program.finish()[0] == 0


def test_two_dumps_on_request_show_what_grew(tmp_path):
    with supervised(tmp_path) as program:
        for count in (1, 2):
            program.do("keep 4")
            program.process.send_signal(signal.SIGRTMAX)
            eventually(lambda count=count: len(reports_in(tmp_path)) == count)
        program.finish()
    older, newer = cores_in(tmp_path)
    assert "main.kept" in gocore("heap", newer, "--base", older).stdout


@pytest.mark.parametrize(
    "flag",
    ["--when=rss", "--when=rss>120%", "--when=cpu>5 for ever", "--max-size=big", "--dump-signal=9"],
)
def test_a_wrong_option_starts_nothing(tmp_path, flag):
    done = gocore("run", flag, "touch", tmp_path / "started", status=2)
    assert flag.partition("=")[0] in done.stderr and not list(tmp_path.iterdir())


def test_a_crash_loop_keeps_one_core_and_so_many_reports(tmp_path):
    (tmp_path / "other.core").write_text("not a capture")
    for number in range(5):
        die(tmp_path, f"panic {number}", "--max-count", "3")
    messages = [r["crash"]["message"] for r in reports_in(tmp_path)]
    assert messages == [f"order {number} is lost" for number in (0, 3, 4)]
    assert len(cores_in(tmp_path)) == 2 and (tmp_path / "other.core").exists()
    assert report("triage", *tmp_path.glob("*.json"))["buckets"][0]["count"] == 3


def test_the_size_cap_holds_by_shrinking(tmp_path):
    for scene in ("nil", "log", "fatal", "panic 1"):
        done = die(tmp_path, scene, "--max-size", "600K")
        assert "shrunk" in done.stderr
        assert sum(path.stat().st_blocks for path in tmp_path.iterdir()) * 512 <= 600 << 10
    assert report("analyze", cores_in(tmp_path)[-1])["crash"]["message"] == "order 1 is lost"


def test_a_compressed_core_is_whole(tmp_path):
    die(tmp_path, "nil", "--zstd")
    [core] = cores_in(tmp_path)
    assert core.suffix == ".zst" and report("heap", core)["heap"]["live_objects"] > 0


def test_redact_writes_only_a_report_without_data(tmp_path):
    done = die(tmp_path / "out", "log", "--redact", "--termination-log", tmp_path / "log")
    [saved] = (tmp_path / "out").iterdir()
    verdict = (tmp_path / "log").read_text()
    assert verdict.startswith("EXIT with status 1") and verdict in done.stderr
    assert "app.conf" not in saved.read_text() + verdict


def test_with_no_room_the_status_and_the_verdict_still_come(tmp_path):
    done = die(tmp_path, "exit 3", status=3, preexec_fn=files_up_to(1000))
    assert "EXIT with status 3" in done.stderr and not list(tmp_path.iterdir())
    assert "another --dir" in die(os.devnull, "exit 3", status=3).stderr


def test_exec_gets_paths_and_no_shell(tmp_path):
    hook = tmp_path / "hook"
    hook.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >"$0.out"; echo said\n')
    hook.chmod(stat.S_IRWXU)
    folder = tmp_path / "a b;$(c)"
    done = die(folder, "nil", "--exec", f"{hook} $HOME")
    [core] = cores_in(folder)
    expected = ["$HOME", str(core.with_suffix(".json")), str(core)]
    assert (tmp_path / "hook.out").read_text().splitlines() == expected
    assert done.stdout == "" and done.stderr.endswith("said\n")


def normalized(event):
    """The event as Sentry would store it, which must have needed no repair."""
    processing = pytest.importorskip("sentry_relay.processing")
    result = processing.StoreNormalizer().normalize_event(event)
    assert not result.get("errors") and '"err"' not in json.dumps(result.get("_meta", {}))
    return result


def test_a_sentry_event_of_a_panic(tmp_path):
    die(tmp_path, "nil")
    event = normalized(json.loads(gocore("export", *cores_in(tmp_path), "--to", "sentry").stdout))
    [exception] = event["exception"]["values"]
    assert "nil pointer" in exception["value"]
    own = [frame["function"] for frame in exception["stacktrace"]["frames"] if frame["in_app"]]
    assert own == ["main", "act", "zipOf"]
    assert [t["id"] for t in event["threads"]["values"] if t["crashed"]] == [exception["thread_id"]]
    assert event["fingerprint"] == [reports_in(tmp_path)[0]["crash"]["signature"]]
    assert event["release"].startswith("endings@")


@pytest.mark.parametrize("name", ["abba", "repanic", "cgosegv", "stackoverflow"])
def test_sentry_takes_any_verdict(name):
    dump = make(name)
    text = gocore("export", dump, "--to", "sentry").stdout
    event = normalized(json.loads(text))
    assert event["fingerprint"] == [report("analyze", dump)["crash"]["signature"]]
    assert event["exception"]["values"][-1]["stacktrace"]["frames"]


def test_a_redacted_sentry_event_has_no_message(tmp_path):
    die(tmp_path, "log")
    export = ["export", *cores_in(tmp_path), "--to", "sentry"]
    assert "app.conf" in gocore(*export).stdout
    assert "app.conf" not in json.dumps(normalized(json.loads(gocore(*export, "--redact").stdout)))
