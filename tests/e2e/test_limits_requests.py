"""Past the limits on requests, contexts and values comes what docs/limits.md promises."""

import json

import pytest

import testcores
from damage import run_capped


@pytest.fixture
def capped(tmp_path):
    def run(command, scene, *arguments, status=0):
        dump = testcores.make("service", args=[scene])
        words = (command, dump.core, dump.prog, *arguments, "--format", "json")
        assert run_capped(words, tmp_path) == status
        return json.loads((tmp_path / "stdout").read_text())

    return run


def test_a_big_int_that_is_too_long_shows_its_fields(capped):
    values = capped("print", "limits", "main.large.Fits", "main.large.Beyond")["values"]
    assert f'big.Int("{2**16383 // 10**4900}' in values[0]["value"]
    assert "big.Int{neg: false, abs: " in values[1]["value"]


def test_a_context_says_that_outer_values_are_left_out(capped):
    wide, deep = capped("print", "limits", "main.large.Wide", "main.large.Deep")["values"]
    assert wide["value"] == f"ctx{{..., {', '.join(f'k{i}: {i}' for i in range(1, 17))}}}"
    assert deep["value"] == "ctx{..., inner: 127}"


def test_many_headers_a_long_url_and_a_deep_stack(capped):
    served = [r for r in capped("requests", "limits")["requests"] if r["kind"] == "http_server"]
    by_route = {request["route"]: request for request in served}
    assert by_route["/headers"]["context"]["tenant"] == "xxxxx"
    assert by_route["/headers"]["url"].endswith("x…")
    assert by_route["/deep"]["context"]["tenant"] == "acme"
    assert "middle" not in by_route["/deep"]["context"]
    assert len(by_route["/deep"]["workers"]) == 17


@pytest.mark.parametrize("scene", ["chain", "table"])
def test_a_search_for_holders_that_is_cut_short_proves_nothing(capped, scene):
    (finding,) = capped("analyze", scene)["findings"]
    assert (finding["kind"], finding["certainty"]) == ("pool_exhausted", "likely")


def test_a_pool_with_too_many_connections_is_undecided(capped):
    document = capped("analyze", "connections")
    assert "pool_exhausted" in [undecided["question"] for undecided in document["undecided"]]
    assert document["pools"][0]["in_use"] == 65_537 and document["pools"][0]["holders"] == []


def test_a_pool_that_is_too_far_from_a_variable_has_no_name(capped):
    names = {pool["max"]: pool["name"] for pool in capped("requests", "limits")["pools"]}
    assert (names[7], names[8]) == ("main.far" + ".next" * 6 + ".db", None)


def test_values_and_errors_that_are_nested_too_deeply_are_cut(capped):
    for name in "List", "Wrapped":
        value = capped("print", "limits", f"main.large.{name}", "--depth", "100")["value"]
        assert ")(0x" in value["value"]
        assert value["value"].count("{") <= 101 and value["data_is_cut"]


def test_a_long_message_is_cut_between_characters(capped):
    assert capped("analyze", "message")["crash"]["message"] == "€" * (65_536 // 3) + "…"


def test_too_many_operands(capped):
    assert capped("print", "limits", "+".join("1" * 150))["value"]["data"] == 150
    assert "a shorter expression" in str(capped("print", "limits", "+".join("1" * 300), status=2))


@pytest.mark.parametrize("scene, found", [("few", True), ("spans", False), ("class", False)])
def test_a_lost_argument_is_not_sought_in_a_large_heap(capped, scene, found):
    (argument,) = capped("analyze", scene)["crash"]["locals"]
    assert (argument["value"] is not None) == found
