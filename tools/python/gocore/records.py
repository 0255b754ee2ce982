"""Parts of reports. The members are the JSON keys of the same names, and `details` has all keys."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any, TypeVar

Json = dict[str, Any]


@dataclass(frozen=True)
class Location:
    function: str | None
    file: str | None
    line: int | None

    def __str__(self) -> str:
        return f"{self.function} at {self.file}:{self.line}"


@dataclass(frozen=True)
class Finding:
    kind: str
    certainty: str
    summary: str
    evidence: list[str]
    goroutines: list[int]
    victims: list[int]
    frame: Location | None
    next: str | None
    details: Json = field(repr=False)


@dataclass(frozen=True)
class Wait:
    kind: str
    name: str | None
    type: str | None
    address: int | None
    waiters: list[int]
    holders: list[int]
    details: Json = field(repr=False)


@dataclass(frozen=True)
class Request:
    kind: str
    goroutine: int
    method: str | None
    url: str | None
    route: str | None
    statement: str | None
    peer: str | None
    state: str
    waits_on: str | None
    age_ns: int | None
    parent: int | None
    frame: Location | None
    details: Json = field(repr=False)


@dataclass(frozen=True)
class Referrer:
    name: str
    address: int
    """Where the pointer is stored."""


Record = TypeVar("Record", Finding, Wait, Request)


def _member(name: str, source: Json) -> Any:
    value = source.get(name)
    if name == "details":
        return source
    if name == "waiters":
        return [each["goroutine"] for each in value or () if each["goroutine"] is not None]
    if name == "holders":
        return [each for each in value or () if each is not None]
    if name == "frame" and value:
        return Location(value["function"], value["file"], value["line"])
    return int(value, 16) if name == "address" and value else value


def read_record(kind: type[Record], source: Json) -> Record:
    return kind(*(_member(member.name, source) for member in dataclasses.fields(kind)))
