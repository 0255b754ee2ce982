"""No command replaces one of its inputs, by any route or link."""

import gzip
import os
import shutil
import subprocess

import pytest

from harness import GOCORE, gocore
from testcores import make

ROUTES = [
    "analyze core prog -o hard",
    "analyze soft prog -o core",
    "analyze core prog -o /dev/fd/3 3<core",
    "analyze - prog -o core <core",
    "analyze - -o log <log",
    "analyze log prog.gz -o prog.gz",
    "analyze bundle.tar -o bundle.tar",
    "analyze core --binaries releases -o releases/renamed",
    "analyze core prog --debug-file prog.gz -o prog.gz",
    "shrink bundle.tar -o bundle.tar",
    "export core prog --to sentry -o soft",
    "export core prog --to traceback -o prog",
    "goroutines core prog --base log -o log",
    "goroutines core prog --base - -o log <log",
    "heap core prog --base bundle.tar -o bundle.tar",
    "triage . -o core",
    "triage cores -o linked/one",
    "triage cores -o log",
    "triage - -o core <core",
    "triage cores --binaries releases -o releases/renamed",
    "triage core --format telemetry --telemetry-config config -o config",
    "run --termination-log releases/renamed -- releases/renamed",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, dump = tmp_path_factory.mktemp("inputs"), make("nilfield")
    for name in ("cores", "releases"):
        (folder / name).mkdir()
    for name in ("core", "cores/one", "bundle.tar"):
        gocore("shrink", dump, "-o", folder / name)
    for name in ("prog", "releases/renamed"):
        shutil.copy(dump.prog, folder / name)
    (folder / "prog.gz").write_bytes(gzip.compress(dump.prog.read_bytes(), 1))
    (folder / "log").write_text(dump.stderr)
    (folder / "config").write_text('{"Programs": []}')
    os.link(folder / "core", folder / "hard")
    for name, target in (("soft", "core"), ("linked", "cores"), ("cores/log", "../log")):
        (folder / name).symlink_to(target)
    return folder


@pytest.mark.parametrize("route", ROUTES)
def test_an_input_is_refused_as_the_output(inputs, route):
    def files():
        found = (path for path in inputs.rglob("*") if path.is_file())
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in found}

    before = files()
    command = ["sh", "-c", f'"$0" {route}', GOCORE]
    done = subprocess.run(command, cwd=inputs, capture_output=True, text=True, check=False)
    assert (done.returncode, "one of the inputs" in done.stderr) == (2, True), done.stderr
    assert files() == before
