"""Requests, connections, contexts and pools, against what the programs say that they sent."""

import json
import re

import pytest

import testcores
from harness import attaches, gocore, http_releases, report


def scene(name, go=None, variant="stripped"):
    return testcores.make("service", go, variant, args=[name])


def said(dump, word):
    return sorted(re.findall(rf"^{word} (.*)$", dump.stdout, re.M))


def of_kind(document, kind, key="requests"):
    return [item for item in document[key] if item["kind"] == kind]


@http_releases
def test_every_stalled_request_is_listed_at_both_ends(go):
    dump = scene("stalled", go)
    document = report("analyze", dump)
    served, sent = of_kind(document, "http_server"), of_kind(document, "http_client")
    assert sorted(r["url"] for r in served) == said(dump, "sent")
    paths = [re.sub(r"^https?://bob:xxxxx@[^/]+", "", r["url"]) for r in sent]
    assert sorted(paths) == said(dump, "sent")
    sockets = {c["descriptor"]: c for c in document["connections"]}
    assert {r["peer"] for r in served} == {sockets[r["descriptor"]]["local"] for r in sent}
    assert {r["peer"] for r in sent} == {c["local"] for c in sockets.values() if c["listening"]}
    for request in served:
        assert request["protocol"] == ("HTTP/2" if "two" in request["url"] else "HTTP/1")
        assert request["context"] == {"tenant": "acme", "who": "xxxxx"}
        assert 3000e9 < request["context_state"]["deadline_in_ns"] <= 3600e9
    polled = [w for w in document["waits"] if w["kind"] == "netpoll"]
    assert polled and all(w["connection"]["local"] == sockets[w["fd"]]["local"] for w in polled)
    assert document["findings"] == [] and document["undecided"] == []


@http_releases
def test_exhausted_pools_say_who_holds_them(go):
    document = report("analyze", scene("pools", go))
    pools = {pool["max"]: pool for pool in of_kind(document, "sql", "pools")}
    assert [(p["in_use"], p["waiting"]) for p in map(pools.get, (3, 2, 1))] == [
        (3, 4),
        (2, 2),
        (1, 1),
    ]
    assert [h["abandoned"] for h in pools[3]["holders"]] == [True] * 3
    calls = {r["goroutine"]: r for r in of_kind(document, "sql")}
    for holder in pools[2]["holders"]:
        assert (holder["through"], calls[holder["goroutine"]]["statement"]) == (
            "Tx",
            "SELECT inner",
        )
    assert calls[pools[1]["holders"][0]["goroutine"]]["statement"] == "SELECT SLEEP(3600)"
    for request in of_kind(document, "http_server"):
        (call,) = request["calls"]
        assert calls[call]["statement"] == "SELECT id FROM orders"
    proven = [f["kind"] for f in document["findings"] if f["certainty"] == "proven"]
    assert proven == ["rows_not_closed", "pool_exhausted"]


def test_dwarf_names_the_pools():
    pools = of_kind(report("requests", scene("pools", variant="default")), "sql", "pools")
    assert {p["name"] for p in pools} == {"main.leaked", "main.nested", "main.busy", "main.single"}


@http_releases
def test_only_lost_bodies_are_blamed(go):
    (finding,) = report("analyze", scene("bodies", go))["findings"]
    assert (finding["kind"], len(finding["goroutines"])) == ("body_not_closed", 5)
    assert "/health" in finding["evidence"][0] and "/kept" not in json.dumps(finding)


def suggested(finding):
    return re.findall(r"perhaps opened in (\S+)", "\n".join(finding["evidence"]))


@http_releases
def test_lost_bodies_exhaust_a_transport(go):
    document = report("analyze", scene("limited", go))
    (pool,) = of_kind(document, "http", "pools")
    assert (pool["max"], pool["in_use"], pool["waiting"]) == (2, 2, 3)
    assert [holder["abandoned"] for holder in pool["holders"]] == [True, True]
    findings = {finding["kind"]: finding for finding in document["findings"]}
    assert set(findings) == {"pool_exhausted", "body_not_closed"}
    assert suggested(findings["body_not_closed"]) == ["main.careless"]


@http_releases
def test_the_function_that_closes_no_rows_is_suggested(go):
    (finding,) = report("analyze", testcores.make("lostrows", go, "stripped"))["findings"]
    assert suggested(finding) == ["main.(*store).exists"]


