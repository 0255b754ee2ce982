"""The system calls, and OpenBSD's libc functions, that a Go runtime needs.

Waits poll the word that they sleep on, so the calls that wake them have nothing to do.
"""

import random

from ..process import LabError
from . import signals
from .abi import DRAGONFLY, FREEBSD, NETBSD, PID
from .cpus import I386
from .kernel import ERRNO_IN_TLS, Action, Blocked, Kernel, Signal
from .memory import PAGE

ENOENT, EBADF, EAGAIN, ETIMEDOUT, ENOSYS = 2, 9, 35, 60, 78
INT = 0xFFFF_FFFF  # the upper half of a register that holds an int is undefined
CPU_COUNT = 4
SECOND = 10**9
BOOTED_AT = 1_700_000_000 * SECOND
THREAD_STACK_SIZE = 1 << 19
MAP_FIXED = 0x10
UMTX_WAKE = 16
NOTE_TRIGGER = 1 << 24
KEVENT_HEAD = 40  # bytes; covers a struct kevent through its udata on every target
RANDOM_FD, KQUEUE_FD, FIRST_PIPE_FD = 3, 4, 10
CTL_HW, HW_PAGESIZE, CTL_LOOKUP, MAXCPUS_OID = 6, 7, (0, 3), 999
NOTHING_TO_DO = frozenset(
    """close fcntl issetugid madvise setrlimit umtx_wakeup thrwakeup
    pthread_attr_init pthread_attr_destroy pthread_attr_setdetachstate""".split()  # noqa: SIM905
)

Result = int | Blocked | None  # None leaves the registers alone


