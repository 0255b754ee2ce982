"""The heap report, against programs that know what they hold."""

import re
import struct

import pytest

from harness import EXPERIMENTS, gocore, incident_releases, report, shared_dump
from testcores import go_command, make, process

MIB = 1 << 20
VARIANTS = ["default", "stripped"]


def by_name(rows):
    return {row["name"]: row for row in rows}


def minor_of(document):
    return int(re.match(r"go1\.(\d+)", document["target"]["go_version"])[1])


def assert_counts(dump, document):
    types = by_name(document["heap"]["types"])
    expected = {
        f"main.{name}": count
        for name, count in dump.facts.items()
        if name != "HeapAlloc" and not name.endswith("Address")
    }
    assert {name: types.get(name, {}).get("count") for name in expected} == expected


def assert_adds_up(heap):
    assert sum(row["bytes"] for row in heap["types"]) + heap["untyped_bytes"] == heap["live_bytes"]
    assert sum(row["bytes"] for row in heap["untyped"]) == heap["untyped_bytes"]
    assert (
        sum(row["retained"] for row in heap["roots"]) + heap["shared_bytes"] == heap["live_bytes"]
    )
    assert sum(row["bytes"] for row in heap["shared"]) == heap["shared_bytes"]


def assert_retains(heap, root, size):
    assert size <= by_name(heap["roots"])[root]["retained"] < size + 16384, root


@pytest.mark.matrix
def test_every_type_has_its_count(go):
    dump = make("holders", go)
    document = report("heap", dump)
    assert_counts(dump, document)
    heap = document["heap"]
    assert by_name(heap["types"])["main.InSlice"]["bytes"] == 1000 * 24
    assert_retains(heap, "main.interior", MIB)
    assert_retains(heap, "main.list", 10000 * 16)
    assert_retains(heap, "main.static", 19 * 24)
    assert_retains(heap, "main.left", 0)
    assert {"roots": ["main.left", "main.right"], "objects": 256, "bytes": MIB} in [
        {**row, "roots": sorted(row["roots"])} for row in heap["shared"]
    ]


@pytest.mark.matrix
@pytest.mark.parametrize("variant", VARIANTS)
def test_live_bytes_are_those_of_the_collector(go, variant):
    dump = make("holders", go, variant)
    document = report("heap", dump)
    heap = document["heap"]
    assert heap["live_bytes"] == pytest.approx(dump.facts["HeapAlloc"], rel=0.01)
    assert_adds_up(heap)
    assert_retains(heap, "main.holdInFrame", 3 * MIB)
    assert by_name(heap["roots"])["main.holdInFrame"]["goroutines"] == 3
    assert_retains(heap, "main.holdInStackObject", 43 * 24)
    assert_retains(heap, "main.spin", MIB)
    assert_retains(heap, "(finalizers)", MIB)
    if minor_of(document) >= 24:
        assert_retains(heap, "(cleanups)", MIB)
    types = by_name(heap["types"])
    for name in ("InEface", "InBoxed", "InIface", "BehindUnsafe", "InClosure", "InSend"):
        assert types[f"main.{name}"]["count"] == dump.facts[name]


@pytest.mark.matrix(since="1.22")
def test_headers_give_types_without_dwarf(go):
    dump = make("holders", go, "stripped")
    types = by_name(report("heap", dump)["heap"]["types"])
    for name in ("InSlice", "InValues", "InMap", "Session", "Tiny", "Leaf"):
        assert types[f"main.{name}"]["count"] == dump.facts[name]


@pytest.mark.full
@pytest.mark.parametrize(("go", "experiment"), EXPERIMENTS)
def test_experiments_that_change_the_heap(go, experiment):
    dump = make("holders", go, f"exp={experiment}")
    document = report("heap", dump)
    assert document["heap"]["live_bytes"] == pytest.approx(dump.facts["HeapAlloc"], rel=0.01)
    assert_counts(dump, document)


