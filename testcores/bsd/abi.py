"""What differs between the BSDs and their CPUs, as tables. Offsets are in bytes."""

from dataclasses import dataclass, field


def _numbers(text: str) -> dict[int, str]:
    return {int(number): name for name, number in (pair.split("=") for pair in text.split())}


@dataclass(frozen=True)
class System:
    name: str
    calls: dict[int, str]
    first_thread_id: int
    sigset_size: int = 16
    code_sent_to_process: int = 0
    code_sent_to_thread: int = 0
    from_freebsd: bool = False  # siginfo, sigaction and the core's notes descend from FreeBSD's


PID = 4242
_ALL = """exit=1 read=3 write=4 open=5 close=6 getpid=20 kill=37 munmap=73 madvise=75 fcntl=92
    getrlimit=194 setrlimit=195 sysctl=202 """
_FREEBSD_4 = """sigaltstack=53 clock_gettime=232 nanosleep=240 issetugid=253 sched_yield=331
    sigprocmask=340 kqueue=362 kevent=363 """
_FREEBSD = """sysarch=165 sigaction=416 sigreturn=417 thr_self=432 thr_kill=433 umtx_op=454
    thr_new=455 mmap=477 cpuset_getaffinity=487 pipe2=542 kevent=560"""
_DRAGONFLY = """mmap=197 sigaction=342 umtx_sleep=469 umtx_wakeup=470 set_tls_area=472
    lwp_start=495 getthrid=496 lwp_kill=497 pipe2=538"""
_NETBSD = """mmap=197 sigaltstack=281 sigprocmask=293 issetugid=305 getcontext=307 sigreturn=308
    lwp_create=309 getthrid=311 lwp_setprivate=317 thr_kill=318 lwp_unpark=321 sigaction=340
    kqueue=344 sched_yield=350 clock_gettime=427 nanosleep=430 kevent=435 pipe2=453 lwp_park=478"""

FREEBSD = System(
    "freebsd",
    _numbers(_ALL + _FREEBSD_4 + _FREEBSD),
    first_thread_id=100100,
    code_sent_to_process=0x10001,
    code_sent_to_thread=0x10007,
    from_freebsd=True,
)
DRAGONFLY = System("dragonfly", _numbers(_ALL + _FREEBSD_4 + _DRAGONFLY), 1, from_freebsd=True)
NETBSD = System("netbsd", _numbers(_ALL + _NETBSD), first_thread_id=PID, code_sent_to_thread=-5)
OPENBSD = System("openbsd", {}, first_thread_id=300100, sigset_size=4)  # Go calls its libc


@dataclass(frozen=True)
class Context:
    """A ucontext or sigcontext. In lists of registers, "-" is a word that stays zero."""

    size: int
    mask: int
    start: int
    registers: str
    tls: int | None = None
    constants: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Target:
    """`siginfo` and `context_at` are relative to the stack pointer on entry to a handler."""

    system: System
    arch: str
    note_registers: str
    context: Context
    siginfo: int
    context_at: int
    context_register: str | None = None  # where the trampoline expects to find the context

    @property
    def word(self) -> int:
        return 4 if self.arch in ("386", "arm") else 8


def _series(prefix: str, first: int, last: int) -> str:
    return " ".join(f"{prefix}{n}" for n in range(first, last + 1))


_R10_15 = _series("r", 10, 15)
_TRAP = "pc cs flags sp ss"
_FREEBSD_X64 = f"rdi rsi rdx rcx r8 r9 rax rbx rbp {_R10_15}"
_FREEBSD_X64_NOTE = f"r15 r14 r13 r12 r11 r10 r9 r8 rdi rsi rbp rbx rdx rcx rax - - {_TRAP}"
_FREEBSD_X64_CONTEXT = Context(880, 0, 24, f"{_FREEBSD_X64} - - - - {_TRAP}", 752, {216: 800})
_DRAGONFLY_X64 = f"{_FREEBSD_X64} - - - - - {_TRAP}"
_DRAGONFLY_CONTEXT = Context(1408, 0, 72, _DRAGONFLY_X64, constants={272: 1280})
_X64 = f"rdi rsi rdx rcx r8 r9 {_R10_15} rbp rbx rax"
_NETBSD_X64 = f"{_X64} - - - - - - {_TRAP}"
_OPENBSD_X64_NOTE = f"{_X64} sp pc flags cs ss - - - -"
_X86 = f"edi esi ebp - ebx edx ecx eax - - {_TRAP}"
_X86_NOTE = "eax ecx edx ebx sp ebp esi edi pc flags cs ss - - - -"
_FREEBSD_X86_CONTEXT = Context(704, 0, 36, _X86, 628, {96: 640})
_OPENBSD_X86 = f"edi esi ebp ebx edx ecx eax {_TRAP}"
_X0_29 = _series("x", 0, 29)
_ARM64 = f"{_X0_29} lr sp pc flags"
_OPENBSD_ARM64 = f"sp lr pc flags {_X0_29}"
_R0_12 = _series("r", 0, 12)
_ARM = f"{_R0_12} sp lr pc flags"
_OPENBSD_ARM = f"flags {_R0_12} sp lr - pc"

TARGETS = {
    f"{target.system.name}/{target.arch}": target
    for target in (
        Target(FREEBSD, "amd64", _FREEBSD_X64_NOTE, _FREEBSD_X64_CONTEXT, 904, 24),
        Target(FREEBSD, "386", f"- - - {_X86} -", _FREEBSD_X86_CONTEXT, 740, 36),
        Target(FREEBSD, "arm64", _ARM64, Context(960, 0, 16, _ARM64), 0, 80),
        Target(FREEBSD, "arm", _ARM, Context(260, 0, 16, _ARM), 0, 64),
        Target(NETBSD, "amd64", _NETBSD_X64, Context(784, 16, 56, _NETBSD_X64, 264), 8, 136, "r15"),
        Target(NETBSD, "386", _X86_NOTE, Context(776, 8, 52, _X86, 756), 16, 144),
        Target(NETBSD, "arm64", f"{_ARM64} tls", Context(944, 16, 64, _ARM64, 336), 0, 128, "x28"),
        Target(NETBSD, "arm", _ARM, Context(400, 8, 40, _ARM, 384), 0, 128, "r5"),
        Target(OPENBSD, "amd64", _OPENBSD_X64_NOTE, Context(232, 220, 0, _NETBSD_X64), 248, 8),
        Target(OPENBSD, "386", _X86_NOTE, Context(84, 68, 16, _OPENBSD_X86), 104, 20),
        Target(OPENBSD, "arm64", f"{_ARM64} tls", Context(288, 4, 8, _OPENBSD_ARM64), 840, 552),
        Target(OPENBSD, "arm", _ARM, Context(344, 4, 8, _OPENBSD_ARM), 360, 16),
        Target(DRAGONFLY, "amd64", _DRAGONFLY_X64, _DRAGONFLY_CONTEXT, 1480, 72),
    )
}
