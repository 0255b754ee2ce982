"""Who holds a lock, against the roles that the goroutines of a program print."""

import re

import pytest

from harness import gocore, goroutines_in, incident_releases, report, roles_of
from testcores import make

# Their holders are found by elimination.
INFERRED = {"conditional", "each-in-turn", "keyed", "next-round"}


def wait_of(document, goroutine):
    (wait,) = (w for w in document["waits"] if goroutine in [x["goroutine"] for x in w["waiters"]])
    return wait


def finding_of(document, goroutine):
    (finding,) = (f for f in document["findings"] if goroutine in f["goroutines"])
    return finding


def check_scenes(dump):
    document, roles = report("analyze", dump), roles_of(dump)
    scene_of = {g: name for name, scene in roles.items() for gs in scene.values() for g in gs}
    found = {scene_of[d["goroutines"][0]]: d["goroutines"] for d in document["deadlocks"]}
    assert found == {name: sorted(s["member"]) for name, s in roles.items() if s["member"]}
    certainty = {name: finding_of(document, gs[0])["certainty"] for name, gs in found.items()}
    assert {name for name in found if certainty[name] == "likely"} == INFERRED
    holders = {
        n: wait_of(document, s["waiter"][0])["holders"] for n, s in roles.items() if s["waiter"]
    }
    assert holders == {name: roles[name]["holder"] for name in holders}

    missed = dict(re.findall(r"^missed (\S+) (\S+)$", dump.stdout, re.M))
    named = {
        scene_of[f["goroutines"][0]]: re.findall(r"(\S+) \S+ locks ", "\n".join(f["evidence"]))
        for f in document["findings"]
        if f["kind"] == "lock_not_released"
    }
    assert named == {name: [function] for name, function in missed.items()}
    (suspect,) = roles["still-in-channel"]["suspect"]
    assert [s["goroutine"] for s in wait_of(document, suspect)["suspects"]] == [suspect]
    swapped = roles["swapped-for-ownerless"]["waiter"]
    assert [sorted(u["goroutines"]) for u in document["undecided"]] == [sorted([suspect, *swapped])]


@incident_releases
def test_every_holder_is_found(go):
    check_scenes(make("lockowners", go, "stripped"))


def test_every_holder_is_found_with_dwarf():
    check_scenes(make("lockowners"))


@pytest.mark.matrix("1.27")
def test_every_holder_is_found_without_optimization(go):
    check_scenes(make("lockowners", go, "noopt"))


@pytest.mark.full
@pytest.mark.parametrize("target", ["linux/386", "linux/arm64"])
def test_every_holder_is_found_on_other_cpus(target):
    check_scenes(make("lockowners", variant="stripped", target=target))


def test_a_missed_unlock_is_shown_by_its_lines():
    dump = make("lockowners")
    document, roles = report("analyze", dump), roles_of(dump)
    finding = finding_of(document, roles["early-return"]["waiter"][0])
    locks, returns = dump.line("LOCKS", "missed.go"), dump.line("RETURNS", "missed.go")
    assert (finding["certainty"], finding["frame"]["line"]) == ("likely", locks)
    assert f"can return with it held, at line {returns}" in "\n".join(finding["evidence"])
    unreachable = finding_of(document, roles["read-lock"]["waiter"][0])
    assert unreachable["certainty"] == "proven"
    assert "can never wake" in "\n".join(unreachable["evidence"])
    gocore("analyze", dump, "--fail-on", "lock_not_released", status=4)


def test_a_holder_that_keeps_running_leads_the_verdict():
    dump = make("lockowners", args=["spin"])
    (finding,) = report("analyze", dump)["findings"]
    roles = roles_of(dump)["spin"]
    assert (finding["kind"], finding["goroutines"]) == ("lock_held", roles["holder"])
    assert sorted(finding["victims"]) == sorted(roles["waiter"])


def test_contention_is_no_deadlock_and_no_missed_unlock():
    document = report("analyze", make("lockowners", args=["busy"]))
    # A loaded machine can really keep a holder from running for long.
    assert {f["kind"] for f in document["findings"]} <= {"lock_held"}


@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_cycles_through_pthreads(variant):
    dump = make("pthreads", variant=variant)
    document, roles = report("analyze", dump), roles_of(dump)
    (visitor,) = {g["id"] for g in goroutines_in(document, "main.visit")} - {
        *roles["callback"]["member"]
    }
    roles["join"]["member"].append(visitor)
    assert sorted(d["goroutines"] for d in document["deadlocks"]) == sorted(
        sorted(scene["member"]) for scene in roles.values() if scene["member"]
    )
    assert wait_of(document, roles["join"]["member"][0])["kind"] == "pthread_join"
    wait = wait_of(document, roles["slow"]["waiter"][0])
    assert (wait["kind"], wait["holders"]) == ("pthread_mutex", roles["slow"]["holder"])


def test_a_callback_that_waits_for_init_closes_a_cycle():
    document = report("analyze", make("pthreads", args=["init"]))
    (deadlock,) = document["deadlocks"]
    main, callback = deadlock["goroutines"]
    assert main == 1
    assert [wait_of(document, g)["kind"] for g in (main, callback)] == ["pthread_join", "init"]
