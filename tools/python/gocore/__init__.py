"""Post-mortem analysis of Go programs.

with gocore.open("core", "./server") as p:
    print(Counter(q.Tenant for q in p.objects("main.Quote")).most_common(3))
"""

from . import _core
from .errors import ClosedError, Code, Error, make_error
from .records import Finding, Location, Referrer, Request, Wait
from .target import Frame, Goroutine, Objects, Target, open
from .values import Field, Kind, Map, Type, Value

__all__ = [
    "ClosedError",
    "Code",
    "Error",
    "Field",
    "Finding",
    "Frame",
    "Goroutine",
    "Kind",
    "Location",
    "Map",
    "Objects",
    "Referrer",
    "Request",
    "Target",
    "Type",
    "Value",
    "Wait",
    "open",
]
__version__ = _core.version

_core.set_classes(Value, Map, make_error)
