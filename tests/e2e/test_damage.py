"""Whatever is done to an input, every command ends soon, with a valid answer.

A core has no checksums, so changed bytes cannot always be noticed. Lost bytes can.
"""

import base64
import gzip
import json
import random
import re
import shlex
import zlib
from collections import Counter
from contextlib import ExitStack, closing
from functools import cache, partial

import pytest
from test_arrival import PACKERS, pack
from test_text import WRAPPINGS, printed
from test_wrappers import archive

from damage import PAGE, Cut, Victim, run_capped, without_page
from damage_files import Packed, Text
from harness import LEDGER, gocore, need, validate
from testcores import Dump, build, make, process, toolchain
from testcores.sessions import session

FORMATS = ("json", "json", "text", "markdown", "html")
SERVERS = ("shell", "mcp", "dap")


def exports(*kinds):
    return tuple(f"export --to {kind} -o out" for kind in kinds)


# `intact` is the input before its damage, and ADDRESS is that of a goroutine's struct.
STACKS = (
    "analyze",
    "goroutines --tree",
    "goroutines --base intact",
    "waits",
    "triage",
    *exports("traceback", "pprof-goroutine", "sentry"),
    "analyze --redact",
    "waits --dot -o out",
)
WITHOUT_HEAP = (
    *STACKS,
    "goroutines --locals",
    "requests",
    "sched",
    "memory",
    "signals",
    "print runtime.allgs --depth 3",
    "shrink -o out",
    *SERVERS,
)
HEAP = (
    "analyze --locals --leaks --heap",
    "heap --tree",
    "heap --path runtime.g",
    "heap --base intact",
    "waits --leaks",
    "objects runtime.g --sort retained",
    "objects runtime.g --where goid>1 --group-by startpc",
    "address ADDRESS",
    *exports("pprof-heap"),
)
GENERAL = (*WITHOUT_HEAP, *HEAP)
REQUESTS = ("requests --all", "analyze", "waits --leaks", "goroutines --locals", "shrink -o out")
TRACES = ("analyze", *exports("trace", "trace-text"))
PROFILES = exports("pprof-allocs", "pprof-block", "pprof-mutex")


# A subject gives the makers of its victims, each of which takes an empty folder.
def core(*program, inflate=True, **options):
    return lambda scratch: [partial(Victim, make(*program, **options), inflate=inflate)]


def scenes(program, variant, *names):
    return lambda scratch: [partial(Victim, make(program, None, variant, args=[n])) for n in names]


def shrunk(dump, scratch):
    """It is unpacked, or the damage would only ever test zstd."""
    gocore("shrink", dump, "-o", scratch / "core.zst")
    process.run([need("zstd"), "--quiet", "-d", scratch / "core.zst"])
    (scratch / "prog").symlink_to(dump.prog)
    return Dump(scratch)


def shrunk_hang(scratch):
    return [partial(Victim, shrunk(make("hangs"), scratch))]


def captured(scratch):
    """`run` adds notes on how the program ended."""
    program = build("endings")
    gocore("run", "--dir", scratch, "--", program, "log", status=1)
    next(scratch.glob("*.core")).rename(scratch / "core")
    (scratch / "prog").symlink_to(program)
    return [partial(Victim, Dump(scratch))]


def packed(scratch):
    dump = shrunk(make("nilfield", variant="stripped"), scratch)
    data = dump.core.read_bytes()
    files = [pack(tool, data[:50_001]) + pack(tool, data[50_001:]) for tool in PACKERS]
    members = {
        "notes.txt": b"it crashed\n",
        "core.zst": pack("zstd", data),
        "prog": dump.prog.read_bytes(),
    }
    files += [archive(scratch / name, members).read_bytes() for name in ("a.zip", "a.tar", "a.gz")]
    lines = base64.encodebytes(gzip.compress(data)).splitlines(keepends=True)
    files.append(b"ProblemType: Crash\nCoreDump: base64\n " + b" ".join(lines))
    return [partial(Packed, data, dump.prog) for data in files]


def tracebacks(scratch):
    dumps = [make(name) for name in ("abba", "repanic", "cgosegv", "mapwrites", "stackoverflow")]
    return [partial(Text, dump.stderr.encode(), dump.prog) for dump in dumps]


def logs(scratch):
    dump, logged = make("abba"), build("logged")
    kinds = ("journald", "docker", "cri", "kubectl", "field", "logfmt", "utf16", "gzip")
    makers = [partial(Text, WRAPPINGS[kind](dump.stderr), dump.prog) for kind in kinds]
    for scene in ("served", "recovered", "1 5", "2 5"):
        makers.append(partial(Text, printed(logged, *scene.split()), logged))
    profile = gzip.decompress(printed(logged, "0", "5"))
    return [*makers, partial(Packed, profile, logged)]


def race_report(scratch):
    program = build("tested", "1.27", "race")
    return [partial(Text, printed(program), program)]


def saved_reports(scratch):
    dump = make("abba")
    texts = [
        gocore("analyze", dump, "--format", "json").stdout,
        (LEDGER.parent / "report.json").read_text(),
    ]
    spread = (json.dumps(json.loads(text), indent=0).encode() for text in texts)
    return [partial(Text, text, dump.prog) for text in spread]


