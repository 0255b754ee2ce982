"""Runs inside gdb: lets a program take its signals, and dumps it at the one that would kill it."""

import re
from pathlib import Path

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]


def is_caught(pid: int, number: int) -> bool:
    masks = re.findall(r"Sig(?:Cgt|Ign):\s*(\w+)", Path(f"/proc/{pid}/status").read_text())
    return any(int(mask, 16) >> (number - 1) & 1 for mask in masks)


def main() -> None:
    gdb.execute("set disable-randomization off")
    gdb.execute("handle all nostop noprint pass")
    gdb.execute("handle SIGABRT SIGSEGV SIGBUS SIGILL SIGFPE stop")
    gdb.execute("run")
    while pid := gdb.selected_inferior().pid:
        if not is_caught(pid, int(gdb.parse_and_eval("$_siginfo.si_signo"))):
            gdb.execute("generate-core-file core")
            gdb.execute("kill")
            return
        gdb.execute("continue")


main()
