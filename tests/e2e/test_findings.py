"""The verdict on hangs, against the roles that the programs' goroutines print."""

import collections
import os
import re
import shutil

import pytest

from harness import gocore, report, roles_of
from testcores import make
from testcores.builder import PROGRAMS

# The kind and certainty of the only finding.
HANGS = {
    "abandoned": ("stuck", "proven"),
    "owed-done": ("stuck", "proven"),
    "nil-select": ("stuck", "proven"),
    "holder-leaked": ("stuck", "proven"),
    "own-close": ("deadlock", "proven"),
    "ping-pong": ("deadlock", "proven"),
    "slots": ("deadlock", "proven"),
    "cond": ("deadlock", "likely"),
    "bystander": ("deadlock", "proven"),
    "global-result": ("stuck", "possible"),
    "global-done": ("stuck", "possible"),
    "global-send": ("stuck", "possible"),
    "worker-gone": ("stuck", "possible"),
    "unread-result": ("stuck", "possible"),
    "never-closed": ("stuck", "possible"),
    "unread-pipe": ("stuck", "possible"),
    "own-event": ("stuck", "possible"),
    "lost-slot": ("stuck", "possible"),
    "empty-pool": ("stuck", "possible"),
    "drained-timer": ("stuck", "possible"),
    "stopped-ticker": ("stuck", "possible"),
    "forgotten-done": ("stuck", "proven"),
    "heartbeat": ("stuck", "possible"),
    "no-result-in-chatter": ("stuck", "possible"),
    "no-worker-in-chatter": ("stuck", "possible"),
    "finalizer": ("finalizer_blocked", "likely"),
}
RECENT_HANGS = {
    "pull-locked": ("deadlock", "proven"),
    "pull-yielded": ("deadlock", "proven"),
    "pull-dropped": ("stuck", "proven"),
}
HEALTHY = ["parked", "server", "signals", "notify-context", "slow-producer", "deadline"]
HEALTHY += ["after-func", "generators", "backlog", "hidden-consumer"]
HEALTHY += ["cron", "wait-for-ever", "receive-for-ever", "slot-in-use", "paused-timer"]
HEALTHY += ["full-window", "requeuing-workers", "lone-generator", "paused-ticker"]
HEALTHY += ["subscriber", "registered", "debounced", "batched", "admitted"]
HEALTHY += ["polled", "in-order", "routed-reply", "slow-pipe"]


def scene(name, go=None, variant="default", program="stalls", **options):
    ends_itself = name == "world" or name.startswith("test-")
    return make(
        program, go, variant, args=[name], stop="crash" if ends_itself else "abort", **options
    )


def roles(dump):
    found = collections.defaultdict(list)
    for role, goroutine in re.findall(r"^role (\w+) (\d+)$", dump.stdout, re.M):
        found[role].append(int(goroutine))
    return found


def verdict(document):
    return [
        (f["kind"], f["certainty"], sorted(f["goroutines"]), sorted(f["victims"]))
        for f in document["findings"]
    ]


def check_hang(dump, kind, certainty):
    document, cast = report("analyze", dump), roles(dump)
    assert verdict(document) == [(kind, certainty, sorted(cast["cause"]), sorted(cast["victim"]))]
    assert document["undecided"] == []
    return document


def check_healthy(dump):
    document = report("analyze", dump)
    assert (document["findings"], document["undecided"]) == ([], [])


@pytest.mark.parametrize("name", HANGS | RECENT_HANGS)
def test_a_hang_has_one_finding_that_leads_the_screen(name):
    dump = scene(name)
    (finding,) = check_hang(dump, *(HANGS | RECENT_HANGS)[name])["findings"]
    screen = [line.strip() for line in gocore("analyze", dump).stdout.splitlines()]
    lines = [finding["summary"], *finding["evidence"], f"next: {finding['next']}"]
    assert screen[: len(lines)] == lines
    assert finding["frame"]["function"].startswith("main.")
    gocore("analyze", dump, "--fail-on", finding["kind"], status=4)


@pytest.mark.matrix("1.18", "1.22", "1.27")
def test_hangs_in_other_releases(go):
    for name in ("owed-done", "nil-select", "slots", "cond", "global-result", "finalizer"):
        check_hang(scene(name, go), *HANGS[name])
    for name in ("cron", "wait-for-ever", "receive-for-ever", "subscriber", "admitted"):
        check_healthy(scene(name, go))


@pytest.mark.parametrize("name", [*HEALTHY, "weak", "after-context"])
def test_a_healthy_program_has_no_finding(name):
    check_healthy(scene(name))
    gocore("analyze", scene(name), "--fail-on", "deadlock,stuck,undecided")


def test_without_a_finding_the_screen_says_what_main_waits_for():
    screen = gocore("analyze", scene("server")).stdout.splitlines()
    assert re.match(r"  waiting: goroutine 1 in main\..* waits on sync.WaitGroup", screen[1])
    assert re.match(r"    which needs goroutine \d+ in main.drain .* and others", screen[2])


