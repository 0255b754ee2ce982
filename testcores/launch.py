"""How a program is run and brought to its end."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, field

from .process import READY

SIGNALS = {"abort": signal.SIGABRT, "quit": signal.SIGQUIT}
SNAPSHOTS = ("gcore", "dlv")
STOPS = ("crash", *SIGNALS, *SNAPSHOTS)


@dataclass(frozen=True)
class Launch:
    """Any stop but "crash" waits until the program's output matches `ready`."""

    args: tuple[str, ...]
    env: Mapping[str, str]
    stop: str = "crash"
    core_limit: int | None = None  # bytes
    coredump_filter: int | None = None
    ready: str = field(default=READY, repr=False)  # it goes with the program, so it keys no cache

    @property
    def variables(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.env.items()]
