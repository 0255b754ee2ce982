"""Cuts seeds for the fuzz targets from our own cores and binaries. Usage: seeds.py FOLDER"""

import base64
import gzip
import lzma
import os
import re
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

from elftools.construct import Container
from elftools.elf.elffile import ELFFile

from testcores import build, make, process


def section(binary, name):
    listing = process.run(["eu-readelf", "-S", binary])
    offset, size = re.search(rf"\] {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", listing).groups()
    return binary.read_bytes()[int(offset, 16) :][: int(size, 16)]


def pclntab():
    yield section(build("small"), ".gopclntab")


def operands():
    yield section(build("small"), ".text")[:4096]


def core():
    """Each system's notes in a core of two segments, and the last of these packed."""
    for target in (None, "freebsd/386", "netbsd/arm64", "openbsd/amd64", "dragonfly/amd64"):
        with make("parked", target=target).core.open("rb") as file:
            elf = ELFFile(file)
            notes = next(elf.iter_segments("PT_NOTE")).data()[:6000]
            header = Container(**{**elf.header, "e_phoff": elf.header.e_ehsize, "e_phnum": 2})
            at = header.e_ehsize + 2 * header.e_phentsize
            common = {"p_vaddr": 0x10000, "p_paddr": 0, "p_flags": 6, "p_align": 4, "p_offset": at}
            segments = (
                Container(p_type=kind, p_filesz=len(notes), p_memsz=16384, **common)
                for kind in ("PT_NOTE", "PT_LOAD")
            )
            table = b"".join(map(elf.structs.Elf_Phdr.build, segments))
            seed = elf.structs.Elf_Ehdr.build(header) + table + notes
        yield seed
    yield gzip.compress(seed, mtime=0)
    yield lzma.compress(seed, preset=0)
    for tool in ("zstd", "lz4", "lz4 -l", "bzip2"):
        yield subprocess.run(
            [*tool.split(), "-c"], input=seed, capture_output=True, check=True
        ).stdout
    yield b"ProblemType: Crash\nCoreDump: base64\n " + base64.b64encode(
        gzip.compress(seed, mtime=0)
    )
    member = tarfile.TarInfo("core")
    member.size = len(seed)
    yield member.tobuf() + seed
    minidump = make("exceptions", target="windows/amd64", args=["nil"], coredump_filter=0)
    yield minidump.core.read_bytes()
    yield minidump.prog.read_bytes()[:8192]


def pe_module():
    """Headers, one export, and one function whose prologue pushes rbp and makes a frame."""
    module = bytearray(1024)
    struct.pack_into("<2s58xI4sH14xH2xH", module, 0, b"MZ", 64, b"PE", 0x8664, 240, 0x20B)
    struct.pack_into("<III16xII", module, 196, 16, 400, 40, 480, 12)
    struct.pack_into("<IIIIIIIH4s", module, 420, 1, 1, 440, 444, 448, 600, 450, 0, b"Run")
    struct.pack_into("<III8B", module, 480, 600, 900, 492, 1, 5, 2, 0, 5, 0x32, 1, 0x50)
    yield module


def saved_report():
    gocore = Path(os.environ.get("GOCORE_BUILD", "build")) / "gocore"
    dump = make("nilfield")
    yield process.run([gocore, "signals", dump.core, dump.prog, "--format", "json"]).encode()
    yield process.run([gocore, "triage", dump.core, "--format", "jsonl"]).encode()


def text():
    for name in ("repanic", "abba", "stackoverflow"):
        yield make(name).stderr.encode()[:4096]
    for args in (["served"], ["recovered"], ["1", "2"]):
        yield subprocess.run([build("logged"), *args], capture_output=True, check=True).stderr


def main(folder):
    for target in (core, pclntab, operands, pe_module, saved_report, text):
        corpus = folder / target.__name__
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(target()):
            (corpus / str(index)).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