@pytest.mark.matrix("1.18", "1.26")
def test_32_bit(go):
    dump = make("holders", go, target="linux/386")
    document = report("heap", dump)
    assert document["heap"]["live_bytes"] == pytest.approx(dump.facts["HeapAlloc"], rel=0.01)
    assert_counts(dump, document)


@pytest.mark.matrix("1.18", "1.21", "1.24", "1.27")
def test_a_core_taken_while_collecting_and_allocating(go):
    dump = make("holders", go, args=["churn"])
    document = report("heap", dump)
    assert_counts(dump, document)
    assert_adds_up(document["heap"])


def test_garbage_weak_pointers_and_finalizers():
    dump = make("holders", args=["abandon"])
    document = report("heap", dump, "--path", hex(dump.facts["GarbageAddress"]))
    heap = document["heap"]
    garbage = 99 * 8192 + (MIB if minor_of(document) >= 24 else 0)
    assert garbage <= heap["garbage_bytes"] < garbage + MIB // 8
    assert_retains(heap, "(finalizers)", MIB + MIB // 4)
    assert (heap["path_outcome"], heap["paths"]) == ("garbage", [])


@pytest.mark.matrix("1.18", "1.27")
def test_paths_are_in_source_terms(go):
    dump = make("holders", go)
    for query, path in {
        hex(dump.facts["BufAddress"]): "main.sessions.byToken[…].Buf",
        "*main.Session": "main.sessions.byToken[…]",
        "main.InMapKey": "main.keyMap[key]",
        "main.InHugeStruct": "main.huge.cells[…].item",
        "main.InChannel": "main.channel[…]",
        "main.InStackValue": "main.holdInStackObject: value.items[…]",
    }.items():
        assert [p["path"] for p in report("heap", dump, "--path", query)["heap"]["paths"]] == [path]


def test_questions_without_an_answer():
    dump = make("holders")
    assert "No live object" in gocore("heap", dump, "--path", "main.Nothing").stdout
    assert "not in an object" in gocore("heap", dump, "--path", "0x10").stdout
    assert "not an address" in gocore("heap", dump, "--path", "0xfish", status=2).stderr


def test_the_tree_has_the_dominators():
    heap = report("heap", make("holders"), "--tree", "--all")["heap"]
    tree = by_name(heap["tree"])
    assert tree.pop("(shared between roots)")["retained"] == heap["shared_bytes"]
    assert {name: node["retained"] for name, node in tree.items()} == {
        root["name"]: root["retained"] for root in heap["roots"]
    }
    (diamond,) = tree["main.diamond"]["children"]
    children = {node["via"]: node for node in diamond["children"]}
    assert (children["…"]["name"], children["…"]["count"]) == ("main.Leaf", 200)
    assert children[".left"]["children"] == children[".right"]["children"] == []


def test_a_list_of_ten_million_nodes():
    dump = make("holders", args=["list", "10000000"])
    heap = report("heap", dump, "--tree", "--path", hex(dump.facts["TailAddress"]))["heap"]
    (nodes,) = by_name(heap["tree"])["main.list"]["children"]
    assert (nodes["name"], nodes["count"]) == ("main.Node", 10_000_000)
    (path,) = heap["paths"]
    assert len(path["links"]) + path["links_elided"] == 10_000_000
    assert path["links"][-1]["address"] == hex(dump.facts["TailAddress"])


def test_growth_since_an_older_core():
    older, newer = make("holders"), make("holders", args=["grown"])
    growth = report("heap", newer, "--base", older.core)["heap"]["growth"]
    # What the runtime holds differs from run to run.
    types = [row for row in growth["types"] if row["name"].startswith("main.")]
    assert types == [{"name": "main.Grown", "count": 3000, "bytes": 3000 * 24}]
    assert by_name(growth["roots"])["main.grown"]["count"] == 3001
    assert "main.list" not in by_name(growth["roots"])


def test_the_same_input_gives_the_same_output():
    command = ("heap", make("heap", args=["200000"]), "--tree", "--all", "--format", "json")
    assert len({gocore(*command).stdout for _ in range(3)}) == 1


def test_pprof_opens_the_retention_profile(tmp_path):
    dump = make("holders")
    gocore("export", dump, "--to", "pprof-heap", "-o", tmp_path / "heap.pb.gz")
    top = go_command(
        ["tool", "pprof", "-top", "-unit=B", "-nodefraction=0", tmp_path / "heap.pb.gz"]
    )
    heap = report("heap", dump)["heap"]
    assert f"of {heap['live_bytes']}B total" in top
    sessions = by_name(heap["roots"])["main.sessions"]["retained"]
    assert re.search(rf" {sessions}B +\S+% +main\.sessions$", top, re.MULTILINE)


def test_objects_behind_a_gap_in_the_core_are_not_passed_off_as_garbage(tmp_path):
    dump = make("holders")
    core = bytearray(dump.core.read_bytes())
    gap = dump.facts["TailAddress"] & -4096
    (table,), (count,) = struct.unpack_from("<Q", core, 32), struct.unpack_from("<H", core, 56)
    for header in range(table, table + 56 * count, 56):
        start, _, size = struct.unpack_from("<3Q", core, header + 16)
        if start <= gap < start + size:
            struct.pack_into("<Q", core, header + 32, gap - start)
    (tmp_path / "core").write_bytes(core)
    damaged = (tmp_path / "core", dump.prog)
    assert report("heap", *damaged, status=3)["heap"]["incomplete"]
    assert report("memory", *damaged, status=3)["memory"]["process"]["garbage"] is None
    assert not report("heap", dump)["heap"]["incomplete"]


def test_memory_accounts_for_every_writable_mapping():
    dump = make("holders", args=["abandon"])
    memory = report("memory", dump)["memory"]
    parts = memory["process"]
    total = parts.pop("total")
    headers = process.run(["eu-readelf", "-l", dump.core])
    sizes = re.findall(r"LOAD(?: +\S+){4} +(\S+) +RW", headers)
    assert total == sum(part or 0 for part in parts.values()) == sum(int(s, 16) for s in sizes)
    assert parts["live"] == report("heap", dump)["heap"]["live_bytes"]
    assert parts["not_go"] < MIB
    # The spans' own counts and the runtime's statistics are kept apart, and must agree.
    stats, classes = memory["memstats"], memory["span_classes"]
    assert sum(c["object_bytes"] for c in classes) == stats["HeapAlloc"]
    assert sum(c["bytes"] for c in classes) == stats["HeapInuse"]
    listed = ("partial_swept", "partial_unswept", "full_swept", "full_unswept")
    assert sum(c["spans"] for c in classes) == sum(
        central[key] for central in memory["mcentrals"] for key in listed
    ) + sum(len(cache["spans"]) for cache in memory["mcaches"])


@incident_releases
@pytest.mark.parametrize("variant", VARIANTS)
def test_out_of_memory_gives_the_exact_request(go, variant):
    crash = report("analyze", make("holders", go, variant, args=["oom"]))["crash"]
    assert crash["out_of_memory"]["request_bytes"] == (1 << 30) + 12345


def test_out_of_memory_leads_to_the_holder():
    dump = make("oom")
    text = gocore("analyze", dump).stdout
    assert "allocating 8 MiB failed" in text
    assert text.count("next: ") == 1
    assert "held by main.pending" in gocore("analyze", dump, "--heap").stdout


@pytest.mark.parametrize("arch", ["386", "arm", "arm64", "ppc64le", "riscv64", "s390x"])
def test_other_cpus(arch):
    heap = report("heap", shared_dump(f"linux-{arch}"))["heap"]
    assert by_name(heap["types"])["main.Widget"]["count"] == 1000
    assert heap["untyped_bytes"] < 0.05 * heap["live_bytes"]


@pytest.mark.full
def test_a_real_server_is_almost_all_typed():
    dump = make("natsserver", args=["idle"], stop="abort")
    heap = report("heap", dump)["heap"]
    assert heap["untyped_bytes"] <= 0.05 * heap["live_bytes"]
    assert_adds_up(heap)
