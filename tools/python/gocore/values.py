"""Go's values with Python's operators."""

from __future__ import annotations

import dataclasses
import enum
import functools
import itertools
import operator
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from .errors import Code, Error


class Kind(enum.IntEnum):
    """As Go's reflect.Kind."""

    INVALID, BOOL, INT, INT8, INT16, INT32, INT64 = range(7)
    UINT, UINT8, UINT16, UINT32, UINT64, UINTPTR = range(7, 13)
    FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = range(13, 17)
    ARRAY, CHAN, FUNC, INTERFACE, MAP, POINTER, SLICE, STRING, STRUCT = range(17, 26)
    UNSAFE_POINTER = 26


_SEQUENCES = (Kind.ARRAY, Kind.SLICE)
_REFERENCES = (Kind.POINTER, Kind.UNSAFE_POINTER, Kind.CHAN, Kind.FUNC)
_ATOMIC_NUMBERS = {f"sync/atomic.{n}" for n in ("Int32", "Int64", "Uint32", "Uint64", "Uintptr")}


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    type: str
    offset: int


@dataclasses.dataclass(frozen=True)
class Type:
    name: str
    kind: Kind
    size: int
    fields: tuple[Field, ...]

    def __str__(self) -> str:
        return self.name


@functools.total_ordering
class Value(_core.Value):
    """A Go value that Python has no type for. Its attributes are its fields.

    gocore's own attributes end in an underscore, as few fields do; `eval_` reaches any field.
    """

    __slots__ = ()

    @property
    def type_(self) -> Type:
        name, kind, size, _, _ = self._describe_()
        fields = itertools.takewhile(bool, map(self._describe_field_, itertools.count()))
        return Type(name, Kind(kind), size, tuple(Field(*field) for field in fields if field))

    @property
    def address_(self) -> int | None:
        """Where it is stored; None for one in registers."""
        return self._describe_()[3]

    @property
    def available_(self) -> bool:
        """False if the compiler kept none of it."""
        return self._describe_()[4]

    def deref_(self) -> Any:
        """What a pointer points to."""
        return self._deref_()._plain_()

    def eval_(self, expression: str) -> Any:
        """An expression with the fields in scope, and the value as `self`."""
        return self._evaluate_(expression)._plain_()

    def format_(self, depth: int = 3, length: int = 64) -> str:
        """In Go's syntax, cut at so many levels and elements."""
        return self._format_(depth, length)

    @property
    def _kind_(self) -> int:
        return self._describe_()[1]

    def _loaded_(self) -> Any:
        """The number in an atomic, or a plain object if there is one, or else the value itself."""
        name = self._describe_()[0]
        if name == "sync/atomic.Bool":
            return bool(self._word_())
        if name in _ATOMIC_NUMBERS:
            return self.eval_("self + 0")
        return self._plain_()

    def _is_bytes_(self) -> bool:
        return len(self) > 0 and self._evaluate_("self[0]")._kind_ == Kind.UINT8

    def _key_(self) -> Any:
        """What it is compared and hashed by."""
        loaded = self._loaded_()
        if loaded is not self:
            return loaded
        name, kind, *_ = self._describe_()
        if kind in _REFERENCES:
            return self._word_()
        if kind in _SEQUENCES:
            return bytes(self) if self._is_bytes_() else tuple(self)
        # Through an expression, as a field may have the name of one of gocore's attributes.
        fields = (field.name for field in self.type_.fields if field.name != "_")
        members = (self.eval_(f"self.{field}") for field in fields)
        return (name, *(int(each) if isinstance(each, Map) else each for each in members))

    def _operands_(self, other: object) -> tuple[Any, Any]:
        if isinstance(other, Value):
            return self._key_(), other._key_()
        if self._kind_ in _SEQUENCES and isinstance(other, list | tuple | bytes):
            return tuple(self), tuple(other)
        return self._key_(), other

    def __eq__(self, other: object) -> bool:
        return bool(operator.eq(*self._operands_(other)))

    def __lt__(self, other: object) -> bool:
        return bool(operator.lt(*self._operands_(other)))

    def __hash__(self) -> int:
        return hash(self._key_())

    def __bool__(self) -> bool:
        loaded = self._loaded_()
        if loaded is not self:
            return bool(loaded)
        return self._kind_ not in (*_SEQUENCES, Kind.MAP) or len(self) > 0

    def __int__(self) -> int:
        if self._kind_ in (*_REFERENCES, Kind.MAP):
            return self._word_()
        return int(self._number_())

    def __float__(self) -> float:
        return float(self._number_())

    def _number_(self) -> int | float:
        loaded = self._loaded_()
        if not isinstance(loaded, int | float):
            raise TypeError(f"a {self.type_} is no number")
        return loaded

    def __bytes__(self) -> bytes:
        return self._bytes_()

    def __str__(self) -> str:
        return self.format_()

    def __format__(self, spec: str) -> str:
        loaded = self._loaded_() if spec else self
        return format(str(self) if isinstance(loaded, Value) else loaded, spec)

    def __copy__(self) -> Value:
        return self

    def __deepcopy__(self, memo: object) -> Value:
        return self

    def __repr__(self) -> str:
        try:
            return f"<{self.type_}: {self.format_(1, 8)}>"
        except Error as error:
            return f"<gocore.Value: {error}>"

    def __dir__(self) -> list[str]:
        subject = self._deref_() if self._kind_ == Kind.POINTER else self
        return [*super().__dir__(), *(field.name for field in subject.type_.fields)]

    def __len__(self) -> int:
        try:
            return self._length_()
        except Error as error:
            if error.code in (Code.USAGE, Code.INVALID) and self._kind_ not in _SEQUENCES:
                raise TypeError(str(error)) from None
            raise

    def __iter__(self) -> Iterator[Any]:
        if self._kind_ == Kind.POINTER:
            return iter(self._deref_())
        return map(self._element_, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if self._kind_ == Kind.POINTER:
            return self.deref_()[key]
        chosen = range(len(self))[key]
        if isinstance(chosen, range):
            return [self._element_(index) for index in chosen]
        return self._element_(chosen)


def _literal(key: object) -> str | None:
    if isinstance(key, str):
        return '"' + "".join(f"\\x{b:02x}" for b in key.encode(errors="surrogateescape")) + '"'
    return str(key).lower() if isinstance(key, int) else None


class Map(Value):
    """A Go map, read as a dict. Strings and integers come in order."""

    __slots__ = ("_index_", "_was_searched_")
    __hash__ = None  # type: ignore[assignment]
    _index_: tuple[_core.List, dict[Any, int]]
    _was_searched_: bool

    def keys(self) -> list[Any]:
        return list(self)

    def values(self) -> list[Any]:
        entries = self._entries_()
        return [entries.plain(index) for index in range(len(entries))]

    def items(self) -> list[tuple[Any, Any]]:
        entries = self._entries_()
        return [(entries.key(index), entries.plain(index)) for index in range(len(entries))]

    def get(self, key: Any, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default

    def _key_(self) -> Any:
        return dict(self.items())

    def __iter__(self) -> Iterator[Any]:
        entries = self._entries_()
        return map(entries.key, range(len(entries)))

    def __reversed__(self) -> Iterator[Any]:
        return iter(self.keys()[::-1])

    def __contains__(self, key: Any) -> bool:
        return self.get(key, self) is not self

    def __getitem__(self, key: Any) -> Any:
        # Go's hashes cannot be redone, so a search walks the map. The second one makes an index.
        is_first, self._was_searched_ = not hasattr(self, "_was_searched_"), True
        if is_first and (literal := _literal(key)):
            try:
                return self.eval_(f"self[{literal}]")
            except Error as error:
                if error.code not in (Code.NOT_FOUND, Code.NIL, Code.USAGE, Code.INVALID):
                    raise
        if not hasattr(self, "_index_"):
            entries = self._entries_()
            backwards = reversed(range(len(entries)))
            self._index_ = entries, {entries.key(index): index for index in backwards}
        entries, places = self._index_
        return entries.plain(places[tuple(key) if isinstance(key, list) else key])


Mapping.register(Map)
