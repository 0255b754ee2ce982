"""What end-to-end tests share: running gocore, checking its JSON, finding cores and peers."""

import collections
import functools
import html
import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from shapes import classifier, distinct_shapes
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
all_cpus = pytest.mark.full("--all-cpus")
# net/http is dear to compile, so CI takes one release for each layout of requests and contexts.
http_releases = pytest.mark.matrix(ci=("1.18", "1.20", "1.22", "1.23", "1.26", "1.27"))
# The ways a runtime dies changed in 1.20, 1.21 and 1.22, and its bounds checks in 1.26.
incident_releases = pytest.mark.matrix(ci=("1.18", "1.21", "1.24", "1.26", "1.27"))
# Each build with other flags compiles the runtime again, so tests share these.
pie_releases = pytest.mark.matrix(ci=("1.18", "1.22", "1.26", "1.27"))
# So does each target. These cover every system, both word sizes and a link register.
BSDS_IN_CI = ["freebsd/amd64", "freebsd/386", "freebsd/arm64", "netbsd/arm64"]
BSDS_IN_CI += ["openbsd/amd64", "dragonfly/amd64"]
EXPERIMENTS = [
    ("1.22", "noallocheaders"),
    ("1.24", "noswissmap"),
    ("1.25", "greenteagc"),
    ("1.27", "nogreenteagc,mapsplitgroup"),
]


def on_bsds(targets):
    """Parameters that run with --matrix, or with --all-cpus where CI leaves the target out."""
    return [
        pytest.param(target, marks=pytest.mark.full if target in BSDS_IN_CI else all_cpus)
        for target in targets
    ]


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


@functools.cache
def _classifier():
    return classifier(_validator().schema)


def validate(document):
    distinct = distinct_shapes(document, _classifier())
    error = jsonschema.exceptions.best_match(_validator().iter_errors(distinct))
    if error:
        pytest.fail(f"the report breaks the schema at {error.json_path}: {error.message[:500]}")
    return document


def functions(frames):
    return [frame["function"] for frame in frames]


def goroutines_in(document, function):
    """The goroutines of a report that have FUNCTION on their stacks."""
    return [g for g in document["goroutines"] if function in functions(g["frames"])]


def printed_in(dump, function):
    """The ids of the goroutines on whose stacks the runtime itself printed FUNCTION."""
    found = sorted(g.id for g in dump.traceback.values() if function in g.functions)
    assert found, f"the runtime printed no {function}"
    return found


def roles_of(dump):
    """Goroutine ids by scene and role, from the program's lines "role SCENE ROLE ID"."""
    roles = collections.defaultdict(lambda: collections.defaultdict(list))
    for scene, role, goroutine in re.findall(r"^role (\S+) (\w+) (\d+)$", dump.stdout, re.M):
        roles[scene][role].append(int(goroutine))
    return roles


def essence(document):
    """What a report must keep, in whatever form its core arrives."""
    return {key: document[key] for key in ("crash", "goroutines", "threads", "memory")}


def files_up_to(size):
    """A preexec_fn under which the disk seems full once a file has SIZE bytes."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def need(tool):
    """The path of a peer or tool; without it the test skips, or fails with --require-tools."""
    return process.tool(tool)


def packed(data, tool, *options):
    command = [need(tool), "-c", *options]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def gnu_build_id(path):
    return re.search(r"Build ID: (\w+)", process.run([need("eu-readelf"), "-n", path]))[1]


def in_chromium(page, script, folder):
    """What SCRIPT returns when it runs in the page, in a browser that can look up no host."""
    probe = f"document.body.textContent = JSON.stringify((() => {{ {script} }})())"
    path = folder / "page.html"
    path.write_text(page.replace("</body>", f"<script>{probe}</script></body>"))
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", *offline]
    profile = f"--user-data-dir={folder / 'profile'}"
    dom = process.run([need("chromium"), *options, profile, "--dump-dom", path.as_uri()])
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))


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
