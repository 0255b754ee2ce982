"""The four CPUs, on the Unicorn emulator: registers by name, calls, traps and thread pointers."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

import unicorn as uc
from unicorn import arm64_const, arm_const, x86_const

from ..process import LabError
from .memory import PAGE, Memory

MAX_ARGUMENTS = 7
ARM_YIELD = 0xE320F001


@dataclass(frozen=True)
class Fault:
    address: int
    mapped: bool


class SystemCall:
    """The thread has just executed a system call instruction."""


class Cpu:
    """Besides its own names, each CPU knows "pc", "sp", "flags" and "tls"."""

    word: int
    elf_machine: int
    engine_kind: tuple[int, int]
    constants: ModuleType
    prefix: str
    aliases: dict[str, str]
    argument_registers: tuple[str, ...]
    results: tuple[str, str]
    carry: int  # the flag by which a system call reports an error
    trap: bytes  # a system call instruction
    ret: bytes
    trap_interrupt: int | None = None
    pushes_return = False

    def __init__(self) -> None:
        self.engine = uc.Uc(*self.engine_kind)
        self.engine.ctl_set_tlb_mode(uc.UC_TLB_VIRTUAL)
        self.memory = Memory(self.engine, self.word)
        self._event: Fault | SystemCall | None = None
        self.engine.hook_add(uc.UC_HOOK_INTR, self._on_interrupt)
        self.engine.hook_add(uc.UC_HOOK_MEM_INVALID, self._on_fault)

    def _register(self, name: str) -> int:
        number: int = getattr(self.constants, self.prefix + self.aliases.get(name, name).upper())
        return number

    def __getitem__(self, name: str) -> int:
        return 0 if name == "-" else int(self.engine.reg_read(self._register(name)))

    def __setitem__(self, name: str, value: int) -> None:
        if name not in ("-", "cs", "ss"):
            self.engine.reg_write(self._register(name), value % (1 << 8 * self.word))

    def _on_trap(self, *_: object) -> None:
        self._event = SystemCall()
        self.engine.emu_stop()

    def _on_interrupt(self, _engine: object, number: int, _data: object) -> None:
        if number != self.trap_interrupt:
            raise LabError(f"CPU exception {number} at {self['pc']:#x} is not emulated")
        self._on_trap()

    def _on_fault(self, _engine: object, access: int, address: int, *_: object) -> bool:
        protected = (uc.UC_MEM_READ_PROT, uc.UC_MEM_WRITE_PROT, uc.UC_MEM_FETCH_PROT)
        self._event = self._event or Fault(address, mapped=access in protected)
        return False

    def _has_yielded(self) -> bool:
        """Unicorn reports 32-bit Arm's YIELD as an invalid instruction, having executed it."""
        return self.memory.get("I", self["pc"] - 4)[0] == ARM_YIELD

    def run(self, instructions: int) -> Fault | SystemCall | None:
        self._event = None
        try:
            self.engine.emu_start(self["pc"], until=1, count=instructions)
        except uc.UcError as error:
            if self._event is None and not self._has_yielded():
                raise LabError(f"{error} at {self['pc']:#x}") from error
        return self._event

    def pack_registers(self, names: str) -> bytes:
        return b"".join(self.memory.pack("W", self[name]) for name in names.split())

    def load_registers(self, names: str, address: int) -> None:
        order = names.split()
        for name, value in zip(order, self.memory.get(f"{len(order)}W", address), strict=True):
            self[name] = value

    def enter(self, function: int, arguments: Sequence[int], sp: int, return_to: int = 0) -> None:
        """Sets the state in which a C function starts."""
        in_registers = len(self.argument_registers)
        for name, value in zip(self.argument_registers, arguments, strict=False):
            self[name] = value
        if self.pushes_return:
            stacked = [return_to, *arguments[in_registers:]]
            self.memory.put(f"{len(stacked)}W", sp, *stacked)
        else:
            self["lr"] = return_to
        self["pc"], self["sp"] = function, sp

    def aligned_stack(self, top: int) -> int:
        """The highest stack pointer below TOP with which a function may start."""
        return (top & ~15) - (self.word if self.pushes_return else 0)

    def arguments(self) -> list[int]:
        """The arguments of the C function that is starting."""
        values = [self[name] for name in self.argument_registers]
        stack = self["sp"] + (self.word if self.pushes_return else 0)
        return [*values, *self.memory.get(f"{MAX_ARGUMENTS - len(values)}W", stack)]

    def system_call(self, numbered_in_code: bool) -> tuple[int, list[int]]:
        """The number and arguments of the call. NetBSD on Arm has the number in the instruction."""
        raise NotImplementedError


