"""`gocore print` and `--locals`, against the program's source and against Delve."""

import datetime
import re
import shutil
from unittest.mock import ANY

import pytest

from harness import delve, gocore, goroutines_in, report
from testcores import make

ALICE = (
    '&main.Account{Base: main.Base{ID: 7}, Name: "alice", Balance: 12.5, Tags: []string{"a", "b"}, '
    'Limits: map[string]int{"day": 100, "month": 900}, Parent: &main.Account{'
    'Base: main.Base{ID: 0}, Name: "root", Balance: 0, Tags: nil, Limits: nil, Parent: nil}}'
)

# What depends on the runtime's layouts, so on the release.
LAYOUTS = {
    "account": ALICE,
    "squares[4999]": "24990001",
    "len(growing)": "834",
    "thinned": "map[int]bool{" + ", ".join(f"{i}: true" for i in range(10)) + "}",
    "set": 'map[string]struct {}{"x": {}, "y": {}}',
    'mixed["one"]': "int(1)",
    "shape": "main.Square{Side: 4}",
    "typedNil": "(*main.Node)(nil)",
    "failure": '&fs.PathError{Op: "open", Path: "/etc/x", Err: &errors.errorString{s: "denied"}}',
    "queue": 'chan string{"first", "second"} /* len 2, cap 3, closed */',
    "meeting": "time.Time(1999-12-31T23:00:00+05:30)",
}

SYNTAX = {
    "negative": "-7",
    "main.huge": "18446744073709551615",
    "ratio": "0.1",
    "tiny": "1.5e-09",
    "wave": "complex(1.5, -2)",
    "greeting": r'"héllo \"w\"\n\x1b[0m\xff"',
    "long[2995:]": '"56789"',
    "blob": "[]uint8{0, 1, 2, 255, 10}",
    "request": r'[]byte("GET / HTTP/1.1\r\n")',
    "string(request[:3])": '"GET"',
    "grid": "[2][2]int{{1, 2}, {3, 4}}",
    "grid[1][:1]": "[]int{3}",
    "numbers[account.ID]": "7",
    "cap(queue)": "3",
    "nothing": "nil",
    "noMap": "nil",
    "noError": "nil",
    "boxed": "main.Color(2)",
    "mixed[2]": '"two"',
    "account.Parent.Name": '"root"',
    "(*account.Parent).Base": "main.Base{ID: 0}",
    "*&color": "3",
    '(*main.Account)(raw).Limits["day"]': "100",
    "failure.(*io/fs.PathError).Path": '"/etc/x"',
    "failure.(*fs.PathError).Op": '"open"',
    "(*fs.PathError)(failure.(*fs.PathError)).Op": '"open"',
    "failure.Err.s": '"denied"',
    "fs.ErrExist": '&errors.errorString{s: "file already exists"}',
    '"io/fs".ErrExist.s': '"file already exists"',
    "plain": "strings.ToUpper",
    "pair": 'main.Pair[string,[]int]{Key: "k", Value: []int{1}}',
    "deadline": "time.Time(2024-03-01T03:04:05.6Z)",
    "timeouts": "[]time.Duration{0s, 1.5µs, 1h30m0s, -2.5s}",
}


def printed(dump, expression, *options):
    return report("print", dump, expression, *options)["value"]["value"]


def variables(document, function):
    (goroutine,) = goroutines_in(document, function)
    (frame,) = (f for f in goroutine["frames"] if f["function"] == function)
    return {v["name"]: v["value"] for v in frame["locals"] if not v.get("shadowed")}


def check_layouts(dump):
    assert {expression: printed(dump, expression) for expression in LAYOUTS} == LAYOUTS
    entries = ", ".join(f'{i}: "v{i}"' for i in range(834))
    assert printed(dump, "growing", "--length", 1000) == f"map[int]string{{{entries}}}"
    assert printed(dump, "bulky", "--length", 1) == (
        "map[main.Large]main.Large{{Words: [40]int64{1, ...+39 more}}: "
        "{Words: [40]int64{2, ...+39 more}}}"
    )


def check_locals(dump, described=True):
    """For some CPUs, the compiler's DWARF has no place for the struct."""
    document = report("goroutines", dump, "--locals", "--depth", 4)
    assert variables(document, "main.arguments") == {
        "n": "21",
        "name": '"bob"',
        "list": "[]int{3, 4, 5}",
        "padded": "main.Padded{Flag: true, Count: -9, Small: 300}" if described else ANY,
        "owner": ALICE,
        "err": LAYOUTS["failure"],
        "doubled": "42",
    }
    assert variables(document, "main.inlined") == {"depth": "100", "label": '"0123"'}
    assert variables(document, "main.scopes") == {
        "n": "2",
        "x": '"inin"',
        "table": '[3]string{"a", "b", "c"}',
        "small": "main.Pair[int,*main.Node]{Key: 2, Value: nil}",
        "escaped": "main.Node{Value: 2, Next: nil}",
    }
    assert variables(document, "main.generic[...]")["items"] == "[]main.Square{{Side: 6}}"
    assert variables(document, "main.(*Pair[...]).hold")["value"].startswith("&main.Node{Value: 1")
    assert variables(document, "main.abandons")["kept"] == "&main.Node{Value: 222, Next: nil}"
    assert variables(document, "main.abandons")["node"] is None
    assert variables(document, "main.borrows") == {"node": "&main.Node{Value: 333, Next: nil}"}
    assert variables(document, "main.lends") == {"node": "&main.Node{Value: 333, Next: nil}"}


