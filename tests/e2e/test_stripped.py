"""Binaries without DWARF: what gocore finds in them, and what it says when it cannot."""

import json
import os
import re

import pytest

from harness import GOCORE, gocore, need, pie_releases, report, shared_dump
from testcores import RELEASES, build, compare, make, process, toolchain
from tools.tables import verify

os.environ.setdefault("GOCORE_BUILD", str(GOCORE.parent))
LOST = "the binary is stripped of DWARF, so the names of globals and locals are lost"
NEEDS_DWARF = {"binary", "stripped", "locals", "nil_expression", "nil_field", "nil_type"}
NEEDS_DWARF |= {"arguments", "evidence"}
NAMES_OF_WAITS = {"name", "member", "named_in"}
NEWEST = RELEASES[-1]


def check_lookups(binary):
    need("eu-strip")
    assert verify.differences(binary) == []


@pytest.mark.matrix
def test_globals_types_and_constants_equal_dwarf(go):
    check_lookups(build("census", go))


@pie_releases
def test_lookups_in_position_independent_builds(go):
    check_lookups(build("census", go, "pie+trimpath"))


@pytest.mark.matrix(since=NEWEST)
@pytest.mark.parametrize("variant", ["noopt", "race", "external", "exp=nogreenteagc,mapsplitgroup"])
def test_lookups_in_other_builds(go, variant):
    check_lookups(build("census", go, variant))


@pytest.mark.full
@pytest.mark.parametrize("target", ["linux/386", "linux/arm64", "linux/arm", "openbsd/amd64"])
def test_lookups_on_other_targets(target):
    check_lookups(build("census", target=target))


@pytest.mark.parametrize("cpu", ["386", "arm", "arm64", "arm64-pie", "ppc64le", "riscv64", "s390x"])
def test_lookups_in_another_patch_release(cpu):
    check_lookups(shared_dump(f"linux-{cpu}").prog)


@pytest.mark.parametrize("variant", ["stripped", "nodwarf"])
def test_the_report_is_complete_and_says_what_is_lost(variant):
    dump = make("census", None, variant)
    assert report("analyze", dump, status=0)["warnings"] == [LOST]
    assert gocore("analyze", dump).stdout.count(LOST) == 1


def nameless(value, lost=NEEDS_DWARF):
    """A report without what takes DWARF: names and values of variables, and its own remark."""
    if isinstance(value, dict):
        return {
            key: nameless(item, lost | NAMES_OF_WAITS if key == "waits" else lost)
            for key, item in value.items()
            if key not in lost
        }
    if isinstance(value, list):
        return [nameless(item, lost) for item in value if item != LOST]
    return value


@pytest.mark.matrix
def test_stripping_changes_no_figure_of_the_same_core(go, tmp_path):
    dump, stripped = make("census", go), tmp_path / "prog"
    process.run([need("eu-strip"), "-o", stripped, dump.prog])

    def both(*command):
        # Validating these long reports would take most of the time, and other tests do that.
        runs = (gocore(*command, dump.core, prog) for prog in (dump.prog, stripped))
        return [run.stdout for run in runs]

    for command in ("analyze", "goroutines", "memory", "signals"):
        full, bare = (nameless(json.loads(text)) for text in both(command, "--format", "json"))
        assert bare == full, command
    full, bare = (json.loads(text)["heap"] for text in both("heap", "--format", "json"))
    for figure in ("live_objects", "live_bytes", "garbage_bytes"):
        assert bare[figure] == full[figure]
    full, bare = both("export", "--to", "traceback", "-o", "-")
    assert bare == full


def relabelled(dump, version, folder):
    """The dump's binary, claiming to be built by another release."""
    content = dump.prog.read_bytes()
    start = content.index(b"\xff Go buildinf:")
    label = re.compile(rb"go1\.\d\d").search(content, start)
    copy = folder / "prog"
    copy.write_bytes(content[: label.start()] + b"go" + version.encode() + content[label.end() :])
    return copy


@pytest.mark.matrix(since=RELEASES[-2])
def test_a_go_newer_than_the_tables_keeps_its_stacks(go, tmp_path):
    dump = make("census", go, "stripped")
    future = f"1.{toolchain.minor(NEWEST) + 1}"
    document = report("analyze", dump.core, relabelled(dump, future, tmp_path), status=(0, 3))
    assert any(f"Go {future} is newer than gocore's tables" in w for w in document["warnings"])
    assert document["crash"]["kind"] == "panic"
    assert compare.parked_goroutines(dump, document) == []


@pytest.mark.full
def test_a_struct_that_differs_from_the_table_is_left_out(tmp_path):
    dump = make("census", "1.24", "stripped")
    document = report("analyze", dump.core, relabelled(dump, "1.25", tmp_path), status=3)
    assert any("runtime.mheap_ in this binary does not match" in w for w in document["warnings"])
    assert document["goroutines"]