@pytest.mark.full
@pytest.mark.parametrize("load", ["idle", "busy"])
def test_a_real_server_has_no_finding(load):
    assert report("analyze", make("natsserver", args=[load], stop="abort"))["findings"] == []


@pytest.mark.matrix("1.18", "1.27")
def test_one_goroutine_keeps_the_world_from_stopping(go):
    document = check_hang(scene("world", go), "world_not_stopping", "likely")
    assert "SIGURG" in " ".join(document["findings"][0]["evidence"])
    assert document["sched"]["stopping_world"]


def test_a_crash_does_not_count_as_stopping_the_world():
    assert not report("sched", make("nilfield"))["sched"]["stopping_world"]


def test_the_finalizer_queue_is_counted():
    (finding,) = report("analyze", scene("finalizer"))["findings"]
    assert "499 finalizers, the first for a *main.Handle" in finding["evidence"][-1]


@pytest.mark.parametrize(
    ("name", "test", "mark"),
    [("test-reply", "main.TestReply", "AWAIT"), ("test-nap", "main.TestNap", "NAP")],
)
def test_a_timeout_names_the_test_and_its_line(name, test, mark):
    dump = scene(name)
    document = report("analyze", dump)
    top = document["findings"][0]
    assert (top["kind"], top["goroutines"]) == ("hung_test", roles(dump)["cause"])
    assert test in top["summary"]
    source = (PROGRAMS / "stalls/hangs.go").read_text().splitlines()
    assert source[top["frame"]["line"] - 1].endswith(f"// {mark}")
    assert "startAlarm" not in gocore("analyze", dump).stdout.split("\n== ")[0]
    assert document["crash"]["kind"] == "panic"
    gocore("analyze", dump, "--fail-on", "crash", status=4)


def test_hangs_are_bucketed_by_their_top_finding():
    names = ["abandoned", "owed-done", "global-result", "finalizer", "test-reply", "test-nap"]
    dumps = [scene(name, run=run) for name in names for run in (0, 1)]
    signatures = [report("analyze", dump)["crash"]["signature"] for dump in dumps]
    assert signatures[::2] == signatures[1::2]
    assert len(set(signatures)) == len(names)
    buckets = report("triage", *(dump.core for dump in dumps), "--binaries", dumps[0].prog.parent)[
        "buckets"
    ]
    assert {b["signature"]: b["count"] for b in buckets} == dict.fromkeys(signatures, 2)
    for command in (["signals"], ["analyze", "--leaks"], ["analyze", "--ignore", "main"]):
        assert report(*command, dumps[0])["crash"]["signature"] == signatures[0]


@pytest.mark.parametrize("name", ["owed-done", "global-result", "server"])
def test_a_shrunk_core_keeps_the_verdict(name, tmp_path):
    dump = scene(name)
    gocore("shrink", dump, "-o", tmp_path / "small")
    whole, small = report("analyze", dump), report("analyze", tmp_path / "small", dump.prog)
    for key in ("findings", "undecided"):
        assert small[key] == whole[key]
    assert small["crash"]["signature"] == whole["crash"]["signature"]


def test_a_lock_is_named_from_the_programs_variable_rather_than_from_fmts():
    assert "(tally.mu of goroutine" in gocore("analyze", scene("stringer")).stdout


def test_a_named_result_is_listed_once():
    text = gocore("goroutines", scene("stringer"), "--all", "--locals").stdout
    variables = re.search(r"handleMethods.*\n((?: {6}.*\n)+)", text)[1]
    assert len(re.findall(r"\bhandled\b", variables)) == 1
    assert re.findall(r"^ {6}total\b.*", text, re.M) == ["      total int = 7"]


def test_a_row_never_mixes_the_channels_of_a_select():
    text = gocore("waits", scene("twins")).stdout
    assert re.findall(r"^(\d+) x chan struct", text, re.M) == ["10", "10"]


def test_ignore_silences_a_stuck_finding():
    assert report("analyze", scene("nil-select"), "--ignore", "twins")["findings"] == []


