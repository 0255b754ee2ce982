"""Whatever is done to a core or its binary, every command ends soon, with a valid answer.

A core has no checksums, so changed bytes cannot always be noticed. Lost bytes can.
"""

import gzip
import json
import random
import re
from collections import Counter
from contextlib import closing
from functools import partial

import pytest

from damage import PAGE, Cut, Victim, run_capped, without_page
from harness import LEDGER, need, validate
from testcores import make, process, toolchain

FORMATS = ("json", "json", "text", "markdown", "html")


def exports(*kinds):
    return tuple(f"export --to {kind} -o out" for kind in kinds)


GENERAL = (
    "analyze",
    "analyze --heap",
    "goroutines --locals",
    "waits",
    "waits --leaks",
    "sched",
    "memory",
    "signals",
    "heap --tree",
    "heap --path runtime.g",
    "print runtime.allgs --depth 3",
    "triage",
    "shrink -o out",
    *exports("traceback", "pprof-goroutine", "pprof-heap"),
)
TRACES = ("analyze", *exports("trace", "trace-text"))
PROFILES = exports("pprof-allocs", "pprof-block", "pprof-mutex")

full = pytest.mark.full
SUBJECTS = (
    pytest.param(partial(make, "values"), GENERAL, id="values"),
    pytest.param(partial(make, "census", None, "stripped"), GENERAL, id="stripped"),
    pytest.param(partial(make, "abba"), GENERAL, id="deadlock"),
    pytest.param(partial(make, "cgoabort"), GENERAL, id="cgo"),
    pytest.param(partial(make, "recorded", args=["profiles"]), PROFILES, id="profiles"),
    pytest.param(partial(make, "recorded", args=["flight", "20"]), TRACES, id="trace", marks=full),
    pytest.param(partial(make, "census", "1.18", "pie+trimpath"), GENERAL, id="1.18", marks=full),
    pytest.param(partial(make, "census", "1.27"), GENERAL, id="1.27", marks=full),
    pytest.param(
        partial(make, "census", None, "stripped", "linux/386"), GENERAL, id="386", marks=full
    ),
    pytest.param(partial(make, "census", target="netbsd/arm64"), GENERAL, id="netbsd", marks=full),
    pytest.param(
        partial(make, "exceptions", target="windows/amd64", args=["dll"]),
        GENERAL,
        id="windows",
        marks=full,
    ),
)


def arguments(command):
    name, *rest = command.split()
    files = ("core", "--binaries", ".") if name == "triage" else ("core", "prog")
    return (name, *files, *rest)


def check_text(raw):
    found = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", raw.decode())
    assert not found, f"control character {found[0]!r}"


def check_output(words, status, folder):
    stdout, stderr = ((folder / name).read_bytes() for name in ("stdout", "stderr"))
    check_text(stderr)
    check_text(stdout)
    assert b"the worker that read it died" not in stdout + stderr
    if status == 1 and words[0] != "triage":
        assert stderr.startswith(b"gocore: "), "no error message"
        if stdout and words[0] in ("print", "objects"):  # their errors are JSON too
            assert json.loads(stdout)["error"], "a report despite an error"
        else:
            assert not stdout and not (folder / "out").exists(), "output despite an error"
    elif "out" in words:
        written = (folder / "out").read_bytes()
        if any(word.startswith("pprof-") for word in words):
            gzip.decompress(written)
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
    status = run_capped(words, folder)
    assert status in (0, 1, 3), f"exit status {status}: {(folder / 'stderr').read_bytes()[-1500:]}"
    check_output(words, status, folder)
    return status


def run_case(victim, seed, command, kept, statuses):
    """Gives what went wrong, if anything, and then keeps the damaged files."""
    rng = random.Random(seed)
    words = arguments(command)
    plan = victim.plan(rng, words)
    if "out" not in words:
        words += ("--format", "json" if command == "triage" else rng.choice(FORMATS))
    with victim.damaged(plan):
        try:
            statuses[check_case(words, victim.folder)] += 1
        except (AssertionError, ValueError, OSError, EOFError, pytest.fail.Exception) as problem:
            kept.mkdir()
            process.run(["cp", "--sparse=always", *victim.paths.values(), kept])
            return f"cd {kept}; gocore {' '.join(words)}\n    {str(problem)[:1600]}"
    return None


@pytest.mark.parametrize("subject, commands", SUBJECTS)
def test_damage_ends_in_a_clean_answer(subject, commands, tmp_path, pytestconfig):
    need("eu-elfcompress")
    dump = subject()
    first, count = (
        pytestconfig.getoption(option) for option in ("--damage-seed", "--damage-cases")
    )
    folder = tmp_path / "victim"
    folder.mkdir()
    statuses = Counter()
    with closing(Victim(dump, folder)) as victim:
        problems = [
            run_case(
                victim, seed, commands[seed % len(commands)], tmp_path / f"case-{seed}", statuses
            )
            for seed in range(first, first + count)
        ]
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
