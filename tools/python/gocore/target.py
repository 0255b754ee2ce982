"""A core, a text dump or a running process, and the questions to it."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

from . import _core
from .errors import Code, Error
from .records import Finding, Json, Record, Referrer, Request, Wait, read_record
from .values import Kind, Type, Value

Path = str | os.PathLike[str]
Option = Path | bytes | int | float | bool | Sequence[str | int] | None
T = TypeVar("T")


def _until_none(get: Callable[[int], T | None]) -> Iterator[T]:
    for index in itertools.count():
        if (item := get(index)) is None:
            return
        yield item


def _settings(name: str, values: Sequence[Option]) -> list[tuple[str, Option]]:
    """To the library, most options that are set twice lose their first value."""
    if name in ("id", "fields") and values:
        return [(name, ",".join(map(str, values)))]
    if len(values) > 1 and name not in ("expression", "ignore", "fail-on"):
        raise Error(f"{name} takes one value, not {len(values)}", Code.USAGE)
    further = "next-expression" if name == "expression" else name
    return [(further if index else name, value) for index, value in enumerate(values)]


def _encoded(name: str, value: Option) -> bytes:
    if isinstance(value, int) and name in ("address", "path"):
        return b"%#x" % value
    return os.fsencode(value if isinstance(value, os.PathLike | bytes) else str(value))


def _pairs(options: dict[str, Option]) -> list[tuple[str] | tuple[str, bytes]]:
    pairs: list[tuple[str] | tuple[str, bytes]] = []
    for keyword, given in options.items():
        name = keyword.replace("_", "-")
        settings = _settings(name, given) if isinstance(given, list | tuple) else [(name, given)]
        for option, value in settings:
            if value is True:
                pairs.append((option,))
            elif value is not None and value is not False:
                pairs.append((option, _encoded(option, value)))
    return pairs


def _by_name(variables: _core.List) -> dict[str, Any]:
    """One that cannot be read stays a Value, so that it does not cost the others."""
    found = {}
    for index in range(len(variables)):
        name, _, _, shadowed, _, _ = variables.item(index)
        if shadowed:
            continue
        try:
            found[name] = variables.plain(index)
        except Error:
            found[name] = variables.value(index)
    return found


@dataclass(frozen=True)
class Frame:
    function: str | None
    file: str | None
    line: int
    pc: int
    inlined: bool
    elided_before: int
    """How many frames are left out before this one, in the middle of a very deep stack."""
    goroutine: int
    index: int
    _handle: _core.Target = field(repr=False)

    @property
    def variables(self) -> dict[str, Any]:
        """Its arguments and locals. This needs DWARF, and a frame of Go."""
        return _by_name(self._handle.variables(self.goroutine, self.index))

    def eval(self, expression: str) -> Any:
        return self._handle.evaluate(expression, self.goroutine, self.index)._plain_()


@dataclass(frozen=True)
class Goroutine:
    id: int
    status: str
    wait_reason: str | None
    system: bool
    _key: tuple[int, bool] = field(repr=False, compare=False)
    _handle: _core.Target = field(repr=False)

    @property
    def frames(self) -> list[Frame]:
        """Innermost first."""
        rows = self._handle.frames(*self._key)
        return [Frame(*row, self.id, index, self._handle) for index, row in enumerate(rows)]


class Objects(Sequence[Any]):
    """Heap objects, each read when it is reached."""

    def __init__(self, handle: _core.List) -> None:
        self._handle = handle

    def __len__(self) -> int:
        return len(self._handle)

    def __repr__(self) -> str:
        return f"<gocore.Objects: {len(self)}>"

    def __iter__(self) -> Iterator[Any]:
        return map(self._handle.plain, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self._handle.plain(each) for each in chosen]
        return self._handle.plain(chosen)

    def is_dead(self, index: int) -> bool:
        return self._handle.item(range(len(self))[index])[4]

    def is_guessed(self, index: int) -> bool:
        """Whether its bytes only fit the type."""
        return self._handle.item(range(len(self))[index])[5]


def _object_address(subject: Value | int) -> int:
    if not isinstance(subject, Value):
        return subject
    if subject._kind_ in (Kind.POINTER, Kind.UNSAFE_POINTER, Kind.MAP, Kind.CHAN, Kind.FUNC):
        return int(subject)
    address = (subject._evaluate_("self[0]") if subject._kind_ == Kind.SLICE else subject).address_
    if address is None:
        raise Error(f"this {subject.type_} is not in memory", Code.NOT_FOUND)
    return address


class Target:
    """What `gocore.open` gives. Keywords are the command's long options, with _ for -."""

    def __init__(self, handle: _core.Target, options: dict[str, Option]) -> None:
        self._handle = handle
        self._options = options

    def __enter__(self) -> Target:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._handle.close()

    def cancel(self) -> None:
        """Makes the question that another thread is asking raise an Error."""
        self._handle.cancel()

    @property
    def warnings(self) -> list[str]:
        """What the answer to the latest question lacks."""
        return list(_until_none(self._handle.warning))

    def text(self, command: str = "analyze", /, **options: Option) -> str:
        """What `gocore COMMAND` writes, in any `format`."""
        if "output" in options:
            raise Error("the report is returned, so there is no output to name", Code.USAGE)
        report = self._handle.report(command, _pairs(self._options | options))
        return report.decode(errors="surrogateescape")

    def report(self, command: str = "analyze", /, **options: Option) -> Json:
        """What `gocore COMMAND --format json` writes."""
        if options.setdefault("format", "json") != "json":
            raise Error("report() is JSON; text() takes any format", Code.USAGE)
        document: Json = json.loads(self.text(command, **options))
        return document

    def _records(
        self, kind: type[Record], command: str, key: str, options: dict[str, Option]
    ) -> list[Record]:
        sources = self.report(command, **options).get(key)
        if sources is None:
            text = f"this input does not show {key}; `gocore analyze` says what is missing"
            raise Error(text, Code.UNSUPPORTED)
        return [read_record(kind, source) for source in sources]

    def findings(self, **options: Option) -> list[Finding]:
        """The best explanation first. See `undecided` before taking none for an all-clear."""
        return self._records(Finding, "analyze", "findings", options | {"findings_only": True})

    def undecided(self, **options: Option) -> list[str]:
        """Why something could not be checked, so that a finding may be missing."""
        report = self.report(findings_only=True, **options)
        return [each["reason"] for each in report.get("undecided") or ()]

    def waits(self, **options: Option) -> list[Wait]:
        return self._records(Wait, "waits", "waits", options)

    def requests(self, **options: Option) -> list[Request]:
        return self._records(Request, "requests", "requests", options)

    def goroutines(self) -> list[Goroutine]:
        rows = _until_none(lambda index: self._handle.goroutine(index, False))
        return [Goroutine(*row, (index, False), self._handle) for index, row in enumerate(rows)]

    def goroutine(self, id: int) -> Goroutine:
        if (row := self._handle.goroutine(id, True)) is None:
            raise Error(f"there is no goroutine {id}", Code.NOT_FOUND)
        return Goroutine(*row, (id, True), self._handle)

    def eval(self, expression: str, goroutine: int = -1, frame: int = -1) -> Any:
        """An expression of `gocore print`. Its locals are by default the crashed goroutine's."""
        return self._handle.evaluate(expression, goroutine, frame)._plain_()

    def __getitem__(self, expression: str) -> Any:
        return self.eval(expression)

    __iter__ = None  # or Python would take __getitem__ for a sequence's

    def globals(self) -> dict[str, Any]:
        return _by_name(self._handle.globals())

    def type(self, name: str) -> Type:
        return self._handle.value_at(name, 0).type_

    def value_at(self, type: str, address: int) -> Any:
        return self._handle.value_at(type, address)._plain_()

    def read(self, address: int, size: int) -> bytes:
        return self._handle.read(address, size)

    def heap_types(self) -> dict[str, int]:
        """The bytes of the live objects of each type, the most first."""
        types = self._handle.heap_types()
        return {name: size for name, _, size, *_ in map(types.item, range(len(types)))}

    def objects(self, type: str, where: str | None = None, garbage: bool = False) -> Objects:
        """The heap objects of a type, as `gocore objects` selects them."""
        return Objects(self._handle.objects(type, where, garbage))

    def referrers(self, subject: Value | int, most: int = 100) -> list[Referrer]:
        """What points to a heap object, given as itself, a pointer to it or its address.

        Past `most` of them, `warnings` counts the rest.
        """
        found = self._handle.referrers(_object_address(subject), most)
        return [Referrer(name, address) for name, address, *_ in map(found.item, range(len(found)))]

    def retained_size(self, subject: Value | int) -> int:
        """The bytes that would be freed without a heap object."""
        return self._handle.retained_size(_object_address(subject))


def open(core: Path | None = None, binary: Path | None = None, **options: Option) -> Target:
    """Opens a core or a text dump, or with `pid=N` a copy of a running process."""
    paths = (os.fsencode(path) for path in (core, binary) if path is not None)
    if options.get("pid"):
        options.setdefault("purpose", "heap")  # copies all memory, since any may be asked for
    return Target(_core.open(_pairs(options), *paths), options)
