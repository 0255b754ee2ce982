"""Every command on ten shapes of program, at N and at 10 N: none may grow faster than its job."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from testcores import builder, cache, make
from testcores.sessions import session

from .measure import GOCORE, MB, Command, Cost, Line, run, warm

FACTOR = 10
# Sorting and cache misses take linear work up to this. Quadratic work has a ratio of 10.
BAR = 2
CPU_LIMIT = 20  # seconds
TRIES = 3  # a miss is measured again, and the least figures count
# What N adds to start-up counts as at least this, and as half of start-up. Less would be noise.
LEAST_SECONDS, LEAST_BYTES = 0.005, 2 * MB

# The scenes of testcores/programs/growth: what each is, and its N.
SHAPES = {
    "stacks": ("distinct stacks", 1000),
    "each": ("a lock or channel each", 3000),
    "lock": ("all on one lock", 3000),
    "chain": ("a wait chain", 3000),
    "deep": ("deep stacks", 5000),
    "list": ("a list", 100_000),
    "map": ("one map", 50_000),
    "types": ("types", 2000),
    "threads": ("threads", 1000),
    "requests": ("requests", 400),
}

# Words in capitals stand for the files of `_words`. A line may read what an earlier one wrote.
COMMANDS = (
    "analyze FILES",
    "analyze FILES --format json -o REPORT",
    "analyze FILES --format markdown --redact",
    "analyze FILES --format html",
    "analyze FILES --locals --leaks --heap",
    "goroutines FILES --all",
    "goroutines FILES --locals",
    "goroutines FILES --tree",
    "goroutines FILES --base CORE",
    "waits FILES --leaks --all",
    "waits FILES --dot",
    "requests FILES --all",
    "sched FILES --all",
    "memory FILES",
    "signals FILES --all",
    "heap FILES",
    "heap FILES --tree",
    "heap FILES --path ADDRESS",
    "heap FILES --base CORE",
    "objects FILES main.node --sort retained",
    "objects FILES main.node --group-by id",
    "print FILES main.world --length 100000",
    "address FILES ADDRESS",
    "export FILES --to traceback",
    "export FILES --to pprof-goroutine",
    "export FILES --to pprof-heap",
    "export FILES --to pprof-allocs",
    "export FILES --to sentry",
    "shrink FILES -o SHRUNK",
    "analyze SHRUNK BINARY",
    "triage CORE",
    "triage REPORT",
    "analyze TEXT",
    "waits TEXT BINARY",
    "goroutines TEXT --tree",
    "goroutines TEXT --base TEXT",
    "shell FILES",
    "mcp FILES",
    "dap FILES",
)


def _with_declared_types(count: int) -> Path:
    """The program with one more file, so that its DWARF and its globals grow too."""
    original = builder.PROGRAMS / "growth"

    def fill(folder: Path) -> None:
        shutil.copytree(original, folder, dirs_exist_ok=True)
        numbers = range(count)
        lines = [
            "package main",
            *(f"type type{n} struct{{ field{n} *node }}\nvar value{n} *type{n}" for n in numbers),
            "var declared = []interface{}{",
            *(f"&value{n}," for n in numbers),
            "}",
            "func init() { allocate(declared) }",
        ]
        (folder / "declared.go").write_text("\n".join(lines) + "\n")

    return cache.folder("generated", f"types-{count}-{cache.digest_tree(original)}", fill)


def _words(shape: str, size: int, scratch: Path) -> dict[str, tuple[str | Path, ...]]:
    program = _with_declared_types(size) if shape == "types" else "growth"
    dump = make(program, args=[shape, str(size)])
    return {
        "FILES": (dump.core, dump.prog),
        "CORE": (dump.core,),
        "BINARY": (dump.prog,),
        "TEXT": (dump.dir / "stderr.txt",),
        "ADDRESS": (hex(dump.facts["farthest"]),),
        "REPORT": (scratch / f"{size}.json",),
        "SHRUNK": (scratch / f"{size}.core",),
    }


def _command(line: str, meanings: dict[str, tuple[str | Path, ...]]) -> Command:
    words = [part for word in line.split() for part in meanings.get(word, (word,))]
    stdin = session(line.split()[0], "main.world")
    expect = "growth: done" if stdin else ""
    return Command((GOCORE, *words), expect, stdin, statuses=(0, 3), cpu_limit=CPU_LIMIT)


@dataclass(frozen=True)
class Growth:
    """What a command costs beyond its start-up, at 10 N and ten times over at N."""

    command: str
    large: float
    linear: float

    @property
    def ratio(self) -> float:
        return self.large / self.linear


def _growth(
    line: str, runs: list[list[Cost]], figure: Callable[[Cost], float], least: float
) -> Growth:
    start, small, large = (min(map(figure, costs)) for costs in runs)
    return Growth(line, max(large - start, 0), FACTOR * max(small - start, start / 2, least))


def _measure(line: str, commands: list[Command]) -> tuple[Growth, Growth]:
    """Of CPU seconds and of private megabytes. COMMANDS are for the sizes 1, N and 10 N."""
    runs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(TRIES):
        for costs, command in zip(runs, commands, strict=True):
            costs.append(run(command, sampled=True))
        time = _growth(line, runs, lambda cost: cost.cpu, LEAST_SECONDS)
        memory = _growth(line, runs, lambda cost: cost.private / MB, LEAST_BYTES / MB)
        if runs[-1][-1].cpu >= CPU_LIMIT:
            # How much longer it would have run is unknown, so it misses the bar in any case.
            return Growth(line, CPU_LIMIT, min(time.linear, CPU_LIMIT / FACTOR)), memory
        if max(time.ratio, memory.ratio) <= BAR:
            break
    return time, memory


def _line(title: str, size: int, growth: Growth, unit: str) -> Line:
    task = f"{title}, {FACTOR * size:,}: `{growth.command}`"
    against = f"{FACTOR} × {size:,}"
    return Line(task, lambda: growth.large, against, lambda: growth.linear, unit, within=BAR)


def shape_lines(shape: str, every: bool) -> Iterator[Line]:
    """The worst command in time, the worst in memory, and every miss; or else every command."""
    title, size = SHAPES[shape]
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [_words(shape, n, Path(scratch)) for n in (1, size, FACTOR * size)]
        for meanings in sizes:
            warm(_command("FILES TEXT", meanings))
        results = [_measure(line, [_command(line, words) for words in sizes]) for line in COMMANDS]
    for growths, unit in zip(zip(*results, strict=True), ("s CPU", "MB private"), strict=True):
        for rank, growth in enumerate(sorted(growths, key=lambda growth: -growth.ratio)):
            if every or rank == 0 or growth.ratio > BAR:
                yield _line(title, size, growth, unit)
