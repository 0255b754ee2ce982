"""What the tests of running processes share. Only processes that they start are traced."""

import json
import os
import re
import shlex
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import GOCORE, need, validate, words
from testcores import build
from testcores.process import run, wait_until

PATIENCE = 120  # seconds; only ends a hang


def eventually(probe):
    """The first true value that PROBE gives."""
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def reports_in(folder):
    """The JSON reports of a directory of captures, oldest first."""
    return [validate(json.loads(path.read_text())) for path in sorted(folder.glob("*.json"))]


def cores_in(folder):
    return sorted(folder.glob("*.core*"))


class Obeying:
    """The program `endings`, perhaps under a supervisor, taking orders on standard input."""

    def __init__(self, process):
        self.process = process
        self.pid = int(process.stdout.readline().removeprefix("ready"))

    def tell(self, order):
        print(order, file=self.process.stdin, flush=True)

    def do(self, order):
        self.tell(order)
        assert self.process.stdout.readline() == "done\n"

    def finish(self):
        """Ends its input. Gives the exit status, and what went to standard error."""
        _, errors = self.process.communicate(timeout=PATIENCE)
        return self.process.returncode, errors


@contextmanager
def obeying(*command, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(words(command), text=True, **pipes, **options) as process:
        try:
            yield Obeying(process)
        finally:
            process.kill()


def supervised(folder, *flags, prefix=(), **options):
    command = (GOCORE, "run", "--dir", folder, *flags, "--", build("endings"))
    return obeying(*prefix, *command, **options)


class Terminal:
    """A tmux server of its own."""

    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments):
        return run([need("tmux"), "-u", "-f", os.devnull, "-S", self.socket, *arguments])

    def shows(self, pattern):
        return eventually(
            lambda: re.search(pattern, self.tmux("capture-pane", "-p").rstrip(), re.S)
        )


@contextmanager
def on_terminal(folder, *command):
    """After the command come the lines "status N" and, if it restored the terminal, "sane"."""
    script = f"trap : INT; before=$(stty -g); {shlex.join(words(command))}; echo status $?; "
    script += "[ $before = $(stty -g) ] && echo sane; read line"
    terminal = Terminal(folder / "tmux")
    terminal.tmux("new-session", "-d", "-x", "120", "-y", "300", "sh", "-c", script)
    try:
        yield terminal
    finally:
        terminal.tmux("kill-server")


@contextmanager
def _cgroup(controller, v1_file, v2_file, limit):
    """A new child of this process's own cgroup. Gives the words that run a command in it."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().split())
    groups = {name: path for _, names, path in lines for name in names.split(",")}
    is_v1 = controller in groups
    own = f"/{controller}{groups[controller]}" if is_v1 else groups.get("", "")
    group = Path(f"/sys/fs/cgroup{own}") / f"gocore-test-{uuid.uuid4().hex}"
    try:
        group.mkdir()
    except OSError as error:
        pytest.skip(f"needs a cgroup that it may add a child to: {error}")
    try:
        try:
            (group / (v1_file if is_v1 else v2_file)).write_text(str(limit))
        except OSError as error:
            pytest.skip(f"cannot limit the {controller} of this cgroup's children: {error}")
        yield ("sh", "-c", 'echo $$ >"$0" && exec "$@"', group / "cgroup.procs")
    finally:
        wait_until(lambda: not (group / "cgroup.procs").read_text(), PATIENCE)
        group.rmdir()


def memory_cgroup(megabytes):
    if len(Path("/proc/swaps").read_text().splitlines()) > 1:
        pytest.skip("with swap, a memory limit kills nothing")
    return _cgroup("memory", "memory.limit_in_bytes", "memory.max", megabytes << 20)


def cpu_cgroup(cpus):
    """A new cgroup's period is 100,000 microseconds."""
    return _cgroup("cpu", "cpu.cfs_quota_us", "cpu.max", int(cpus * 100_000))
