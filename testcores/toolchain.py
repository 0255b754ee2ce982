"""Go toolchains: the installed one, and others fetched on demand as Go modules."""

import functools
import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import cache
from .process import LabError, run

TOO_OLD = "1.17"
PATCHES = {
    "1.17": 13,
    "1.18": 10,
    "1.19": 13,
    "1.20": 14,
    "1.21": 13,
    "1.22": 12,
    "1.23": 12,
    "1.24": 13,
    "1.25": 14,
    "1.26": 8,
    "1.27": 3,
}
RELEASES = tuple(release for release in PATCHES if release != TOO_OLD)

# Settings of the user's that would change what is built.
_BUILD_SETTINGS = ("GOROOT", "GOOS", "GOARCH", "GOEXPERIMENT", "GOAMD64", "GOBIN")
# Saves a quarter of the compiler's time.
_LAZY_COLLECTOR = {"GOGC": "800", "GOMEMLIMIT": "2GiB"}


def minor(version: str) -> int:
    """22 for "1.22", "1.22.3" and "go1.22rc1"."""
    match = re.search(r"1\.(\d+)", version)
    if match is None:
        raise LabError(f"{version!r} is not a Go version; write it as 1.22 or 1.22.3")
    return int(match[1])


def _environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in _BUILD_SETTINGS}
    return env | _LAZY_COLLECTOR | {"GOTOOLCHAIN": "local", "GOFLAGS": "-mod=mod", "GOWORK": "off"}


@functools.cache
def _installed(setting: str) -> str:
    return run(["go", "env", setting], cwd=Path("/"), env=_environment()).strip()


def installed_release() -> str:
    return f"1.{minor(_installed('GOVERSION'))}"


def host_target() -> str:
    return f"{_installed('GOHOSTOS')}/{_installed('GOHOSTARCH')}"


def version(go: str | None) -> str:
    """The exact version that stands for a release. None is the installed Go."""
    if go is None or go == installed_release():
        return _installed("GOVERSION").split()[0].removeprefix("go")
    return f"{go}.{PATCHES[go]}" if go in PATCHES else go


def _fetch(exact: str, destination: Path) -> None:
    module = f"golang.org/toolchain@v0.0.1-go{exact}.{host_target().replace('/', '-')}"
    answer = run(["go", "mod", "download", "-json", module], cwd=Path("/"), env=_environment())
    source = Path(json.loads(answer)["Dir"])
    # A module keeps no permissions, and hides the go.mod files inside it.
    for path in filter(Path.is_file, source.rglob("*")):
        relative = path.relative_to(source)
        copy = destination / relative.parent / ("go.mod" if path.name == "_go.mod" else path.name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if str(relative).startswith(("bin/", "pkg/tool/")):
            shutil.copyfile(path, copy)
            copy.chmod(0o755)
        else:
            cache.link_or_copy(path, copy)


def goroot(go: str | None = None) -> Path:
    exact = version(go)
    if exact == version(None):
        return Path(_installed("GOROOT"))
    return cache.folder("goroot", exact, functools.partial(_fetch, exact))


def go_command(
    arguments: Sequence[str | Path],
    go: str | None = None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Runs `go ARGUMENTS` of the given release and returns its output."""
    root = goroot(go)
    return run([root / "bin/go", *arguments], cwd, {**_environment(), **(env or {})})
