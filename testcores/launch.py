"""How a program is run and brought to its end."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass

SIGNALS = {"abort": signal.SIGABRT, "quit": signal.SIGQUIT}
SNAPSHOTS = ("gcore", "dlv")
STOPS = ("crash", *SIGNALS, *SNAPSHOTS)


@dataclass(frozen=True)
class Launch:
    """Any stop but "crash" waits for the program to print "ready"."""

    args: tuple[str, ...]
    env: Mapping[str, str]
    stop: str = "crash"
    core_limit: int | None = None  # bytes
    coredump_filter: int | None = None

    @property
    def variables(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.env.items()]
