"""A cached core, with its binary and what the program printed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import builder, cache, native, qemu, toolchain, tracebacks, wine
from .launch import STOPS, Launch
from .process import READY, LabError

BSD_EMULATOR = Path(__file__).parent / "bsd"


@dataclass(frozen=True)
class Dump:
    """The files are shared between tests: copy one before changing it."""

    dir: Path
    source: Path | None = None

    @property
    def core(self) -> Path:
        return self.dir / "core"

    @property
    def prog(self) -> Path:
        return self.dir / "prog"

    @cached_property
    def stdout(self) -> str:
        return (self.dir / "stdout.txt").read_text(errors="replace")

    @cached_property
    def stderr(self) -> str:
        return (self.dir / "stderr.txt").read_text(errors="replace")

    @cached_property
    def traceback(self) -> dict[int, tracebacks.Goroutine]:
        """The goroutines that the dying runtime printed, by id."""
        return tracebacks.parse(self.stderr)

    @cached_property
    def facts(self) -> dict[str, int]:
        """The "Name 123" lines of stdout, in which programs state their own figures."""
        return {name: int(n) for name, n in re.findall(r"^(\S+) (-?\d+)$", self.stdout, re.M)}

    def lines(self, marker: str, file: str = "main.go") -> list[int]:
        """The numbers of the source lines that end in `// MARKER`."""
        if self.source is None:
            raise LabError(f"{self.dir} has no source")
        text = (self.source / file).read_text().splitlines()
        return [n for n, line in enumerate(text, 1) if line.endswith(f"// {marker}")]

    def line(self, marker: str, file: str = "main.go") -> int:
        (only,) = self.lines(marker, file)
        return only


def _dump(folder: Path, launch: Launch, target: str) -> None:
    host = toolchain.host_target()
    if target == host or (host, target) == ("linux/amd64", "linux/386"):
        native.dump(folder, launch)
    elif target.startswith("windows/"):
        wine.dump(folder, launch, target.removeprefix("windows/"))
    elif launch != Launch(launch.args, launch.env):
        raise LabError(f"{target} is emulated, so the program must crash by itself, without limits")
    elif target.startswith("linux/"):
        qemu.dump(folder, launch, target.removeprefix("linux/"))
    else:
        from . import bsd  # only the BSDs need its libraries

        bsd.dump(folder, launch, target)


def capture(
    program: Path,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    *,
    target: str | None = None,
    stop: str = "crash",
    core_limit: int | None = None,
    coredump_filter: int | None = None,
    run: int = 0,
    ready: str = READY,
) -> Dump:
    """The core of any executable. Another `run` number gives another run of the same."""
    if stop not in STOPS:
        raise LabError(f"no stop {stop!r}; choose from {', '.join(STOPS)}")
    variables = {"GOTRACEBACK": "crash"} | dict(sorted((env or {}).items()))
    launch = Launch(tuple(args), variables, stop, core_limit, coredump_filter, ready)

    def fill(folder: Path) -> None:
        cache.link_or_copy(program, folder / "prog")
        _dump(folder, launch, target or toolchain.host_target())

    key = cache.digest(str(program), program.stat().st_mtime_ns, launch, run)
    if target and not target.startswith(("linux/", "windows/")):
        key = cache.digest(key, [path.read_bytes() for path in sorted(BSD_EMULATOR.glob("*.py"))])
    return Dump(cache.folder("cores", f"{program.parent.name.rsplit('-', 1)[0]}-{key}", fill))


def make(
    name: str | Path,
    go: str | None = None,
    variant: str = "default",
    target: str | None = None,
    *,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    stop: str = "crash",
    core_limit: int | None = None,
    coredump_filter: int | None = None,
    run: int = 0,
) -> Dump:
    """Builds programs/NAME and returns its core."""
    dump = capture(
        builder.build(name, go, variant, target),
        args,
        env,
        target=target,
        stop=stop,
        core_limit=core_limit,
        coredump_filter=coredump_filter,
        run=run,
    )
    return Dump(dump.dir, builder.source_dir(name, go))
