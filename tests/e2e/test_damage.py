"""Whatever is done to a core or its binary, every command ends soon, with a valid answer."""

import gzip
import json
import random
import re
from collections import Counter
from contextlib import closing
from functools import partial

import pytest

from damage import Victim, run_capped
from harness import need, validate
from testcores import make, process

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
