"""Minidumps that Wine wrote agree with their programs, and with Delve."""

import json
import re
import struct

import pytest

from harness import all_cpus, delve, functions, gocore, need, report
from testcores import Dump, build, compare, make, process
from tools.tables.facts import dwarf_reader

pytestmark = pytest.mark.full

TARGET = "windows/amd64"
SOURCE = "main_windows.go"


def scene(name, go=None, **options):
    return make("exceptions", go, target=TARGET, args=[name], **options)


def stripped(dump, folder):
    process.run([need("objcopy"), "--strip-all", dump.prog, folder / "stripped.exe"])
    return folder / "stripped.exe"


@pytest.mark.matrix(ci=("1.18", "1.26"))  # Wine takes long over a dump
def test_stacks_and_heap_agree(go, tmp_path):
    dump = make("census", go, target=TARGET)
    for binary in (dump.prog, stripped(dump, tmp_path)):
        document = report("analyze", dump.core, binary)
        assert document["target"]["stripped"] == (binary != dump.prog)
        assert compare.census(dump, document) == []
        live = report("heap", dump.core, binary)["heap"]["live_bytes"]
        assert live == pytest.approx(dump.facts["HeapAlloc"] - 2000 * 208, rel=0.01)


@all_cpus
def test_a_binary_that_was_linked_without_symbols():
    dump = make("census", "1.27", "stripped", TARGET)
    assert compare.census(dump, report("analyze", dump)) == []


@pytest.mark.parametrize("go", ["1.18", None])
def test_stacks_cross_the_exception_handler(go):
    dump = scene("handler", go)
    document = report("analyze", dump)
    crash = document["crash"]
    assert (crash["kind"], crash["goroutine"]) == ("signal", 1)
    assert crash["frame"]["line"] == dump.line("HANDLER", SOURCE)
    assert (crash["signal"]["number"], crash["signal"]["access"]) == (0xC0000005, "write")
    assert compare.parked_goroutines(dump, document) == []
    registers = dict(re.findall(r"^(r[a-z0-9]+) +(0x\w+)$", dump.stderr, re.M))
    text = gocore("signals", dump).stdout
    assert "EXCEPTION_ACCESS_VIOLATION (0xc0000005)" in text
    assert re.search(rf"rip +0x0*{registers['rip'][2:]}\b", text)


def test_a_fault_in_a_dll():
    dump = scene("dll")
    document = report("analyze", dump)
    crash = document["crash"]
    assert (crash["goroutine"], crash["signal"]["name"]) == (1, "EXCEPTION_ACCESS_VIOLATION")
    assert f"main.main {SOURCE}:{dump.line('DLL', SOURCE)}" in gocore("analyze", dump).stdout
    (thread,) = (t for t in document["threads"] if t["id"] == crash["thread"])
    assert ("GetSystemInfo", "kernelbase.dll") in [
        (f["function"], f.get("library")) for f in thread["frames"]
    ]
    others = [functions(t["frames"]) for t in document["threads"] if t is not thread]
    assert any(stack[0].startswith("Nt") and "runtime.mstart" in stack for stack in others)


def test_a_break_into_the_debugger_is_a_snapshot():
    document = report("analyze", scene("break"))
    assert (document["crash"]["kind"], document["target"]["origin"]) == ("none", "minidump")
    (deadlock,) = document["deadlocks"]
    assert len(deadlock["goroutines"]) == 2


def test_delve_finds_the_same_goroutines():
    dump = scene("break")
    listing = delve(dump, "goroutines")
    ours = report("goroutines", dump)["goroutines"]
    # Delve also lists the unused goroutine that the runtime keeps for callbacks.
    theirs = re.findall(r"Goroutine (\d+) - (?!.*runtime\.goexit )", listing)
    assert {g["id"] for g in ours} == set(map(int, theirs))


@pytest.mark.parametrize(
    "command",
    [
        "goroutines --locals",
        "waits --leaks",
        "sched",
        "memory",
        "heap --tree",
        "export --to traceback",
        "analyze --redact",
    ],
)
def test_every_command_answers_whole(command):
    name, *options = command.split()
    assert gocore(name, scene("break"), *options).stdout


def test_values_and_a_shrunk_copy(tmp_path):
    dump = scene("dll")
    assert '"Windows"' in gocore("print", dump, "main.greeting").stdout
    gocore("shrink", dump, "-o", tmp_path / "crash.zip")
    before, after = report("analyze", dump), report("analyze", tmp_path / "crash.zip")
    for section in ("crash", "goroutines", "threads", "memory"):
        assert after[section] == before[section], section


