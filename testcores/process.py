"""Running tools and test programs."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

TIMEOUT = 900  # seconds; only ends a hang, so it is far above any honest run
READY = "^ready$"  # the line by which a test program says that its state is in place


class LabError(Exception):
    """A program could not be built or made to dump core."""


class MissingTool(LabError):
    """A tool that this kind of core needs is not installed."""


def tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise MissingTool(f"{name} is not on PATH")
    return path


def run(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> str:
    """Returns the command's output; a failure raises LabError with all that it printed."""
    words = [str(word) for word in command]
    words[0] = tool(words[0])
    done = subprocess.run(
        words, cwd=cwd, env=env, input=stdin, capture_output=True, errors="replace", timeout=TIMEOUT
    )
    if done.returncode != 0:
        raise LabError(f"{' '.join(words)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def wait_until(condition: Callable[[], object], seconds: float = TIMEOUT) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def wait_ready(process: "subprocess.Popen[bytes]", stdout: Path, pattern: str = READY) -> None:
    def ready() -> bool:
        return re.search(pattern, stdout.read_text(errors="replace"), re.M) is not None

    wait_until(lambda: ready() or process.poll() is not None)
    if not ready():
        raise LabError(f"the program printed nothing that matches {pattern}; see {stdout.parent}")


@contextmanager
def started(
    command: Sequence[str | Path], folder: Path, env: Mapping[str, str]
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a command in FOLDER, writing stdout.txt and stderr.txt there; ends it on leaving."""
    with (
        (folder / "stdout.txt").open("wb") as stdout,
        (folder / "stderr.txt").open("wb") as stderr,
        subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def running(
    program: Path,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> Iterator["subprocess.Popen[bytes]"]:
    """A live process that has printed "ready". Its output goes to FOLDER, if one is given."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        with started([program, *args], folder, env or {}) as process:
            wait_ready(process, folder / "stdout.txt")
            yield process
