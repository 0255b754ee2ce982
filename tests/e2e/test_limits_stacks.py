"""Goroutines by the thousand, and past each limit on their stacks, labels and waits."""

import json
import os
import re
import struct
from collections import defaultdict
from itertools import count

import pytest

from damage import PT_LOAD, run_capped
from harness import functions, gocore, goroutines_in, report, validate, words
from testcores import make, toolchain

SEGMENT = struct.Struct("<IIQQQQQQ")
MIB = 1 << 20
FREE_ADDRESS = 1 << 36  # above the program, and below any heap

pytestmark = pytest.mark.skipif(
    toolchain.host_target() != "linux/amd64", reason="patches amd64 cores"
)


def capped(folder, *arguments, status):
    assert run_capped((*words(arguments), "--format", "json"), folder) == status
    return validate(json.loads((folder / "stdout").read_text()))


def sprawl():
    return make("throng", args=["sprawl"])


def value_of(dump, expression):
    return int(gocore("print", dump, f"uint64({expression})").stdout.split()[-1], 0)


class PatchedCore:
    """A copy of a core, with other words in its memory, and with more segments or shorter ones."""

    def __init__(self, dump):
        self.data = bytearray(dump.core.read_bytes())
        table, count = struct.unpack_from("<Q16xH", self.data, 32)
        headers = self.data[table : table + count * SEGMENT.size]
        self.segments = [list(header) for header in SEGMENT.iter_unpack(headers)]

    def segment_at(self, address):
        return next(s for s in self.segments if s[0] == PT_LOAD and 0 <= address - s[3] < s[5])

    def offset(self, address):
        segment = self.segment_at(address)
        return segment[2] + address - segment[3]

    def word(self, address):
        return struct.unpack_from("<Q", self.data, self.offset(address))[0]

    def put(self, address, *values):
        struct.pack_into(f"<{len(values)}Q", self.data, self.offset(address), *values)

    def repeat(self, word, mebibytes):
        """Fills so much memory at FREE_ADDRESS with WORD, at the cost of 16 MiB of the file."""
        offset, size = len(self.data), 16 * MIB
        self.data += struct.pack("<Q", word) * (size // 8)
        for at in range(0, mebibytes * MIB, size):
            self.segments.append([PT_LOAD, 6, offset, FREE_ADDRESS + at, 0, size, size, 1])

    def lose(self, address):
        """Adds a page there whose bytes lie past the end of the file."""
        self.segments.append([PT_LOAD, 6, 1 << 40, address, 0, 4096, 4096, 1])

    def write(self, path):
        struct.pack_into("<Q", self.data, 32, len(self.data))
        struct.pack_into("<H", self.data, 56, len(self.segments))
        path.write_bytes(self.data + b"".join(SEGMENT.pack(*s) for s in self.segments))
        return path


def test_stacks_that_differ_in_one_return_address_are_told_apart():
    dump = make("throng", args=["lookalikes"])
    ids_by_path = defaultdict(list)
    for line in dump.stdout.splitlines():
        path, goroutine = line.split()
        ids_by_path[path].append(int(goroutine))
    text = gocore("goroutines", dump, "--match", "main.spell", "--all", "--jobs", "4").stdout
    groups = [list(map(int, ids.split(","))) for ids in re.findall(r", ids ([\d, ]+)", text)]
    assert len(groups) == 28 and sorted(groups) == sorted(map(sorted, ids_by_path.values()))


def test_waiters_are_in_the_order_of_their_queue():
    dump = make("throng", args=["queues"])
    waits = {wait["name"]: wait for wait in report("waits", dump)["waits"]}
    for line, name in zip(dump.stdout.splitlines(), ("main.queue", "main.lock"), strict=True):
        assert [str(waiter["goroutine"]) for waiter in waits[name]["waiters"]] == line.split()[1:]


def test_too_many_labels(tmp_path):
    document = capped(tmp_path, "goroutines", make("throng", args=["labels"]), status=3)
    assert len(goroutines_in(document, "main.labelled")[0]["labels"]) == 1024
    assert any("labels" in text and "past a limit" in text for text in document["warnings"])


def test_a_deep_stack_keeps_both_ends(tmp_path):
    (deep,) = goroutines_in(capped(tmp_path, "goroutines", sprawl(), status=0), "main.descend")
    assert functions(deep["frames"]).count("main.descend") + deep["frames_elided"] == 1001
    assert len(deep["frames"]) == 401  # park is inlined
    assert functions(deep["frames"])[-1] == "runtime.goexit"


def test_generations_past_the_last_level_are_merged(tmp_path):
    nodes = capped(tmp_path, "goroutines", sprawl(), "--tree", status=0)["spawn_tree"]
    counts = []
    while nodes:
        node = max(nodes, key=lambda node: len(node["children"]))
        counts.append(node["count"])
        nodes = node["children"]
    assert counts == [1] * 31 + [11]


def test_the_searches_for_names_and_contexts_end(tmp_path):
    waits = capped(tmp_path, "waits", sprawl(), status=0)["waits"]
    names = [wait["name"] for wait in waits if wait["kind"] == "mutex"]
    assert len(names) == 70 and sum(name is not None for name in names) == 64
    assert sum("context" in wait for wait in waits) == 1  # of two


def test_too_many_arguments(tmp_path):
    dump = make("throng", args=["none", *"x" * 16_383])
    target = capped(tmp_path, "analyze", dump, status=0)["target"]
    assert len(target["command_line"]) < 80


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="takes too long")
def test_too_many_frames(tmp_path):
    dump = sprawl()
    (deep,) = goroutines_in(report("goroutines", dump), "main.descend")
    core = PatchedCore(dump)
    first = value_of(dump, "&runtime.allgs[0]")
    id_at = value_of(dump, "&runtime.allgs[0].goid") - core.word(first)
    index = next(i for i in count() if core.word(core.word(first + 8 * i) + id_at) == deep["id"])
    g = f"runtime.allgs[{index}]"
    # At its entry a function has no frame yet, so each word is a call of it.
    pc = int(deep["start_frame"]["pc"], 16) + 1
    core.repeat(pc, 528)
    core.put(value_of(dump, f"&{g}.stack"), FREE_ADDRESS, FREE_ADDRESS + 528 * MIB)
    core.put(value_of(dump, f"&{g}.sched"), FREE_ADDRESS, pc)
    # As one of the runtime's it is unwound only once, and not again in search of a context.
    core.put(value_of(dump, f"&{g}.startpc"), value_of(dump, "runtime.allgs[1].startpc"))
    path = core.write(tmp_path / "core")
    document = capped(tmp_path, "goroutines", path, dump.prog, "--id", deep["id"], status=3)
    (endless,) = document["goroutines"]
    assert len(endless["frames"]) + endless["frames_elided"] == 1 << 26
    assert any("stack" in text and "past a limit" in text for text in document["warnings"])


@pytest.mark.parametrize(("mebibytes_before", "found"), [(16, True), (2048, False)])
def test_the_search_of_a_cut_core_ends(mebibytes_before, found, tmp_path):
    dump = sprawl()
    core = PatchedCore(dump)
    core.repeat(0, mebibytes_before)
    core.lose(FREE_ADDRESS - MIB)
    core.put(value_of(dump, "&runtime.allgs"), FREE_ADDRESS - MIB)
    document = capped(tmp_path, "goroutines", core.write(tmp_path / "core"), dump.prog, status=3)
    assert bool(goroutines_in(document, "main.descend")) == found
    assert any("the list of goroutines" in text for text in document["warnings"])


def test_a_run_queue_that_cannot_be_read_is_not_called_empty(tmp_path):
    dump = sprawl()
    core = PatchedCore(dump)
    core.put(value_of(dump, "&runtime.sched.runq.head"), FREE_ADDRESS)
    text = gocore("sched", core.write(tmp_path / "core"), dump.prog, status=3).stdout
    assert "the global one: unreadable" in text
