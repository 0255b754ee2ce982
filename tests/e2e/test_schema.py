"""The schema is valid, refuses what is wrong, and describes every key that reports have."""

import json

import jsonschema
import pytest

from harness import ROOT, SCHEMA, report, validate
from testcores import make

INCIDENTS = ["census", "abba", "panicerr", "mapwrites", "oom", "cgosegv", "stackoverflow"]
ROOT_SCHEMA = json.loads(SCHEMA.read_text())


def parts_of(schema):
    """A schema, and those that apply to the same value."""
    yield schema
    if "$ref" in schema:
        referred = ROOT_SCHEMA
        for step in schema["$ref"].split("/")[1:]:
            referred = referred[step]
        yield from parts_of(referred)
    for part in (p for word in ("allOf", "anyOf", "oneOf") for p in schema.get(word, ())):
        yield from parts_of(part)


def undescribed(value, schemas, path=""):
    parts = [part for schema in schemas for part in parts_of(schema)]
    if schemas and all(part.keys() == {"description"} for part in parts):
        return  # the program's own data, of any form
    if isinstance(value, list):
        for item in value:
            yield from undescribed(item, [p["items"] for p in parts if "items" in p], path + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            named = [p["properties"][key] for p in parts if key in p.get("properties", {})]
            any_key = [p["additionalProperties"] for p in parts if p.get("additionalProperties")]
            if named or any_key:
                yield from undescribed(item, named or any_key, f"{path}.{key}")
            else:
                yield f"{path}.{key}"


def test_the_schema_is_valid_and_refuses_wrong_reports():
    jsonschema.Draft202012Validator.check_schema(ROOT_SCHEMA)
    validator = jsonschema.Draft202012Validator(ROOT_SCHEMA)
    good = report("signals", make("nilfield"))
    crash = good["crash"]
    assert not validator.is_valid({})
    assert not validator.is_valid(good | {"crash": crash | {"kind": "other"}})
    assert not validator.is_valid(good | {"crash": crash | {"frame": crash["frame"] | {"pc": 1}}})


@pytest.mark.parametrize(
    "wrong", [{"pc": "12"}, {"pc": 1}, {"line": "1"}, {"inlined": None}], ids=str
)
def test_one_wrong_item_among_thousands_is_found(wrong):
    document = report("goroutines", make("nilfield"))
    first = document["goroutines"][0]
    odd = first | {"frames": [*first["frames"], first["frames"][0] | wrong]}
    document["goroutines"] = [first] * 1001 + [odd] + [first] * 1000
    with pytest.raises(pytest.fail.Exception, match="breaks the schema"):
        validate(document)


def test_a_report_of_the_first_release_is_still_valid_and_no_key_of_it_is_gone():
    old = validate(json.loads((ROOT / "tests/e2e/data/schema1-report.json").read_text()))
    new = report("analyze", make("bugs", args=["nil", "1"]))
    assert old.keys() <= new.keys()
    for section in ("target", "crash", "sched", "memory"):
        assert old[section].keys() <= new[section].keys()
    for section in ("goroutines", "threads"):
        assert old[section][0].keys() <= new[section][0].keys()


@pytest.mark.parametrize(
    ("program", "command"),
    [
        *((program, "analyze --locals --leaks --heap --env") for program in INCIDENTS),
        ("census", "signals"),
        ("mapleak", "heap --tree --path main.Session"),
        ("mapleak", "print main.sessions"),
        ("mapleak", "objects main.Session --top 2"),
        ("mapleak", "objects main.Session --group-by Seen%2"),
    ],
)
def test_every_key_is_described(program, command):
    name, *options = command.split()
    assert (
        set(undescribed(report(name, make(program), *options, status=(0, 3)), [ROOT_SCHEMA]))
        == set()
    )


def test_every_key_of_triage_and_abi_is_described():
    buckets = report("triage", make("abba").core, "absent", status=3)
    assert set(undescribed(buckets, [ROOT_SCHEMA])) == set()
    assert set(undescribed(report("abi", "netbsd/arm64"), [ROOT_SCHEMA])) == set()
