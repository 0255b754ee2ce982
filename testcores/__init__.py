"""Builds Go programs, crashes them and caches their cores. See docs/testing.md."""

from .builder import build, source_dir
from .dumps import Dump, capture, make
from .process import LabError, MissingTool, running
from .toolchain import RELEASES, go_command, goroot, installed_release

__all__ = [
    "RELEASES",
    "Dump",
    "LabError",
    "MissingTool",
    "build",
    "capture",
    "go_command",
    "goroot",
    "installed_release",
    "make",
    "running",
    "source_dir",
]
