"""Signal delivery: each system's siginfo, context and frame."""

from dataclasses import dataclass

from .abi import DRAGONFLY, NETBSD, OPENBSD, PID
from .kernel import SS_DISABLE, Action, Kernel, Signal, Thread

SIGSEGV = 11
SEGV_MAPERR, SEGV_ACCERR = 1, 2
SIG_DFL, SIG_IGN = 0, 1
DUMPS_CORE = (3, 4, 5, 6, 7, 8, 10, 11, 12)
UNBLOCKABLE = 1 << 8 | 1 << 16  # SIGKILL and SIGSTOP
RED_ZONE = 128
EINTR = 4


@dataclass(frozen=True)
class Death:
    thread: Thread
    signal: Signal


def pack_siginfo(kernel: Kernel, signal: Signal) -> bytes:
    system, is_386 = kernel.system, kernel.target.arch == "386"
    if system.from_freebsd:
        size, code, pid, address = kernel.by_word(80, 64), 8, 12, 24
    else:
        size, code = 128 if system is NETBSD or is_386 else 136, 4
        pid = address = 12 if is_386 else 16
    fields: dict[int, tuple[str, int | bytes]] = {0: ("i", signal.number), code: ("i", signal.code)}
    if signal.address is not None:
        fields[address] = ("W", signal.address)
    elif system not in (OPENBSD, DRAGONFLY):  # these two do not name the sender
        fields[pid] = ("i", PID)
    return kernel.record(size, fields)


def pack_context(kernel: Kernel) -> bytes:
    """The current thread's context."""
    layout = kernel.target.context
    registers = kernel.cpu.pack_registers(layout.registers)
    fields: dict[int, tuple[str, int | bytes]] = {
        layout.start: (f"{len(registers)}s", registers),
        layout.mask: (f"{kernel.system.sigset_size}s", kernel.pack_sigset(kernel.thread.mask)),
    }
    fields |= {offset: ("I", value) for offset, value in layout.constants.items()}
    if layout.tls is not None:
        fields[layout.tls] = ("W", kernel.cpu["tls"])
    return kernel.record(layout.size, fields)


def load_context(kernel: Kernel, address: int) -> int:
    """Loads the registers of a context, and returns its signal mask."""
    layout = kernel.target.context
    kernel.cpu.load_registers(layout.registers, address + layout.start)
    return kernel.read_sigset(address + layout.mask)


def on_signal_stack(kernel: Kernel) -> bool:
    base, size, flags = kernel.thread.signal_stack
    return not flags & SS_DISABLE and base <= kernel.cpu["sp"] < base + size


def _enter_handler(kernel: Kernel, signal: Signal, action: Action) -> None:
    cpu, thread, target = kernel.cpu, kernel.thread, kernel.target
    base, size, flags = thread.signal_stack
    top = cpu["sp"] - RED_ZONE if flags & SS_DISABLE or on_signal_stack(kernel) else base + size
    info, context = pack_siginfo(kernel, signal), pack_context(kernel)
    frame_size = max(target.siginfo + len(info), target.context_at + len(context))
    sp = cpu.aligned_stack(top - frame_size)
    info_address, context_address = sp + target.siginfo, sp + target.context_at
    kernel.memory.write(sp, bytes(frame_size))
    kernel.memory.write(info_address, info)
    kernel.memory.write(context_address, context)
    thread.signal_frames.append((context_address, cpu.engine.context_save()))
    thread.mask |= (action.mask | 1 << signal.number - 1) & ~UNBLOCKABLE
    if target.context_register:
        cpu[target.context_register] = context_address
    cpu.enter(action.handler, [signal.number, info_address, context_address], sp, action.trampoline)


def leave_handler(kernel: Kernel) -> None:
    """Floating-point state comes from a copy, since frames here have none."""
    address, interrupted = kernel.thread.signal_frames.pop()
    kernel.cpu.engine.context_restore(interrupted)
    kernel.thread.mask = load_context(kernel, address)


def deliverable(kernel: Kernel, thread: Thread) -> list[int]:
    return [n for n in (*thread.pending, *kernel.pending) if not thread.mask >> n - 1 & 1]


def deliver(kernel: Kernel) -> Death | None:
    """Gives the current thread one of its signals, if it has any."""
    thread = kernel.thread
    for number in deliverable(kernel, thread):
        signal = thread.pending.pop(number, None) or kernel.pending.pop(number)
        action = kernel.actions.get(number, Action())
        if action.handler == SIG_DFL and number in DUMPS_CORE:
            return Death(thread, signal)
        if action.handler not in (SIG_DFL, SIG_IGN):
            if thread.blocked:
                kernel.finish_call(-EINTR)
            _enter_handler(kernel, signal, action)
        break
    return None
