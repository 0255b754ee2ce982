"""The verdict on each incident is what its source says, with DWARF and without."""

import re

import pytest

from harness import functions, gocore, goroutines_in, incident_releases, printed_in, report
from testcores import compare, make

variants = pytest.mark.parametrize("variant", ["default", "stripped"])

NIL = "runtime error: invalid memory address or nil pointer dereference"
QUOTA = "flush batch 7: store: tenant acme over quota (1200 > 1000)"
RANGE = "runtime error: index out of range [5] with length 3"


def printed_first(dump):
    """The goroutine that the runtime blames."""
    return next(iter(dump.traceback))


@incident_releases
@variants
@pytest.mark.parametrize(
    ("name", "message", "function"),
    [
        ("nilfield", NIL, "main.shippingZone"),
        ("panicerr", QUOTA, "main.flush"),
        ("indexrange", RANGE, "main.column"),
    ],
    ids=["nilfield", "panicerr", "indexrange"],
)
def test_panics(go, variant, name, message, function):
    dump = make(name, go, variant)
    crash = report("analyze", dump)["crash"]
    assert (crash["kind"], crash["message"]) == ("panic", message)
    assert (crash["frame"]["function"], crash["frame"]["line"]) == (function, dump.line("FAULT"))
    assert crash["goroutine"] == printed_first(dump)
    if name == "nilfield":
        signal = crash["signal"]
        assert (signal["name"], signal["number"]) == ("SIGSEGV", 11)
        assert (signal["code"], signal["address"]) == ("SEGV_MAPERR", "0x28")
        assert "0x28" in crash["instruction"]


@incident_releases
@variants
def test_a_chain_of_panics_runs_oldest_first(go, variant):
    dump = make("repanic", go, variant)
    crash = report("analyze", dump)["crash"]
    assert [(p["message"], p["recovered"], p["frame"]["line"]) for p in crash["panics"]] == [
        ("assignment to entry in nil map", True, dump.line("FIRST")),
        ("rollback of tx 42 failed", False, dump.line("SECOND")),
        ("close of closed channel", False, dump.line("THIRD")),
    ]
    assert crash["message"] == "close of closed channel"


@incident_releases
@variants
def test_concurrent_map_writes(go, variant):
    dump = make("mapwrites", go, variant)
    crash = report("analyze", dump)["crash"]
    assert crash["kind"] == "fatal"
    assert f"fatal error: {crash['message']}\n" in dump.stderr
    assert crash["frame"]["line"] in dump.lines("FAULT")


@incident_releases
@variants
def test_stack_overflow_shows_both_ends(go, variant):
    dump = make("stackoverflow", go, variant)
    document = report("analyze", dump)
    crash = document["crash"]
    assert (crash["kind"], crash["message"], crash["goroutine"]) == ("fatal", "stack overflow", 1)
    assert crash["frame"]["function"] in ("main.resolve", "main.expand")
    (main,) = goroutines_in(document, "main.loadConfig")
    assert functions(main["frames"])[-4:-2] == ["main.loadConfig", "main.main"]
    assert len(main["frames"]) + main["frames_elided"] > 100_000


@incident_releases
@variants
def test_nobody_is_blamed_when_all_are_asleep(go, variant):
    dump = make("asleep", go, variant)
    document = report("analyze", dump)
    crash = document["crash"]
    assert (crash["kind"], crash["goroutine"]) == ("fatal", None)
    assert crash["message"] == "all goroutines are asleep - deadlock!"
    assert compare.parked_goroutines(dump, document) == []


@incident_releases
@variants
def test_out_of_memory(go, variant):
    dump = make("oom", go, variant)
    crash = report("analyze", dump)["crash"]
    assert crash["kind"] == "fatal"
    assert f"fatal error: {crash['message']}\n" in dump.stderr
    assert (crash["frame"]["function"], crash["frame"]["line"]) == (
        "main.enqueue",
        dump.line("FAULT"),
    )


@incident_releases
@variants
@pytest.mark.parametrize("stop", ["abort", "quit"])
def test_a_signal_from_outside_blames_no_goroutine(go, variant, stop):
    dump = make("snapshot", go, variant, args=["hold"], stop=stop)
    document = report("analyze", dump)
    crash = document["crash"]
    assert (crash["kind"], crash["goroutine"], crash["panics"]) == ("signal", None, [])
    assert crash["signal"]["name"] == re.match(r"SIG\w+", dump.stderr)[0]
    assert crash["signal"]["code"] == "SI_USER"
    (spinner,) = goroutines_in(document, "main.crunch")
    assert spinner["status"] in ("running", "runnable")
    assert len(goroutines_in(document, "main.consume")) == 3


@variants
@pytest.mark.parametrize("name", ["abba", "rwmutex", "waitgroup", "selecttimer", "httpleak"])
def test_stacks_of_hung_programs(name, variant):
    dump = make(name, variant=variant)
    assert compare.parked_goroutines(dump, report("goroutines", dump)) == []


@variants
def test_busy_goroutines_are_found(variant):
    document = report("goroutines", make("busy", variant=variant))
    for function in ("main.last", "main.spinUntil"):
        (spinner,) = goroutines_in(document, function)
        assert spinner["status"] in ("running", "runnable")


@pytest.mark.parametrize(
    ("name", "root", "size", "kind", "count"),
    [
        ("mapleak", "main.sessions", 20_000 << 10, "main.Session", 20_000),
        ("closureleak", "main.callbacks", 32 << 20, "main.Report", 16),
    ],
)
def test_a_leak_of_memory_leads_to_its_global(name, root, size, kind, count):
    heap = report("heap", make(name))["heap"]
    largest = heap["roots"][0]
    assert largest["name"] == root and size <= largest["retained"] < 1.15 * size
    assert [row["count"] for row in heap["types"] if row["name"] == kind] == [count]
    assert heap["suspects"][0]["path"].startswith(root)


def test_a_leak_of_goroutines_leads_to_where_they_wait_and_began():
    dump = make("httpleak")
    (leak,) = report("waits", "--leaks", dump)["leaks"]
    assert leak["goroutines"] == printed_in(dump, "main.fetchQuote")
    assert (leak["frame"]["line"], leak["created_by"]["line"]) == (
        dump.line("WAITS"),
        dump.line("CREATED"),
    )
    assert leak["heap_bytes"] >= 200 * (32 << 10)


def test_the_first_screen_is_enough_to_file_the_bug():
    dump = make("nilfield")
    screen = "\n".join(gocore("analyze", dump).stdout.splitlines()[:40])
    for fact in ("nil pointer", "SIGSEGV", "0x28", "main.shippingZone", "o.Customer.Address.Zip"):
        assert fact in screen
    assert f"main.go:{dump.line('FAULT')}" in screen