@pytest.mark.matrix
def test_every_release_is_read(go):
    dump = make("values", go)
    check_layouts(dump)
    check_locals(dump)


@pytest.mark.full
@pytest.mark.parametrize("target", ["linux/386", "freebsd/arm64", "linux/s390x"])
def test_other_cpus_are_read(target):
    dump = make("values", target=target)
    check_layouts(dump)
    check_locals(dump, described=target == "freebsd/arm64")


@pytest.mark.full
@pytest.mark.matrix("1.27")
@pytest.mark.parametrize(
    "variant", ["noopt", "external", "pie+trimpath", "exp=nogreenteagc,mapsplitgroup"]
)
def test_other_builds_are_read(go, variant):
    dump = make("values", go, variant)
    check_layouts(dump)
    check_locals(dump)


def test_values_are_spelled_as_in_go():
    dump = make("values")
    assert {expression: printed(dump, expression) for expression in SYNTAX} == SYNTAX
    instant = re.fullmatch(r"time.Time\((.{19})[.\d]*(.*)\)", printed(dump, "started"))
    moment = datetime.datetime.fromisoformat(instant[1] + instant[2].replace("Z", "+00:00"))
    assert moment.timestamp() == dump.facts["Started"]


@pytest.mark.matrix("1.23", "1.27", since="1.23")
def test_a_closure_shows_what_it_captured(go):
    assert "total: 40" in printed(make("values", go), "counter")


def test_limits_and_cycles_end_the_output():
    dump = make("values")
    assert printed(dump, "numbers", "--length", 2) == "[]int{0, 1, ...+98 more}"
    assert printed(dump, "long", "--length", 4) == '"0123"...+2996 more'
    assert re.fullmatch(
        r"&main.Node{Value: 1, Next: \(\*main.Node\)\(0x\w+\)}", printed(dump, "ring", "--depth", 1)
    )
    assert printed(dump, "ring", "--depth", 100).count("Value") == 2
    assert "/* cycle */" in printed(dump, "selfMap", "--depth", 100)


def test_long_values_are_broken_into_lines():
    lines = gocore("print", make("values"), "account").stdout.splitlines()
    assert lines[:3] == ["&main.Account{", "    Base: main.Base{ID: 7},", '    Name: "alice",']
    assert lines[-1] == "}"


def test_an_address_can_be_read_as_a_type():
    dump = make("values")
    address = report("print", dump, "*account")["value"]["address"]
    assert printed(dump, f"(*main.Account)({address})") == ALICE
    assert printed(dump, f"*(*[1]int)({address})") == "[1]int{7}"


def test_a_local_is_found_by_goroutine_and_frame():
    dump = make("values")
    (goroutine,) = goroutines_in(report("goroutines", dump), "main.arguments")
    index = [f["function"] for f in goroutine["frames"]].index("main.arguments")
    where = ["--goroutine", goroutine["id"]]
    assert printed(dump, "list[2]", *where, "--frame", index) == "5"
    assert printed(dump, "numbers[n]", *where, "--frame", index) == "21"
    assert report("print", dump, "name", *where)["value"]["frame_index"] == index
    assert "that frame" in gocore("print", dump, "name", *where, "--frame", 0, status=1).stderr


def test_the_crashing_frame_shows_its_variables_unasked():
    dump = make("values")
    shown = {v["name"]: v["value"] for v in report("analyze", dump)["crash"]["locals"]}
    assert shown["owner"].startswith('&main.Account{Base: main.Base{ID: 7}, Name: "alice"')
    assert 'Name: "alice"' in gocore("analyze", dump).stdout
    assert printed(dump, "owner.Name") == '"alice"'


@pytest.mark.matrix("1.18", "1.27")
def test_a_slice_is_shown_without_its_capacity(go):
    shown = variables(report("goroutines", make("values", go), "--locals"), "main.ranges")
    assert (shown["words"], shown["tags"]) == ('[]string{"one", "two"}', '[]string{"a", "b"}')


def test_a_register_that_is_lost_is_only_guessed():
    """The caller has cleared the slot that `o` came from, and gdb prints it as nil."""
    (o,) = report("analyze", make("nilfield"))["crash"]["locals"]
    assert (o["name"], o["recovered"]) == ("o", "guessed")
    assert o["value"].startswith("&main.Order{ID: 4711")


def test_a_register_is_found_in_a_callers_slot():
    shown = report("analyze", make("causes", args=["receiver"]))["crash"]["locals"]
    assert [(v["name"], v["value"]) for v in shown] == [("c", "nil")]
    shown = report("analyze", make("causes", args=["element"]))["crash"]["locals"]
    assert {v["name"]: v["value"] for v in shown}["i"] == "1"


