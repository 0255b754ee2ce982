"""What end-to-end tests share: running gocore, checking its JSON, finding cores and peers."""

import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from shapes import distinct_shapes
from testcores import Dump, cache, process

ROOT = Path(__file__).resolve().parents[2]
GOCORE = Path(os.environ.get("GOCORE") or ROOT / "build/gocore").resolve()
SCHEMA = ROOT / "docs/schema/report.schema.json"
SHARED = ROOT.parent / "shared"
LEDGER = ROOT / "tests/api/release-0.1/ledger"
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")

attaches = pytest.mark.skipif(
    os.geteuid() != 0 and YAMA.exists() and YAMA.read_text().strip() != "0",
    reason="kernel.yama.ptrace_scope forbids attaching",
)


def words(arguments):
    """Command-line words, in which a Dump stands for its core and its binary."""
    groups = ((a.core, a.prog) if isinstance(a, Dump) else (a,) for a in arguments)
    return [str(word) for group in groups for word in group]


def gocore(*arguments, status=0, text=True, **options):
    """Runs gocore and checks its exit status: a number, a tuple of them, or None for any."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    command = [str(GOCORE), *words(arguments)]
    done = subprocess.run(command, capture_output=True, text=text, timeout=300, **options)
    allowed = (status,) if isinstance(status, int) else status
    if allowed is not None and done.returncode not in allowed:
        pytest.fail(
            f"{' '.join(command)} exited {done.returncode}, not {status}\n"
            f"{done.stderr[-2000:]}\n{done.stdout[-1500:]}"
        )
    return done


def report(*arguments, status=0, **options):
    """The JSON report of a command, validated against the schema."""
    done = gocore(*arguments, "--format", "json", status=status, **options)
    return validate(json.loads(done.stdout))


@functools.cache
def _validator():
    return jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))


def validate(document):
    distinct = distinct_shapes(document, _validator().schema)
    error = jsonschema.exceptions.best_match(_validator().iter_errors(distinct))
    if error:
        pytest.fail(f"the report breaks the schema at {error.json_path}: {error.message[:500]}")
    return document


def functions(frames):
    return [frame["function"] for frame in frames]


def goroutines_in(document, function):
    """The goroutines of a report that have FUNCTION on their stacks."""
    return [g for g in document["goroutines"] if function in functions(g["frames"])]


def need(tool):
    """The path of a peer or tool; without it the test skips, or fails with --require-tools."""
    return process.tool(tool)


def shared(relative):
    """A path in the optional ../shared folder; skips the test when it is not there."""
    path = SHARED / relative
    return path if path.exists() else pytest.skip(f"../shared/{relative} is not there")


def shared_dump(name):
    """A kernel-written core of `parked` from ../shared/cores/go, such as "linux-s390x"."""
    source = shared(f"cores/go/{name}")

    def unpack(folder):
        for file in ("core", "prog"):
            process.run(["zstd", "-qd", "--sparse", source / f"{file}.zst", "-o", folder / file])
        shutil.copyfile(source / "stderr.txt", folder / "stderr.txt")
        (folder / "stdout.txt").touch()

    return Dump(cache.folder("shared", f"{name}-{cache.digest_tree(source)}", unpack))


def delve(dump, *commands):
    """What Delve prints for COMMANDS on a dump."""
    options = ["--allow-non-terminal-interactive=true", "--check-go-version=false"]
    script = "".join(f"{command}\n" for command in (*commands, "exit"))
    return process.run([need("dlv"), "core", dump.prog, dump.core, *options], stdin=script)
