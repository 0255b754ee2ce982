"""Which binaries the tables are made from."""

from dataclasses import dataclass
from pathlib import Path

import testcores
from testcores import toolchain

HERE = Path(__file__).parent

# Layouts differ by word size and by cache line, so every CPU has tables of its own.
# The two byte orders of a CPU share theirs.
CPUS = ("amd64", "arm64", "386", "arm", "ppc64le", "s390x", "riscv64", "mips", "mips64", "loong64")
FIRST_RELEASES = {"loong64": 19}
# Its heap has smaller arenas, and its runtime other functions.
WINDOWS_CPUS = ("amd64", "arm64", "386")
# These have no tables of their own. They use those of Linux, less the types that differ.
OTHER_SYSTEMS = ("freebsd", "netbsd", "openbsd", "dragonfly")

# Settings of GOEXPERIMENT that change the heap or maps, by release, and the CPUs that get tables.
EXPERIMENTS = {
    22: ("noallocheaders",),
    24: ("noswissmap",),
    25: ("noswissmap", "greenteagc"),
    26: ("nogreenteagc",),
    27: ("nogreenteagc", "mapsplitgroup"),
}
EXPERIMENT_CPUS = ("amd64", "arm64")

# The last patch releases before one that changed a struct for which binaries have no descriptor.
EARLIER_PATCHES = ("1.18.3", "1.23.3")

# From this release on, the controls include the race detector and all other systems.
FULL_CONTROLS_SINCE = 26


@dataclass(frozen=True)
class Probe:
    version: str
    cpu: str = "amd64"
    experiment: str = ""
    variant: str = "default"
    system: str = "linux"
    program: str = "probe"

    def build(self) -> Path:
        variant = self.variant + (f"+exp={self.experiment}" if self.experiment else "")
        target = f"{self.system}/{self.cpu}"
        return testcores.build(HERE / self.program, self.version, variant, target)


def pinned_versions() -> list[str]:
    """The patch releases that the tests use, whichever Go is installed."""
    return [f"{release}.{toolchain.PATCHES[release]}" for release in toolchain.RELEASES]


def tabled(version: str) -> list[Probe]:
    """The probes that become tables."""
    minor = toolchain.minor(version)
    experiments = EXPERIMENTS.get(minor, ())
    return [
        *(Probe(version, cpu) for cpu in CPUS if minor >= FIRST_RELEASES.get(cpu, 0)),
        *(Probe(version, cpu, system="windows") for cpu in WINDOWS_CPUS),
        *(Probe(version, cpu, name) for name in experiments for cpu in EXPERIMENT_CPUS),
    ]


def controls(version: str) -> list[Probe]:
    """Other builds, which show what in a table holds beyond the probe that it came from."""
    full = toolchain.minor(version) >= FULL_CONTROLS_SINCE
    return [
        Probe(version, program="empty"),
        Probe(version, variant="pie+trimpath"),
        *(Probe(version, variant=name) for name in (("noopt", "race") if full else ("noopt",))),
        *(Probe(version, system=name) for name in (OTHER_SYSTEMS if full else OTHER_SYSTEMS[:1])),
    ]
