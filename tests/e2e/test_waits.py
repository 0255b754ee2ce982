"""Waits, holders, deadlocks and leaks, against what the programs say of themselves."""

import itertools
import json
import re
import subprocess

import pytest

from harness import gocore, need, printed_in, report, roles_of, shared_dump
from testcores import make

HOUR = 3600 * 10**9
LINUX_CPUS = ["386", "amd64", "arm", "arm64", "arm64-pie", "ppc64le", "riscv64", "s390x"]


class Hangs:
    """The report on the `hangs` program, with the roles that its goroutines printed."""

    def __init__(self, dump):
        self.dump = dump
        self.report = report("waits", "--leaks", dump)
        self.roles = roles_of(dump)

    def everyone(self, role):
        return {g for scene in self.roles.values() for g in scene[role]}

    def waits(self, scene, role="waiter", index=0):
        return waits_of(self.report, self.roles[scene][role][index])

    def wait(self, scene, role="waiter"):
        (only,) = self.waits(scene, role)
        return only


def waits_of(document, goroutine):
    return [w for w in document["waits"] if goroutine in waiters(w)]


def waiters(wait):
    return [waiter["goroutine"] for waiter in wait["waiters"]]


def leaked(document):
    return {g for leak in document["leaks"] for g in leak["goroutines"]}


def is_about(nanoseconds, hours):
    return abs(nanoseconds - hours * HOUR) < HOUR / 4


def check_deadlocks(hangs):
    scene_of = {g: name for name, scene in hangs.roles.items() for gs in scene.values() for g in gs}
    found = {
        scene_of[d["goroutines"][0]]: (d["goroutines"], d["victims"])
        for d in hangs.report["deadlocks"]
    }
    assert found == {
        name: (sorted(scene["member"]), sorted(scene["victim"]))
        for name, scene in hangs.roles.items()
        if scene["member"]
    }
    assert len(found) == len(hangs.report["deadlocks"]) > 10


def check_holders(hangs):
    for name, scene in hangs.roles.items():
        if scene["waiter"] and name != "senders":
            assert hangs.wait(name)["holders"] == sorted(scene["holder"]), name
    evidence = hangs.wait("slow-reader")["evidence"]
    kinds = {item["goroutine"]: (item["owes"], item["kind"]) for item in evidence}
    deferring, direct = hangs.roles["slow-reader"]["holder"]
    assert kinds == {deferring: ("RUnlock", "deferred"), direct: ("RUnlock", "between")}


def check_states(hangs):
    for scene, kind in [("senders", "chan"), ("queue", "mutex"), ("cond", "cond")]:
        wait = hangs.wait(scene)
        assert (wait["kind"], waiters(wait)) == (kind, hangs.roles[scene]["waiter"])
    orders = hangs.wait("senders")
    assert (orders["type"], orders["len"], orders["cap"]) == ("chan main.Order", 3, 3)
    assert (orders["send_index"], orders["receive_index"], orders["closed"]) == (1, 1, False)
    assert orders["buffer"] == [f'main.Order{{ID: {n}, Item: "tea"}}' for n in (1, 2, 3)]
    assert [(w["op"], w["select"], w["value"]) for w in orders["waiters"]] == [
        ("send", n == 5, f'main.Order{{ID: {n}, Item: "{item}"}}')
        for n, item in [(4, "jam"), (5, "egg"), (6, "oil")]
    ]
    (ticker,) = (w["timer"] for w in hangs.waits("senders", index=1) if "timer" in w)
    assert ticker["period_ns"] == 2 * HOUR
    assert is_about(ticker["due_in_ns"], 2)
    assert is_about(hangs.wait("sleep")["due_in_ns"], 3)
    assert is_about(hangs.wait("deadline")["context"]["deadline_in_ns"], 4)
    assert hangs.wait("cancellable")["context"]["deadline_in_ns"] is None
    assert "context" not in hangs.wait("callback")
    assert hangs.wait("counter")["counter"] == 7
    assert hangs.wait("once", "member")["kind"] == "once"
    rwmutex = hangs.wait("slow-reader")
    assert (rwmutex["active_readers"], rwmutex["blocked_readers"]) == (2, 1)
    assert rwmutex["pending_writer"] == hangs.roles["slow-reader"]["waiter"][0]
    pipe = hangs.wait("pipe")
    assert (pipe["fd"], pipe["waiters"][0]["op"]) == (hangs.dump.facts["PipeFD"], "read")
    assert is_about(pipe["deadline_in_ns"], 5)
    assert hangs.wait("pipe", "other")["kind"] == "semaphore"


