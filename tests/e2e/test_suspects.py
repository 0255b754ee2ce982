"""Suspects, waste, paths and pictures, against a program that knows what it hoards."""

import re

import pytest

from harness import gocore, in_chromium, report
from testcores import make

QUOTE = 2048 + 24


def hoard(scene, *args, go=None, variant="default"):
    return make("hoards", go, variant, args=[scene, *args])


def by(key, rows):
    return {row[key]: row for row in rows}


def paths_to(dump, wanted):
    paths = report("heap", dump, "--path", wanted)["heap"]["paths"]
    return {path["path"]: path["count"] for path in paths}


@pytest.mark.matrix("1.18", "1.26")
def test_the_first_line_names_the_leak(go):
    dump = hoard("server", go=go)
    lines = gocore("heap", dump).stdout.splitlines()
    assert re.fullmatch(
        r"SUSPECT main\.Server\.cache\.m retains 4\.\d MiB \(9\d%\) "
        r"in 2,000 entries of \*main\.Quote",
        lines[1],
    )
    assert lines[2] == '  keys begin with "zeta|" 75%, "acme|" 25%'
    assert not any(" 0.0%" in line for line in lines)
    (suspect,) = report("heap", dump)["heap"]["suspects"]
    assert suspect["allocated_at"]["function"] == "main.quote"
    for path in (suspect["path"], suspect["expression"]):
        assert gocore("print", dump, f"len({path})").stdout.strip() == "2000"