def test_an_unknown_version_of_a_library_is_undecided(tmp_path):
    dump = scene("stalled")
    (tmp_path / "prog").write_bytes(dump.prog.read_bytes().replace(b"\x06curReq", b"\x06newReq"))
    document = report("analyze", dump.core, tmp_path / "prog")
    assert {r["protocol"] for r in of_kind(document, "http_server")} == {"HTTP/2"}
    (undecided,) = document["undecided"]
    assert undecided["question"] == "requests" and len(undecided["goroutines"]) >= 4


def test_a_commit_behind_open_rows():
    (finding,) = report("analyze", scene("commit"))["findings"]
    assert finding["kind"] == "rows_not_closed" and "Tx.Commit" in finding["summary"]


@http_releases
def test_a_pipe_that_outlives_its_child(go):
    assert [f["kind"] for f in report("analyze", scene("pipe", go))["findings"]] == [
        "pipe_outlives_child"
    ]


def test_a_slow_backend():
    dump = scene("proxy")
    document = report("analyze", dump)
    (finding,) = document["findings"]
    assert finding["kind"] == "slow_backend" and dump.stdout.split()[1] in finding["summary"]
    served = of_kind(document, "http_server")
    assert len(finding["goroutines"]) == 6 and "/api/" in finding["evidence"][0]
    assert len(served) == 12 and all(
        r["age_ns"] > 2e9 and r["calls"] == [r["goroutine"]] for r in served
    )
    assert not any(r["context_state"]["cancelled"] for r in served)


def test_long_polls_are_no_slow_backend():
    dump = scene("polls")
    (finding,) = report("analyze", dump)["findings"]
    (choosy,) = said(dump, "choosy")
    assert finding["certainty"] == "possible" and choosy in finding["summary"]
    assert "may be long polls" in finding["evidence"][-1]


@http_releases
def test_the_streams_of_http2_are_a_pool(go):
    document = report("analyze", scene("streams", go))
    (pool,) = of_kind(document, "http2", "pools")
    assert (pool["connections"], pool["in_use"], pool["max"]) == (1, 5, None)
    assert sorted(holder["abandoned"] for holder in pool["holders"]) == [False] * 2 + [True] * 3
    paths = sorted(r["url"].rpartition("/")[2] for r in of_kind(document, "http_client"))
    assert paths == ["kept", "lost", "lost", "lost", "read"]
    (finding,) = document["findings"]
    assert (finding["kind"], len(finding["goroutines"])) == ("body_not_closed", 3)


@pytest.mark.matrix("1.26", "1.27", since="1.26")
def test_lost_bodies_use_up_the_streams_of_a_strict_client(go):
    document = report("analyze", scene("strict", go))
    (pool,) = of_kind(document, "http2", "pools")
    assert (pool["max"], pool["in_use"], pool["waiting"]) == (2, 2, 1)
    assert document["findings"][0]["kind"] == "pool_exhausted"


@pytest.mark.matrix(since="1.24", ci=("1.26", "1.27"))
def test_an_incoming_stream_has_an_age_without_a_collection(go):
    dump = scene("ages", go)
    (oldest,) = re.findall(r"^oldest (\d+)$", dump.stderr, re.M)
    ages = {r["url"]: r["age_ns"] for r in of_kind(report("requests", dump), "http_server")}
    assert set(ages) == {"/quiet/0", "/busy/0"}
    # The present comes from the time of the core's file, in whole seconds.
    assert all(1e9 <= age <= int(oldest) + 1e9 for age in ages.values())


@pytest.mark.matrix("1.18", "1.27")
def test_a_stripped_pool_is_named_by_the_type_that_has_it(go):
    dump = scene("owned", go)
    names = {pool["name"]: pool["max"] for pool in report("requests", dump)["pools"]}
    assert names == {
        "main.shop.orders.replica": 5,
        "main.shop.orders.primary": 1,
        "main.shop.client.Transport": 1,
        None: None,
    }


def test_a_handler_that_has_handed_its_work_on_shows_where_that_is():
    text = gocore("analyze", scene("timed")).stdout
    assert re.search(r", with goroutine \d+ \[select\] in main.stall", text)


def test_a_busy_server_has_no_finding():
    document = report("analyze", scene("healthy"))
    assert document["requests"] and document["findings"] == []


