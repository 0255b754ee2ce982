"""Holds what gocore finds in a binary after stripping against that binary's DWARF and symbols."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from testcores import process

from . import facts, layouts


def _ask(binary: Path, questions: list[str]) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        stripped = Path(scratch) / "stripped"
        process.run(["eu-strip", "-o", stripped, binary])
        text = "".join(f"{question}\n" for question in questions)
        lines = process.run([facts.tool("lookup"), stripped], stdin=text).splitlines()
    return {q: line.split("\t") for q, line in zip(questions, lines, strict=True) if line}


def _layout(t: facts.Json) -> list[str]:
    values = [t["kind"], t["size"], t["length"], int(t["methods"])]
    for field in t["fields"] or ():
        values += [field["name"], field["offset"], int(field["embedded"])]
    return list(map(str, values))


def _answered_layout(answer: list[str]) -> list[str]:
    _source, kind, size, _elem, _key, length, methods, *fields = answer
    return [kind, size, length, methods, *(word for i, word in enumerate(fields) if i % 4 != 3)]


def _is_plainly_named(name: str) -> bool:
    """Declared at the top of a package, and not generic: descriptors have all of such a name."""
    return name.replace("/", "").replace(".", "", 1).replace("_", "").isalnum() and "." in name


def _type_differences(truth: facts.Json, answers: dict[str, list[str]]) -> Iterator[str]:
    for name, t in truth["types"].items():
        answer = answers.get(f"type {name}")
        if answer is None:
            needed = name in layouts.names_in_sources()
            # Nothing that the linker lists need lead to a declared pointer type.
            listed = t["described"] and _is_plainly_named(name) and t["kind"] != layouts.POINTER
            if needed or listed:
                yield f"type {name} is not found"
        elif _answered_layout(answer) != _layout(t):
            yield f"type {name} is {answer}, not {_layout(t)}"
        elif _is_plainly_named(t["elem"].lstrip("*")) and answer[3] != t["elem"]:
            yield f"type {name} has the element {answer[3]}, not {t['elem']}"


def differences(binary: Path) -> list[str]:
    truth = facts.of_binary(binary)
    constants = {n: v for n, v in truth["constants"].items() if layouts.is_wanted(n)}
    variables = [name for name in truth["variables"] if layouts.is_wanted(name)]
    expected = {f"const {name}": [str(value)] for name, value in constants.items()}
    for name in variables:
        size = truth["types"][truth["variables"][name]]["size"]
        expected[f"global {name}"] = [str(truth["symbols"][name][0]), str(size)]
    # What the linker has dropped must not be found.
    absent = {f"global {name}" for name in layouts.names_in_sources() - set(truth["symbols"])}
    questions = [*expected, *absent, *(f"type {name}" for name in truth["types"])]
    answers = _ask(binary, questions)
    return [
        *(f"{q} is {answers.get(q)}, not {v}" for q, v in expected.items() if answers.get(q) != v),
        *(f"{q} is found at {answers[q][0]}, but is not linked" for q in absent & set(answers)),
        *_type_differences(truth, answers),
    ]
