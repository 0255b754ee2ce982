"""Checks gocore on a core that this machine's own kernel wrote. It runs on the BSDs too."""

import json
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import builder, compare, native, toolchain
from .dumps import Dump
from .launch import Launch
from .process import LabError, started, tool

LAUNCH = Launch(args=(), env={"GOTRACEBACK": "crash"})


def _crash_on_bsd(folder: Path) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))
    with started(["./prog"], folder, LAUNCH.env) as process:
        process.wait()
    cores = list(folder.glob("*core*"))
    if not cores:
        raise LabError(f"no core in {folder}: see `ulimit -Hc`, and where sysctl sends cores")
    cores[0].rename(folder / "core")


def _analyze(folder: Path, gocore: str, host: str | None) -> bytes:
    command = f"{gocore} analyze core prog --format json"
    if host is None:
        return subprocess.run(command, shell=True, cwd=folder, stdout=subprocess.PIPE).stdout
    remote = f'd=$(mktemp -d) && tar -xzf - -C "$d" && (cd "$d" && {command}); rm -rf "$d"'
    pack = ["tar", "-czf", "-", "core", "prog"]
    with subprocess.Popen(pack, cwd=folder, stdout=subprocess.PIPE) as tar:
        ssh = [tool("ssh"), host, remote]
        return subprocess.run(ssh, stdin=tar.stdout, stdout=subprocess.PIPE).stdout


def check(gocore: str, host: str | None) -> str:
    """Returns a line of success, or raises LabError with the differences and keeps the files."""
    target = toolchain.host_target()
    folder = Path(tempfile.mkdtemp(prefix="gocore-check-"))
    shutil.copy(builder.build("census"), folder / "prog")
    if target.startswith("linux/"):
        native.dump(folder, LAUNCH)
    else:
        _crash_on_bsd(folder)
    dump, output = Dump(folder), _analyze(folder, gocore, host)
    differences = compare.census(dump, json.loads(output)) if output else ["gocore gave no report"]
    if differences:
        raise LabError("\n".join([*differences, f"The core and the traceback are in {folder}"]))
    parked = sum(goroutine.parked for goroutine in dump.traceback.values())
    shutil.rmtree(folder)
    return f"{target}: the verdict, {parked} parked goroutines and MemStats agree with the runtime"
