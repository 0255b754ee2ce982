"""The limits on opening a core and finding its files, and programs that cannot be read."""

import io
import json
import re
import shutil
import struct
import tarfile

import pytest

from damage import run_capped
from harness import gocore, need, report
from testcores import cache, capture, go_command, make, process, toolchain

pytestmark = pytest.mark.skipif(
    toolchain.host_target() != "linux/amd64", reason="patches amd64 files"
)


def capped_report(folder, *words, status):
    assert run_capped(("analyze", *words, "--format", "json"), folder) == status
    return json.loads((folder / "stdout").read_text())


@pytest.mark.parametrize(("count", "refused"), [(512, False), (513, True)])
def test_executables_in_one_archive(count, refused, tmp_path):
    start = make("nilfield").prog.read_bytes()[:64]
    with tarfile.open(tmp_path / "bundle.tar", "w") as archive:
        for number in range(count):
            member = tarfile.TarInfo(f"lib{number}.so")
            member.size = len(start)
            archive.addfile(member, io.BytesIO(start))
    assert run_capped(("analyze", "bundle.tar"), tmp_path) == 1
    reason = "more than 512 executables" if refused else "holds no core"
    assert reason in (tmp_path / "stderr").read_text()


def test_a_packed_file_of_no_known_kind(tmp_path):
    run_of_zeros = struct.pack("<I", 131072 << 3 | 2)
    (tmp_path / "core").write_bytes(b"\x28\xb5\x2f\xfd\x00\x38" + run_of_zeros * (1 << 20))
    assert run_capped(("analyze", "core"), tmp_path) == 1
    assert "is not an ELF file" in (tmp_path / "stderr").read_text()


def test_go_modules(tmp_path):
    dump = make("modules", args=["1030"])
    document = capped_report(tmp_path, dump.core, dump.prog, status=3)
    assert document["crash"]["message"] == "mapped"
    assert any("more than 1024 Go modules" in warning for warning in document["warnings"])


@pytest.mark.parametrize(("depth", "status"), [(15, 0), (16, 3)])
def test_folders_under_binaries(depth, status, tmp_path):
    dump = make("nilfield")
    folder = tmp_path.joinpath("all", *"d" * depth)
    folder.mkdir(parents=True)
    shutil.copy(dump.prog, folder)
    path = bytes(dump.prog)
    (tmp_path / "core").write_bytes(dump.core.read_bytes().replace(path, path[:-1] + b"_"))
    capped_report(tmp_path, "core", "--binaries", "all", status=status)


@pytest.mark.parametrize("change", ["size", "contents"])
def test_dwarf_that_is_too_large_or_damaged(change, tmp_path):
    dump = make("nilfield")
    sections = process.run([need("eu-readelf"), "-S", dump.prog])
    offset = int(re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", sections)[1], 16)
    binary = bytearray(dump.prog.read_bytes())
    struct.pack_into("<Q", binary, offset + (8 if change == "size" else 1000), 1 << 32)
    (tmp_path / "prog").write_bytes(binary)
    document = capped_report(tmp_path, dump.core, "prog", status=0)
    assert document["crash"]["frame"] == report("analyze", dump)["crash"]["frame"]
    assert any("damaged or larger than 4 GiB" in warning for warning in document["warnings"])


@pytest.mark.full
def test_a_runtime_in_a_shared_library():
    def build(folder):
        env = {"GO111MODULE": "off", "GOFLAGS": "", "CGO_ENABLED": "1"}
        packages = ["-pkgdir", folder / "pkg"]
        (folder / "main.go").write_text('package main\n\nfunc main() { panic("shared") }\n')
        go_command(["install", *packages, "-buildmode=shared", "runtime", "sync/atomic"], env=env)
        go_command(["build", *packages, "-linkshared", "-o", "prog", "main.go"], None, folder, env)

    dump = capture(cache.folder("build", f"linkshared-{toolchain.version(None)}", build) / "prog")
    text = gocore("analyze", dump, status=3).stdout
    assert "-linkshared is not supported" in text
    assert "main.main" in text.partition("== Threads")[2]
