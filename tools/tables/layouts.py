"""The entries of a table that come from DWARF: types, constants and the types of globals."""

import fnmatch
import functools
import re
from collections.abc import Iterable

from .facts import ROOT, Facts, Json
from .probes import HERE

Entries = dict[str, str]  # analyzer/types/table.h describes the keys and values

ARRAY, INTERFACE, POINTER, STRUCT = 17, 20, 22, 25
# gocore works out these from their names.
_DERIVED = re.compile(r"(?:\*|\[\d*\])(.+)")
_RUNTIME_NAME = re.compile(r'["|]((?:runtime|internal|sync)[\w/]*\.\w+)(?=["|])')


def _listed_words() -> list[str]:
    lines = (HERE / "wanted.txt").read_text().splitlines()
    return [word for line in lines for word in line.partition("#")[0].split()]


@functools.cache
def names_in_sources() -> frozenset[str]:
    texts = (path.read_text() for path in (ROOT / "analyzer").rglob("*.[ch]"))
    names = frozenset(name for text in texts for name in _RUNTIME_NAME.findall(text))
    return names - {word[1:] for word in _listed_words() if word.startswith("!")}


@functools.cache
def _listed() -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, _listed_words())))


@functools.cache
def is_wanted(name: str) -> bool:
    return name in names_in_sources() or bool(_listed().match(name))


def _reachable(facts: Facts, roots: Iterable[str]) -> set[str]:
    seen: set[str] = set()
    pending = list(roots)
    while pending:
        name = pending.pop()
        if name in facts.types and name not in seen:
            seen.add(name)
            t = facts.types[name]
            pending += [t["elem"], t["key"], *(field["type"] for field in t["fields"] or ())]
    return seen


def _joined(*values: object) -> str:
    return "|".join(map(str, values)).rstrip("|")


def _shape(t: Json) -> str:
    if t["kind"] == STRUCT:
        fields = ("+" * f["embedded"] + f"{f['name']}|{f['type']}" for f in t["fields"] or ())
        return _joined(STRUCT, *fields)
    if t["kind"] == INTERFACE:
        return _joined(INTERFACE, int(t["methods"]))
    return _joined(t["kind"], t["elem"], t["key"])


def _sizes(t: Json) -> str:
    if t["kind"] == ARRAY:
        return _joined(t["size"], t["length"])
    return _joined(t["size"], *(field["offset"] for field in t["fields"] or ()))


def entries(facts: Facts) -> Entries:
    variables = {name: t for name, t in facts.variables.items() if is_wanted(name)}
    found = {f"global {name}": t for name, t in variables.items()}
    found |= {f"const {name}": str(n) for name, n in facts.constants.items() if is_wanted(name)}
    for name in _reachable(facts, [*filter(is_wanted, facts.types), *variables.values()]):
        if not _DERIVED.fullmatch(name):
            found |= {f"type {name}": _shape(facts.types[name])}
            found |= {f"size {name}": _sizes(facts.types[name])}
    return found


def name_of(key: str) -> str:
    return key.partition(" ")[2]


def varying(linux: Entries, others: Iterable[Entries]) -> set[str]:
    """The names whose entries differ between systems."""
    return {
        name_of(key)
        for other in others
        for key, value in linux.items()
        if other.get(key, value) != value
    }


def without(found: Entries, names: set[str]) -> Entries:
    """Leaves those names to the binary's own descriptors, and records that this is on purpose."""
    kept = {key: value for key, value in found.items() if name_of(key) not in names}
    return kept | {f"varies {name}": "" for name in names}
