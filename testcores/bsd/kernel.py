"""The state of the emulated process: its threads, clock, signal actions and stubs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from unicorn.unicorn import UcContext

from .abi import OPENBSD, Target
from .cpus import CPUS
from .memory import CODE, PAGE

SS_DISABLE = 4
STUB_SIZE = 16
ERRNO_IN_TLS = 1024


@dataclass(frozen=True)
class Signal:
    number: int
    code: int
    address: int | None = None  # None for a signal that was sent


@dataclass(frozen=True)
class Action:
    handler: int = 0
    mask: int = 0
    trampoline: int = 0
    raw: bytes = b""


@dataclass(frozen=True)
class Blocked:
    """A system call that returns later: `poll` gives its result, or None while there is none."""

    poll: Callable[[], int | None] = lambda: None
    deadline: int | None = None
    on_timeout: int = 0


@dataclass(eq=False)
class Thread:
    id: int
    state: UcContext
    mask: int = 0
    pending: dict[int, Signal] = field(default_factory=dict)
    signal_stack: tuple[int, ...] = (0, 0, SS_DISABLE)
    signal_frames: list[tuple[int, UcContext]] = field(default_factory=list)
    blocked: Blocked | None = None
    unparked: bool = False


class Kernel:
    """One emulated CPU carries all threads; `thread` is the one whose registers it holds."""

    thread: Thread

    def __init__(self, target: Target, program: Path, outputs: dict[int, BinaryIO]) -> None:
        self.target = target
        self.system = target.system
        self.program = program
        self.outputs = outputs
        self.cpu = CPUS[target.arch]()
        self.memory = self.cpu.memory
        self.now = 1000 * 10**9  # nanoseconds since boot
        self.threads: list[Thread] = []
        self.pending: dict[int, Signal] = {}
        self.actions: dict[int, Action] = {}
        self.arguments: list[str] = []
        self.auxv = b""
        self.image: list[tuple[int, int, int, int]] = []  # start, end, file offset, ELF flags
        self.stubs: dict[int, str] = {}
        self.trampoline = self.add_stubs(["sigreturn"])["sigreturn"]

    def add_stubs(self, names: list[str]) -> dict[str, int]:
        """Makes C functions that trap into the named calls, and returns their addresses."""
        page = self.memory.allocate(max(PAGE, STUB_SIZE * len(names)), CODE)
        addresses = {name: page + STUB_SIZE * (n + 1) for n, name in enumerate(names)}
        for name, address in addresses.items():
            self.memory.write(address, self.cpu.trap + self.cpu.ret)
            self.stubs[address + len(self.cpu.trap)] = name
        return addresses

    @contextmanager
    def new_thread(self, mask: int) -> Iterator[int]:
        """Yields a new thread's id; the registers set meanwhile become that thread's."""
        creator = self.cpu.engine.context_save()
        thread_id = self.system.first_thread_id + len(self.threads)
        if self.system is OPENBSD:  # libc owns thread-local storage there
            self.cpu["tls"] = self.memory.allocate(PAGE) + PAGE // 2
        yield thread_id
        self.threads.append(Thread(thread_id, self.cpu.engine.context_save(), mask))
        self.cpu.engine.context_restore(creator)

    def find(self, thread_id: int) -> Thread:
        return self.threads[thread_id - self.system.first_thread_id]

    @contextmanager
    def switched_to(self, thread: Thread) -> Iterator[None]:
        self.thread = thread
        self.cpu.engine.context_restore(thread.state)
        yield
        self.cpu.engine.context_update(thread.state)

    def finish_call(self, result: int) -> None:
        """Returns from the current thread's system call. A negative result is an error number."""
        cpu = self.cpu
        self.thread.blocked = None
        if self.system is not OPENBSD:
            cpu["flags"] = cpu["flags"] & ~cpu.carry | (cpu.carry if result < 0 else 0)
        elif result < 0:
            self.memory.put("i", cpu["tls"] + ERRNO_IN_TLS, -result)
        cpu[cpu.results[0]] = -1 if result < 0 and self.system is OPENBSD else abs(result)

    def read_sigset(self, address: int) -> int:
        return int.from_bytes(self.memory.read(address, self.system.sigset_size), "little")

    def pack_sigset(self, mask: int) -> bytes:
        return mask.to_bytes(self.system.sigset_size, "little")

    def record(self, size: int, fields: dict[int, tuple[str, int | bytes]]) -> bytes:
        """A zeroed struct of SIZE bytes with FIELDS, given as offset: (format, value), set."""
        data = bytearray(size)
        for offset, (layout, value) in fields.items():
            packed = self.memory.pack(layout, value)
            data[offset : offset + len(packed)] = packed
        return bytes(data)

    def by_word(self, on_64_bits: int, on_32_bits: int) -> int:
        return on_64_bits if self.cpu.word == 8 else on_32_bits
