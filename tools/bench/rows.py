"""What is measured, against what, and the bar that each figure must meet."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from testcores import Dump, cache, capture, make, process

from . import growth
from .measure import GOCORE, MB, Command, Line, Measure, Turns, pause, private
from .supervised import overhead, own_memory, right_verdicts

DELVE_OPTIONS = ("--allow-non-terminal-interactive=true", "--check-go-version=false")
MILLION = 10**6
DEATHS = 1000
FLEET_CORES, FLEET_RUNS = 1000, 20
# The figures of two runs of one command differ by about this much.
SAME = 1.1
# As a file, because traefik ignores its flags if it finds one of the machine's.
TRAEFIK_SETTINGS = """
global: {checkNewVersion: false, sendAnonymousUsage: false}
entryPoints: {web: {address: "127.0.0.1:0"}}
log: {level: INFO}
"""

Row = Callable[[], Iterator[Line]]


@functools.cache
def small(variant: str = "default", run: int = 0) -> Dump:
    return make("small", variant=variant, run=run)


@functools.cache
def goroutines(count: int, variant: str = "default") -> Dump:
    return make("goroutines", variant=variant, args=[str(count)])


@functools.cache
def heap(objects: int) -> Dump:
    return make("heap", args=[str(objects)])


def traefik() -> Dump:
    def fill(folder: Path) -> None:
        (folder / "traefik.yml").write_text(TRAEFIK_SETTINGS)

    program = Path(process.tool("traefik")).resolve()
    settings = cache.folder("generated", f"traefik-{cache.digest(TRAEFIK_SETTINGS)}", fill)
    arguments = [f"--configfile={settings}/traefik.yml"]
    return capture(program, arguments, stop="abort", ready="Starting provider")


def compressed(dump: Dump) -> Path:
    """As systemd stores it."""

    def fill(folder: Path) -> None:
        process.run(["zstd", "--quiet", dump.core, "-o", folder / "core.zst"])

    return cache.folder("compressed", dump.dir.name, fill) / "core.zst"


def analyze(dump: Dump) -> Command:
    return Command((GOCORE, "analyze", dump.core, dump.prog), "main.")


def gocore_heap(dump: Dump, *options: str) -> Command:
    return Command((GOCORE, "heap", dump.core, dump.prog, *options), "main.records")


def gocore_objects(dump: Dump, name: str, *options: str) -> Command:
    return Command((GOCORE, "objects", dump.core, dump.prog, name, *options), f"objects of {name}")


def delve(dump: Dump, script: str) -> Command:
    return Command(("dlv", "core", dump.prog, dump.core, *DELVE_OPTIONS), "main.", f"{script}\nq\n")


def viewcore(dump: Dump) -> Command:
    return Command(("viewcore", dump.core, "--exe", dump.prog, "histogram"), "main.listNode")


def goref(dump: Dump) -> Command:
    return Command(("grf", "core", dump.prog, dump.core, "-o", "grf.out"), "successfully")


def read_once(dump: Dump) -> Command:
    return Command(("dd", f"if={dump.core}", "of=/dev/null", "bs=128K"), "")


def memory_line(task: str, command: Command, objects: int) -> Line:
    return Line(task, private(command, objects), "the limit", lambda: 48, "B/object", within=1)


def jobs_line(task: str, command: Command, turns: Turns) -> Line:
    alone = replace(command, words=(*command.words, "--jobs", "1"))
    return Line(task, turns.wall(command), "`--jobs 1`", turns.wall(alone), "s wall", within=SAME)


def small_service() -> Iterator[Line]:
    cpu = Turns().cpu
    task, ours = "`analyze`, small service", cpu(analyze(small()))
    yield Line(task, ours, "`dlv core`, `bt`", cpu(delve(small(), "bt")), faster=40)
    yield Line(f"{task}, stripped", cpu(analyze(small("stripped"))), "DWARF", ours, within=SAME)


def big_binary() -> Iterator[Line]:
    cpu, dump = Turns().cpu, traefik()
    ours = replace(analyze(dump), expect="SIGABRT sent by")
    theirs = replace(delve(dump, "bt"), expect="runtime.raise")
    task = f"`analyze`, traefik, a binary of {dump.prog.stat().st_size // MB} MB"
    yield Line(task, cpu(ours), "`dlv core`, `bt`", cpu(theirs), faster=80)


def many_goroutines() -> Iterator[Line]:
    cpu = Turns().cpu
    dump, task = goroutines(100_000), "`analyze`, 100,000 goroutines"
    ours, grouped = analyze(dump), "goroutines -group userloc"
    yield Line(task, cpu(ours), f"`dlv core`, `{grouped}`", cpu(delve(dump, grouped)), faster=80)
    yield Line(task, private(ours), "the limit", lambda: 100, "MB private", within=1)
    stripped = analyze(goroutines(100_000, "stripped"))
    yield Line(f"{task}, stripped", cpu(stripped), "DWARF", cpu(ours), within=SAME)


def compressed_core() -> Iterator[Line]:
    dump = goroutines(100_000)
    command = Command((GOCORE, "analyze", compressed(dump), dump.prog), "main.")
    yield jobs_line("`analyze`, 100,000 goroutines, zstd", command, Turns())


def many_requests() -> Iterator[Line]:
    cpu = Turns().cpu

    def crowd(*args: str) -> Measure:
        return cpu(analyze(make("crowd", variant="stripped", args=args)))

    task, against = "`analyze`, 10,000 requests", "as many goroutines, and no request"
    yield Line(task, crowd("http"), against, crowd("none"), within=2)
    crashed, control = crowd("http", "crash"), crowd("none", "crash")
    yield Line(f"{task}, after a crash", crashed, against, control, within=2)


def text_dump() -> Iterator[Line]:
    cpu = Turns().cpu
    text = goroutines(100_000).core.with_name("stderr.txt")
    ours = Command((GOCORE, "analyze", text), "main.")
    # By default pp also parses the sources for each goroutine, which takes minutes here. So does
    # keeping apart the stacks whose arguments differ, for it compares each with every group.
    theirs = Command(("pp", "-aggressive", "-parse=false", "-rebase=false", text), "main")
    yield Line(
        "`analyze`, a text of 100,000", cpu(ours), "`pp -aggressive`", cpu(theirs), faster=10
    )


def big_heap() -> Iterator[Line]:
    turns = Turns()
    cpu, wall = turns.cpu, turns.wall
    dump, task = heap(10 * MILLION), "`heap`, 10 million objects"
    ours, tenth = gocore_heap(dump), heap(MILLION)
    tree = gocore_heap(dump, "--tree")
    yield Line("`analyze`, 1 GiB heap", cpu(analyze(dump)), "0.1 GiB", cpu(analyze(tenth)))
    against, theirs = "`viewcore histogram`", viewcore(dump)
    yield Line(task, cpu(ours), against, cpu(theirs), faster=18)
    yield Line(task, wall(ours), against, wall(theirs), "s wall", faster=35)
    yield jobs_line(task, ours, turns)
    yield Line(task, cpu(ours), "`grf core`", cpu(goref(dump)), faster=50)
    yield Line(task, cpu(ours), "reading the core once", cpu(read_once(dump)), within=10)
    yield Line(task, cpu(ours), "10 × 1 million", cpu(gocore_heap(tenth), 10), within=1.5)
    yield memory_line(task, ours, 10 * MILLION)
    yield Line("`heap --tree`, the same", cpu(tree), "`heap`", cpu(ours), within=2)
    yield memory_line("`heap --tree`, the same", tree, 10 * MILLION)
    for options in ([], ["--where", "val[0] > 5"], ["--group-by", "val[0]%4"]):
        name = " ".join(["objects", *options[:1]])
        listing = gocore_objects(dump, "main.listNode", *options)
        yield Line(f"`{name}`, the same", cpu(listing), "`heap`", cpu(ours), within=1.5)


def fleet() -> Iterator[Line]:
    cpu = Turns().cpu
    cores = [small(run=run).core for run in range(FLEET_RUNS)]

    def fill(folder: Path) -> None:
        for n in range(FLEET_CORES):
            cache.link_or_copy(cores[n % FLEET_RUNS], folder / f"core.{n}")

    folder = cache.folder("fleets", cache.digest(cores, FLEET_CORES), fill)
    ours, theirs = Command((GOCORE, "triage", folder), "main.debit"), delve(small(), "bt")
    against = "1,000 × `dlv core`, `bt`"
    yield Line(
        "`triage`, 1,000 small cores", cpu(ours), against, cpu(theirs, FLEET_CORES), faster=30
    )


def live() -> Iterator[Line]:
    def ours(pid: int) -> Command:
        return Command((GOCORE, "goroutines", "--pid", str(pid)), "main.park")

    def theirs(pid: int) -> Command:
        script = "goroutines -t\nexit\nn\n"
        return Command(("dlv", "attach", str(pid), *DELVE_OPTIONS), "main.park", script)

    task, against = "`goroutines --pid`, 1,000 goroutines", "`dlv attach`, `goroutines -t`"
    yield Line(task, lambda: pause(ours), against, lambda: pause(theirs), "s paused", faster=20)


def large() -> Iterator[Line]:
    cpu = Turns().cpu
    task, tenth = "`analyze`, 1,000,000 goroutines", cpu(analyze(goroutines(100_000)), 10)
    yield Line(task, cpu(analyze(goroutines(MILLION))), "10 × 100,000", tenth, within=1.5)
    task, tenth = "`heap`, 100 million objects", cpu(gocore_heap(heap(10 * MILLION)), 10)
    ours = gocore_heap(heap(100 * MILLION))
    yield Line(task, cpu(ours), "10 × 10 million", tenth, within=1.5)
    yield memory_line(task, ours, 100 * MILLION)


def cold() -> Iterator[Line]:
    turns = Turns()

    def wall(command: Command, dump: Dump) -> Measure:
        return turns.wall(replace(command, evict=(dump.core, dump.prog)))

    dump, task = small(), "`analyze`, small service, cold cache"
    theirs = wall(delve(dump, "bt"), dump)
    yield Line(task, wall(analyze(dump), dump), "`dlv core`, `bt`", theirs, "s wall")
    dump, task = heap(10 * MILLION), "`heap`, 10 million objects, cold cache"
    theirs = wall(viewcore(dump), dump)
    yield Line(task, wall(gocore_heap(dump), dump), "`viewcore histogram`", theirs, "s wall")


def capped() -> Iterator[Line]:
    cpu = Turns().cpu
    dump = heap(10 * MILLION)
    for name, command, cap in (("analyze", analyze(dump), 100), ("heap", gocore_heap(dump), 500)):
        limited = replace(command, words=("prlimit", f"--data={cap * MB}", *command.words))
        task = f"`{name}`, {dump.core.stat().st_size // MB:,} MB core, {cap} MB allowed"
        yield Line(task, cpu(limited), "no cap", cpu(command))


def supervised() -> Iterator[Line]:
    def lines(load: str, order: str, bar: float) -> Iterator[Line]:
        def plain() -> float:
            return overhead(GOCORE, order).plain

        def ours() -> float:
            return overhead(GOCORE, order).supervised

        def again() -> float:
            return overhead(GOCORE, order).plain_again

        yield Line(f"`run`, {load}", ours, "no `run`", plain, "s wall", within=bar)
        yield Line("the noise of that: no `run`", again, "no `run`", plain, "s wall")

    yield from lines("8 goroutines that compute", "compute 300000000", 1.01)
    yield from lines("20,000 HTTP requests", "serve 20000", 1.02)
    task = "`run`, the supervisor"
    yield Line(task, lambda: own_memory(GOCORE) / MB, "the limit", lambda: 10, "MB RSS", within=1)


def deaths() -> Iterator[Line]:
    def right() -> float:
        return right_verdicts(GOCORE, DEATHS)

    yield Line("`run`, deaths of 8 kinds", lambda: DEATHS, "right verdicts", right, "", within=1)


def shapes(every: bool) -> dict[str, Row]:
    return {name: functools.partial(growth.shape_lines, name, every) for name in growth.SHAPES}


USUAL: dict[str, list[Row]] = {
    "small": [small_service],
    "binary": [big_binary],
    "goroutines": [many_goroutines],
    "compressed": [compressed_core],
    "requests": [many_requests],
    "text": [text_dump],
    "heap": [big_heap],
    "triage": [fleet],
    "live": [live],
    "growth": list(shapes(every=False).values()),
}
EXTRA: dict[str, list[Row]] = {
    "large": [large],
    "cold": [cold],
    "capped": [capped],
    "run": [supervised],
    "deaths": [deaths],
}
ONE_SHAPE = {f"growth-{name}": [row] for name, row in shapes(every=True).items()}
