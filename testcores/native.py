"""Gets the core of a program that runs on this machine, changing none of its settings."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from .launch import SIGNALS, SNAPSHOTS, Launch
from .process import TIMEOUT, LabError, run, started, tool, wait_ready, wait_until

CORE_PATTERN = Path("/proc/sys/kernel/core_pattern")
APPORT_CORES = Path("/var/lib/apport/coredump")
HANDLER_SECONDS = 20  # how long a core_pattern handler gets to store a core


def _command(folder: Path, launch: Launch) -> list[str]:
    limit = "hard" if launch.core_limit is None else launch.core_limit // 1024
    script = f"ulimit -S -c {limit}; "
    if launch.coredump_filter is not None:
        script += f"echo {launch.coredump_filter:#x} >/proc/self/coredump_filter; "
    program = [tool("env"), "-i", *launch.variables, str(folder / "prog"), *launch.args]
    return [tool("bash"), "--norc", "-c", script + 'exec "$@"', "-", *program]


def _move_first(candidates: list[Path], core: Path) -> bool:
    if candidates and candidates[0] != core:
        shutil.move(candidates[0], core)
    return bool(candidates)


def _from_file(pattern: str, pid: int, core: Path) -> bool:
    if pattern.startswith("/") and "%p" not in pattern:
        return False  # it could be anyone's core
    wildcard = re.sub(r"(%.)+", "*", pattern.replace("%p", str(pid)))
    base = Path("/") if pattern.startswith("/") else core.parent
    found = [path for end in ("", f".{pid}") for path in base.glob(wildcard.lstrip("/") + end)]
    return _move_first([path for path in found if path.suffix != ".txt"], core)


def _from_systemd(pid: int, core: Path) -> bool:
    command = ["coredumpctl", "--no-pager", "dump", str(pid), "--output", str(core)]
    return subprocess.run(command, capture_output=True).returncode == 0


def _from_apport(pid: int, core: Path) -> bool:
    return _move_first(list(APPORT_CORES.glob(f"core.*.{pid}.*")), core)


def collect(pattern: str, pid: int, core: Path) -> bool:
    """Brings the core of PID from wherever PATTERN sent it."""
    if not pattern.startswith("|"):
        return bool(pattern) and _from_file(pattern, pid, core)
    if "systemd-coredump" in pattern and shutil.which("coredumpctl"):
        return wait_until(lambda: _from_systemd(pid, core), HANDLER_SECONDS)
    return "apport" in pattern and _from_apport(pid, core)


def _crash(folder: Path, launch: Launch) -> bool:
    with started(_command(folder, launch), folder, {}) as process:
        if launch.stop in SIGNALS:
            wait_ready(process, folder / "stdout.txt", launch.ready)
            process.send_signal(SIGNALS[launch.stop])
        if process.wait(TIMEOUT) >= 0:
            said = (folder / "stderr.txt").read_text(errors="replace")[:2000]
            raise LabError(f"{folder}/prog exited {process.returncode} without a core:\n{said}")
    return collect(CORE_PATTERN.read_text().strip(), process.pid, folder / "core")


def _punch_holes(core: Path) -> None:
    run(["fallocate", "--dig-holes", core])


def crash_under_gdb(folder: Path, launch: Launch) -> None:
    """For hosts whose cores are out of reach: gdb writes one just before the fatal signal."""
    script = str(Path(__file__).with_name("gdb_last_moment.py"))
    home = {"HOME": str(folder)}
    gdb = [tool("gdb"), "-nx", "-q", "-batch-silent", "-iex", "set auto-load off", "-x", script]
    with started([*gdb, "--args", *_command(folder, launch)], folder, home) as process:
        if launch.stop in SIGNALS:
            wait_ready(process, folder / "stdout.txt", launch.ready)
            child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
            os.kill(int(child), SIGNALS[launch.stop])
        process.wait(TIMEOUT)
    if not (folder / "core").exists():
        raise LabError(f"neither the kernel nor gdb left a core in {folder}")
    _punch_holes(folder / "core")


def _snapshot(folder: Path, launch: Launch) -> None:
    core = folder / "core"
    with started(_command(folder, launch), folder, {}) as process:
        wait_ready(process, folder / "stdout.txt", launch.ready)
        pid = str(process.pid)
        if launch.stop == "gcore":
            run(["gdb", "-nx", "-batch", "-p", pid, "-ex", f"gcore {core}"])
        else:
            options = ["--allow-non-terminal-interactive=true", "--check-go-version=false"]
            run(["dlv", "attach", pid, *options], stdin=f"dump {core}\nexit\nn\n")
    _punch_holes(core)


def dump(folder: Path, launch: Launch) -> None:
    """Runs FOLDER/prog, leaving core, stdout.txt and stderr.txt beside it."""
    if launch.stop in SNAPSHOTS:
        _snapshot(folder, launch)
    elif not _crash(folder, launch):
        crash_under_gdb(folder, launch)