class Syscalls:
    """A method sys_NAME answers the call NAME. A negative result is an error number."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.cpu = kernel.cpu
        self.memory = kernel.memory
        self.timespec = "ii" if (kernel.system, kernel.target.arch) == (FREEBSD, "386") else "qW"
        self.random = random.Random(0)
        self.pipes: dict[int, int] = {}  # bytes waiting, by reading descriptor
        self.watched: dict[int, bytes] = {}  # registered kevents, by descriptor
        self.triggered: list[bytes] = []

    def answer(self) -> Result:
        """Answers the call at which the current thread stopped."""
        system = self.kernel.system
        if name := self.kernel.stubs.get(self.cpu["pc"]):
            arguments = self.cpu.arguments()
        else:
            number, arguments = self.cpu.system_call(numbered_in_code=system is NETBSD)
            name = system.calls.get(number)
        handler = getattr(self, f"sys_{name}", None)
        if handler is None:
            return 0 if name in NOTHING_TO_DO else -ENOSYS
        result: Result = handler(*arguments[: handler.__code__.co_argcount - 1])
        return result

    # The process

    def sys_exit(self, status: int) -> Result:
        raise LabError(f"{self.kernel.program} exited {status & INT} without a core")

    def sys_getpid(self) -> Result:
        return PID

    def sys_getrlimit(self, _resource: int, out: int) -> Result:
        self.memory.put("QQ", out, 1024, 1024)
        return 0

    def sys_sysctl(self, name: int, depth: int, out: int, out_size: int) -> Result:
        path = self.memory.get(f"{depth & INT}I", name)
        if path == CTL_LOOKUP:  # Go looks up only kern.smp.maxcpus
            value = MAXCPUS_OID
        elif path[0] in (CTL_HW, MAXCPUS_OID):
            value = PAGE if path == (CTL_HW, HW_PAGESIZE) else CPU_COUNT
        else:
            return -ENOENT
        if out:
            self.memory.put("I", out, value)
        self.memory.put("W", out_size, 4)
        return 0

    def sys_cpuset_getaffinity(self) -> Result:
        mask = self.cpu.arguments()[self.kernel.by_word(4, 5)]  # it follows a 64-bit id
        self.memory.put("B", mask, (1 << CPU_COUNT) - 1)
        return 0

    def sys_mmap(self, hint: int, size: int, protection: int, flags: int) -> Result:
        # Go's hints never collide with anything here.
        address = hint or self.memory.reserve(size)
        if protection & INT:
            self.memory.map(address, size)
        elif flags & MAP_FIXED:
            self.memory.unmap(address, size)
        return address

    def sys_munmap(self, address: int, size: int) -> Result:
        self.memory.unmap(address, size)
        return 0

    # Files: /dev/urandom, standard output and error, pipes and the poller

    def sys_open(self, path: int) -> Result:
        return RANDOM_FD if self.memory.read(path, 12) == b"/dev/urandom" else -ENOENT

    def sys_read(self, fd: int, buffer: int, size: int) -> Result:
        fd, size = fd & INT, size & INT
        if fd == RANDOM_FD:
            self.memory.write(buffer, self.random.randbytes(size))
            return size
        if fd not in self.pipes:
            return -EBADF
        size = min(size, self.pipes[fd])
        self.pipes[fd] -= size
        return size or -EAGAIN

    def sys_write(self, fd: int, buffer: int, size: int) -> Result:
        fd, size = fd & INT, size & INT
        if fd in self.kernel.outputs:
            return self.kernel.outputs[fd].write(self.memory.read(buffer, size))
        if fd - 1 not in self.pipes:
            return -EBADF
        self.pipes[fd - 1] += size
        return size

    def sys_pipe2(self, out: int) -> Result:
        fd = FIRST_PIPE_FD + 2 * len(self.pipes)
        self.pipes[fd] = 0
        if self.kernel.system is DRAGONFLY:
            self.cpu[self.cpu.results[1]] = fd + 1
            return fd
        self.memory.put("ii", out, fd, fd + 1)
        return 0

    def sys_kqueue(self) -> Result:
        return KQUEUE_FD

    def _register(self, event: int) -> None:
        fflags = event + self.cpu.word + (8 if self.kernel.system is NETBSD else 4)
        if self.memory.get("I", fflags)[0] & NOTE_TRIGGER:
            self.triggered = [self.memory.read(event, KEVENT_HEAD)]
        else:
            self.watched[self.memory.get("W", event)[0]] = self.memory.read(event, KEVENT_HEAD)

    def sys_kevent(
        self, _fd: int, changes: int, _n: int, out: int, _room: int, wait: int
    ) -> Result:
        def poll() -> int | None:
            ready = [event for fd, event in self.watched.items() if self.pipes.get(fd)]
            if not ready and not self.triggered:
                return None
            self.memory.write(out, (ready or self.triggered).pop())
            return 1

        if changes:
            self._register(changes)  # Go lists the read filter first, and no other can fire
        return Blocked(poll, self._after(wait)) if out else 0

    # Time and waiting

    def _nanoseconds(self, timespec: int) -> int:
        seconds, nanoseconds = self.memory.get(self.timespec, timespec)
        return seconds * SECOND + nanoseconds

    def _after(self, timespec: int) -> int | None:
        return self.kernel.now + self._nanoseconds(timespec) if timespec else None

    def _until_changed(self, address: int, value: int, deadline: int | None, error: int) -> Blocked:
        def poll() -> int | None:
            return 0 if self.memory.get("I", address)[0] != value & INT else None

        return Blocked(poll, deadline, error)

    def sys_clock_gettime(self, clock: int, out: int) -> Result:
        now = self.kernel.now + (0 if clock & INT else BOOTED_AT)
        self.memory.put(self.timespec, out, *divmod(now, SECOND))
        return 0

    def sys_nanosleep(self, duration: int) -> Result:
        return Blocked(deadline=self._after(duration))

    def sys_usleep(self, microseconds: int) -> Result:
        return Blocked(deadline=self.kernel.now + (microseconds & INT) * 1000)

    def sys_sched_yield(self) -> Result:
        return Blocked(deadline=self.kernel.now)

    def sys_umtx_op(self, address: int, mode: int, value: int, _size: int, wait: int) -> Result:
        if mode & INT == UMTX_WAKE:
            return 0
        return self._until_changed(address, value, self._after(wait), -ETIMEDOUT)

    def sys_umtx_sleep(self, address: int, value: int, microseconds: int) -> Result:
        deadline = self.kernel.now + (microseconds & INT) * 1000 if microseconds & INT else None
        return self._until_changed(address, value, deadline, -EAGAIN)

    def sys_thrsleep(self, _id: int, _clock: int, until: int, _lock: int, abort: int) -> Result:
        deadline = self._nanoseconds(until) if until else None
        return self._until_changed(abort, 0, deadline, EAGAIN)  # it returns errors, as pthreads do

    def sys_lwp_park(self, _clock: int, _flags: int, wait: int) -> Result:
        thread = self.kernel.thread

        def poll() -> int | None:
            woken, thread.unparked = thread.unparked, False
            return 0 if woken else None

        return Blocked(poll, self._after(wait), -ETIMEDOUT)

    def sys_lwp_unpark(self, thread_id: int) -> Result:
        self.kernel.find(thread_id & INT).unparked = True
        return 0

    # Threads

    def _start(self, function: int, argument: int, stack_top: int, tls: int = 0) -> Result:
        with self.kernel.new_thread(self.kernel.thread.mask):
            self.cpu.enter(function, [argument], self.cpu.aligned_stack(stack_top - 64))
            if tls:
                self.cpu["tls"] = tls
        return 0

    def sys_thr_new(self, parameters: int) -> Result:
        function, argument, stack, size, tls = self.memory.get("5W", parameters)
        return self._start(function, argument, stack + size, tls)

    def sys_lwp_start(self, parameters: int) -> Result:
        return self._start(*self.memory.get("3W", parameters))

    def sys_pthread_create(self, _out: int, _attributes: int, start: int, argument: int) -> Result:
        stack = self.memory.allocate(THREAD_STACK_SIZE)
        return self._start(start, argument, stack + THREAD_STACK_SIZE)

    def sys_pthread_attr_getstacksize(self, _attributes: int, out: int) -> Result:
        self.memory.put("W", out, THREAD_STACK_SIZE)
        return 0

    def sys_getcontext(self, out: int) -> Result:
        self.memory.write(out, signals.pack_context(self.kernel))
        return 0

    def sys_lwp_create(self, context: int, _flags: int, out: int) -> Result:
        mask = self.kernel.read_sigset(context + self.kernel.target.context.mask)
        with self.kernel.new_thread(mask) as thread_id:
            signals.load_context(self.kernel, context)
            self.memory.put("i", out, thread_id)
        return 0

    def sys_getthrid(self) -> Result:
        return self.kernel.thread.id

    def sys_thr_self(self, out: int) -> Result:
        self.memory.put("W", out, self.kernel.thread.id)
        return 0

    def sys_errno(self) -> Result:
        return self.cpu["tls"] + ERRNO_IN_TLS

    def sys_lwp_setprivate(self, base: int) -> Result:
        self.cpu["tls"] = base
        return 0

    def sys_set_tls_area(self, _which: int, area: int) -> Result:
        return self.sys_lwp_setprivate(*self.memory.get("W", area))

    def sys_sysarch(self, operation: int, parameters: int) -> Result:
        if isinstance(self.cpu, I386):  # i386_set_ldt(first, descriptors, count)
            return self.cpu.add_descriptor(
                self.memory.read(self.memory.get("3W", parameters)[1], 8)
            )
        return self.sys_set_tls_area(operation, parameters)

    # Signals

    def sys_sigaction(self, number: int, new: int, old: int, trampoline: int) -> Result:
        kernel, word = self.kernel, self.cpu.word
        size = word + 4 + kernel.system.sigset_size
        if old:
            self.memory.write(old, kernel.actions.get(number & INT, Action()).raw or bytes(size))
        if new:
            kernel.actions[number & INT] = Action(
                handler=self.memory.get("W", new)[0],
                mask=kernel.read_sigset(new + word + (4 if kernel.system.from_freebsd else 0)),
                trampoline=trampoline if kernel.system is NETBSD else kernel.trampoline,
                raw=self.memory.read(new, size),
            )
        return 0

    def sys_sigprocmask(self, how: int, new: int, old: int) -> Result:
        thread = self.kernel.thread
        before = thread.mask
        if new:
            given = self.kernel.read_sigset(new)
            block, unblock, replace = before | given, before & ~given, given
            thread.mask = (block, unblock, replace)[(how & INT) - 1] & ~signals.UNBLOCKABLE
        if old:
            self.memory.write(old, self.kernel.pack_sigset(before))
        return 0

    sys_pthread_sigmask = sys_sigprocmask

    def sys_sigaltstack(self, new: int, old: int) -> Result:
        thread = self.kernel.thread
        if old:
            base, size, flags = thread.signal_stack
            self.memory.put("WWi", old, base, size, flags | signals.on_signal_stack(self.kernel))
        if new:
            thread.signal_stack = self.memory.get("WWi", new)
        return 0

    def sys_sigreturn(self) -> Result:
        signals.leave_handler(self.kernel)
        return None

    def sys_kill(self, _pid: int, number: int) -> Result:
        number &= INT
        self.kernel.pending[number] = Signal(number, self.kernel.system.code_sent_to_process)
        return 0

    def sys_thr_kill(self, thread_id: int, number: int) -> Result:
        signal = Signal(number & INT, self.kernel.system.code_sent_to_thread)
        self.kernel.find(thread_id & INT).pending[signal.number] = signal
        return 0

    sys_thrkill = sys_thr_kill

    def sys_lwp_kill(self, _pid: int, thread_id: int, number: int) -> Result:
        return self.sys_thr_kill(thread_id, number)