class Amd64(Cpu):
    word, elf_machine, engine_kind = 8, 62, (uc.UC_ARCH_X86, uc.UC_MODE_64)
    constants, prefix = x86_const, "UC_X86_REG_"
    aliases = {"pc": "rip", "sp": "rsp", "flags": "eflags", "tls": "fs_base"}
    argument_registers = ("rdi", "rsi", "rdx", "rcx", "r8", "r9")
    results, carry, pushes_return = ("rax", "rdx"), 1, True
    trap, ret = b"\x0f\x05", b"\xc3"

    def __init__(self) -> None:
        super().__init__()
        self.engine.hook_add(uc.UC_HOOK_INSN, self._on_trap, aux1=x86_const.UC_X86_INS_SYSCALL)

    def system_call(self, numbered_in_code: bool) -> tuple[int, list[int]]:
        return self["eax"], [self[name] for name in ("rdi", "rsi", "rdx", "r10", "r8", "r9")]


class I386(Cpu):
    word, elf_machine, engine_kind = 4, 3, (uc.UC_ARCH_X86, uc.UC_MODE_32)
    constants, prefix = x86_const, "UC_X86_REG_"
    aliases = {"pc": "eip", "sp": "esp", "flags": "eflags"}
    argument_registers = ()
    results, carry, pushes_return = ("eax", "edx"), 1, True
    trap, ret, trap_interrupt = b"\xcd\x80", b"\xc3", 0x80

    def __init__(self) -> None:
        super().__init__()
        self._descriptors = 0
        self._ldt = self.memory.allocate(PAGE)
        self.engine.reg_write(x86_const.UC_X86_REG_LDTR, (0, self._ldt, PAGE - 1, 0))
        # Unicorn starts with a stack segment that turns 16-bit once any other is loaded.
        self.engine.reg_write(x86_const.UC_X86_REG_SS, self._selector(base=0))

    def add_descriptor(self, descriptor: bytes) -> int:
        """Adds a segment to the local descriptor table and returns its index."""
        self._descriptors += 1
        self.memory.write(self._ldt + 8 * self._descriptors, descriptor)
        return self._descriptors

    def _selector(self, base: int) -> int:
        """Adds a 4 GiB writable data segment."""
        low, middle, high = base & 0xFFFF, base >> 16 & 0xFF, base >> 24
        descriptor = struct.pack("<HHBBBB", 0xFFFF, low, middle, 0x92, 0xCF, high)
        return self.add_descriptor(descriptor) << 3 | 4

    def __getitem__(self, name: str) -> int:
        if name != "tls":
            return super().__getitem__(name)
        low, middle, high = self.memory.get("2xHB2xB", self._ldt + (self["gs"] & ~7))
        return high << 24 | middle << 16 | low

    def __setitem__(self, name: str, value: int) -> None:
        if name == "tls":
            name, value = "gs", self._selector(value)
        super().__setitem__(name, value)

    def system_call(self, numbered_in_code: bool) -> tuple[int, list[int]]:
        return self["eax"], self.arguments()


class Arm64(Cpu):
    word, elf_machine, engine_kind = 8, 183, (uc.UC_ARCH_ARM64, uc.UC_MODE_ARM)
    constants, prefix = arm64_const, "UC_ARM64_REG_"
    aliases = {"flags": "nzcv", "tls": "tpidr_el0"}
    argument_registers = tuple(f"x{n}" for n in range(MAX_ARGUMENTS))
    results, carry = ("x0", "x1"), 1 << 29
    trap, ret, trap_interrupt = struct.pack("<I", 0xD4000001), struct.pack("<I", 0xD65F03C0), 2

    def system_call(self, numbered_in_code: bool) -> tuple[int, list[int]]:
        immediate = self.memory.get("I", self["pc"] - 4)[0] >> 5 & 0xFFFF
        return (immediate or self["x17"]) if numbered_in_code else self["x8"], self.arguments()


class Arm(Cpu):
    word, elf_machine, engine_kind = 4, 40, (uc.UC_ARCH_ARM, uc.UC_MODE_ARM)
    constants, prefix = arm_const, "UC_ARM_REG_"
    aliases = {"flags": "apsr", "tls": "c13_c0_3"}
    argument_registers = ("r0", "r1", "r2", "r3")
    results, carry = ("r0", "r1"), 1 << 29
    trap, ret, trap_interrupt = struct.pack("<I", 0xEF000000), struct.pack("<I", 0xE12FFF1E), 2

    def __init__(self) -> None:
        super().__init__()
        self["fpexc"] = 1 << 30  # turns floating point on

    def system_call(self, numbered_in_code: bool) -> tuple[int, list[int]]:
        arguments = self.arguments()
        if not numbered_in_code:
            return self["r7"], arguments
        immediate = self.memory.get("I", self["pc"] - 4)[0] & 0xFFFFF
        return (immediate, arguments) if immediate else (arguments[0], arguments[1:])


CPUS: dict[str, type[Cpu]] = {"amd64": Amd64, "386": I386, "arm64": Arm64, "arm": Arm}
