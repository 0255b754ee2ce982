"""Bad addresses, `gocore address`, and what else the verdict recovers of a crash."""

import re

import pytest

from harness import gocore, goroutines_in, report
from testcores import make

RELEASES = ("1.18", "1.22", "1.27")


def crash_of(scene, go=None, variant="default"):
    dump = make("addresses", go, variant, args=[scene])
    return dump, report("signals", dump)["crash"]


def first_screen(dump, *options):
    return gocore("analyze", dump, *options).stdout.split("\nProgram ")[0]


def variables_of(crash):
    return {variable["name"]: variable for variable in crash["locals"]}


@pytest.mark.matrix(*RELEASES)
def test_what_lies_at_an_address(go):
    dump = make("addresses", go, args=["places"], stop="abort")
    printed = dict(re.findall(r"^(\w+) (0x\w+)$", dump.stdout, re.M))
    printed |= {"nil": "0x28", "wild": "0x4142434445464748", "nothing": "0x1000000000"}
    found = {name: report("address", dump, addr)["address"] for name, addr in printed.items()}
    expected = {
        "field": {"kind": "object", "type": "main.Customer", "field": ".Zip", "live": True},
        "end": {"kind": "object", "type": "main.Record", "detail": "past_end"},
        "free": {"kind": "free_slot", "referrers": [], "referrers_complete": True},
        "global": {"kind": "global", "name": "main.limits.high[2]"},
        "code": {"kind": "code", "name": "main.zip", "offset": 0},
        "file": {"kind": "file", "offset": 0x1234, "path": str(dump.dir / "chunks.dat")},
        "guard": {"kind": "other", "detail": "guard_page"},
        "foreign": {"kind": "other", "detail": "anonymous"},
        "stack": {"kind": "stack", "goroutine": 1, "referrers": ["main.park: local"]},
        "nil": {"kind": "nil"},
        "wild": {"kind": "non_canonical", "text": "HGFEDCBA"},
        "nothing": {"kind": "unmapped"},
    }
    for name, keys in expected.items():
        assert {key: found[name][key] for key in keys} == keys, name
    assert found["field"]["referrers"] == ["main.current.Customer"]
    assert found["stack"]["frame"]["function"] == "main.places"
    assert found["file"]["referrers"][0] == "main.segment.data"
    counts = (row["count"] for row in found["shared"]["referrer_details"])
    assert (
        dict(zip(found["shared"]["referrers"], counts, strict=True))["main.shelves[…].record"] == 2
    )
    assert "not an address" in gocore("address", dump, "main.x", status=2).stderr


@pytest.mark.matrix(*RELEASES)
def test_a_wild_pointer_is_not_nil(go):
    dump, crash = crash_of("text", go)
    assert crash["nil_expression"] is None
    assert crash["pointer_expression"] == "o.Customer"
    address = crash["address"]
    assert int(address["address"], 16) == int.from_bytes(b"t overra", "little") + 16
    assert (address["kind"], address["text"]) == ("non_canonical", "t overra")
    assert address["referrers"] == ["main.static.Customer"]
    assert " 0x0" not in first_screen(dump)
    for form in ("text", "json"):
        redacted = gocore("analyze", dump, "--redact", "--format", form).stdout
        assert "t overra" not in redacted and "61727265766f" not in redacted
    assert "deadbeef" in crash_of("poison", go)[1]["address"]["poison"]


def test_a_fault_in_a_mapped_file():
    _, crash = crash_of("truncated")
    address = crash["address"]
    assert address["path"].endswith("/chunks.dat")
    assert (address["kind"], address["offset"], address["file_size"]) == ("file", 0x8000, 4096)
    assert "past the end of the file" in crash["address_cause"]
    assert "read-only" in crash_of("readonly")[1]["address_cause"]
    _, crash = crash_of("unmapped")
    assert crash["address"]["referrers"][0] == "main.segment.data"
    assert "munmap" in crash["address_cause"]


@pytest.mark.matrix(*RELEASES)
def test_the_goroutine_that_sweeps_is_not_blamed(go):
    dump, crash = crash_of("zombie", go)
    assert crash["address"]["kind"] == "free_slot"
    assert crash["address"]["referrers"] == ["main.holder.p"]
    assert crash["goroutine"] is None and crash["frame"] is None
    assert crash["signature_parts"] == ["fatal: found pointer to free object"]
    assert "only happened to sweep" in first_screen(dump)


def test_the_goroutine_that_marks_is_not_blamed():
    _, crash = crash_of("badpointer")
    assert crash["address"]["referrers"] == ["main.shelves[…].record"]
    assert crash["frame"] is None and len(crash["signature_parts"]) == 1


