"""Past each limit of the heap comes what docs/limits.md says, within caps on time and memory."""

import json
import struct
from contextlib import closing

import pytest
from test_limits import offset_in_core

from damage import Overwrite, Span, Victim, run_capped
from harness import need, report
from testcores import make, toolchain

pytestmark = pytest.mark.skipif(
    toolchain.host_target() != "linux/amd64", reason="counts on amd64's sizes"
)


def capped(folder, command, dump, *options):
    assert run_capped((command, dump.core, dump.prog, *options, "--format", "json"), folder) == 0
    return json.loads((folder / "stdout").read_text())


def sprawl(scene, variant="default"):
    return make("sprawl", variant=variant, args=[scene])


def named(rows, name):
    return next(row for row in rows if row["name"] == name)


def test_more_paths_than_a_tree_has_nodes(tmp_path):
    heap = capped(tmp_path, "heap", sprawl("paths"), "--tree", "--depth", "1", "--all")["heap"]
    root = named(heap["tree"], "main.tree")
    assert root["retained"] == named(heap["roots"], "main.tree")["retained"] == 16 * (2**19 - 1)
    assert named(root["children"], "main.L0")["via"] == "…"


def test_a_path_that_is_deeper_than_a_tree(tmp_path):
    heap = capped(tmp_path, "heap", sprawl("small"), "--tree", "--all")["heap"]

    def depth(node):
        return max((1 + depth(child) for child in node["children"]), default=0)

    root = named(heap["tree"], "main.chain")
    assert depth(root) == 63
    assert [child["via"] for child in root["children"]] == ["", "…"]
    assert root["retained"] == 100 * 16


def test_waste_past_its_limits_is_not_found(tmp_path):
    waste = capped(tmp_path, "heap", sprawl("small"))["heap"]["waste"]
    assert {(row["kind"], row["path"], row["count"]) for row in waste} == {
        ("finalizer_cycle", "main.Ring", 16),
        ("duplicate_string", "main.short[…]", 3),
    }


def test_far_fields_of_one_type_are_told_apart(tmp_path):
    suspect = capped(tmp_path, "heap", sprawl("small"))["heap"]["suspects"][0]
    assert (suspect["path"], suspect["retained"]) == ("main.wide[…].plenty", 4 << 20)


def test_more_values_than_objects_lists(tmp_path):
    document = capped(tmp_path, "objects", sprawl("small"), "main.Row")
    assert [row["fields"] is None for row in document["objects"]] == [False] * 50_000 + [True]
    assert any("only the first 50000 objects" in warning for warning in document["warnings"])


def test_more_types_than_16_bits_count(tmp_path):
    heap = capped(tmp_path, "heap", sprawl("types"), "--tree", "--all")["heap"]
    made = [row for row in heap["types"] if row["name"].startswith("struct { F")]
    assert (len(made), {(row["count"], row["bytes"]) for row in made}) == (40_000, {(1, 16)})
    (array,) = named(heap["tree"], "main.values")["children"]
    assert len(array["children"]) == 40_000


def test_more_roots_than_16_bits_count_and_more_objects_than_are_guessed(tmp_path):
    heap = capped(tmp_path, "heap", sprawl("stripped", "stripped"))["heap"]
    assert sum((row["objects"], row["retained"]) == (1, 24) for row in heap["roots"]) >= 70_000
    assert 200 <= named(heap["types"], "main.Guessed")["guessed_count"] <= 256


def test_more_slots_than_have_numbers(tmp_path):
    """The spans are made up, in a buffer of the program, and all their arenas are its first."""
    need("eu-elfcompress")
    dump = sprawl("room")
    count, pages, arena_size = 0x7F000000 // 0xFFFF + 1, 64, 64 << 20

    def address(expression):
        return int(report("print", dump, expression, "--depth", "1")["value"]["address"], 16)

    with closing(Victim(dump, tmp_path)) as victim:

        def word_at(at):
            return int.from_bytes(
                victim.read(Span("core", offset_in_core(victim, at), 8)), "little"
            )

        allspans, room = address("runtime.mheap_.allspans"), word_at(address("main.room"))
        model = word_at(word_at(allspans))
        first = room // arena_size + 1
        fields = {"startAddr": "Q", "npages": "Q", "elemsize": "Q", "nelems": "H"}
        fields |= {"allocCount": "H", "spanclass": "B", "state": "B"}
        offsets = [address(f"runtime.mheap_.allspans[0].{name}") - model for name in fields]
        spans = bytearray(192 * count)
        for i in range(count):
            values = (first * arena_size + i * pages * 8192, pages, 8, 0xFFFF, 0xFFFF, 3, 1)
            for offset, form, value in zip(offsets, fields.values(), values, strict=True):
                struct.pack_into("<" + form, spans, 192 * i + offset, value)
        pointers = struct.pack(f"<{count}Q", *range(room, room + len(spans), 192))
        entry = word_at(address("runtime.mheap_.arenas")) + 8 * (
            first - 1 + (1 << 47) // arena_size
        )
        changes = {
            room: bytes(spans) + pointers,
            allspans: struct.pack("<3Q", room + len(spans), count, count),
            entry + 8: struct.pack("<Q", word_at(entry)) * 256,
        }
        plan = [Overwrite("core", offset_in_core(victim, at), data) for at, data in changes.items()]
        with victim.damaged(plan):
            assert run_capped(("heap", "core", "prog", "--format", "json"), tmp_path) == 3
    document = json.loads((tmp_path / "stdout").read_text())
    assert document["heap"] is None
    assert any("cannot be listed: past a limit" in warning for warning in document["warnings"])