def test_without_the_goroutines_a_deadlock_is_undecided(tmp_path):
    dump = scene("ping-pong")
    data = dump.core.read_bytes()
    (tmp_path / "cut").write_bytes(data[: len(data) // 50])
    text = gocore("waits", tmp_path / "cut", dump.prog, status=3).stdout
    assert "UNDECIDED deadlock" in text
    assert "No deadlock found" not in text
    gocore("waits", tmp_path / "cut", dump.prog, "--fail-on", "deadlock,undecided", status=4)


def test_a_cycle_that_a_cut_core_cannot_confirm_is_undecided(tmp_path):
    dump = scene("own-close")
    shutil.copy(dump.core, tmp_path / "cut")
    size = dump.core.stat().st_size
    for kept in (0.99, 0.97, 0.95, 0.9, 0.5):
        os.truncate(tmp_path / "cut", int(size * kept))
        gocore("waits", tmp_path / "cut", dump.prog, "--fail-on", "deadlock,undecided", status=4)


def test_with_the_wrong_binary_a_deadlock_is_undecided():
    core, other = scene("ping-pong").core, make("nilfield").prog
    assert report("waits", core, other, "--force", status=3)["undecided"]


@pytest.mark.full
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_the_limits_of_x_sync_deadlock(variant):
    dump = make("xsync", variant=variant, stop="abort")
    cast = roles(dump)
    assert sorted(verdict(report("analyze", dump))) == sorted(
        ("deadlock", "proven", sorted(cast[role]), []) for role in ("errgroup", "semaphore")
    )


# Each of these changes a program in a way that must not change its verdict.

BALLAST = """package main

type ballastNode struct{ next *ballastNode }

var ballastBytes = make([]byte, 40<<20)
var ballastList = func() (list *ballastNode) {
    for i := 0; i < %d; i++ {
        list = &ballastNode{list}
    }
    return list
}()

func init() { ballastBytes[0], ballastList.next = 1, ballastList.next }

//go:noinline
func descend(depth int, body func()) {
    if depth == 0 {
        body()
        return
    }
    descend(depth-1, body)
}
"""
FIXED_NAMES = {
    "main",
    "init",
    "Lock",
    "Unlock",
    "RLock",
    "RUnlock",
    "Close",
    "Len",
    "Get",
    "Put",
    "Go",
}


def disguise(name, folder, nodes=200_000):
    """A copy with other names for its functions and its module, a larger heap and deeper stacks."""
    shutil.copytree(PROGRAMS / name, folder)
    sources = {path: path.read_text() for path in folder.glob("*.go")}
    declared = re.findall(r"^func (?:\(.*?\) )?(\w+)\(", "\n".join(sources.values()), re.M)
    names = sorted(set(declared) - FIXED_NAMES)
    pattern = re.compile(rf'(?<!["\w-])({"|".join(names)})\b(?!["-])')
    for path, text in sources.items():
        text = text.replace("\t\tbody()\n", "\t\tdescend(60, body)\n")
        path.write_text(pattern.sub(lambda match: f"step{names.index(match[0])}", text))
    (folder / "ballast.go").write_text(BALLAST % nodes)
    (folder / "go.mod").write_text("module runtime.example/sync/lock\n\ngo 1.24\n")
    return folder


@pytest.fixture(scope="module")
def disguised(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disguised")
    return {name: disguise(name, folder / name) for name in ("stalls", "hangs")}


CHANGES = [(True, "default"), (False, "stripped"), (False, "noinline")]


@pytest.mark.parametrize(("disguising", "variant"), CHANGES)
def test_the_verdict_of_each_scene_stays(disguised, disguising, variant):
    program = disguised["stalls"] if disguising else "stalls"
    for name, expected in (HANGS | RECENT_HANGS).items():
        check_hang(scene(name, variant=variant, program=program), *expected)
    for name in HEALTHY:
        check_healthy(scene(name, variant=variant, program=program))


def deadlocks_by_scene(dump):
    role_of = {
        goroutine: (name, role)
        for name, roles in roles_of(dump).items()
        for role, goroutines in roles.items()
        for goroutine in goroutines
    }
    return sorted(
        [sorted(role_of[g] for g in deadlock[key]) for key in ("goroutines", "victims")]
        for deadlock in report("analyze", dump)["deadlocks"]
    )


@pytest.mark.parametrize(("disguising", "variant"), CHANGES)
def test_the_deadlocks_of_many_scenes_stay(disguised, disguising, variant):
    changed = make(disguised["hangs"] if disguising else "hangs", variant=variant)
    assert deadlocks_by_scene(changed) == sorted(
        [[(name, role)] * len(roles[role]) for role in ("member", "victim")]
        for name, roles in roles_of(changed).items()
        if roles["member"]
    )


def test_a_costly_proof_is_left_to_leaks_unless_a_cycle_needs_it(tmp_path):
    program = disguise("stalls", tmp_path / "stalls", nodes=2_100_000)
    dump = scene("abandoned", program=program)
    document = report("analyze", dump)
    (undecided,) = document["undecided"]
    assert undecided["question"] == "stuck"
    assert [finding["certainty"] for finding in document["findings"]] == ["possible"]
    assert f"UNDECIDED stuck: {undecided['reason']}" in gocore("analyze", dump).stdout
    assert "--leaks" in undecided["reason"]
    proven = report("analyze", dump, "--leaks")
    assert verdict(proven) == [("stuck", "proven", sorted(roles(dump)["cause"]), [])]
    check_hang(scene("ping-pong", program=program), "deadlock", "proven")
