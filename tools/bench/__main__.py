"""Prints the table of docs/performance.md."""

import argparse
import os
import re
import shutil
import sys
from pathlib import Path

from testcores import LabError, MissingTool, go_command, toolchain

from .measure import Line
from .rows import EXTRA, ONE_SHAPE, USUAL, Row

PEERS = ("dlv", "viewcore", "grf", "pp")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _quantity(value: float, unit: str) -> str:
    if unit.startswith("s ") and value < 1:
        return f"{_number(value * 1000)} m{unit}"
    return f"{_number(value)} {unit}"


def _judge(line: Line, ours: float, theirs: float) -> tuple[str, str, bool]:
    """The ratio and the bar as text, and whether the bar is met."""
    if line.faster:
        return f"1/{_number(theirs / ours)}", f"1/{line.faster}", theirs >= line.faster * ours
    if line.within:
        return f"{ours / theirs:.2f}", f"{line.within}", ours <= line.within * theirs
    return f"{ours / theirs:.2f}", "", True


def _print_line(line: Line) -> bool:
    ours = line.ours()
    try:
        theirs = line.theirs()
        compared = _quantity(theirs, line.unit)
        ratio, bar, met = _judge(line, ours, theirs)
    except MissingTool as error:
        compared, ratio, bar, met = str(error), "", "", True
    bar += "" if met else " **missed**"
    cells = (line.task, _quantity(ours, line.unit), line.against, compared, ratio, bar)
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def _print_row(name: str, row: Row) -> bool:
    try:
        lines = list(row())  # all of them first, so that their commands take turns
    except MissingTool as error:
        print(f"| {name} | {error} | | | | |", flush=True)
        return True
    return all([_print_line(line) for line in lines])


def _peer(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        return f"{name} is absent"
    module = re.search(r"\tmod\t\S+\t(\S+)", go_command(["version", "-m", path]))
    return f"{name} {module[1]}" if module else name


def _setting() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    machine = f"{os.cpu_count()} cores of {model[1] if model else os.uname().machine}"
    tools = ", ".join([f"Go {toolchain.version(None)}", *map(_peer, PEERS)])
    return f"{machine}, {memory:.0f} GiB, {toolchain.host_target()}; {tools}."


def main() -> None:
    rows = USUAL | EXTRA | ONE_SHAPE
    parser = argparse.ArgumentParser(
        prog="python3 -m tools.bench",
        description="Measures build/gocore, or $GOCORE, beside the peers on PATH. Exits 1 if a bar "
        "is missed. `large` needs 16 GB each of memory and disk.",
    )
    about = (
        f"{', '.join(USUAL)} (the default); {', '.join(EXTRA)}; all; "
        f"or for every command on one shape, {', '.join(ONE_SHAPE)}"
    )
    parser.add_argument("rows", nargs="*", metavar="ROWS", help=about)
    chosen = parser.parse_args().rows or list(USUAL)
    if unknown := set(chosen) - {*rows, "all"}:
        parser.error(f"no such rows: {', '.join(unknown)}")
    print("| Task | gocore | Compared with | Its figure | Ratio | At most |")
    print("|---|--:|---|--:|--:|--:|")
    try:
        names = USUAL | EXTRA if "all" in chosen else chosen
        met = [_print_row(name, row) for name in names for row in rows[name]]
    except LabError as error:
        sys.exit(f"bench: {error}")
    print(f"\n{_setting()}")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
