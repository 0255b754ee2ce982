"""Cores inside archives and apport reports, rarer compression, and the bundles of `shrink`."""

import base64
import gzip
import io
import lzma
import shutil
import struct
import tarfile
import zipfile

import pytest

from harness import essence, gocore, packed, report
from testcores import capture, make


@pytest.fixture(scope="module")
def dump():
    return make("nilfield")


@pytest.fixture(scope="module")
def core(dump):
    return dump.core.read_bytes()


@pytest.fixture(scope="module")
def expected(dump):
    return essence(report("analyze", dump))


def archive(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            for name, data in members.items():
                file.writestr(name, data)
        return path
    raw = io.BytesIO()
    with tarfile.open(fileobj=raw, mode="w") as file:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            file.addfile(member, io.BytesIO(data))
    path.write_bytes(gzip.compress(raw.getvalue(), 1) if path.suffix == ".gz" else raw.getvalue())
    return path


@pytest.mark.parametrize("name", ["bug.tar", "bug.tar.gz", "bug.zip"])
def test_an_archive_brings_its_binary(name, dump, core, expected, tmp_path):
    outside = tmp_path / "escaped"
    members = {
        "notes.txt": b"it crashed\n",
        str(outside): dump.prog.read_bytes(),
        "../dumps/core.gz": gzip.compress(core, 1),
    }
    (tmp_path / "inbox").mkdir()
    path = archive(tmp_path / "inbox" / name, members)
    document = report("analyze", path, cwd=path.parent)
    assert essence(document) == expected
    assert document["target"]["binary"].startswith(f"{path}/")
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]
    assert len(report("triage", path)["buckets"]) == 1


def test_a_cut_archive_gives_what_it_holds(dump, core, tmp_path):
    path = archive(tmp_path / "bug.tar", {"core": core})
    path.write_bytes(path.read_bytes()[: len(core) - 20000])
    document = report("analyze", path, dump.prog, status=3)
    assert document["target"]["truncated"] and document["goroutines"]


def test_an_archive_needs_exactly_one_core(core, tmp_path):
    none = archive(tmp_path / "none.zip", {"log": b"text"})
    assert "holds no core" in gocore("analyze", none, status=1).stderr
    two = archive(tmp_path / "two.tar", {"a": core[:65536], "b": core[:65536]})
    assert "two.tar/b are both cores" in gocore("analyze", two, status=1).stderr


def test_an_apport_report(dump, core, expected, tmp_path):
    zipped = gzip.compress(core, 1)
    pieces = [zipped[:10], *(zipped[at : at + 50_000] for at in range(10, len(zipped), 50_000))]
    lines = b"".join(b" " + base64.b64encode(piece) + b"\n" for piece in pieces)
    head = b"ProblemType: Crash\nProcStatus:\n Name: prog\n"
    (tmp_path / "a.crash").write_bytes(head + b"CoreDump: base64\n" + lines + b"Uname: Linux\n")
    assert essence(report("analyze", tmp_path / "a.crash")) == expected
    (tmp_path / "b.crash").write_bytes(head)
    assert "without a CoreDump" in gocore("analyze", tmp_path / "b.crash", status=1).stderr


def skippable(number, size):
    return struct.pack("<II", 0x184D2A50 + number, size) + bytes(size)


PACKINGS = {
    "legacy lz4": lambda a, b: packed(a, "lz4", "-l") + packed(b, "lz4", "-l"),
    "padded xz": lambda a, b: (
        lzma.compress(a, preset=0) + bytes(200_000) + lzma.compress(b, preset=0) + bytes(8)
    ),
    "skippable lz4": lambda a, b: skippable(0, 5) + skippable(15, 300_000) + packed(a + b, "lz4"),
    "skippable zstd": lambda a, b: (
        skippable(7, 0) + packed(a, "zstd") + skippable(9, 3) + packed(b, "zstd")
    ),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_rarer_streams(packing, dump, core, expected, tmp_path):
    (tmp_path / "core").write_bytes(PACKINGS[packing](core[:100_001], core[100_001:]))
    assert essence(report("analyze", tmp_path / "core", dump.prog)) == expected


def test_other_files_are_named(dump, tmp_path):
    files = {
        "a Mach-O core": struct.pack("<8I", 0xFEEDFACF, 0x0100000C, 0, 4, 0, 0, 0, 0),
        "a 7-Zip archive": b"7z\xbc\xaf\x27\x1c" + bytes(40),
        "a saved report": gocore("analyze", dump, "--format", "json").stdout.encode(),
    }
    for description, data in files.items():
        (tmp_path / "file").write_bytes(data)
        assert description in gocore("analyze", tmp_path / "file", status=1).stderr


@pytest.mark.parametrize("name", ["crash.zip", "crash.tar.gz"])
def test_a_bundle_is_all_that_a_reader_needs(name, tmp_path):
    program = tmp_path / "build-0" / "prog"
    program.parent.mkdir()
    shutil.copy(make("cgoabort").prog, program)
    dump = capture(program)
    before = report("analyze", dump)
    gocore("shrink", dump, "-o", tmp_path / name)
    shutil.rmtree(dump.dir)
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o600
    assert essence(report("analyze", tmp_path / name)) == essence(before)
    shutil.unpack_archive(tmp_path / name, tmp_path / "unzipped")
    assert {"core.zst", "prog", "libc.so.6"} <= {
        path.name for path in (tmp_path / "unzipped").iterdir()
    }


@pytest.mark.parametrize("share", [0.3, 0.6, 0.95])
def test_shrink_salvages_a_cut_core(share, tmp_path):
    dump = make("parked")
    cut, small = tmp_path / "core", tmp_path / "small.zst"
    cut.write_bytes(dump.core.read_bytes()[: int(dump.core.stat().st_size * share)])
    gocore("shrink", cut, dump.prog, "-o", small, status=3)
    before, after = (report("analyze", path, dump.prog, status=3) for path in (cut, small))
    assert before["goroutines"] and essence(after) == essence(before)
    assert after["target"]["missing_bytes"] == before["target"]["missing_bytes"]
    assert small.stat().st_size < 2_000_000
