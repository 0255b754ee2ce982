"""Past each limit of docs/limits.md comes a clear refusal, within caps on time and memory."""

import json
import re
import struct
from contextlib import closing

import pytest

from damage import Overwrite, Victim, run_capped
from harness import ROOT, need, report
from testcores import make, toolchain

PT_LOAD, PT_NOTE, PN_XNUM = 1, 4, 0xFFFF
HEADER, SEGMENT = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQQQ")

pytestmark = pytest.mark.skipif(
    toolchain.host_target() != "linux/amd64", reason="builds amd64 cores"
)


def limit(name):
    text = (ROOT / "corefile/base/limits.h").read_text()
    return 1 << int(re.search(rf"CF_MAX_{name} = 1 << (\d+)", text)[1])


def core_header(segments, sections_at=0):
    sizes = (HEADER.size, SEGMENT.size, segments, 64, int(sections_at != 0), 0)
    return HEADER.pack(b"\x7fELF\2\1\1", 4, 62, 1, 0, 128, sections_at, 0, *sizes)


def refusal(folder):
    assert run_capped(("analyze", "core"), folder) == 1
    return (folder / "stderr").read_text()


def test_the_page_lists_the_limits_of_the_code():
    page = (ROOT / "docs/limits.md").read_text()
    for name in ("SEGMENTS", "THREADS", "GOROUTINES", "FRAMES", "PROCESSORS", "MODULES", "SPANS"):
        assert f"| {limit(name):,} |" in page, name


def test_too_many_segments(tmp_path):
    count = limit("SEGMENTS") + 1
    first_section = struct.pack("<44xI16x", count)
    with (tmp_path / "core").open("wb") as core:
        core.write(core_header(PN_XNUM, HEADER.size) + first_section)
        core.truncate(128 + count * SEGMENT.size)
    assert f"has {count} segments; gocore reads at most {count - 1}" in refusal(tmp_path)


def test_too_many_threads(tmp_path):
    notes = b"".join(
        struct.pack("<III8s32xI300x", 5, 336, 1, b"CORE", thread)
        for thread in range(1, limit("THREADS") + 2)
    )
    segment = SEGMENT.pack(PT_NOTE, 0, 128 + SEGMENT.size, 0, 0, len(notes), 0, 4)
    (tmp_path / "core").write_bytes(core_header(1).ljust(128, b"\0") + segment + notes)
    assert f"{limit('THREADS')} threads" in refusal(tmp_path)


def offset_in_core(victim, address):
    with victim.paths["core"].open("rb") as core:
        header = HEADER.unpack(core.read(HEADER.size))
        core.seek(header[5])
        segments = SEGMENT.iter_unpack(core.read(header[10] * SEGMENT.size))
    return next(
        offset + address - start
        for kind, _, offset, start, _, size, _, _ in segments
        if kind == PT_LOAD and start <= address < start + size
    )


@pytest.mark.parametrize(
    "name, variable, command",
    [
        ("GOROUTINES", "runtime.allgs", "goroutines"),
        ("PROCESSORS", "runtime.allp", "sched"),
        ("SPANS", "runtime.mheap_.allspans", "memory"),
    ],
)
def test_a_list_of_the_runtime_that_is_too_long(name, variable, command, tmp_path):
    need("eu-elfcompress")
    dump = make("census")
    address = int(report("print", dump, variable, "--depth", "1")["value"]["address"], 16)
    with closing(Victim(dump, tmp_path)) as victim:
        length_and_capacity = struct.pack("<QQ", limit(name) + 1, limit(name) + 1)
        change = Overwrite("core", offset_in_core(victim, address) + 8, length_and_capacity)
        with victim.damaged([change]):
            assert run_capped((command, "core", "prog", "--format", "json"), tmp_path) == 3
    warnings = json.loads((tmp_path / "stdout").read_text())["warnings"]
    assert any("past a limit" in warning for warning in warnings)


def test_an_expression_that_is_nested_too_deeply(tmp_path):
    dump = make("census")
    expression = "(" * 50_000 + "runtime.allgs" + ")" * 50_000
    assert run_capped(("print", dump.core, dump.prog, expression), tmp_path) in (1, 2)
    assert "a shorter expression" in (tmp_path / "stderr").read_text()
