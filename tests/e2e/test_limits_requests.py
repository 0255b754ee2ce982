"""Past the limits on requests, contexts and values comes what docs/limits.md promises."""

import json

import pytest

import testcores
from damage import run_capped


@pytest.fixture
def capped(tmp_path):
    def run(command, scene, *arguments):
        dump = testcores.make("service", args=[scene])
        words = (command, dump.core, dump.prog, *arguments, "--format", "json")
        assert run_capped(words, tmp_path) == 0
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
    assert by_route["/deep"]["context"]["tenant"] == "acme"
    assert "middle" not in by_route["/deep"]["context"]


@pytest.mark.parametrize("scene", ["chain", "table"])
def test_a_search_for_holders_that_is_cut_short_proves_nothing(capped, scene):
    (finding,) = capped("analyze", scene)["findings"]
    assert (finding["kind"], finding["certainty"]) == ("pool_exhausted", "likely")
