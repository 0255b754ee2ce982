"""The notes of each system's core. Floating-point registers are left zero."""

import os
import struct
from collections.abc import Iterator

from .abi import DRAGONFLY, FREEBSD, NETBSD, PID
from .kernel import Kernel, Thread
from .signals import Death, pack_siginfo

Note = tuple[str, int, bytes]  # owner, type, content

FP_SIZE = {"amd64": 512, "386": 176, "arm64": 528, "arm": 264}
NO_INFORMATION = 32767
PL_FLAG_SI = 0x20
KINFO_VMENTRY_SIZE = 1160


def _name(kernel: Kernel) -> bytes:
    return kernel.program.name.encode()


def _threads(kernel: Kernel, death: Death) -> Iterator[tuple[Thread, bytes, bytes]]:
    """Each thread with its general and floating-point registers, the dying one first."""
    for thread in sorted(kernel.threads, key=lambda thread: thread is not death.thread):
        with kernel.switched_to(thread):
            registers = kernel.cpu.pack_registers(kernel.target.note_registers)
        yield thread, registers, bytes(FP_SIZE[kernel.target.arch])


def _prpsinfo(kernel: Kernel) -> bytes:
    at, size = kernel.by_word, kernel.by_word(120, 112)
    is_freebsd = kernel.system is FREEBSD
    command = " ".join(kernel.arguments).encode() if is_freebsd else _name(kernel)
    return kernel.record(
        size,
        {
            0: ("i", 1),
            at(8, 4): ("W", size),
            at(16, 8): ("16s", _name(kernel)),
            at(33, 25): ("80s", command),
            at(116, 108): ("i", PID if is_freebsd else 0),
        },
    )


def _prstatus(kernel: Kernel, death: Death, thread: Thread, registers: bytes, fp: bytes) -> bytes:
    release = 1400000 if kernel.system is FREEBSD else 600400
    sizes = (kernel.by_word(48, 28) + len(registers), len(registers), len(fp))
    head = kernel.memory.pack("4W3i", 1, *sizes, release, death.signal.number, thread.id)
    return head.ljust(kernel.by_word(48, 28), b"\0") + registers


def _sized(content: bytes, element_size: int | None = None) -> bytes:
    return struct.pack("<i", element_size or len(content)) + content


def _lwpinfo(kernel: Kernel, death: Death, thread: Thread) -> bytes:
    at, signalled = kernel.by_word, thread is death.thread
    info = pack_siginfo(kernel, death.signal) if signalled else b""
    return kernel.record(
        at(160, 140),
        {
            0: ("i", thread.id),
            4: ("i", signalled),
            8: ("i", PL_FLAG_SI if signalled else 0),
            12: ("16s", kernel.pack_sigset(thread.mask)),
            28: ("16s", kernel.pack_sigset(sum(1 << number - 1 for number in thread.pending))),
            at(48, 44): (f"{len(info)}s", info),
            at(128, 108): ("20s", _name(kernel)),
        },
    )


def _file_map(kernel: Kernel) -> bytes:
    path = os.fsencode(kernel.program)
    size = (136 + len(path) + 8) & ~7
    entries = []
    for start, end, offset, flags in kernel.image:
        protection = 1 | flags & 2 | (flags & 1) << 2
        head = struct.pack("<iiQQQ24xi", size, 2, start, end, offset, protection)
        entries.append((head.ljust(136, b"\0") + path).ljust(size, b"\0"))
    return b"".join(entries)


def _freebsd(kernel: Kernel, death: Death) -> Iterator[Note]:
    yield "FreeBSD", 3, _prpsinfo(kernel)
    for thread, registers, fp in _threads(kernel, death):
        yield "FreeBSD", 1, _prstatus(kernel, death, thread, registers, fp)
        yield "FreeBSD", 2, fp
        yield "FreeBSD", 7, _name(kernel).ljust(24, b"\0")
        yield "FreeBSD", 17, _sized(_lwpinfo(kernel, death, thread))
    yield "FreeBSD", 10, _sized(_file_map(kernel), KINFO_VMENTRY_SIZE)
    yield "FreeBSD", 16, _sized(kernel.auxv, 2 * kernel.cpu.word)


def _dragonfly(kernel: Kernel, death: Death) -> Iterator[Note]:
    yield "CORE", 3, _prpsinfo(kernel)
    for thread, registers, fp in _threads(kernel, death):
        yield "CORE", 1, _prstatus(kernel, death, thread, registers, fp)
        yield "CORE", 2, fp


def _netbsd(kernel: Kernel, death: Death) -> Iterator[Note]:
    head = (1, 160, death.signal.number, NO_INFORMATION)
    tail = (PID, len(kernel.threads), _name(kernel), death.thread.id)
    yield "NetBSD-CORE", 1, struct.pack("<4i64xi36xi32si", *head, *tail)
    yield "NetBSD-CORE", 2, kernel.auxv
    general, floating = {"arm64": (32, 34), "arm": (33, 37)}.get(kernel.target.arch, (33, 35))
    for thread, registers, fp in _threads(kernel, death):
        yield f"NetBSD-CORE@{thread.id}", general, registers
        yield f"NetBSD-CORE@{thread.id}", floating, fp


def _openbsd(kernel: Kernel, death: Death) -> Iterator[Note]:
    procinfo = struct.pack("<4i16xi36x32s", 1, 104, death.signal.number, 0, PID, _name(kernel))
    yield "OpenBSD", 10, procinfo
    yield "OpenBSD", 11, kernel.auxv
    for thread, registers, fp in _threads(kernel, death):
        yield f"OpenBSD@{thread.id}", 20, registers
        yield f"OpenBSD@{thread.id}", 21, fp


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def pack(kernel: Kernel, death: Death) -> bytes:
    writers = {FREEBSD.name: _freebsd, DRAGONFLY.name: _dragonfly, NETBSD.name: _netbsd}
    packed = b""
    for owner, kind, content in writers.get(kernel.system.name, _openbsd)(kernel, death):
        packed += struct.pack("<III", len(owner) + 1, len(content), kind)
        packed += _padded(owner.encode() + b"\0") + _padded(content)
    return packed