full = pytest.mark.full
SUBJECTS = (
    pytest.param(core("values"), GENERAL, id="values"),
    pytest.param(core("census", None, "stripped"), GENERAL, id="stripped"),
    pytest.param(core("abba", inflate=False), GENERAL, id="deadlock"),
    pytest.param(core("cgoabort"), GENERAL, id="cgo"),
    pytest.param(
        scenes("service", "stripped", "stalled", "pools", "streams", "owned"),
        REQUESTS,
        id="requests",
    ),
    pytest.param(core("recorded", args=["profiles"]), PROFILES, id="profiles"),
    pytest.param(shrunk_hang, WITHOUT_HEAP, id="shrunk"),
    pytest.param(captured, WITHOUT_HEAP, id="captured"),
    pytest.param(packed, ("analyze", "triage"), id="packed"),
    pytest.param(tracebacks, STACKS, id="tracebacks"),
    pytest.param(logs, STACKS, id="logs"),
    pytest.param(saved_reports, ("triage",), id="reports"),
    pytest.param(race_report, STACKS, id="race", marks=full),
    pytest.param(core("recorded", args=["flight", "20"]), TRACES, id="trace", marks=full),
    pytest.param(core("census", "1.18", "pie+trimpath"), GENERAL, id="1.18", marks=full),
    pytest.param(core("census", "1.27"), GENERAL, id="1.27", marks=full),
    pytest.param(core("census", None, "stripped", "linux/386"), GENERAL, id="386", marks=full),
    pytest.param(core("census", target="netbsd/arm64"), GENERAL, id="netbsd", marks=full),
    pytest.param(
        core("exceptions", target="windows/amd64", args=["dll"]), GENERAL, id="windows", marks=full
    ),
    pytest.param(
        core("exceptions", target="windows/amd64", args=["nil"], coredump_filter=0),
        WITHOUT_HEAP,
        id="windows-small",
        marks=full,
    ),
)


def arguments(command):
    name, *rest = command.split()
    files = ("core", "--binaries", ".") if name == "triage" else ("core", "prog")
    return (name, *files, *rest)


def standard_input(words):
    return session(words[0], "runtime.allgs").encode()


@cache
def address_of_a_goroutine(folder):
    done = gocore(
        "objects", "intact", "prog", "runtime.g", "--format", "json", cwd=folder, status=(0, 3)
    )
    return json.loads(done.stdout)["objects"][0]["address"]


def check_text(raw):
    found = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", raw.decode())
    assert not found, f"control character {found[0]!r}"


def check_session(name, stdout):
    """Each request has its answer."""
    asked = standard_input([name])
    if name == "dap":
        messages = map(json.loads, re.split(rb"Content-Length: \d+\r\n\r\n", stdout)[1:])
        assert sum(m["type"] == "response" for m in messages) == asked.count(b"Content-Length")
        return
    check_text(stdout)
    answers = list(map(json.loads, stdout.splitlines()))
    assert len(answers) == len(asked.splitlines())
    for answer in answers if name == "shell" else ():
        validate(answer)


def check_file(words, written):
    if any(word.startswith("pprof-") for word in words):
        gzip.decompress(written)
    elif "sentry" in words:
        json.loads(written)
    elif {"traceback", "--dot"} & set(words):
        check_text(written)


def check_output(words, status, folder):
    stdout, stderr = ((folder / name).read_bytes() for name in ("stdout", "stderr"))
    check_text(stderr)
    if words[0] in SERVERS and status == 0:
        check_session(words[0], stdout)
        return
    check_text(stdout)
    assert b"the worker that read it died" not in stdout + stderr
    if status == 1 and words[0] != "triage":
        assert stderr.startswith(b"gocore: "), "no error message"
        if stdout and words[0] in ("print", "objects"):  # their errors are JSON too
            assert json.loads(stdout)["error"], "a report despite an error"
        else:
            assert not stdout and not (folder / "out").exists(), "output despite an error"
    elif "out" in words:
        check_file(words, (folder / "out").read_bytes())
    elif "json" in words and stdout:
        document = validate(json.loads(stdout))
        assert status == 0 or document["warnings"] or document["failed"], (
            "partial without a warning"
        )
        assert words[0] == "triage" or document["partial"] == (status == 3)
    elif "html" in words and stdout:
        assert stdout.rstrip().endswith(b"</html>")


def check_case(words, folder):
    (folder / "out").unlink(missing_ok=True)
    status = run_capped(words, folder, standard_input(words))
    assert status in (0, 1, 3), f"exit status {status}: {(folder / 'stderr').read_bytes()[-1500:]}"
    check_output(words, status, folder)
    return status


