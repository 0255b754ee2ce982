"""Measures commands: CPU time, wall time, private memory, and the pause that they cause."""

import contextlib
import os
import re
import resource
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import testcores
from testcores.process import LabError, tool, wait_until

GOCORE = Path(os.environ.get("GOCORE") or Path(__file__).parents[2] / "build/gocore").resolve()
MB = 10**6
FEWEST_RUNS, MOST_RUNS = 3, 11
ENOUGH_SECONDS = 6  # a command that has had its fewest runs stops after this
MOST_SECONDS = 30  # and any command after this
SAMPLING_SECONDS = 0.001

Measure = Callable[[], float]


@dataclass(frozen=True)
class Line:
    """`faster` is the least theirs / ours that meets the bar; `within` the most ours / theirs."""

    task: str
    ours: Measure
    against: str
    theirs: Measure
    unit: str = "s CPU"
    faster: float | None = None
    within: float | None = None


@dataclass(frozen=True)
class Command:
    words: tuple[str | Path, ...]
    expect: str  # text in its output, since some peers exit 0 after failing
    stdin: str = ""
    evict: tuple[Path, ...] = ()  # files to drop from the page cache before each run
    statuses: tuple[int, ...] = (0,)
    cpu_limit: int = 600  # seconds; a run that it ends costs that much


@dataclass(frozen=True)
class Cost:
    """Seconds, and the highest private memory in bytes if that was sampled."""

    cpu: float
    wall: float
    private: int


def _evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def warm(command: Command) -> None:
    """A slow command runs only once, which must not be the run that loads its input from disk."""
    buffer = bytearray(2**20)
    for word in command.words:
        if isinstance(word, Path) and word.is_file():
            with word.open("rb", buffering=0) as file:
                while file.readinto(buffer):
                    pass


def _private_bytes(pid: int) -> int:
    """With those of its children, which do the work of `triage`."""
    try:
        found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:  # it has just ended
        return 0
    return (int(found[1]) * 1024 if found else 0) + sum(_private_bytes(int(c)) for c in children)


def _peak_private_bytes(pid: int) -> int:
    """Returns when the process has ended, and leaves it to be waited for."""
    peak = 0
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        peak = max(peak, _private_bytes(pid))
        time.sleep(SAMPLING_SECONDS)
    return peak


def run(command: Command, sampled: bool = False) -> Cost:
    """Sampling the memory takes part of a CPU, so it spoils the wall time."""
    words = [tool(str(command.words[0])), *map(str, command.words[1:])]
    for path in command.evict:
        _evict(path)
    with tempfile.TemporaryDirectory() as scratch:
        script, output = Path(scratch, "stdin"), Path(scratch, "output")
        script.write_text(command.stdin)
        with script.open() as stdin, output.open("w") as stdout:
            began = time.perf_counter()
            process = subprocess.Popen(
                words, cwd=scratch, stdin=stdin, stdout=stdout, stderr=stdout
            )
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (command.cpu_limit,) * 2)
        private = _peak_private_bytes(process.pid) if sampled else 0
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, private)
        process.returncode = os.waitstatus_to_exitcode(status)
        said = output.read_bytes()
    if process.returncode == -signal.SIGKILL and cost.cpu > command.cpu_limit / 2:
        return Cost(command.cpu_limit, cost.wall, private)
    if process.returncode not in command.statuses or command.expect.encode() not in said:
        end = said[-300:].decode(errors="replace")
        raise LabError(f"{' '.join(words)} failed, with status {process.returncode}: {end}")
    return cost


def _progress(runs: list[Cost]) -> float:
    """From 0 to 1, at which a command has run often enough."""
    seconds = sum(cost.wall for cost in runs)
    enough = min(len(runs) / FEWEST_RUNS, seconds / ENOUGH_SECONDS)
    return max(len(runs) / MOST_RUNS, enough, seconds / MOST_SECONDS)


class Turns:
    """Commands that are compared take turns, so that the machine's drift hits them alike.

    All of them run when the first figure is read. A fast one runs often between a slow one's runs.
    """

    def __init__(self) -> None:
        self._runs: dict[Command, list[Cost]] = {}

    def _take_turns(self) -> None:
        present = [command for command in self._runs if shutil.which(command.words[0])]
        for command in present:
            if not self._runs[command]:
                warm(command)
        while waiting := [command for command in present if _progress(self._runs[command]) < 1]:
            command = min(waiting, key=lambda command: _progress(self._runs[command]))
            self._runs[command].append(run(command))

    def _median(self, command: Command, figure: Callable[[Cost], float]) -> Measure:
        runs = self._runs.setdefault(command, [])

        def measure() -> float:
            tool(str(command.words[0]))
            self._take_turns()
            return statistics.median(map(figure, runs))

        return measure

    def cpu(self, command: Command, times: int = 1) -> Measure:
        return self._median(command, lambda cost: cost.cpu * times)

    def wall(self, command: Command) -> Measure:
        return self._median(command, lambda cost: cost.wall)


def private(command: Command, per: int = MB) -> Measure:
    return lambda: run(command, sampled=True).private / per


def pause(inspect: Callable[[int], Command]) -> float:
    """The median of the longest stall that a process itself sees while it is inspected."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def answers() -> list[str]:
            return (folder / "stdout.txt").read_text().split()

        with testcores.running(testcores.build("stopwatch"), folder=folder) as process:

            def longest_stall() -> float:
                assert process.stdin
                before = len(answers())
                os.write(process.stdin.fileno(), b"\n")
                wait_until(lambda: len(answers()) > before)
                return int(answers()[-1]) / 1e9

            stalls = []
            for _ in range(MOST_RUNS):
                longest_stall()
                run(inspect(process.pid))
                stalls.append(longest_stall())
    return statistics.median(stalls)
