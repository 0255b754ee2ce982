"""Past each limit on the search for a cause, the report says what docs/limits.md promises."""

import json
import os
import re
import shutil

import pytest

from damage import run_capped
from harness import attaches, gocore, validate, words
from supervised import reports_in
from testcores import build, make, running, toolchain
from testcores.builder import PROGRAMS

pytestmark = pytest.mark.skipif(
    toolchain.host_target() != "linux/amd64", reason="the program has amd64 assembly"
)


NOT_ALL_SEARCHED = "not all code was searched for functions that return with it held"


def each(count, template):
    """A line for each number. In TEMPLATE, # stands for it and @ for the next."""
    numbers = range(count)
    return "\n".join(template.replace("#", str(i)).replace("@", str(i + 1)) for i in numbers)


def functions(count, template):
    return each(count, f"//go:noinline\nfunc {template}")


GENERATED = f"""package main

import ("fmt"; "sync")

var gate sync.Mutex
{functions(1010, "enter#() { enter@() }")}
func enter1010() {{ gate.Lock() }}
func leave() {{ gate.Unlock() }}

var locks [65]sync.Mutex
func lockAll() {{
{each(65, "locks[#].Lock()")}
work()
{each(65, "locks[#].Unlock()")}
}}

//go:noinline
func number() int {{ return len(kept) }}
func holdWide() {{
gate.Lock()
{each(520, "x# := number()")}
work()
println({each(520, "x#,")})
gate.Unlock()
}}
func holdLong()

var signals [260]chan int
//go:noinline
func signalAll() {{
{each(260, "signals[#] <- 1")}
}}

func selectAll() {{ select {{
{each(70, "case <-signals[#]:")}
}} }}

type board struct {{
{each(60, "mu# sync.Mutex")}
}}
//go:noinline
func lockBoard(b *board) {{
{each(60, "b.mu#.Lock()")}
}}
//go:noinline
func descend(b *board, depth int) {{
    if depth > 0 {{ descend(b, depth-1); return }}
    holdBoard(b)
}}
//go:noinline
func holdBoard(b *board) {{ lockBoard(b); work() }}
//go:noinline
func keepBoard(b *board) {{ descend(b, 300); kept = append(kept, b) }}

{each(33, "var ping#, pong# chan int")}
{functions(33, "pinger#() { pong# <- <-ping# }")}
{functions(33, "ponger#() { ping# <- <-pong# }")}

{functions(17, "stuck#(c chan int) { c <- 1; kept = append(kept, c) }")}

{each(14, "var referrer# *account")}

{functions(210, "idle#() { work() }")}

func init() {{
    scenes["helpers"] = func() {{
        spawn(func() {{ enter0(); work(); work() }})
        settle()
        spawn(func() {{ gate.Lock(); leave() }})
    }}
    scenes["locks"] = func() {{
        spawn(lockAll)
        settle()
        spawn(func() {{ locks[64].Lock() }})
    }}
    scenes["wide"] = func() {{ spawn(holdWide); settle(); spawn(gate.Lock) }}
    scenes["long"] = func() {{ spawn(holdLong); settle(); spawn(gate.Lock) }}
    scenes["operations"] = func() {{ spawn(func() {{ <-make(chan int); signalAll() }}) }}
    scenes["cases"] = func() {{ spawn(func() {{ <-make(chan int); selectAll() }}) }}
    scenes["frames"] = func() {{
        for i := 0; i < 70; i++ {{
            b := new(board)
            spawn(func() {{ keepBoard(b) }})
            settle()
            spawn(b.mu7.Lock)
        }}
    }}
    scenes["globals"] = func() {{
{each(33, "ping#, pong# = make(chan int), make(chan int); spawn(pinger#); spawn(ponger#)")}
    }}
    scenes["stalls"] = func() {{
{each(17, "spawn(func() { stuck#(make(chan int)) })")}
    }}
    scenes["referrers"] = func() {{
        shared := new(account)
{each(14, "referrer# = shared")}
        fmt.Printf("address %p\\n", shared)
    }}
    scenes["functions"] = func() {{
{each(210, "spawn(func() { idle#() })")}
    }}
}}
"""