def test_a_suspect_retains_what_the_dominator_tree_says():
    heap = report("heap", hoard("holders"), "--tree")["heap"]
    suspects, roots = by("path", heap["suspects"]), by("name", heap["tree"])
    for path, root, entries in [
        ("main.shards[…].m", "main.shards", 2000),
        ("main.registry", "main.registry", 2000),
        ("main.queue", "main.queue", 2000),
        ("main.chain", "main.chain", 32000),
        ("main.tree", "main.tree", (4**8 - 1) // 3),
    ]:
        assert suspects[path]["entries"] == entries
        assert suspects[path]["retained"] == pytest.approx(roots[root]["retained"], abs=1024)


def test_objects_with_two_holders_are_one_suspect():
    suspects = report("heap", hoard("holders"))["heap"]["suspects"]
    holders = {
        frozenset([s["path"], *s["shared_with"]]): s["retained"]
        for s in suspects
        if s["shared_with"]
    }
    assert set(holders) == {
        frozenset(["main.lru.index", "main.lru.order"]),
        frozenset(["main.byID", "main.byName"]),
    }
    assert all(retained >= 2000 * QUOTE for retained in holders.values())


def test_indexes_of_some_entries_do_not_split_a_suspect():
    (suspect,) = report("heap", hoard("subsets"))["heap"]["suspects"]
    assert (suspect["path"], suspect["entries"]) == ("main.byID", 2000)
    assert suspect["retained"] >= 2000 * QUOTE


def test_what_finalizers_keep_is_named_by_their_objects():
    suspects = report("heap", hoard("waste"))["heap"]["suspects"]
    assert by("path", suspects)["main.conn.buf"]["entries"] == 200


def test_goroutines_and_their_local_maps():
    suspects = report("heap", hoard("goroutines"))["heap"]["suspects"]
    assert [(s["path"].split(":")[0], s["kind"], s["entries"]) for s in suspects] == [
        ("main.handle", "goroutines", 2000),
        ("main.collect", "map", 2000),
    ]


def test_suspects_are_findings():
    def found(*args):
        return [f for f in report("analyze", *args)["findings"] if f["kind"] == "heap_suspect"]

    assert found(hoard("server")) == []
    assert [f["certainty"] for f in found(hoard("server"), "--heap")] == ["possible"]
    (finding,) = found(make("oom"))
    assert finding["certainty"] == "likely"
    assert "main.pending" in finding["summary"]


def test_growth_of_suspects_and_tree_nodes():
    older, newer = hoard("server"), hoard("server", "3000")
    heap = report("heap", newer, "--base", older.core, "--tree")["heap"]
    (suspect,) = heap["suspects"]
    assert suspect["entries_growth"] == 1000
    assert suspect["growth"] == pytest.approx(1000 * QUOTE, rel=0.1)
    assert heap["tree"][0]["growth"] == pytest.approx(1000 * QUOTE, rel=0.1)


@pytest.mark.matrix("1.18", "1.26")
def test_each_kind_of_waste(go):
    waste = report("heap", hoard("waste", go=go))["heap"]["waste"]
    assert {(row["kind"], row["path"], row["count"]) for row in waste} == {
        ("pinned_buffer", "main.seen[key]", 20),
        ("spare_capacity", "main.spare[…]", 20),
        ("emptied_map", "main.emptied", 1),
        ("duplicate_string", "main.regions[…]", 1999),
        ("uncancelled_context", "main.parent.children", 10000),
        ("finalizer_cycle", "main.conn", 200),
    }
    assert report("heap", hoard("server", go=go))["heap"]["waste"] == []


@pytest.mark.parametrize("form", ["text", "json", "html"])
def test_redaction_leaves_out_keys_and_strings(form):
    command = ("heap", hoard("waste"), "--format", form)
    assert "metric_" in gocore(*command).stdout
    output = gocore(*command, "--redact").stdout
    assert "main.seen" in output
    assert "metric_" not in output
    assert "eu-west" not in output


def test_paths_through_finalizers_and_recursion():
    dump = hoard("waste")
    assert sum(paths_to(dump, "main.conn").values()) == 200
    assert paths_to(dump, "context.cancelCtx") == {
        "main.parent": 1,
        "main.parent.children[key]": 9999,
        "main.cancels[…].c": 1,
    }
    assert paths_to(hoard("holders"), "main.Link") == {"main.chain": 1, "main.chain.next": 31999}


def test_small_boxed_and_stale_objects():
    dump = hoard("small")
    assert paths_to(dump, "First") == {"main.firsts[…]": 2000}
    assert paths_to(dump, "Second") == {"main.seconds[…]": 2000}
    assert paths_to(dump, "main.Stale") == {"main.free[…]": 1, "main.free[beyond len]": 1}
    assert by("name", report("heap", dump)["heap"]["types"])["[]main.Boxed"]["count"] == 1
    error = gocore("heap", dump, "--path", "template.Template", status=2).stderr
    assert "html/template.Template" in error
    assert "text/template.Template" in error


def test_a_stripped_heap_has_the_types_of_its_twin():
    twin = by("name", report("heap", hoard("holders"))["heap"]["types"])
    heap = report("heap", hoard("holders", variant="stripped"))["heap"]
    assert heap["untyped_bytes"] < 0.03 * heap["live_bytes"]
    types = by("name", heap["types"])
    made = {
        "main.Quote": 5 * 2000,
        "main.Link": 16 * 2000,
        "main.Node": (4**8 - 1) // 3,
        "container/list.Element": 2000,
    }
    for rows in (twin, types):
        assert {name: rows[name]["count"] for name in made} == made
    assert types["main.Link"]["guessed_count"] == types["main.Link"]["count"]
    assert "guessed_count" not in twin["main.Link"]


USE_THE_CHARTS = """
const seen = {};
const [stacks, memory] = document.querySelectorAll("figure.icicle");
const press = (key) =>
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
seen.stacks = [...stacks.querySelectorAll(".cells > div")].map((cell) => cell.ariaLabel);
memory.querySelector(".cells > [tabindex='0']").focus();
press("ArrowDown");
seen.before = document.activeElement.style.width;
press("Enter");
seen.zoomed = [document.activeElement.ariaLabel, document.activeElement.style.width];
press("Escape");
press("/");
document.activeElement.value = "main.quote";
document.activeElement.dispatchEvent(new Event("input"));
seen.matches = [...memory.querySelectorAll(".match")].map((cell) => cell.ariaLabel);
return seen;
"""


@pytest.mark.full
def test_the_charts_work_by_keyboard_in_a_browser(tmp_path):
    page = gocore("analyze", hoard("goroutines"), "--heap", "--format", "html").stdout
    seen = in_chromium(page, USE_THE_CHARTS, tmp_path)
    assert any(label.startswith("main.handle: 2,000") for label in seen["stacks"])
    assert seen["before"] != "100%"
    assert seen["zoomed"][0].startswith("main.handle: ")
    assert seen["zoomed"][1] == "100%"
    assert any("2,000 objects" in label for label in seen["matches"])