@pytest.mark.parametrize("small", [False, True])
def test_a_wrong_binary_is_refused(small):
    dump = scene("nil", coredump_filter=0) if small else scene("break")
    other = build("census", target=TARGET)
    assert "is not the core's binary" in gocore("analyze", dump.core, other, status=1).stderr


def test_a_dump_without_the_heap():
    dump = scene("nil", coredump_filter=0)
    document = report("analyze", dump, status=3)
    assert "DumpType" in document["warnings"][0]
    crash = document["crash"]
    assert (crash["signal"]["name"], crash["signal"]["address"]) == (
        "EXCEPTION_ACCESS_VIOLATION",
        "0x8",
    )
    assert crash["frame"]["line"] == dump.line("NIL", SOURCE)
    assert any("runtime.sysmon" in functions(t["frames"]) for t in document["threads"])
    assert document["undecided"] and "UNDECIDED" not in gocore("analyze", dump, status=3).stdout


def test_symbols_that_share_an_endless_name_do_not_stall_it(tmp_path):
    dump = scene("nil", coredump_filter=0)
    image = bytearray(dump.prog.read_bytes())
    count = 300_000
    symbol_table = struct.unpack_from("<I", image, 0x3C)[0] + 12
    struct.pack_into("<II", image, symbol_table, len(image), count)
    image += struct.pack("<IIIHHBB", 0, 4, 0, 1, 0, 2, 0) * count + b"x" * (32 << 20)
    (tmp_path / "prog.exe").write_bytes(image)
    assert "main.store" in gocore("analyze", dump.core, tmp_path / "prog.exe", status=3).stdout


def constructed(cpu, base, size, pc, context):
    """A minidump with one module and one thread, which faulted at `pc`."""
    path = "C:\\prog.exe".encode("utf-16-le")
    data = struct.pack("<I", len(path)) + path
    at_path = 32 + 4 * 12
    located = struct.pack("<II", len(context), at_path + len(data))
    streams = {
        7: struct.pack("<H18xI32x", cpu, 2),
        4: struct.pack("<IQIIII84x", 1, base, size, 0, 0, at_path),
        3: struct.pack("<II36x", 1, 77) + located,
        6: struct.pack("<I4xII8xQI4xQQ104x", 77, 0xC0000005, 0, pc, 2, 1, 8) + located,
    }
    data += context
    directory = b""
    for kind, stream in streams.items():
        directory += struct.pack("<III", kind, len(stream), at_path + len(data))
        data += stream
    return struct.pack("<4sIII16x", b"MDMP", 0xA793, len(streams), 32) + directory + data


@pytest.mark.parametrize(
    ("arch", "cpu", "pc", "sp"), [("386", 0, "eip", "esp"), ("arm64", 12, "pc", "xsp")]
)
def test_a_constructed_dump_of_another_cpu(arch, cpu, pc, sp, tmp_path):
    """The context's layout comes from the Go runtime's definition."""
    program = build("exceptions", target=f"windows/{arch}")
    facts = json.loads(process.run([dwarf_reader(), program]))
    layout = next(
        t
        for name, t in facts["types"].items()
        if name.endswith(("windows.Context", "runtime.context")) and t["fields"]
    )
    offsets = {field["name"].lower(): field["offset"] for field in layout["fields"]}
    word = "<I" if arch == "386" else "<Q"
    entry = facts["functions"]["main.store"][0]
    context = bytearray(layout["size"])
    struct.pack_into(word, context, offsets[pc], entry)
    struct.pack_into(word, context, offsets[sp], 0x20000)
    image = program.read_bytes()
    optional = struct.unpack_from("<I", image, 0x3C)[0] + 24
    (base,) = struct.unpack_from(word, image, optional + (28 if arch == "386" else 24))
    (size,) = struct.unpack_from("<I", image, optional + 56)
    (tmp_path / "core").write_bytes(constructed(cpu, base, size, entry, bytes(context)))
    (tmp_path / "prog").symlink_to(program)
    document = report("analyze", Dump(tmp_path), status=3)
    assert (document["target"]["arch"], document["crash"]["frame"]["function"]) == (
        arch,
        "main.store",
    )
    assert document["threads"][0]["sp"] == "0x20000"