def test_raw_writes_the_bytes_themselves(tmp_path):
    dump = make("values")
    assert gocore("print", dump, "blob", "--raw", text=False).stdout == b"\0\1\2\xff\n"
    gocore("print", dump, "long", "--raw", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "0123456789" * 300
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0
    assert "not a []int" in gocore("print", dump, "numbers", "--raw", status=1).stderr
    assert gocore("print", dump, "long", "--raw", "--redact", status=2).stdout == ""


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_redaction_keeps_names_and_drops_values(form):
    dump = make("values")
    for command in (["analyze"], ["goroutines", "--locals"], ["print", 'account.Limits["month"]']):
        text = gocore(command[0], dump, *command[1:], "--redact", "--format", form).stdout
        assert not re.search("alice|denied|month", text)
        assert command[0] == "print" or "owner" in text


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["nope"], 1, "optimized away"),
        (["main.nope"], 1, "no global is named main.nope"),
        (["account.Nope"], 1, "it has Base, Name"),
        (["account.Parent.Parent.Name"], 1, "is nil"),
        (["numbers[100]"], 1, "out of range"),
        (["numbers[-1]"], 1, "out of range"),
        (["squares[-5]"], 1, "no such key"),
        (["shape.(int)"], 1, "holds a main.Square"),
        (["(*main.Nope)(0x10)"], 1, "no type"),
        (["*(*int)(0x10)"], 1, "unmapped"),
        (["n", "--goroutine", 99999], 1, "no goroutine 99999"),
        (["n", "--frame", 999], 1, "no frame 999"),
        (["numbers["], 2, "column 9"),
        (["plain()"], 2, "no function can be called"),
        (["*" * 5000 + "ring"], 2, "shorter"),
    ],
)
def test_a_bad_expression_gets_one_clear_line(arguments, status, complaint):
    done = gocore("print", make("values"), *arguments, status=status)
    assert complaint in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_a_stripped_binary_says_why_it_has_no_variables():
    dump = make("values", variant="stripped")
    assert "stripped" in gocore("print", dump, "account", status=1).stderr
    assert any("--locals" in w for w in report("goroutines", dump, "--locals")["warnings"])
    assert report("analyze", dump)["crash"]["locals"] is None


def test_an_address_can_be_read_in_a_stripped_binary():
    dump = make("causes", variant="stripped", args=["struct"])
    address = report("analyze", dump)["crash"]["message"].split()[1]
    assert printed(dump, f"*(*main.Point)({address})") == "main.Point{X: 1, Y: 2}"


def test_a_value_in_a_cut_core_is_reported_as_lost(tmp_path):
    dump = make("values")
    shutil.copyfile(dump.core, tmp_path / "core")
    with (tmp_path / "core").open("r+b") as core:
        core.truncate(2 << 20)
    done = gocore("print", tmp_path / "core", dump.prog, "numbers", status=(1, 3))
    assert "truncated" in done.stdout + done.stderr


def delve_scalars(dump, goroutines):
    """{(goroutine, pc, function, name): text} for the numbers, booleans and short strings."""
    commands = [f"goroutine {g['id']} stack 50 -full" for g in goroutines]
    text = re.sub(r"\x1b\[\d*m", "", delve(dump, *commands))
    found = {}
    for goroutine, stack in zip(goroutines, text.split("(dlv)")[1:], strict=False):
        for pc, function, body in re.findall(r"\d+ +(0x\w+) in (.*)\n((?:   .*\n)*)", stack):
            for name, value in re.findall(r'^ +(\w+) = (-?\d+|true|false|"[\w ]*")$', body, re.M):
                found[goroutine["id"], int(pc, 16), function, name] = value
    return found


@pytest.mark.parametrize("program", ["values", "census"])
def test_variables_agree_with_delve(program):
    dump = make(program)
    document = report("goroutines", dump, "--locals", "--all")
    parked = [g for g in document["goroutines"] if g["status"] == "waiting"]
    theirs = delve_scalars(dump, parked)
    ours = {
        (g["id"], int(f["pc"], 16), f["function"], v["name"]): v["value"]
        for g in parked
        for f in g["frames"]
        for v in f.get("locals", [])
        if v["available"] and not v.get("shadowed") and v["type"] != "uintptr"
        if v["type"] != "time.Duration"
    }
    common = ours.keys() & theirs.keys()
    assert len(common) >= 10
    assert {key: ours[key] for key in common} == {key: theirs[key] for key in common}


def test_expressions_agree_with_delve():
    dump = make("values")
    expressions = ["main.huge", "main.squares[77]", "main.growing[833]", "len(main.thinned)"]
    expressions += ['main.account.Limits["month"]', "main.account.Tags[1]", "main.grid[1][0]"]
    expressions += ["main.ring.Next.Next.Value", "main.shape.(main.Square).Side", "main.long[5:9]"]
    answers = delve(dump, *(f"print {e}" for e in expressions)).split("(dlv)")[1:-1]
    assert [printed(dump, e) for e in expressions] == [answer.strip() for answer in answers]
