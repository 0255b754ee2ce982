"""The limits on minidumps and on `--when`, under the caps of the damage test."""

import json
import struct

from damage import run_capped

THREADS, MODULES, SYSTEM, THREAD_NAMES = 3, 4, 7, 24
STRINGS_AT = 32


def string(text):
    return struct.pack("<I", 2 * len(text)) + text.encode("utf-16-le")


def listed(records):
    return struct.pack("<I", len(records)) + b"".join(records)


def module(index, path_at):
    return struct.pack("<QIIII84x", (index + 1) << 20, 4096, 0, 0, path_at)


def analyze(folder, strings, streams):
    """Gives the status for a minidump of windows/amd64, whose STRINGS lie at STRINGS_AT."""
    data, directory = strings, b""
    for kind, stream in {SYSTEM: struct.pack("<H18xI32x", 9, 2), **streams}.items():
        directory += struct.pack("<III", kind, len(stream), STRINGS_AT + len(data))
        data += stream
    header = struct.pack("<4sIII16x", b"MDMP", 0xA793, len(directory) // 12, STRINGS_AT + len(data))
    (folder / "core").write_bytes(header + data + directory)
    return run_capped(("analyze", "core", "--format", "json"), folder)


def test_too_many_modules(tmp_path):
    modules = listed([module(i, STRINGS_AT) for i in range(16_385)])
    assert analyze(tmp_path, string("C:\\a.dll"), {MODULES: modules}) == 3
    warnings = json.loads((tmp_path / "stdout").read_text())["warnings"]
    assert "the dump has 16385 modules; gocore reads the first 16384" in warnings


def test_a_long_path_and_a_long_name_are_cut(tmp_path):
    path = string("p" * 1025)
    streams = {
        MODULES: listed([module(0, STRINGS_AT)]),
        THREADS: listed([struct.pack("<I44x", 77)]),
        THREAD_NAMES: listed([struct.pack("<IQ", 77, STRINGS_AT + len(path))]),
    }
    assert analyze(tmp_path, path + string("n" * 65), streams) == 3
    text = (tmp_path / "stdout").read_text()
    assert json.loads(text)["threads"][0]["name"] == "n" * 64
    assert "p" * 1024 in text and "p" * 1025 not in text


def test_too_many_threads_in_a_minidump(tmp_path):
    threads = listed([struct.pack("<I44x", i + 1) for i in range(131_073)])
    assert analyze(tmp_path, b"", {THREADS: threads}) == 1
    assert "more than 131072 threads" in (tmp_path / "stderr").read_text()


def test_too_many_conditions(tmp_path):
    conditions = [f"--when=threads>{1000 + i}" for i in range(17)]
    assert run_capped(("run", *conditions[:16], "true"), tmp_path) == 0
    assert run_capped(("run", *conditions, "touch", "started"), tmp_path) == 2
    assert "at most 16" in (tmp_path / "stderr").read_text()
    assert not (tmp_path / "started").exists()
