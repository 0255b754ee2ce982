"""Parses the traceback that a Go runtime prints: the truth that reports are compared with."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_HEADER = re.compile(r"goroutine (\d+) (?:gp=\S+ m=\S+ (?:mp=\S+ )?)?\[(.*?)\](?: \{.*\})?:$")
_LOCATION = re.compile(r"\t(.+?):(\d+)(?: \+0x\w+)?(?: fp=\w+ sp=\w+)?(?: pc=\w+)?$")
_CREATED_BY = re.compile(r"created by (.+?)(?: in goroutine (\d+))?$")
_ARGUMENTS = re.compile(r"\([^()]*\)$")
_ELIDED = re.compile(r"\.\.\..*frames elided\.\.\.$")
_MOST_FRAMES = 100  # up to Go 1.20 a longer stack can be cut without a word
_ON_THE_MOVE = ("running", "runnable", "syscall", "preempted", "copystack", "idle", "dead")


class Frame(NamedTuple):
    function: str
    file: str
    line: int


@dataclass
class Goroutine:
    id: int
    state: str  # the wait reason of a parked goroutine, else its status
    frames: list[Frame] = field(default_factory=list)
    created_by: Frame | None = None
    parent: int | None = None
    elided: bool = False
    on_thread: bool = False  # older releases do not say

    @property
    def parked(self) -> bool:
        # The collector marks a goroutine as waiting while it works on the system stack.
        working = self.on_thread or self.functions[:1] == ["runtime.systemstack_switch"]
        return self.state not in _ON_THE_MOVE and not working

    @property
    def functions(self) -> list[str]:
        return [frame.function for frame in self.frames]


def _state(bracketed: str) -> str:
    return re.split(r", | labels:", bracketed)[0].replace(" (scan)", "")


def _add_frame(goroutine: Goroutine, call: str, file: str, line: int) -> None:
    if creator := _CREATED_BY.match(call):
        goroutine.created_by = Frame(creator[1], file, line)
        goroutine.parent = int(creator[2]) if creator[2] else None
    else:
        goroutine.frames.append(Frame(_ARGUMENTS.sub("", call), file, line))
        goroutine.elided |= len(goroutine.frames) >= _MOST_FRAMES


def parse_all(text: str) -> list[Goroutine]:
    """Every stack in the order printed. A crash can print a goroutine more than once."""
    found: list[Goroutine] = []
    current: Goroutine | None = None
    previous = ""
    for line in text.splitlines():
        if header := _HEADER.match(line):
            current = Goroutine(int(header[1]), _state(header[2]), on_thread=" mp=" in line)
            found.append(current)
        elif not line:
            current = None
        elif current and (location := _LOCATION.match(line)):
            _add_frame(current, previous, location[1], int(location[2]))
        elif current and _ELIDED.match(line):
            current.elided = True
        previous = line
    return found


def parse(text: str) -> dict[int, Goroutine]:
    """The first stack printed for each goroutine, leaving out the scheduler's goroutine 0."""
    by_id: dict[int, Goroutine] = {}
    for goroutine in parse_all(text):
        if goroutine.id != 0 and goroutine.frames:
            by_id.setdefault(goroutine.id, goroutine)
    return by_id
