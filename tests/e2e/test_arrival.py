"""Cores as they arrive: packed, piped, cut, filtered, written by debuggers, or no cores at all."""

import os
import re
import shutil
import struct
import subprocess

import pytest

from damage import run_capped
from harness import (
    GOCORE,
    attaches,
    essence,
    files_up_to,
    gocore,
    goroutines_in,
    need,
    packed,
    report,
)
from testcores import compare, make, process

PACKERS = {"zstd": ["-1"], "lz4": ["-1"], "xz": ["-0"], "gzip": ["-1"], "bzip2": ["-1"]}


def pack(tool, data):
    return packed(data, tool, *PACKERS[tool])


def whole(document):
    return essence(document) | {"warnings": document["warnings"]}


@pytest.fixture(scope="module")
def dump():
    return make("parked")


@pytest.fixture(scope="module")
def expected(dump):
    return whole(report("analyze", dump))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A TMPDIR that has to be empty afterwards."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("tool", PACKERS)
def test_packed_files_are_known_by_content(tool, dump, expected, tmp_path, scratch):
    core = dump.core.read_bytes()
    (tmp_path / "a").write_bytes(pack(tool, core[:100_001]) + pack(tool, core[100_001:]))
    (tmp_path / "b").write_bytes(pack(tool, dump.prog.read_bytes()))
    assert whole(report("analyze", tmp_path / "a", tmp_path / "b")) == expected


@pytest.mark.parametrize("compressed", [False, True])
def test_a_core_from_a_pipe(compressed, dump, expected, scratch):
    core = dump.core.read_bytes()
    piped = pack("zstd", core) if compressed else core
    assert whole(report("analyze", "-", dump.prog, input=piped, text=False)) == expected


def test_a_full_disk_is_one_clear_line(dump, scratch):
    options = {"input": dump.core.read_bytes(), "text": False, "preexec_fn": files_up_to(65536)}
    (line,) = gocore("analyze", "-", dump.prog, status=1, **options).stderr.decode().splitlines()
    assert str(scratch) in line and "TMPDIR" in line


@pytest.mark.parametrize(("declared", "status"), [(1 << 43, 1), (4096, 3)])
def test_terabytes_of_zeros_are_not_unpacked(declared, status, tmp_path):
    head = struct.pack("<16sHHIQQQIHHH6x", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1)
    head += struct.pack("<IIQQQQQQ", 1, 6, 4096, 4096, 0, declared, declared, 1)
    run_of_zeros = struct.pack("<I", 131072 << 3 | 2)
    endless_frame = b"\x28\xb5\x2f\xfd\x00\x38" + run_of_zeros * (1 << 23)
    (tmp_path / "core").write_bytes(pack("zstd", head) + endless_frame)
    assert run_capped(("analyze", "core"), tmp_path) == status
    assert ("more than 4096 GiB" in (tmp_path / "stderr").read_text()) == (status == 1)


def test_a_core_cut_by_its_limit_says_how_much_and_why(dump, tmp_path):
    core = dump.core.read_bytes()
    kept = len(core) // 4096 * 4096 - 8192
    (tmp_path / "core").write_bytes(core[:kept])
    document = report("analyze", tmp_path / "core", dump.prog, status=3)
    assert document["target"]["missing_bytes"] == len(core) - kept
    assert "ulimit -c" in document["warnings"][0]
    assert compare.parked_goroutines(dump, document) == []


@pytest.mark.parametrize(("kept", "kind"), [(500, None), (65536, "signal")])
def test_a_core_cut_before_its_cause_joins_no_bucket(kept, kind, dump, tmp_path):
    with dump.core.open("rb") as core:
        (tmp_path / "core").write_bytes(core.read(kept))
    crash = report("analyze", tmp_path / "core", dump.prog, status=3)["crash"]
    assert (crash["kind"], crash["signature"]) == (kind, None)
    document = report("triage", tmp_path / "core", "--binaries", dump.prog.parent, status=3)
    assert (len(document["buckets"]), len(document["failed"])) == (0, 1)


def segments_of(dump):
    """The offset, address and size of each segment that holds bytes."""
    rows = re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)", process.run(["eu-readelf", "-l", dump.core]))
    return [[int(number, 16) for number in row] for row in rows if int(row[2], 16)]


def offset_of(dump, address):
    [offset] = [
        at + address - start
        for at, start, size in segments_of(dump)
        if start <= address < start + size
    ]
    return offset


def test_goroutines_and_ms_outlive_their_lists(dump, expected, tmp_path):
    """Both lists are moved into the core's last page, which is then cut off."""
    offset, start, size = segments_of(dump)[-1]
    core = bytearray(dump.core.read_bytes()[: offset + size - 4096])
    symbols = process.run(["eu-readelf", "-s", dump.prog])
    for address in re.findall(r": (\w+) .* runtime\.all(?:gs|m)$", symbols, re.M):
        struct.pack_into("<Q", core, offset_of(dump, int(address, 16)), start + size - 4096)
    (tmp_path / "core").write_bytes(core)
    document = report("analyze", tmp_path / "core", dump.prog, status=3)
    assert sum("list of" in warning for warning in document["warnings"]) >= 2
    assert document["crash"]["signature"] == expected["crash"]["signature"]
    assert [g["id"] for g in document["goroutines"]] == [g["id"] for g in expected["goroutines"]]
    assert compare.parked_goroutines(dump, document) == []


