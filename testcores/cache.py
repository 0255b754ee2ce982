"""A cache of folders, keyed by content and safe under concurrent use."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def root() -> Path:
    if chosen := os.environ.get("GOCORE_TEST_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gocore-tests"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def digest_tree(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return digest(*((str(path.relative_to(folder)), path.read_bytes()) for path in files))


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def folder(kind: str, name: str, fill: Callable[[Path], object]) -> Path:
    """Returns the folder KIND/NAME, calling `fill` on it the first time.

    It is filled in place, not renamed, because binaries and cores record their own paths.
    """
    path = root() / kind / name
    done = root() / ".state" / kind / f"{name}.done"
    with _locked(done.with_suffix(".lock")):
        if not (done.exists() and path.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir(parents=True)
            fill(path)
            done.touch()
    return path.resolve()


def link_or_copy(source: Path, destination: Path) -> None:
    try:
        destination.hardlink_to(source)
    except OSError:
        shutil.copy2(source, destination)
