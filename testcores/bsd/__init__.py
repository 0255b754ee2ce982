"""Runs a BSD Go binary on an emulated CPU, answers its system calls, and writes its core.

Such a core is synthetic. Go's memory in it is what the real BSD runtime produced, but the notes,
signal frames, thread ids and address layout are our own reading of each kernel. Only programs
without cgo, files or sockets run. Time is simulated, so a run does not depend on the host's load.
"""

from pathlib import Path

from ..launch import Launch
from ..process import LabError
from . import corefile, loader, scheduler
from .abi import TARGETS
from .kernel import Kernel


def dump(folder: Path, launch: Launch, target: str) -> None:
    """Runs FOLDER/prog, leaving core, stdout.txt and stderr.txt beside it."""
    if target not in TARGETS:
        raise LabError(f"cannot emulate {target}; there are {', '.join(TARGETS)}")
    with (folder / "stdout.txt").open("wb") as stdout, (folder / "stderr.txt").open("wb") as stderr:
        kernel = Kernel(TARGETS[target], folder / "prog", {1: stdout, 2: stderr})
        loader.load(kernel, launch)
        death = scheduler.run(kernel)
    corefile.write(kernel, death, folder / "core")
