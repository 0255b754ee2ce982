"""What a probe's DWARF, symbols and code say."""

import bisect
import functools
import json
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testcores import cache, go_command, process

from .probes import HERE, Probe

ROOT = HERE.parents[1]
SECTIONS = ("data", "bss", "noptrdata", "noptrbss")

Json = dict[str, Any]
Mention = tuple[str, int]  # a symbol, and an offset in it


@dataclass
class Facts:
    types: dict[str, Json]
    constants: dict[str, int]
    variables: dict[str, str]  # their types
    sections: dict[str, str]  # of each symbol that code mentions
    mentions: dict[str, dict[str, list[Mention]]]  # by function and section, in address order

    @functools.cached_property
    def users(self) -> dict[str, set[str]]:
        """The functions that mention each symbol."""
        users = defaultdict(set)
        for function, by_section in self.mentions.items():
            for mentions in by_section.values():
                for symbol, _ in mentions:
                    users[symbol].add(function)
        return users


def tool(name: str) -> Path:
    return Path(os.environ.get("GOCORE_BUILD", ROOT / "build")) / f"gocore-{name}"


@functools.cache
def dwarf_reader() -> Path:
    source = HERE / "dwarffacts"

    def build(folder: Path) -> None:
        go_command(["build", "-o", folder / "facts", "main.go"], cwd=source)

    return cache.folder("tool", f"facts-{cache.digest_tree(source)}", build) / "facts"


def _scannable(functions: Json) -> list[str]:
    """The runtime's functions that the line table knows by one plain name."""
    return [
        name
        for name in functions
        if name.startswith(("runtime.", "runtime/trace."))
        and "[" not in name
        and not name.endswith(".abi0")
        and f"{name}.abi0" not in functions
    ]


def _scan(binary: Path, symbols: Json, functions: Json) -> Json:
    bounds = {s: (symbols[f"runtime.{s}"][0], symbols[f"runtime.e{s}"][0]) for s in SECTIONS}
    placed = sorted((addr, size, name) for name, (addr, size) in symbols.items() if size)
    starts = [addr for addr, _, _ in placed]
    names = _scannable(functions)
    lowest, highest = min(bounds.values())[0], max(bounds.values())[1]
    ranges = "".join("{} {}\n".format(*functions[name]) for name in names)
    output = process.run([tool("operands"), binary, str(lowest), str(highest)], stdin=ranges)

    sections: Json = {}
    mentions: Json = {name: defaultdict(list) for name in names}
    for name, line in zip(names, output.splitlines(), strict=True):
        for addr in map(int, line.split()):
            start, size, symbol = placed[bisect.bisect(starts, addr) - 1]
            mention = (symbol, addr - start) if addr < start + size else ("", 0)
            for section in (s for s, (low, high) in bounds.items() if low <= addr < high):
                sections[mention[0]] = section
                mentions[name][section].append(mention)
    return {"sections": sections, "mentions": mentions}


def of_binary(binary: Path) -> Json:
    """All that dwarffacts prints."""
    facts: Json = json.loads(process.run([dwarf_reader(), binary]))
    return facts


def read(probe: Probe) -> Facts:
    binary, reader = probe.build(), dwarf_reader()

    def gather(folder: Path) -> None:
        facts = of_binary(binary)
        facts |= _scan(binary, facts.pop("symbols"), facts.pop("functions"))
        (folder / "facts.json").write_text(json.dumps(facts))

    code = [path.read_text() for path in (Path(__file__), ROOT / "analyzer/binary/code/operands.c")]
    folder = cache.folder("facts", f"{binary.parent.name}-{cache.digest(reader, code)}", gather)
    return Facts(**json.loads((folder / "facts.json").read_text()))
