"""The verdict for many ways to die, against what the runtime itself printed."""

import re
import shutil

import pytest

from harness import gocore, report
from testcores import make

PANICS = [
    "lines",
    "number",
    "named",
    "stringer",
    "long",
    "divide",
    "assertion",
    "nilfunc",
    "nilmethod",
    "nilwrite",
    "generic",
    "library",
    "afterfault",
    "goexit",
    "finalizer",
    "waitgroup",
    "crowd",
]
FATAL_ERRORS = ["unlock", "wild", "stale"]
FAULTS = {"nilfunc", "nilmethod", "nilwrite", "wild"}


def died(how, go=None, variant="default"):
    return make("deaths", go, variant, args=[how])


def printed_message(dump, kind):
    prefix = {"panic": "panic", "fatal": "fatal error"}[kind]
    messages = re.findall(rf"^{prefix}: (.*?)\n(?:\[signal|\n)", dump.stderr, re.M | re.S)
    return messages[-1].replace("\n\t", "\n").split(f"{prefix}: ")[-1]


@pytest.mark.matrix("1.18", "1.26")
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_each_death_is_told_as_the_runtime_told_it(go, variant):
    for how in PANICS + FATAL_ERRORS:
        dump = died(how, go, variant)
        crash = report("analyze", dump)["crash"]
        assert crash["kind"] == ("panic" if how in PANICS else "fatal"), how
        assert crash["message"] == printed_message(dump, crash["kind"]), how
        assert crash["own_frame"]["line"] == dump.line(how), how
        printed = dump.traceback[crash["goroutine"]].frames
        assert dump.line(how) in [f.line for f in printed if f.function.startswith("main.")], how
        assert (crash["signal"] is not None) == (how in FAULTS), how
        if how in FAULTS:
            address = re.search(r"\[signal SIGSEGV.* addr=(\S+) ", dump.stderr)[1]
            assert (crash["signal"]["name"], crash["signal"]["address"]) == ("SIGSEGV", address)


def test_a_write_is_told_from_a_read():
    assert report("analyze", died("nilwrite"))["crash"]["signal"]["access"] == "write"
    assert report("analyze", make("nilfield"))["crash"]["signal"]["access"] == "read"


def test_a_panic_in_the_standard_library_names_both_frames():
    crash = report("analyze", died("library"))["crash"]
    assert crash["frame"]["function"] == "strings.Repeat"
    assert crash["own_frame"]["function"].startswith("main.")


def test_a_value_that_is_raised_again_keeps_its_text_and_its_first_place():
    dump = died("again")
    first, second = report("analyze", dump)["crash"]["panics"]
    assert (first["message"], first["recovered"]) == ("once more", True)
    assert (second["message"], second["recovered"]) == ("once more", False)
    assert first["frame"]["line"] == dump.line("again")


def test_a_long_message_leaves_the_place_on_the_first_screen():
    dump = died("pages")
    assert any(
        line.startswith("  at main.") for line in gocore("analyze", dump).stdout.splitlines()[:20]
    )
    assert gocore("analyze", dump, "--all").stdout.count("| a line") == 499


@pytest.mark.parametrize("how", ["valuemethod", "faultagain"])
def test_a_nil_dereference_in_disguise_keeps_its_cause_when_redacted(how):
    crash = report("analyze", died(how), "--redact")["crash"]
    assert crash["message"] is not None
    assert crash["signature_parts"][0] == "panic: nil dereference"


def test_source_is_found_under_a_given_folder(tmp_path):
    dump = make("nilfield", variant="pie+trimpath")
    assert report("analyze", dump)["crash"]["source"] is None
    shutil.copy(dump.source / "main.go", tmp_path)
    assert "Address.Zip / 1000" in gocore("analyze", dump, "--source-dir", tmp_path).stdout


def test_goroutines_are_selected_by_id_state_and_pattern():
    dump = make("parked")

    def ids(*options):
        return [g["id"] for g in report("goroutines", dump, *options)["goroutines"]]

    senders = sorted(n for n, g in dump.traceback.items() if g.state == "chan send")
    assert len(senders) == 2
    assert ids("--status", "chan send") == ids("--match", r"main\.sender$") == senders
    assert ids("--id", senders[0]) == senders[:1]
    assert "no goroutine 9999" in gocore("goroutines", dump, "--id", 9999, status=1).stderr
    assert "regular expression" in gocore("goroutines", dump, "--match", "(", status=2).stderr


def test_text_groups_stacks_and_folds_the_runtime_unless_asked():
    dump = make("parked")
    folded = gocore("goroutines", dump).stdout
    assert re.search(r"^\s*(\d+) goroutines \[(.*?)[],]", folded, re.M).groups() == (
        "3",
        "chan receive",
    )
    assert "runtime.gopark" not in folded and "runtime.bgsweep" not in folded
    whole = gocore("goroutines", dump, "--all").stdout
    assert "runtime.gopark" in whole and "runtime.bgsweep" in whole


@pytest.mark.matrix("1.18", "1.26")
def test_the_scheduler_agrees_with_the_runtimes_own_trace(go):
    """With these settings the dying runtime prints its Ps and Ms."""
    env = {"GODEBUG": "schedtrace=3600000,scheddetail=1"}
    dump = make("parked", go, env=env)
    last = dump.stderr[dump.stderr.rindex("SCHED ") :]
    sched = report("sched", dump)["sched"]
    assert sched["gomaxprocs"] == int(re.search(r"gomaxprocs=(\d+)", last)[1]) == len(sched["ps"])
    for p in sched["ps"]:
        tick = int(re.search(rf"P{p['id']}: status=\d+ schedtick=(\d+)", last)[1])
        assert p["schedtick"] >= tick > 0
    assert {m["id"] for m in sched["ms"]} >= {int(n) for n in re.findall(r"^  M(\d+):", last, re.M)}
    assert [m["goroutine"] for m in sched["ms"] if m["dying"]] == [1]
    assert sched["goroutine_counts"]["waiting"] >= 9