def check_leaks(hangs):
    deadlocked = hangs.everyone("member") | hangs.everyone("victim")
    assert leaked(hangs.report) - deadlocked == hangs.everyone("leak")
    (group,) = (k for k in hangs.report["leaks"] if k["frame"]["function"] == "main.abandoned")
    assert group["goroutines"] == sorted(hangs.roles["abandoned"]["leak"])
    assert group["created_by"]["function"] == "main.spawn"
    assert 4 << 20 <= group["heap_bytes"] < 4.1 * 2**20


def check_everything(dump):
    hangs = Hangs(dump)
    check_deadlocks(hangs)
    check_holders(hangs)
    check_states(hangs)
    check_leaks(hangs)


@pytest.mark.matrix
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_every_scene_is_explained(go, variant):
    check_everything(make("hangs", go, variant))


@pytest.mark.full
@pytest.mark.parametrize("target", ["linux/386", "linux/arm64"])
def test_every_scene_is_explained_on_other_cpus(target):
    check_everything(make("hangs", variant="stripped", target=target))


def test_waits_are_named_in_source_terms():
    hangs = Hangs(make("hangs"))
    names = {w["name"] for w in hangs.report["waits"]}
    assert names >= {
        "main.store.mu",
        "main.store.index.RWMutex",
        "main.forks[2]",
        "main.setUp",
        'main.shards["eu"][1].orders',
        'main.shards["eu"][1].wg',
        'main.shards["eu"][1].ready',
    }
    local = hangs.wait("self", "member")
    assert (local["name"], local["member"]) == ("c.mu", "main.Cache.mu")
    assert local["named_in"]["function"].startswith("main.(*Cache).")


@pytest.mark.full
def test_leaks_are_those_of_the_runtimes_profile():
    hangs = Hangs(make("hangs", "1.27", args=["profile"]))
    profile = {int(g) for g in re.findall(r"^leaked (\d+)$", hangs.dump.stdout, re.M)}
    # A bare mutex shares its block with other tiny objects, which come and go.
    on_mutexes = {g for w in hangs.report["waits"] if w["kind"] == "mutex" for g in waiters(w)}
    cycles = [{*scene["member"], *scene["victim"]} for scene in hangs.roles.values()]
    uncertain = {g for cycle in cycles if cycle & on_mutexes for g in cycle}
    assert profile >= hangs.everyone("leak")
    assert leaked(hangs.report) - uncertain == profile - uncertain
    check_deadlocks(hangs)


def test_a_shrunk_core_gives_the_same_waits(tmp_path):
    dump = make("hangs")
    gocore("shrink", dump, "-o", tmp_path / "small")
    whole, small = report("waits", dump), report("waits", tmp_path / "small", dump.prog)
    assert (small["waits"], small["deadlocks"]) == (whole["waits"], whole["deadlocks"])
    partial = report("waits", "--leaks", tmp_path / "small", dump.prog, status=3)
    assert leaked(partial) == set(Hangs(dump).roles["nothing"]["leak"])


def test_a_deadlock_leads_the_verdict():
    dump = make("abba")
    document = report("analyze", dump)
    (deadlock,) = document["deadlocks"]
    assert deadlock["goroutines"] == printed_in(dump, "main.transfer")
    assert deadlock["victims"] == printed_in(dump, "main.balance")
    assert document["crash"]["signature"] == deadlock["signature"]
    assert document["leaks"] is None
    for goroutine, other in itertools.permutations(deadlock["goroutines"]):
        (wait,) = waits_of(document, goroutine)
        assert wait["holders"] == [other]
        assert wait["evidence"][0]["frame"]["line"] == dump.line("HOLDS")
    screen = gocore("analyze", dump).stdout.splitlines()[:12]
    assert screen[0] == "DEADLOCK of 2 goroutines, with 5 more stuck behind them"
    assert any('waits for main.bank["bob"].mu, held by goroutine' in line for line in screen)


def test_a_read_lock_taken_twice_around_a_writer():
    dump = make("rwmutex")
    document = report("analyze", dump)
    reader, writer = (printed_in(dump, f"main.(*Table).{name}") for name in ("Describe", "Set"))
    (deadlock,) = document["deadlocks"]
    assert deadlock["goroutines"] == sorted(reader + writer)
    assert deadlock["victims"] == printed_in(dump, "main.serve")
    (wait,) = waits_of(document, reader[0])
    assert (wait["name"], wait["holders"]) == ("main.routes.mu", reader)
    assert (wait["active_readers"], wait["blocked_readers"]) == (1, 4)


def test_all_goroutines_asleep():
    dump = make("asleep")
    document = report("analyze", dump)
    (deadlock,) = document["deadlocks"]
    assert deadlock["goroutines"] == [1, *printed_in(dump, "main.worker")]
    assert deadlock["cycle"]