# 140 functions of 120 KiB of padding, each of which takes a lock.
LARGE_GO = f"""package main

import "sync"

var gate sync.Mutex

//go:noinline
func take() {{ gate.Lock() }}
{each(140, "func large#()")}

func init() {{
    kept = append(kept, {each(140, "large#,")})
    scenes["code"] = func() {{ spawn(take); spawn(take) }}
}}
"""
PADDING = "\tBYTE $0x90\n\tPCALIGN $2048\n" * 60
LARGE_ASSEMBLY = each(140, f"TEXT ·large#(SB), 0, $8-0\n\tCALL ·take(SB)\n{PADDING}\tRET") + "\n"


LONG_ASSEMBLY = f"""TEXT ·holdLong(SB), 0, $8-0
\tCALL ·enter1009(SB)
\tCALL ·work(SB)
{PADDING * 2}\tRET
"""


def extended(folder, files):
    shutil.copytree(PROGRAMS / "excess", folder / "excess")
    for name, text in files.items():
        (folder / "excess" / name).write_text(text)
    return folder / "excess"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    files = {"generated.go": GENERATED, "long_amd64.s": LONG_ASSEMBLY}
    return extended(tmp_path_factory.mktemp("generated"), files)


@pytest.fixture
def scene(program):
    def play(*names, crashes=False):
        return make(program, args=names, stop="crash" if crashes else "abort")

    return play


@pytest.fixture
def capped(tmp_path):
    def ask(*arguments, status=0):
        assert run_capped([*words(arguments), "--format", "json"], tmp_path) == status
        return validate(json.loads((tmp_path / "stdout").read_text()))

    return ask


@pytest.fixture
def screen(tmp_path):
    """For cores whose JSON takes long to validate."""

    def ask(*arguments, status=0):
        assert run_capped(words(arguments), tmp_path) == status
        return (tmp_path / "stdout").read_text()

    return ask


def reasons(document, question):
    return " ".join(u["reason"] for u in document["undecided"] if u["question"] == question)


def address_in(dump):
    return re.search(r"^address (\S+)", dump.stdout, re.M)[1]


def test_panics_in_a_chain(scene, capped):
    document = capped("signals", scene("panics", crashes=True), status=3)
    assert (len(document["crash"]["panics"]), document["crash"]["message"]) == (1000, "1")
    assert any("chain of panics" in warning for warning in document["warnings"])


def test_wrapped_errors(scene, capped):
    (panic,) = capped("signals", scene("wraps", crashes=True))["crash"]["panics"]
    assert (panic["message"], len(panic["wrapped"])) == ("first", 99)


def test_the_text_of_log_fatal(program, tmp_path):
    gocore("run", "--dir", tmp_path, "--reports-only", build(program), "last-words", status=1)
    crash = reports_in(tmp_path)[0]["crash"]
    assert (crash["exit_function"], crash["message"]) == ("log.Fatal", None)


@pytest.mark.parametrize(
    ("before", "named"),
    [
        (["writer"], 1),
        (["writers"], 8),
        (["writer", "bystanders"], 0),
        (["writer", "functions"], 0),
    ],
)
def test_the_search_for_the_writer_of_a_map(scene, capped, before, named):
    crash = capped("signals", scene(*before, "collide", crashes=True))["crash"]
    assert [other["frame"]["function"] for other in crash["map"]["others"]] == [
        "main.writer"
    ] * named


def test_kinds_of_referrer(scene, capped):
    dump = scene("referrers")
    address = capped("address", dump, address_in(dump))["address"]
    assert (len(address["referrers"]), address["referrers_omitted"]) == (12, 2)


def test_pointers_that_may_reach_an_address(scene, capped):
    dump = scene("windows")
    address = capped("address", dump, address_in(dump))["address"]
    assert address["referrers"][0].startswith("main.windows[")
    assert not address["referrers_complete"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("helpers", "only 1000 calls deep"),
        ("locks", "main.lockAll could not be followed"),
        ("wide", "main.holdWide could not be followed"),
        ("long", "main.holdLong could not be followed"),
        ("operations", "first 256 operations"),
        ("cases", "first 64 cases"),
        ("pairs", "whose addresses are lost"),
        ("cycles", "only 256 rounds"),
        ("globals", "only 64 global channels"),
    ],
)
def test_a_deadlock_is_undecided(scene, screen, name, reason):
    assert re.search(f"^UNDECIDED deadlock: .*{reason}", screen("waits", scene(name)), re.M)


