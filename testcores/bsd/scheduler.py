"""Runs the threads in turn, on a simulated clock, until a signal dumps core."""

from ..process import LabError
from . import signals
from .cpus import Fault
from .kernel import Blocked, Kernel, Signal, Thread
from .signals import Death
from .syscalls import SECOND, Syscalls

SLICE_INSTRUCTIONS = 100_000
SLICE_NANOSECONDS = 500_000
CALL_NANOSECONDS = 2_000
CALLS_PER_TURN = 50
TIME_LIMIT = 120 * SECOND


def _outcome(kernel: Kernel, blocked: Blocked) -> int | None:
    result = blocked.poll()
    if result is None and blocked.deadline is not None and kernel.now >= blocked.deadline:
        return blocked.on_timeout
    return result


def _step(kernel: Kernel, calls: Syscalls) -> bool:
    """Runs the current thread to its next event; false when its time slice is over."""
    event = kernel.cpu.run(SLICE_INSTRUCTIONS)
    kernel.now += CALL_NANOSECONDS if event else SLICE_NANOSECONDS
    if isinstance(event, Fault):
        code = signals.SEGV_ACCERR if event.mapped else signals.SEGV_MAPERR
        kernel.thread.pending[signals.SIGSEGV] = Signal(signals.SIGSEGV, code, event.address)
    elif event:
        result = calls.answer()
        if isinstance(result, Blocked):
            kernel.thread.blocked = result
        elif result is not None:
            kernel.finish_call(result)
    return event is not None


def _turn(kernel: Kernel, calls: Syscalls, thread: Thread, result: int | None) -> Death | None:
    with kernel.switched_to(thread):
        if result is not None:
            kernel.finish_call(result)
        for _ in range(CALLS_PER_TURN):
            if death := signals.deliver(kernel):
                return death
            if thread.blocked or not _step(kernel, calls):
                break
    return None


def run(kernel: Kernel) -> Death:
    calls = Syscalls(kernel)
    limit = kernel.now + TIME_LIMIT
    while kernel.now < limit:
        idle = True
        for thread in list(kernel.threads):
            result = _outcome(kernel, thread.blocked) if thread.blocked else None
            if not thread.blocked or result is not None or signals.deliverable(kernel, thread):
                idle = False
                if death := _turn(kernel, calls, thread, result):
                    return death
        if idle:
            deadlines = (t.blocked.deadline for t in kernel.threads if t.blocked)
            kernel.now = min(deadline or limit for deadline in deadlines)
    raise LabError(f"{kernel.program} did not crash in {TIME_LIMIT // SECOND} simulated seconds")
