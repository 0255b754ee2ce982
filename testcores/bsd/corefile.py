"""Writes the ELF core, by each system's rules for which memory goes in and how."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import notes
from .abi import FREEBSD, NETBSD
from .kernel import Kernel
from .memory import CODE, DATA, PAGE, page_up
from .signals import Death

PT_LOAD, PT_NOTE = 1, 4
ET_CORE = 4
ELFOSABI_FREEBSD = 9
READ, READ_EXECUTE, READ_WRITE = 4, 5, 6
ZERO_PAGE = bytes(PAGE)


@dataclass(frozen=True)
class Segment:
    kind: int
    flags: int
    address: int
    size: int
    data: bytes


def _split_at_untouched(kernel: Kernel, start: int, data: bytes) -> Iterator[Segment]:
    """NetBSD and OpenBSD start a new segment after untouched pages, and cut off the zeros."""
    touched = [data[at : at + PAGE] != ZERO_PAGE for at in range(0, len(data), PAGE)]
    cuts = [n * PAGE for n in range(1, len(touched)) if touched[n] and not touched[n - 1]]
    for begin, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        used = len(data[begin:end].rstrip(b"\0"))
        used = used + -used % kernel.cpu.word if kernel.system is NETBSD else page_up(used)
        yield Segment(PT_LOAD, READ_WRITE, start + begin, end - begin, data[begin : begin + used])


def _loads(kernel: Kernel) -> Iterator[Segment]:
    for start, end, permissions in kernel.memory.regions():
        size = end - start
        flags = {DATA: READ_WRITE, CODE: READ_EXECUTE}.get(permissions, READ)
        if permissions == DATA and not kernel.system.from_freebsd:
            yield from _split_at_untouched(kernel, start, kernel.memory.read(start, size))
        elif permissions == DATA or start <= kernel.trampoline < end:
            yield Segment(PT_LOAD, flags, start, size, kernel.memory.read(start, size))
        elif kernel.system is NETBSD:
            yield Segment(PT_LOAD, flags, start, size, b"")


def _file_header(kernel: Kernel, segments: int) -> bytes:
    osabi = ELFOSABI_FREEBSD if kernel.system is FREEBSD else 0
    ident = (b"\x7fELF" + bytes([kernel.by_word(2, 1), 1, 1, osabi])).ljust(16, b"\0")
    size, entry_size = kernel.by_word(64, 52), kernel.by_word(56, 32)
    fields = (ET_CORE, kernel.cpu.elf_machine, 1, 0, size, 0, 0, size, entry_size, segments)
    return ident + kernel.memory.pack("HHI3WI3H6x", *fields)


def _program_header(kernel: Kernel, segment: Segment, offset: int) -> bytes:
    place = (offset, segment.address, 0, len(segment.data), segment.size)
    alignment = PAGE if segment.kind == PT_LOAD else 4
    if kernel.cpu.word == 8:
        return kernel.memory.pack("II6Q", segment.kind, segment.flags, *place, alignment)
    return kernel.memory.pack("8I", segment.kind, *place, segment.flags, alignment)


def write(kernel: Kernel, death: Death, path: Path) -> None:
    note = Segment(PT_NOTE, READ, 0, 0, notes.pack(kernel, death))
    aligned = kernel.system.from_freebsd
    segments = [note, *_loads(kernel)] if aligned else [*_loads(kernel), note]
    headers = [_file_header(kernel, len(segments))]
    offset = len(headers[0]) + len(segments) * kernel.by_word(56, 32)
    with path.open("wb") as core:
        for segment in segments:
            if aligned and segment is not note:
                offset = page_up(offset)
            headers.append(_program_header(kernel, segment, offset))
            for at in range(0, len(segment.data), PAGE):
                if (page := segment.data[at : at + PAGE]) != ZERO_PAGE:
                    core.seek(offset + at)
                    core.write(page)
            offset += len(segment.data)
        core.truncate(offset)
        core.seek(0)
        core.write(b"".join(headers))