def test_all_goroutines_asleep_without_a_cycle():
    (deadlock,) = report("analyze", make("hangs", args=["alone"]))["deadlocks"]
    assert (deadlock["goroutines"], deadlock["cycle"]) == ([1], False)


def test_a_missing_done_is_a_leak_and_no_deadlock():
    document = report("waits", "--leaks", make("waitgroup"))
    (wait,) = waits_of(document, 1)
    assert (wait["member"], wait["counter"], wait["holders"]) == ("main.Pool.wg", 1, [])
    assert (document["deadlocks"], leaked(document)) == ([], {1})
    screen = "\n".join(gocore("analyze", make("waitgroup")).stdout.splitlines()[:8])
    assert screen.startswith("STUCK for good: goroutine 1 in main.(*Pool).Close")
    assert "counter 1" in screen


def test_which_waits_end_by_themselves():
    dump = make("selecttimer")
    document = report("analyze", dump)
    cases = waits_of(document, printed_in(dump, "main.poll")[0])
    assert {w["name"] for w in cases} == {"main.jobs", None}
    assert [is_about(w["timer"]["due_in_ns"], 1) for w in cases if "timer" in w] == [True]
    assert [is_about(w["context"]["deadline_in_ns"], 0.5) for w in cases if "context" in w] == [1]
    timers = {timer["goroutine"]: timer for timer in document["sched"]["timers"]}
    assert is_about(timers[printed_in(dump, "main.backoff")[0]]["due_in_ns"], 1 / 6)
    never = {g for name in ("stopped", "unset", "idle") for g in printed_in(dump, f"main.{name}")}
    assert leaked(report("waits", "--leaks", dump)) == never


@pytest.mark.parametrize(
    ("program", "finding", "status"),
    [
        ("abba", "deadlock", 4),
        ("abba", "leak", 0),
        ("waitgroup", "deadlock", 0),
        ("waitgroup", "leak", 4),
    ],
)
def test_fail_on(program, finding, status):
    gocore("waits", make(program), "--fail-on", finding, status=status)


def test_ignore():
    dump = make("selecttimer")
    leaks = report("waits", "--leaks", "--ignore", r"\.idle$", "--ignore", "unset", dump)["leaks"]
    assert [leak["frame"]["function"] for leak in leaks] == ["main.stopped"]
    gocore("waits", dump, "--ignore", r"main\.main", "--fail-on", "leak", status=0)
    assert "--ignore" in gocore("waits", "--leaks", "--ignore", "(", dump, status=2).stderr


def test_redaction_drops_keys_and_values():
    for form in (["--format", "json"], ["--format", "text"], ["--format", "html"], ["--dot"]):
        assert re.search(r"\beu\b", gocore("waits", *form, make("hangs")).stdout)
        text = gocore("waits", "--redact", *form, make("hangs")).stdout
        assert "main.shards[…][1].orders" in text
        assert not re.search(r"\b(eu|jam|tea)\b", text)


def test_graphviz_draws_the_cycle():
    source = gocore("waits", "--dot", make("abba")).stdout
    drawn = subprocess.run([need("dot"), "-Tjson"], input=source, capture_output=True, text=True)
    graph = json.loads(drawn.stdout)
    red = [node["label"] for node in graph["objects"] if node.get("color") == "red"]
    assert sum("main.transfer" in label for label in red) == 2
    assert sum('main.bank["bob"].mu' in label for label in red) == 1
    assert sum(edge.get("color") == "red" for edge in graph["edges"]) == 4


@pytest.mark.parametrize("cpu", LINUX_CPUS)
def test_the_shared_cores(cpu):
    dump = shared_dump(f"linux-{cpu}")
    document = report("analyze", dump)
    by_name = {w["name"]: w for w in document["waits"]}
    assert sorted(waiters(by_name["main.recvCh"])) == printed_in(dump, "main.receiver")
    assert by_name["main.fullCh"]["buffer"] == ["11", "22"]
    assert {w["value"] for w in by_name["main.fullCh"]["waiters"]} == {"33", "44"}
    assert waiters(by_name["main.selA"]) == waiters(by_name["main.selB"])
    assert sorted(waiters(by_name["main.mu"])) == printed_in(dump, "main.locker")
    assert by_name["main.mu"]["holders"] == [1]
    assert document["deadlocks"] == []


@pytest.mark.full
@pytest.mark.parametrize("load", ["idle", "busy"])
def test_a_real_server_has_no_deadlock_and_no_leak(load):
    document = report("waits", "--leaks", make("natsserver", args=[load], stop="abort"))
    assert len(document["waits"]) > 10
    assert (document["deadlocks"], document["leaks"]) == ([], [])
