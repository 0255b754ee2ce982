"""Minidumps of Windows programs: runs them under Wine, whose dbghelp writes the dump."""

import os
import tempfile
from pathlib import Path

from . import builder, cache
from .launch import Launch
from .process import TIMEOUT, LabError, run, started, tool

DUMPER = Path(__file__).parent / "dumper"
FULL_MEMORY = 0x1802  # a MINIDUMP_TYPE; 0 is the small dump that Windows writes by default

# Go needs this DLL since 1.21, and Wine 8 lacks it.
_RANDOM_NUMBERS = (
    "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
)


def _environment(prefix: Path) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(prefix),
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    }


def _make_prefix(prefix: Path) -> None:
    run(["wine", "wineboot", "--init"], env=_environment(prefix))
    run(["wineserver", "--wait"], env=_environment(prefix))
    library = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
    if library.exists():
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "exports.def").write_text(_RANDOM_NUMBERS)
        run(["as", "-o", "empty.o"], scratch)
        run(["objcopy", "-O", "pe-x86-64", "empty.o", "empty.obj"], scratch)
        link = ["ld", "-m", "i386pep", "--shared", "-e", "0", "exports.def", "empty.obj"]
        run([*link, "-o", library], scratch)


def dump(folder: Path, launch: Launch, arch: str) -> None:
    """Runs FOLDER/prog, leaving core, stdout.txt and stderr.txt beside it."""
    if arch != "amd64":
        raise LabError(f"Wine runs only windows/amd64 here, not windows/{arch}")
    wine = tool("wine")
    prefix = cache.folder("wine", "prefix", _make_prefix)
    dumper = builder.build(DUMPER, target="windows/amd64")
    kind = FULL_MEMORY if launch.coredump_filter is None else launch.coredump_filter
    for source, name in ((folder / "prog", "prog.exe"), (dumper, "dumper.exe")):
        cache.link_or_copy(source, folder / name)
    command = [wine, "dumper.exe", str(kind), "core", "./prog.exe", *launch.args]
    with started(command, folder, _environment(prefix) | dict(launch.env)) as process:
        if process.wait(TIMEOUT) != 0:
            said = (folder / "stderr.txt").read_text(errors="replace")[-2000:]
            raise LabError(f"Wine left no dump in {folder}:\n{said}")
    run(["fallocate", "--dig-holes", folder / "core"])