@pytest.mark.matrix(*RELEASES)
def test_a_signal_that_a_thread_raises_at_itself(go):
    _, crash = crash_of("raise", go)
    assert (crash["goroutine"], crash["own_frame"]["function"]) == (1, "main.giveUp")
    assert crash["signal"]["name"] == "SIGSEGV" and crash["address"] is None


@pytest.mark.matrix(*RELEASES)
def test_torn_values(go):
    dump, crash = crash_of("string", go)
    assert (crash["torn"]["kind"], crash["torn"]["words"]) == ("string", ["0x0", "0xb"])
    assert "only a data race or unsafe code" in first_screen(dump)
    torn = crash_of("slice", go)[1]["torn"]
    assert (torn["name"], torn["certainty"]) == ("o.Items", "proven")
    assert crash_of("interface", go)[1]["torn"]["origin"] == "main.current.Total"
    assert crash_of("arguments", go)[1]["torn"] is None


def test_a_torn_interface_without_dwarf():
    assert crash_of("interface", variant="stripped")[1]["torn"]["kind"] == "interface"
    assert crash_of("arguments", variant="stripped")[1]["torn"] is None


@pytest.mark.matrix(*RELEASES)
def test_the_closed_channel_is_named(go):
    names = {"send": "main.watcher.events", "select": "main.watcher.events", "close": "done"}
    assert {scene: crash_of(scene, go)[1]["channel"]["name"] for scene in names} == names


def test_the_writer_that_has_left_the_map():
    (other,) = crash_of("race")[1]["map"]["others"]
    assert other["frame"]["function"] == "main.(*Registry).mark"
    assert other["has_left"] and other["same_map"]


@pytest.mark.matrix(*RELEASES)
def test_a_crash_has_its_labels_and_says_what_uses_the_threads(go):
    dump, crash = crash_of("labels", go)
    assert crash["labels"] == {"stmt": "SELECT 1"}
    assert "SELECT" not in first_screen(dump, "--redact")
    users = crash_of("threads", go)[1]["thread_users"][0]
    assert (users["frame"]["function"], users["reason"]) == ("main.readBlock", "syscall")
    assert users["threads"] > 15


def test_a_message_longer_than_the_ring():
    dump, crash = crash_of("long")
    assert crash["message"].endswith("start " + "long " * 200 + "end")
    assert f"fatal error: {crash['message']}\n" in dump.stderr


def test_arguments_that_were_not_kept():
    dump, crash = crash_of("arguments")
    found = variables_of(crash)
    assert (found["rate"]["value"], found["rate"]["recovered"]) == ("1.25", "passed")
    assert found["o"]["value"].startswith("&main.Order{ID: 4711")
    assert found["o"]["recovered"] == "guessed"
    assert "optimized away" in gocore("print", dump, "discount", status=1).stderr


@pytest.mark.matrix(*RELEASES)
def test_a_variable_in_a_floating_point_register(go):
    dump = make("addresses", go, args=["float"], stop="abort")
    (goroutine,) = goroutines_in(report("goroutines", dump, "--locals"), "main.integrate")
    (frame,) = (f for f in goroutine["frames"] if f["function"] == "main.integrate")
    assert variables_of(frame)["step"]["value"] == "0.125"


def test_swapped_arguments_do_not_pass_for_each_other():
    _, crash = crash_of("swap")
    assert crash["nil_expression"] == "o.Customer"
    assert not variables_of(crash)["c"]["available"]


def test_a_stripped_program_shows_the_words_of_its_arguments():
    dump, crash = crash_of("string", variant="stripped")
    assert crash["arguments"]["words"].startswith("{0x0, 0xb}, {")
    assert [(p["points_to"], p["text"]) for p in crash["arguments"]["pointers"]] == [
        ("string", '"_"')
    ]
    assert crash["torn"]["words"] == ["0x0", "0xb"]
    assert "argument words: {0x0, 0xb}" in gocore("goroutines", dump, "--locals").stdout


def test_memory_that_is_not_gos():
    (finding,) = report("analyze", make("cmemory", stop="abort"))["findings"]
    assert finding["kind"] == "non_go_memory"
    assert 80 <= float(re.search(r"([\d.]+) MiB is mapped", finding["summary"])[1]) < 90
    assert "C.CBytes in main.store" in finding["evidence"][0]
    assert [f["kind"] for f in report("analyze", make("cgosegv"))["findings"]] == ["crash"]
