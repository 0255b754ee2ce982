"""Real cores for other CPUs: boots a Debian kernel under QEMU and crashes the program there."""

import base64
import contextlib
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import builder, cache
from .launch import Launch
from .process import TIMEOUT, LabError, MissingTool, run, started, tool

GUEST = Path(__file__).parent / "guest"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
FILES = ("stdout.txt", "stderr.txt", "core")


@dataclass(frozen=True)
class Machine:
    debian_arch: str
    flavour: str
    qemu: str
    console: str
    suite: str = "bookworm"
    processors: int = 2


MACHINES = {
    "amd64": Machine("amd64", "amd64", "x86_64 -M pc -cpu Nehalem", "ttyS0"),
    "386": Machine("i386", "686-pae", "i386 -M pc", "ttyS0"),
    "arm64": Machine("arm64", "arm64", "aarch64 -M virt -cpu max,pauth-impdef=on", "ttyAMA0"),
    "arm": Machine("armhf", "armmp", "arm -M virt -cpu cortex-a15", "ttyAMA0"),
    "ppc64le": Machine("ppc64el", "powerpc64le", "ppc64 -M pseries,x-vof=on -cpu power9", "hvc0"),
    "s390x": Machine("s390x", "s390x", "s390x -M s390-ccw-virtio -cpu max", "ttysclp0"),
    "riscv64": Machine("riscv64", "riscv64", "riscv64 -M virt", "ttyS0", suite="trixie"),
    "mipsle": Machine("mipsel", "4kc-malta", "mipsel -M malta", "ttyS0", processors=1),
    "mips64le": Machine(
        "mips64el", "5kc-malta", "mips64el -M malta -cpu MIPS64R2-generic", "ttyS0", processors=1
    ),
}
# Debian has no kernel for these, so QEMU's user mode runs the program and writes the core.
USER_MODE = {"mips": "mips", "mips64": "mips64", "ppc64": "ppc64", "loong64": "loongarch64"}


def _private_apt(machine: Machine, scratch: Path) -> list[str]:
    """Options that point apt at the host's Debian mirror, with all its state in SCRATCH."""
    mirrors = run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]).split()
    if not mirrors:
        raise MissingTool("guest kernels come from Debian, and apt knows no Debian mirror")
    source = f"deb [signed-by={KEYRING}] {mirrors[0]} {machine.suite} main\n"
    (scratch / "sources.list").write_text(source)
    for folder in ("lists/partial", "cache/archives/partial"):
        (scratch / folder).mkdir(parents=True)
    settings = {
        "Dir::State::Lists": scratch / "lists",
        "Dir::State::status": "/dev/null",
        "Dir::Cache": scratch / "cache",
        "Dir::Etc::SourceList": scratch / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "APT::Architecture": machine.debian_arch,
        "APT::Architectures": machine.debian_arch,
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
    }
    return [f"-o{name}={value}" for name, value in settings.items()]


def _kernel(machine: Machine) -> Path:
    def download(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            apt = _private_apt(machine, scratch)
            run(["apt-get", *apt, "update"])
            depends = run(["apt-cache", *apt, "depends", f"linux-image-{machine.flavour}"])
            run(
                ["apt-get", *apt, "download", re.findall(r"linux-image-\d+\.\S+", depends)[0]],
                scratch,
            )
            # Stopping at the kernel saves unpacking the modules, which are most of the package.
            unpack = "dpkg-deb --fsys-tarfile *.deb | tar -x --occurrence --wildcards '*/vmlinu*'"
            run(["sh", "-c", unpack], scratch)
            shutil.copyfile(next(scratch.glob("boot/vmlinu*")), folder / "kernel")

    return cache.folder("kernels", machine.debian_arch, download) / "kernel"


def _terminated(words: Iterable[str]) -> str:
    return "".join(f"{word}\0" for word in words)


def _pack(scratch: Path, program: Path, launch: Launch, arch: str) -> Path:
    shutil.copy(builder.build(GUEST, variant="stripped", target=f"linux/{arch}"), scratch / "init")
    shutil.copy(program, scratch / "prog")
    (scratch / "args").write_text(_terminated(launch.args))
    (scratch / "env").write_text(_terminated(launch.variables))
    cpio = ["cpio", "-o", "-H", "newc", "-R", "0:0", "--quiet", "-O", "initrd"]
    run(cpio, scratch, stdin="init\nprog\nargs\nenv\n")
    return scratch / "initrd"


def _unpack(console: str, folder: Path) -> None:
    if "@@ done" not in console:
        said = [line for line in console.splitlines() if not line.startswith("@@")]
        raise LabError("the guest sent no core:\n" + "\n".join(said[-20:]))
    with contextlib.ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in FILES}
        for name, offset, piece in re.findall(r"^@@ (\S+) (\d+) ?(\S*)", console, re.M):
            files[name].seek(int(offset))
            if piece:
                files[name].write(zlib.decompress(base64.b64decode(piece)))
            else:
                files[name].truncate()


def _dump_in_user_mode(folder: Path, launch: Launch, arch: str) -> None:
    emulator = [tool(f"qemu-{USER_MODE[arch]}"), *(["-cpu", "power9"] if arch == "ppc64" else [])]
    # QEMU dies of the program's signal, but the filter keeps its own core small.
    script = 'ulimit -S -c hard; echo 0 >/proc/self/coredump_filter; exec "$@"'
    program = [tool("env"), "-i", *launch.variables, *emulator, "./prog", *launch.args]
    with started([tool("bash"), "--norc", "-c", script, "-", *program], folder, {}) as process:
        process.wait(TIMEOUT)
    cores = list(folder.glob("qemu_prog_*.core"))
    if not cores:
        raise LabError(f"QEMU left no core in {folder}")
    cores[0].replace(folder / "core")
    run(["fallocate", "--dig-holes", folder / "core"])


def dump(folder: Path, launch: Launch, arch: str) -> None:
    """Runs FOLDER/prog, which must be static, leaving core, stdout.txt and stderr.txt beside it."""
    if arch in USER_MODE:
        _dump_in_user_mode(folder, launch, arch)
        return
    if arch not in MACHINES:
        raise LabError(f"no guest for linux/{arch}; there are {', '.join(MACHINES)}")
    machine = MACHINES[arch]
    command = f"qemu-system-{machine.qemu} -accel tcg -m 512 -nodefaults -nic none".split()
    command += ["-smp", str(machine.processors)]
    tool(command[0])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        command += ["-display", "none", "-no-reboot", "-serial", "file:console"]
        command += ["-kernel", str(_kernel(machine))]
        command += ["-initrd", str(_pack(scratch, folder / "prog", launch, arch))]
        # The self-tests of the kernel's ciphers would take most of the boot.
        kernel_line = f"console={machine.console} loglevel=1 panic=-1 cryptomgr.notests"
        run([*command, "-append", kernel_line], scratch)
        _unpack((scratch / "console").read_text(errors="replace"), folder)