def test_a_crash_names_its_request():
    crash = report("analyze", scene("crash"))["crash"]
    assert (crash["request"]["url"], crash["context"]["tenant"]) == ("/boom/0", "acme")


def test_a_message_loses_only_its_password():
    dump = scene("crash")
    (printed,) = re.findall("^panic: (.*)$", dump.stderr, re.M)
    crash = report("analyze", dump)["crash"]
    assert crash["message"] == printed.replace("HUSHdsn", "xxxxx") != printed
    (bucket,) = report("triage", dump.core)["buckets"]
    assert crash["signature"] == bucket["signature"]


@pytest.mark.parametrize("form", ["text", "json"])
def test_credentials_stay_out_and_redact_drops_the_rest(form):
    private = r"127\.0\.0\.1|acme|SELECT|/boom|/orders|/one/"
    for dump in scene("stalled"), scene("crash", variant="default"), scene("pools"):
        for command in "analyze", "requests":
            plain = gocore(command, dump, "--all", "--format", form).stdout
            assert "HUSH" not in plain and re.search(private, plain)
            redacted = gocore(command, dump, "--all", "--redact", "--format", form).stdout
            assert not re.search(private, redacted)


@pytest.mark.parametrize("name", ["stalled", "pools", "owned", "streams"])
def test_a_shrunk_core_tells_the_same(name, tmp_path):
    dump = scene(name)
    gocore("shrink", dump, "-o", tmp_path / "small")
    whole, small = report("requests", dump), report("requests", tmp_path / "small", dump.prog)
    for key in "requests", "connections", "pools", "findings":
        assert small[key] == whole[key]


@attaches
def test_a_running_process_tells_the_same():
    def gist(document):
        requests = [(r["kind"], r.get("statement") or "", r["state"]) for r in document["requests"]]
        pools = [(p["kind"], p["in_use"], p["waiting"]) for p in document["pools"]]
        return sorted(requests), sorted(pools)

    program = testcores.build("service", variant="stripped")
    with testcores.running(program, ["pools", "stay"]) as service:
        live = report("requests", "--pid", service.pid)
    assert gist(live) == gist(report("requests", scene("pools")))


@http_releases
def test_library_values_read_as_their_string_methods(go):
    dump = scene("values", go, "default")

    def shown(field, *flags):
        return " ".join(gocore("print", dump, f"main.shown.{field}", *flags).stdout.split())

    for field, text in (line.split(" ", 1) for line in dump.stdout.splitlines()):
        assert shown(field).endswith(f'("{text}")')
    assert shown("Header") == 'http.Header{"Accept": {"a", "b"}, "Host": "h"}'
    assert shown("Atomic") == 'atomic.Value("stored")'
    assert shown("Reflect") == "reflect.Value([]int{4, 5})"
    assert shown("Context") == 'ctx{tenant: "acme", cancelled: "context canceled"}'
    entries = re.findall(r'int\((\d+)\): "v\1"', shown("Map"))
    assert sorted(map(int, entries)) == [i for i in range(40) if i != 3]
    assert 'Scheme: "https"' in shown("URL", "--structs")


@pytest.mark.full
def test_grpc_calls_are_listed_at_both_ends():
    dump = testcores.make("grpcservice", variant="stripped")
    document = report("analyze", dump)
    for kind in "grpc_server", "grpc_client":
        assert sorted(r["method"] for r in of_kind(document, kind)) == said(dump, "sent")
    assert {r["peer"] for r in of_kind(document, "grpc_client")} == set(said(dump, "backend"))
    assert all(1e9 <= r["age_ns"] < 600e9 for r in of_kind(document, "grpc_server"))
    assert sorted(r["url"] for r in of_kind(document, "http_server")) == said(dump, "asked")
    (pool,) = document["pools"]
    assert (pool["kind"], pool["in_use"], len(pool["holders"])) == ("http2", 2, 2)
    assert "HUSH" not in json.dumps(document) and document["findings"] == []


def test_the_names_of_pools_can_be_given_to_print():
    dump = scene("pools", variant="default")
    for pool in of_kind(report("requests", dump), "sql", "pools"):
        assert int(gocore("print", dump, f"{pool['name']}.maxOpen").stdout) == (pool["max"] or 0)
