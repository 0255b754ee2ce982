"""What `gocore run` costs a program, and how often its verdict is right."""

import functools
import json
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from testcores import build

ROUNDS = 11
# An interrupted benchmark kills its program, which must leave nothing in the current folder.
RUN = ("run", "--reports-only", "--dir", tempfile.gettempdir())

# Arguments of the program `endings`; then its status, the crash's kind, and a part of the summary.
DEATHS = (
    ("panic 3", 2, "panic", "order 3 is lost"),
    ("nil", 2, "panic", "nil pointer dereference"),
    ("fatal", 2, "fatal", "unlock of unlocked mutex"),
    ("log", 1, "exit", "likely after writing: cannot open app.conf: no such key"),
    ("exit 7", 7, "exit", "status 7 by os.Exit"),
    (f"raise {signal.SIGTERM:d}", -signal.SIGTERM, "killed", "SIGTERM"),
    (f"raise {signal.SIGKILL:d}", -signal.SIGKILL, "killed", "SIGKILL"),
    (f"raise {signal.SIGQUIT:d}", 2, "signal", ""),
)


@dataclass(frozen=True)
class Overhead:
    """Medians, in seconds, of runs that took turns."""

    plain: float
    plain_again: float
    supervised: float


def _wall(words: list[str | Path]) -> float:
    """Of one order to the program, which leaves out starting and ending."""
    *command, order = words
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        began = time.perf_counter()
        os.write(process.stdin.fileno(), f"{order}\n".encode())
        process.stdout.readline()
        return time.perf_counter() - began


@functools.cache
def overhead(gocore: Path, order: str) -> Overhead:
    plain: list[str | Path] = [build("endings"), order]
    commands = (plain, plain, [gocore, *RUN, *plain])
    times: tuple[list[float], ...] = ([], [], [])
    for turn in range(3 * ROUNDS):
        which = (turn + turn // 3) % 3
        times[which].append(_wall(commands[which]))
    return Overhead(*map(statistics.median, times))


def own_memory(gocore: Path) -> int:
    """The supervisor's highest resident size beside a busy program, shared pages included."""
    command: list[str | Path] = [gocore, *RUN, build("endings")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        os.write(process.stdin.fileno(), b"lock 200\nserve 20000\n")
        for _ in range(3):
            process.stdout.readline()
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert peak
    return int(peak[1]) * 1024


def _is_right(gocore: Path, program: Path, number: int) -> bool:
    """The verdict is read from the core, by a later `analyze`."""
    scene, status, kind, words = DEATHS[number % len(DEATHS)]
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [gocore, "run", "--dir", folder, program]
        done = subprocess.run([*command, *scene.split()], capture_output=True, env={})
        cores = list(Path(folder).glob("*.core"))
        if done.returncode != status or len(cores) != 1:
            return False
        later = subprocess.run([gocore, "analyze", *cores, "--format=json"], capture_output=True)
    if later.returncode != 0:
        return False
    report = json.loads(later.stdout)
    summaries = "\n".join(finding["summary"] for finding in report["findings"])
    return report["crash"]["kind"] == kind and words in summaries


@functools.cache
def right_verdicts(gocore: Path, deaths: int) -> int:
    program = build("endings")
    return sum(_is_right(gocore, program, number) for number in range(deaths))
