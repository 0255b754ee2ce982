"""Generates the tables that stand in for DWARF in stripped binaries. See docs/stripped.md."""

import argparse
import sys

from testcores import process, toolchain

from . import anchors, facts, layouts, probes, store


def _name(probe: probes.Probe) -> store.TableName:
    return store.TableName(probe.version, probe.system, probe.cpu, probe.experiment)


def _recipes(
    found: layouts.Entries, cpu: str, own: facts.Facts, builds: list[facts.Facts]
) -> layouts.Entries:
    names = [layouts.name_of(key) for key in found if key.startswith("global ")]
    chosen = {name: anchors.choose(name, cpu, own, builds) for name in names}
    return {
        f"find {name}": anchors.encode(own.sections[name], recipe)
        for name, recipe in chosen.items()
        if recipe and name in own.sections
    }


def _make(version: str) -> store.Tables:
    plain = facts.read(probes.Probe(version))
    controls = {probe: facts.read(probe) for probe in probes.controls(version)}
    systems = (layouts.entries(read) for probe, read in controls.items() if probe.system != "linux")
    varying = layouts.varying(layouts.entries(plain), systems)
    tables = {}
    for probe in probes.tabled(version):
        own = facts.read(probe)
        found = layouts.without(layouts.entries(own), varying if probe.system == "linux" else set())
        tables[_name(probe)] = found | _recipes(found, probe.cpu, own, [plain, *controls.values()])
    return tables


def _unanswered(name: store.TableName, table: layouts.Entries) -> list[str]:
    """Globals that gocore's sources name and the table cannot find."""
    return [
        f"{' '.join(name)}: no function shows where {used} is"
        for used in sorted(layouts.names_in_sources())
        if f"global {used}" in table and f"find {used}" not in table
    ]


def generate(versions: list[str]) -> list[str]:
    tables = store.load()
    for version in versions:
        print(f"Go {version}", file=sys.stderr)
        tables = {name: table for name, table in tables.items() if name.version != version}
        tables |= _make(version)
    store.save(tables)
    return [problem for name, table in tables.items() for problem in _unanswered(name, table)]


def _stale(probe: probes.Probe, table: layouts.Entries) -> list[str]:
    own = facts.read(probe)
    varying = {layouts.name_of(key) for key in table if key.startswith("varies ")}
    expected = layouts.without(layouts.entries(own), varying)
    stale = [key for key, value in expected.items() if table.get(key) != value]
    for key in (key for key in table if key.startswith("find ")):
        name = layouts.name_of(key)
        outcomes = {anchors.is_right(own, name, w) for w in anchors.decode(table[key])}
        if True not in outcomes or False in outcomes:
            stale.append(key)
    return [f"{' '.join(_name(probe))}: `{key}` is not current" for key in stale]


def check() -> list[str]:
    """Rebuilds one probe per release, and sees that the other tables exist."""
    tables = store.load()
    problems = [problem for name, table in tables.items() for problem in _unanswered(name, table)]
    for version in probes.pinned_versions():
        absent = [name for name in map(_name, probes.tabled(version)) if name not in tables]
        problems += [f"{' '.join(name)}: no table" for name in absent]
        if not absent:
            problems += _stale(probes.Probe(version), tables[_name(probes.Probe(version))])
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.tables", description=__doc__)
    parser.add_argument("versions", nargs="*", help="such as 1.28.0; default: all that have tables")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if not current")
    options = parser.parse_args()
    known = {name.version for name in store.load()} | {
        *probes.pinned_versions(),
        *probes.EARLIER_PATCHES,
    }
    versions = [toolchain.version(version) for version in options.versions] or sorted(known)
    try:
        problems = check() if options.check else generate(versions)
    except process.LabError as error:
        problems = [str(error)]
    for problem in problems:
        print(problem, file=sys.stderr)
    if problems and options.check:
        print("Run `python3 -m tools.tables` and commit the result.", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
