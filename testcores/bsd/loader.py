"""What exec does: maps the program, binds its imports and starts its first thread."""

from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from unicorn import UC_PROT_READ

from ..launch import Launch
from .abi import FREEBSD, NETBSD
from .kernel import Kernel
from .memory import CODE, DATA, PAGE, page_up

STACK_SIZE = 1 << 20
PF_X, PF_W = 1, 2
AT_PHDR, AT_PAGESZ, AT_ENTRY, AT_EXECPATH, AT_HWCAP, AT_SUN_EXECNAME = 3, 6, 9, 15, 25, 2014
HWCAP_VFP3 = 1 << 6 | 1 << 13


def _map_segments(kernel: Kernel, elf: ELFFile) -> None:
    for segment in elf.iter_segments("PT_LOAD"):
        address, flags = segment["p_vaddr"], segment["p_flags"]
        start, end = address - address % PAGE, page_up(address + segment["p_memsz"])
        permissions = DATA if flags & PF_W else CODE if flags & PF_X else UC_PROT_READ
        kernel.memory.map(start, end - start, permissions)
        kernel.memory.write(address, segment.data())
        kernel.image.append((start, end, segment["p_offset"] - address % PAGE, flags))


def _bind_imports(kernel: Kernel, dynamic: DynamicSegment) -> None:
    """Stands in for OpenBSD's ld.so and libc: each import becomes a stub."""
    slots = {
        relocation["r_offset"]: dynamic.get_symbol(relocation["r_info_sym"]).name.lstrip("_")
        for relocation in dynamic.get_relocation_tables()["JMPREL"].iter_relocations()
    }
    stubs = kernel.add_stubs(list(slots.values()))
    for slot, name in slots.items():
        kernel.memory.put("W", slot, stubs[name])


def _auxiliary_vector(kernel: Kernel, elf: ELFFile, path: int) -> list[int]:
    headers = kernel.image[0][0] + elf["e_phoff"]
    vector = [AT_PHDR, headers, AT_PAGESZ, PAGE, AT_ENTRY, elf["e_entry"]]
    if kernel.system is FREEBSD:
        vector += [AT_EXECPATH, path, AT_HWCAP, HWCAP_VFP3 if kernel.target.arch == "arm" else 0]
    if kernel.system is NETBSD:
        vector += [AT_SUN_EXECNAME, path]
    return [*vector, 0, 0]


def _build_stack(kernel: Kernel, elf: ELFFile, variables: list[str]) -> int:
    memory = kernel.memory
    top = memory.allocate(STACK_SIZE) + STACK_SIZE

    def push(data: bytes) -> int:
        nonlocal top
        top = top - len(data) & ~15
        memory.write(top, data)
        return top

    argv = [push(word.encode() + b"\0") for word in kernel.arguments]
    envp = [push(word.encode() + b"\0") for word in variables]
    vector = _auxiliary_vector(kernel, elf, path=argv[0])
    kernel.auxv = memory.pack(f"{len(vector)}W", *vector)
    words = [len(argv), *argv, 0, *envp, 0]
    return push(memory.pack(f"{len(words)}W", *words) + kernel.auxv)


def load(kernel: Kernel, launch: Launch) -> None:
    kernel.arguments = [str(kernel.program), *launch.args]
    with kernel.program.open("rb") as file, kernel.new_thread(mask=0):
        elf = ELFFile(file)
        _map_segments(kernel, elf)
        for segment in elf.iter_segments():
            if isinstance(segment, DynamicSegment):
                _bind_imports(kernel, segment)
        cpu = kernel.cpu
        cpu["pc"], cpu["sp"] = elf["e_entry"], _build_stack(kernel, elf, launch.variables)
        if kernel.system.from_freebsd and cpu.argument_registers:
            cpu[cpu.argument_registers[0]] = cpu["sp"]