def run_case(victim, rng, command, kept, statuses):
    """Gives what went wrong, if anything, and then keeps the damaged files."""
    if "ADDRESS" in command:
        command = command.replace("ADDRESS", address_of_a_goroutine(victim.folder))
    words = arguments(command)
    # The build that logs its reads has no servers.
    plan = victim.plan(rng, arguments("analyze --locals") if command in SERVERS else words)
    if "out" not in words and command not in ("mcp", "dap"):
        words += ("--format", "json" if command == "shell" else rng.choice(FORMATS))
    with victim.damaged(plan):
        try:
            statuses[check_case(words, victim.folder)] += 1
        except (AssertionError, ValueError, OSError, EOFError, pytest.fail.Exception) as problem:
            (victim.folder / "stdin").write_bytes(standard_input(words))
            process.run(["cp", "-r", "--sparse=always", victim.folder, kept])
            return f"cd {kept}; gocore {shlex.join(words)} <stdin\n    {str(problem)[:1600]}"
    return None


def prepared(maker, folder):
    folder.mkdir()
    victim = maker(folder)
    process.run(["cp", "--sparse=always", folder / "core", folder / "intact"])
    return closing(victim)


@pytest.mark.parametrize("subject, commands", SUBJECTS)
def test_damage_ends_in_a_clean_answer(subject, commands, tmp_path, pytestconfig, request):
    need("eu-elfcompress")
    first, count = map(pytestconfig.getoption, ("--damage-seed", "--damage-cases"))
    # Each subject starts at another command, so that a few cases of each reach them all.
    shift = zlib.crc32(request.node.name.encode())
    statuses, problems = Counter(), []
    with ExitStack() as stack:
        victims = [
            stack.enter_context(prepared(maker, tmp_path / f"victim-{number}"))
            for number, maker in enumerate(subject(tmp_path))
        ]
        for seed in range(first, first + count):
            rng, command = random.Random(seed), commands[(seed + shift) % len(commands)]
            kept = tmp_path / f"case-{seed}"
            problems.append(run_case(rng.choice(victims), rng, command, kept, statuses))
    print(f"cases by exit status: {dict(statuses)}")
    failures = [problem for problem in problems if problem]
    assert not failures, f"{len(failures)} of {count} cases:\n" + "\n".join(failures)
    assert statuses[0] + statuses[3] > 0, "every case was refused"


def answer(words, folder):
    """The exit status, and the result without what it says of the core file itself."""
    status = check_case(words, folder)
    if status == 1:
        return status, None
    if "out" in words:
        return status, (folder / "out").read_bytes()
    document = json.loads((folder / "stdout").read_bytes())
    for key in ("time", "truncated", "missing_bytes"):
        del document["target"][key]
    return status, document


def says_less(damaged, path):
    """Whether the change is to an open "unknown", or to a plainer name for the same thing."""
    if damaged is None or path.endswith(".available"):
        return not damaged
    if path.endswith(".value") and isinstance(damaged, str):
        return bool(re.search(r"<unreadable|\(\*\S+\)\(0x\w+\)", damaged))
    if re.fullmatch(r"\.findings\[\d+\]\.evidence\[\d+\]", path):
        return "0x" in damaged  # a lock is named by its type and address
    return bool(re.fullmatch(r"\.waits\[\d+\]\.(name|named_\w+)", path))


def untruths(intact, damaged, path=""):
    if type(intact) is type(damaged) is dict:
        admitted = (
            {"frames", "signal_frames", "frames_error"} if damaged.get("frames_error") else set()
        )
        for key in sorted((intact | damaged).keys() - admitted):
            yield from untruths(intact.get(key), damaged.get(key), f"{path}.{key}")
    elif type(intact) is type(damaged) is list and len(intact) == len(damaged):
        for index, pair in enumerate(zip(intact, damaged, strict=True)):
            yield from untruths(*pair, f"{path}[{index}]")
    elif intact != damaged and not says_less(damaged, path):
        yield f"{path}: {intact!r:.100} became {damaged!r:.100}"


def losses(victim, words):
    """Names and plans of losses: each page that the command reads, and cuts at some."""
    groups = victim.reads(words)
    pages = sorted({s.offset // PAGE * PAGE for group in groups for s in group if s.file == "core"})
    for case, page in enumerate(pages):
        yield f"no page at {page:#x}", without_page(victim.fds["core"], page)
        if case % 8 == 0:
            yield f"cut at {page:#x}", [Cut("core", page)]


@pytest.mark.skipif(toolchain.host_target() != "linux/amd64", reason="rewrites amd64 cores")
@pytest.mark.parametrize(
    "command",
    [
        "analyze",
        "goroutines --locals",
        "waits --leaks",
        "sched",
        "memory",
        "signals",
        "heap --tree",
        "print main.accounts",
        *exports("traceback"),
    ],
)
def test_a_report_that_calls_itself_complete_is_true(command, tmp_path):
    words = arguments(command if "-o" in command else f"{command} --format json")
    statuses, untrue = Counter(), []
    with closing(Victim(make(LEDGER), tmp_path)) as victim:
        status, intact = answer(words, tmp_path)
        assert status == 0
        for name, plan in losses(victim, words):
            with victim.damaged(plan):
                status, result = answer(words, tmp_path)
            statuses[status] += 1
            if status == 0:
                untrue += [f"{name}: {found}" for found in untruths(intact, result)][:3]
    assert not untrue, "\n".join(untrue)
    assert statuses[3] > 0, "no loss gave a partial report"
