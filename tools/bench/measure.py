"""Measures one command: CPU time, wall time, private memory, and the pause that it causes."""

import functools
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import testcores
from testcores.process import LabError, tool, wait_until

MOST_RUNS = 11
SECONDS_PER_COMMAND = 10  # no further run starts after this
SAMPLING_SECONDS = 0.001


@dataclass(frozen=True)
class Command:
    words: tuple[str | Path, ...]
    expect: str  # text in its output, since some peers exit 0 after failing
    stdin: str = ""
    evict: tuple[Path, ...] = ()  # files to drop from the page cache before each run


@dataclass(frozen=True)
class Cost:
    """Medians in seconds, and the highest private memory in bytes."""

    cpu: float
    wall: float
    private: int


def _evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _warm(command: Command) -> None:
    """A slow command runs only once, which must not be the run that loads its input from disk."""
    buffer = bytearray(2**20)
    for word in command.words:
        if isinstance(word, Path) and word.is_file():
            with word.open("rb", buffering=0) as file:
                while file.readinto(buffer):
                    pass


def _private_bytes(pid: int) -> int:
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def _run(command: Command) -> Cost:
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
        private = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            private = max(private, _private_bytes(process.pid))
            time.sleep(SAMPLING_SECONDS)
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        said = output.read_text(errors="replace")
    if process.returncode != 0 or command.expect not in said:
        raise LabError(f"{' '.join(words)} failed, with status {process.returncode}: {said[-300:]}")
    return Cost(ended[2].ru_utime + ended[2].ru_stime, wall, private)


@functools.cache
def cost(command: Command) -> Cost:
    _warm(command)
    runs: list[Cost] = []
    while len(runs) < MOST_RUNS and sum(run.wall for run in runs) < SECONDS_PER_COMMAND:
        runs.append(_run(command))
    return Cost(
        statistics.median(run.cpu for run in runs),
        statistics.median(run.wall for run in runs),
        max(run.private for run in runs),
    )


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
                _run(inspect(process.pid))
                stalls.append(longest_stall())
    return statistics.median(stalls)