@pytest.mark.full
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="decodes for longer than the cap allows")
def test_code_read_in_one_search(tmp_path, capped):
    program = extended(tmp_path, {"large.go": LARGE_GO, "large_amd64.s": LARGE_ASSEMBLY})
    (finding,) = capped("waits", make(program, args=["code"], stop="abort"))["findings"]
    assert NOT_ALL_SEARCHED in finding["evidence"]


def test_kinds_of_lock_that_are_not_released(capped):
    findings = capped("waits", make("excess", args=["kinds"], stop="abort"))["findings"]
    named = [any("returns with it held" in line for line in f["evidence"]) for f in findings]
    assert (len(findings), named.count(False)) == (65, 1)
    assert NOT_ALL_SEARCHED in findings[named.index(False)]["evidence"]


def test_frames_searched_for_lost_addresses(scene, capped):
    document = capped("waits", scene("frames"))
    locks = [wait for wait in document["waits"] if wait["kind"] == "mutex"]
    sure = [w for w in locks if any(not e["inferred"] for e in w.get("evidence", []))]
    assert 0 < len(sure) < len(locks) == 70
    assert all(w["holders"] in ([], [w["waiters"][0]["goroutine"] - 1]) for w in locks)
    assert document["deadlocks"] == []


def test_holders_of_a_lock_in_a_text(capped, tmp_path):
    """The traceback is written by hand."""
    source = tmp_path / "main.go"
    source.write_text(
        "package main\nvar mu sync.RWMutex\nfunc read() {\n\tmu.RLock()\n\tselect {}\n}\n"
        "func write() {\n\tmu.Lock()\n}\n"
    )
    stacks = [f"[select (no cases)]:\nmain.read()\n\t{source}:5 +0x1"] * 110
    stacks.append(f"[sync.RWMutex.Lock]:\nmain.write()\n\t{source}:8 +0x1")
    end = f"created by main.main in goroutine 1\n\t{source}:1 +0x1\n\n"
    text = "".join(f"goroutine {i} {stack}\n{end}" for i, stack in enumerate(stacks, 2))
    (tmp_path / "dump.txt").write_text(text)
    (lock,) = (w for w in capped("waits", "dump.txt")["waits"] if w["kind"] == "rwmutex")
    assert lock["holders"] == list(range(2, 102))


def test_suspects_of_a_lock(scene, capped):
    (lock,) = (w for w in capped("waits", scene("claims"))["waits"] if w["kind"] == "mutex")
    assert (lock["holders"], len(lock["suspects"])) == ([], 4)


@pytest.mark.parametrize("ballast", [["objects"], ["pointers"], ["sleepers", "zigzag"]])
def test_what_analyze_marks_unasked(scene, screen, ballast):
    text = screen("analyze", scene(*ballast, "abandoned"))
    assert re.search("^UNDECIDED stuck: .*add --leaks", text, re.M)
    assert "STUCK for good" not in text


def test_leaks_marks_the_heap_at_any_cost(scene, screen):
    assert "STUCK for good" in screen("analyze", scene("pointers", "abandoned"), "--leaks")


@attaches
def test_the_heap_of_a_running_process(program, capped):
    with running(build(program), ["abandoned", "bytes"]) as process:
        assert "add --leaks" in reasons(capped("analyze", "--pid", process.pid), "stuck")


def test_checks_in_one_marking(scene, screen):
    text = screen("waits", scene("sleepers", "zigzag", "abandoned"), "--leaks", status=3)
    assert re.search("^UNDECIDED stuck: .*too long to follow", text, re.M)
    assert "No leak found" not in text


def test_the_heap_that_a_shrunk_core_keeps(scene, capped, tmp_path):
    dump = scene("cycle", "bytes")
    assert len(capped("waits", dump)["deadlocks"]) == 1
    gocore("shrink", dump, "-o", tmp_path / "small")
    assert "a shrunk core lacks" in reasons(capped("waits", "small", dump.prog), "deadlock")


def test_stuck_findings_that_are_named(scene, capped):
    findings = capped("analyze", scene("stalls"))["findings"]
    assert ["(c of goroutine" in f["evidence"][0] for f in findings] == [True] * 16 + [False]
