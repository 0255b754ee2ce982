"""Whatever is done to a core or its binary, every command ends soon, with a valid answer."""

import gzip
import json
import random
import re
from contextlib import closing

import pytest

from damage import Victim, run_capped
from harness import need, validate
from testcores import make, process

FORMATS = ("json", "json", "text", "markdown", "html")
REPORTS = (
    "analyze",
    "analyze --heap",
    "goroutines --locals",
    "waits --leaks",
    "sched",
    "memory",
    "signals",
    "heap",
    "heap --tree",
    "heap --path runtime.g",
    "print runtime.allgs --depth 3",
)
EXPORTS = (
    "traceback pprof-goroutine pprof-heap pprof-allocs pprof-block pprof-mutex trace trace-text"
)
COMMANDS = (
    *REPORTS,
    "analyze",
    "triage",
    "shrink -o out",
    *(f"export --to {kind} -o out" for kind in EXPORTS.split()),
)

full = pytest.mark.full
SUBJECTS = (
    pytest.param("census", None, "default", None, id="dwarf"),
    pytest.param("census", None, "stripped", None, id="stripped"),
    pytest.param("abba", None, "default", None, id="deadlock"),
    pytest.param("cgoabort", None, "default", None, id="cgo"),
    pytest.param("census", "1.18", "pie+trimpath", None, id="oldest", marks=full),
    pytest.param("census", "1.27", "stripped", None, id="newest", marks=full),
    pytest.param("census", None, "stripped", "linux/386", id="386", marks=full),
    pytest.param("census", None, "default", "netbsd/arm64", id="netbsd", marks=full),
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


def run_case(victim, seed, command, kept):
    """Gives what went wrong, if anything, and then keeps the damaged files."""
    rng = random.Random(seed)
    words = arguments(command)
    plan = victim.plan(rng, words)
    if "out" not in words:
        words += ("--format", "json" if command == "triage" else rng.choice(FORMATS))
    with victim.damaged(plan):
        try:
            check_case(words, victim.folder)
        except (AssertionError, ValueError, OSError, EOFError, pytest.fail.Exception) as problem:
            kept.mkdir()
            process.run(["cp", "--sparse=always", *victim.paths.values(), kept])
            return f"cd {kept}; gocore {' '.join(words)}\n    {str(problem)[:1600]}"
    return None


@pytest.mark.parametrize("name, go, variant, target", SUBJECTS)
def test_damage_ends_in_a_clean_answer(name, go, variant, target, tmp_path, pytestconfig):
    need("eu-elfcompress")
    dump = make(name, go, variant, target)
    first, count = (
        pytestconfig.getoption(option) for option in ("--damage-seed", "--damage-cases")
    )
    folder = tmp_path / "victim"
    folder.mkdir()
    with closing(Victim(dump, folder)) as victim:
        problems = [
            run_case(victim, seed, COMMANDS[seed % len(COMMANDS)], tmp_path / f"case-{seed}")
            for seed in range(first, first + count)
        ]
    failures = [problem for problem in problems if problem]
    assert not failures, f"{len(failures)} of {count} cases:\n" + "\n".join(failures)
