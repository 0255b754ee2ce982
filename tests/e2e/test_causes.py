"""What values add to a verdict: the nil pointer, a panic's errors, the map of a race."""

import re
from pathlib import Path

import pytest

from harness import ROOT, gocore, report
from testcores import make

SOURCE = Path(ROOT, "testcores/programs/causes/main.go").read_text()
NIL_CASES = {case: rest for case, *rest in re.findall(r"// NIL (\w+): (\S+) (\S+)$", SOURCE, re.M)}
QUOTA = '&main.QuotaError{Tenant: "acme", Used: 1200}'


def crash_of(go, *args, variant="default", target=None):
    dump = make("causes", go, variant, target, args=args)
    return dump, report("signals", dump)["crash"]


def check_nil(go, case, variant="default", target=None):
    """A dash in the source's comment means that nothing is asked for."""
    expressions, field = NIL_CASES[case]
    _, crash = crash_of(go, case, variant=variant, target=target)
    assert (crash["nil_expression"] or "-") in expressions.split("|"), case
    assert field in ("-", crash["nil_field"]), case


@pytest.mark.matrix("1.23", "1.27", since="1.23")
def test_the_nil_pointer_is_named(go):
    for case in NIL_CASES:
        check_nil(go, case)


@pytest.mark.matrix("1.18", "1.21")
def test_the_nil_pointer_is_named_in_older_releases(go):
    for case in NIL_CASES.keys() - {"closure"}:
        check_nil(go, case)


@pytest.mark.full
@pytest.mark.parametrize("case", ["chain", "global", "interface", "element", "barrier", "lock"])
def test_the_nil_pointer_is_named_on_arm64(case):
    check_nil(None, case, target="freebsd/arm64")


def test_the_first_screen_names_the_nil_pointer():
    screen = gocore("analyze", make("nilfield")).stdout.splitlines()[:5]
    assert "  o.Customer.Address is nil, reading .Zip" in screen


def test_the_nil_map_is_named():
    crash = crash_of(None, "nilmap")[1]
    assert (crash["nil_expression"], crash["nil_type"]) == ("main.nowhere.counts", "map[int]int")


def test_a_stack_overflow_names_the_recursion():
    screen = gocore("analyze", make("stackoverflow")).stdout
    assert re.search(r"^  recursion: main\.\S+ main.go:\d+.*, [\d,]+ times$", screen, re.M)


def test_nothing_is_named_without_dwarf():
    assert crash_of(None, "chain", variant="stripped")[1]["nil_expression"] is None


@pytest.mark.matrix("1.18", "1.22", "1.27")
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_wrapped_errors_are_listed(go, variant):
    dump, crash = crash_of(go, "wrapped", variant=variant)
    (panic,) = crash["panics"]
    assert panic["type"] == "*fmt.wrapError"
    assert [(e["depth"], e["type"]) for e in panic["wrapped"]] == [
        (1, "main.StepError"),
        (2, "*main.QuotaError"),
    ]
    assert panic["wrapped"][1]["value"] == QUOTA
    assert f"-> *{QUOTA[1:]}" in gocore("analyze", dump).stdout
    assert "acme" not in gocore("analyze", dump, "--redact").stdout

    (panic,) = crash_of(go, "several", variant=variant)[1]["panics"]
    assert [(e["depth"], e["message"]) for e in panic["wrapped"]] == [
        (1, "EOF"),
        (1, "b: over quota: acme"),
        (2, None),
    ]


@pytest.mark.matrix("1.18", "1.25", "1.27")
def test_other_values_are_worded_as_the_runtime_does(go):
    for case in ("code", "label", "float", "complex", "struct"):
        dump, crash = crash_of(go, case, variant="stripped")
        assert dump.stderr.startswith(f"panic: {crash['message']}\n")
    assert crash["panics"][0]["value"] == "main.Point{X: 1, Y: 2}"


@pytest.mark.matrix("1.18", "1.27")
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_an_error_is_worded_before_the_runtime_has_done_so(go, variant):
    for case in ("index", "slice", "assert", "method", "nilmap", "path", "chain"):
        dump, crash = crash_of(go, case, "under way", variant=variant)
        assert crash["kind"] == "fatal"
        assert [panic["message"] for panic in crash["panics"]] == [dump.stdout.strip()]


@pytest.mark.matrix("1.18", "1.23", "1.24", "1.27")
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_a_race_names_the_map_and_those_in_it(go, variant):
    document = report("analyze", make("causes", go, variant, args=["race"]))
    crash = document["crash"]
    assert crash["map"]["type"] == "map[main.stall]int"
    assert crash["map"]["name"] == ("main.cache.entries" if variant == "default" else None)
    writers = [
        g["id"]
        for g in document["goroutines"]
        if g["id"] != crash["goroutine"]
        and any(f["function"] == "runtime.mapassign" for f in g["frames"])
    ]
    assert [other["goroutine"] for other in crash["map"]["others"]] == writers