def test_a_crash_whose_m_is_damaged_does_not_pass_for_a_sent_signal(dump, tmp_path):
    m = re.search(r"^goroutine 1 .* mp=(\w+)", dump.stderr, re.M)
    if m is None:
        pytest.skip("this Go does not print the addresses of Ms")
    core = bytearray(dump.core.read_bytes())
    start = offset_of(dump, int(m[1], 16))
    core[start : start + 300] = b"\x55" * 300
    (tmp_path / "core").write_bytes(core)
    text = gocore("analyze", tmp_path / "core", dump.prog, status=3).stdout
    assert "NO CRASH" not in text and "the cause is unknown" in text


def test_memstats_without_the_mcaches_are_called_estimates(dump, tmp_path):
    first = min(int(c["address"], 16) for c in report("memory", dump)["memory"]["mcaches"])
    kept = offset_of(dump, first)
    (tmp_path / "core").write_bytes(dump.core.read_bytes()[:kept])
    warnings = report("memory", tmp_path / "core", dump.prog, status=3)["warnings"]
    assert any("HeapAlloc" in warning and "estimates" in warning for warning in warnings)


def test_a_cut_packed_core_gives_what_came_before(dump, tmp_path):
    data = pack("gzip", dump.core.read_bytes())
    (tmp_path / "core").write_bytes(data[: len(data) // 2])
    document = report("analyze", tmp_path / "core", dump.prog, status=3)
    assert document["target"]["truncated"] and "compressed data ends" in document["warnings"][0]


@pytest.mark.parametrize(("bits", "status"), [(0x1, 0), (0x1FF, 0), (0x10, 3)])
def test_any_coredump_filter(bits, status):
    dump = make("parked", coredump_filter=bits)
    document = report("analyze", dump, status=status)
    assert document["threads"]
    if status == 0:
        assert compare.parked_goroutines(dump, document) == []
    else:
        assert any("not dumped" in warning for warning in document["warnings"])


@attaches
@pytest.mark.parametrize(
    ("tool", "stop", "origin"),
    [pytest.param("gdb", "gcore", "gcore", marks=pytest.mark.full), ("dlv", "dlv", "delve")],
)
def test_debuggers_write_snapshots(tool, stop, origin):
    need(tool)
    document = report("analyze", make("living", stop=stop))
    assert (document["target"]["origin"], document["crash"]["kind"]) == (origin, "none")
    assert len(goroutines_in(document, "main.parked")) == 1000
    assert all(thread["frames"] for thread in document["threads"])


def patched(dump, path, offset, data):
    with dump.core.open("rb") as core:
        head = bytearray(core.read(65536))
    head[offset : offset + len(data)] = data
    path.write_bytes(head)


BAD_INPUTS = {
    "No such file": lambda dump, path: None,
    "is a directory": lambda dump, path: path.mkdir(),
    "is empty": lambda dump, path: path.touch(),
    "not an ELF file": lambda dump, path: path.write_text("a note\n"),
    "inside its ELF header": lambda dump, path: path.write_bytes(b"\x7fELF\2\1"),
    "zstd data that is damaged": lambda dump, path: path.write_bytes(b"\x28\xb5\x2f\xfd\xff\xff"),
    "not a core file": lambda dump, path: shutil.copy(dump.prog, path),
    "is for m68k": lambda dump, path: patched(dump, path, 18, b"\x04\0"),
    "Solaris": lambda dump, path: patched(dump, path, 7, b"\x06"),
}


@pytest.mark.parametrize("message", BAD_INPUTS)
def test_bad_input_is_one_clear_line(message, dump, tmp_path):
    BAD_INPUTS[message](dump, tmp_path / "core")
    done = gocore("analyze", tmp_path / "core", dump.prog, status=1)
    (line,) = done.stderr.splitlines()
    assert message in line and done.stdout == ""


def test_a_core_that_shrinks_while_it_is_read(dump, tmp_path):
    """gocore maps the core, and then waits for the binary to come through a pipe."""
    core, pipe, output = tmp_path / "core", tmp_path / "pipe", tmp_path / "report"
    shutil.copy(dump.core, core)
    os.mkfifo(pipe)
    command = [GOCORE, "analyze", core, pipe, "-o", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as reader:
        with pipe.open("wb") as binary:
            os.truncate(core, 0)
            binary.write(dump.prog.read_bytes())
        assert "shrank" in reader.communicate()[1]
    assert reader.returncode == 1 and not output.exists()
