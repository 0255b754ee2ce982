"""Builds the programs in programs/ with any Go release, for any target."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from . import cache, toolchain
from .process import LabError

PROGRAMS = Path(__file__).parent / "programs"


@dataclass(frozen=True)
class Variant:
    flags: tuple[str, ...] = ()
    ldflags: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)


_CGO = {"CGO_ENABLED": "1"}
VARIANTS = {
    "default": Variant(),
    "stripped": Variant(ldflags=("-s", "-w")),
    "nodwarf": Variant(ldflags=("-w",)),
    "pie": Variant(flags=("-buildmode=pie",)),
    "trimpath": Variant(flags=("-trimpath",)),
    "noinline": Variant(flags=("-gcflags=-l",)),
    "noopt": Variant(flags=("-gcflags=all=-N -l",)),
    "race": Variant(flags=("-race",), env=_CGO),
    "cgo": Variant(env=_CGO),
    "external": Variant(ldflags=("-linkmode=external",), env=_CGO),
    "plugin": Variant(flags=("-buildmode=plugin",), env=_CGO),
    "c-shared": Variant(flags=("-buildmode=c-shared",), env=_CGO),
}


def _variant(word: str) -> Variant:
    if word.startswith("exp="):
        return Variant(env={"GOEXPERIMENT": word.removeprefix("exp=")})
    if word not in VARIANTS:
        raise LabError(f"no variant {word!r}; join exp=NAME or {', '.join(VARIANTS)} with +")
    return VARIANTS[word]


def _program_dir(name: str | Path) -> Path:
    folder = name if isinstance(name, Path) else PROGRAMS / name
    if not folder.is_dir():
        raise LabError(f"no program {name}; `python3 -m testcores list` names them")
    return folder


def source_dir(name: str | Path, go: str | None = None) -> Path:
    """The copy of a program that is compiled, and so the folder that its frames name."""
    original = _program_dir(name)
    release = f"1.{toolchain.minor(toolchain.version(go))}"

    def fill(folder: Path) -> None:
        shutil.copytree(original, folder, dirs_exist_ok=True)
        # The release's own language version gives the release's own runtime defaults.
        if not (folder / "go.mod").exists():
            (folder / "go.mod").write_text(f"module example.com/{original.name}\n\ngo {release}\n")

    return cache.folder("src", f"{original.name}-{release}-{cache.digest_tree(original)}", fill)


def build(
    name: str | Path,
    go: str | None = None,
    variant: str = "default",
    target: str | None = None,
    package: str = ".",
) -> Path:
    """Returns the binary of programs/NAME, or of any folder given as a Path."""
    source = source_dir(name, go)
    target = target or toolchain.host_target()
    words = sorted(set(variant.split("+")) - {"", "default"})
    parts = [_variant(word) for word in words]
    goos, goarch = target.split("/")
    env = {"GOOS": goos, "GOARCH": goarch, "GOARM": "7", "CGO_ENABLED": "0"}
    if any('import "C"' in path.read_text() for path in (source / package).glob("*.go")):
        env |= _CGO
    for part in parts:
        env |= part.env
    flags = [flag for part in parts for flag in part.flags]
    if ldflags := [flag for part in parts for flag in part.ldflags]:
        flags.append("-ldflags=" + " ".join(ldflags))
    if toolchain.minor(toolchain.version(go)) >= 18:
        flags.append("-buildvcs=false")

    def fill(folder: Path) -> None:
        output = ["-o", str(folder / "prog"), f"./{package}"]
        toolchain.go_command(["build", *flags, *output], go, source, env)

    key = cache.digest(source.name, flags, sorted(env.items()), package)
    label = [_program_dir(name).name, toolchain.version(go), goos, goarch, *words, key]
    # env, which starts the program, would take a path with "=" in it for a variable.
    return cache.folder("build", "-".join(label).replace("=", "_"), fill) / "prog"
