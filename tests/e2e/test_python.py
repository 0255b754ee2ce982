"""The Python module, as the build has it. .ci/checks.d/install-from-git installs it with pip."""

import copy
import importlib
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import GOCORE, ROOT, report
from testcores import make

MODULES = GOCORE.parent / "python"
QUOTES = 200_000
RECIPES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


@pytest.fixture
def gocore(monkeypatch):
    monkeypatch.syspath_prepend(MODULES)
    return importlib.import_module("gocore")


def quotes():
    return make("quotes", args=[str(QUOTES)])


@pytest.fixture
def opened(gocore):
    return lambda dump: gocore.open(dump.core, dump.prog)


def test_scalars_are_pythons_own(opened):
    with opened(make("values")) as p:
        found = [p[f"main.{name}"] for name in ("negative", "huge", "tiny", "wave", "boxed")]
        assert found == [-7, 2**64 - 1, 1.5e-9, 1.5 - 2j, 2]
        assert [type(value) for value in found] == [int, int, float, complex, int]
        assert p["main.greeting"] == 'h\u00e9llo "w"\n\x1b[0m\udcff'
        assert p["main.typedNil"] is None
        assert p["len(main.long) == 3000"] is True


def test_composites_act_like_pythons(gocore, opened):
    with opened(make("values")) as p:
        account, grid, mixed = p["main.account"], p["main.grid"], p["main.mixed"]
        assert (account.Name, account.Tags[-1], account.Tags[:1]) == ("alice", "b", ["a"])
        assert account.Tags == ["a", "b"] and "b" in account.Tags and account.Tags < ["b"]
        assert [list(row) for row in grid] == [[1, 2], [3, 4]] and max(grid) == (3, 4)
        assert bytes(p["main.blob"]) == p["main.blob"] == b"\0\1\2\xff\n"
        assert hash(p["main.blob"]) == hash(b"\0\1\2\xff\n")
        assert dict(mixed) == mixed == {"one": 1, 2: "two"} and mixed.get(3) is None
        assert p["main.squares"][7] == 49 and "x" in p["main.set"] and 1 not in p["main.set"]
        assert len({account, p["main.account"]}) == len({account.deref_(), p["*main.account"]}) == 1
        assert int(account) == account.deref_().address_ == int(p["main.raw"])
        assert p["main.failure"].Path == "/etc/x" and '"alice"' in str(account)
        assert "Name" in dir(account) and not hasattr(account, "Nome")
        assert list(reversed(p["main.set"])) == ["y", "x"] and copy.deepcopy([grid]) == [grid]
        assert f"{account.Tags:>20}" == '  []string{"a", "b"}'
        assert p.type("main.Account") == account.deref_().type_
        with pytest.raises(IndexError):
            account.Tags[2]
        with pytest.raises(KeyError):
            mixed["two"]
        with pytest.raises(TypeError):
            len(account)
        with pytest.raises(TypeError):
            gocore.Value()


def test_objects_and_what_holds_them(opened):
    with opened(quotes()) as p:
        objects = p.objects("main.Quote")
        top = Counter(q.Tenant for q in objects).most_common(2)
        assert repr(top) == repr([("acme", QUOTES * 4 // 10), ("zeta", QUOTES * 3 // 10)])
        (large,) = p.objects("main.Quote", where="len(Body) > 0")
        assert (
            large.Serial == 7 and large.Next is None and large.Body and not p["main.quotes[0].Body"]
        )
        assert p.retained_size(large) == p.retained_size(p["main.quotes"][7]) == (1 << 20) + 64
        assert p.read(p.referrers(large)[0].address, 8) == large.address_.to_bytes(8, "little")
        assert p.value_at("main.Quote", large.address_).Serial == 7
        assert p.heap_types()["main.Quote"] == 64 * QUOTES
        assert int(p["main.balance"]) == p["main.balance"] == -5 and not p["main.ready"]
        assert len(p.globals()["main.quotes"]) == QUOTES


@pytest.mark.parametrize("source", ["core", "text"])
def test_goroutines_findings_and_waits(gocore, source):
    dump = make("abba")
    files = [dump.core, dump.prog] if source == "core" else [dump.dir / "stderr.txt"]
    with gocore.open(*files) as p:
        assert p.report("goroutines", match="transfer") == report(
            "goroutines", *files, "--match", "transfer"
        )
        stuck = {
            g.id for g in p.goroutines() if any(f.function == "main.transfer" for f in g.frames)
        }
        assert len(stuck) == 2 and stuck < dump.traceback.keys()
        assert all(p.goroutine(g.id).frames == g.frames for g in p.goroutines())
        assert stuck <= {waiter for wait in p.waits() for waiter in wait.waiters}
        whole = report("analyze", *files)
        assert [finding.details for finding in p.findings()] == whole["findings"]
        brief = p.report(findings_only=True)
        assert "goroutines" not in brief and brief["undecided"] == whole["undecided"]
        if source == "core":
            assert (p.findings()[0].kind, set(p.findings()[0].goroutines)) == ("deadlock", stuck)
        else:
            with pytest.raises(gocore.Error) as refusal:
                p.requests()
            assert refusal.value.code == gocore.Code.UNSUPPORTED


def test_lists_of_options_lose_nothing(gocore, opened):
    dump = make("values")
    with opened(dump) as p:
        assert p.report("goroutines", id=[1, 2]) == report("goroutines", dump, "--id", "1,2")
        names = ["main.huge", "main.tiny"]
        assert p.report("print", expression=names) == report("print", dump, *names)
        text = p.text("objects", type="main.Node", fields=["Value", "Next"], format="markdown")
        assert "Value" in text and "Next" in text and text.startswith("#")
        assert "main.Account" in p.text("address", address=int(p["main.account"]))
        for wrong in {"match": ["a", "b"]}, {"format": "html"}, {"output": "report.json"}:
            with pytest.raises(gocore.Error):
                p.report("goroutines", **wrong)
    with gocore.open(dump.core, dump.prog, id=1) as p:
        assert [g["id"] for g in p.report("goroutines")["goroutines"]] == [1]


def test_a_large_map_and_a_field_that_ends_in_an_underscore(opened):
    with opened(quotes()) as p:
        by_serial = dict(p["main.bySerial"])  # minutes, were each key searched for
        assert len(by_serial) == QUOTES // 4 and by_serial[28].Serial == 28
        assert p["main.source"].Type_ == "feed" and p["main.source"].type_.name == "main.Source"
        assert not hasattr(p["main.source"], "Kind_")


def test_nothing_is_left_out_unsaid(gocore, opened):
    with opened(quotes()) as p:
        assert len(p.referrers(p["main.quotes[4]"], most=1)) == 1
        assert any("more referrers" in warning for warning in p.warnings)
    dump = make("stackoverflow")
    with opened(dump) as p:
        listed = max(p.report("goroutines")["goroutines"], key=lambda g: g["frames_elided"])
        gaps = {
            f.index: f.elided_before for f in p.goroutine(listed["id"]).frames if f.elided_before
        }
        assert gaps == {listed["frames_elided_at"]: listed["frames_elided"]}
        assert p.undecided() == [each["reason"] for each in report("analyze", dump)["undecided"]]


def test_errors_have_codes(gocore, opened, tmp_path):
    def code(call, *arguments, **options):
        with pytest.raises(gocore.Error) as raised:
            call(*arguments, **options)
        return raised.value.code.name

    assert code(gocore.open, tmp_path / "missing") == "NOT_FOUND"
    with opened(make("values")) as p:
        assert code(p.report, "nothing") == code(p.report, nothing=1) == "USAGE"
        assert code(p.report, "heap", budget=1) == "LIMIT"
        assert code(p.eval, "main.missing") == "NOT_FOUND"
        assert code(p.read, 8, 1) == "UNMAPPED"
        assert code(p.goroutine, 99999) == "NOT_FOUND"


def test_what_outlives_its_target_raises(gocore, opened):
    with opened(make("values")) as p:
        account, squares, objects = p["main.account"], p["main.squares"], p.objects("main.Node")
        tags, goroutine = iter(account.Tags), p.goroutines()[0]
    uses = [lambda: account.Name, lambda: next(tags), lambda: objects[0], lambda: goroutine.frames]
    uses += [lambda use=use: use(account) for use in (str, int, bool, hash, len, bytes, list)]
    for use in *uses, squares.items, p.findings, lambda: account.type_:
        with pytest.raises(gocore.ClosedError):
            use()
    assert "closed" in repr(account)
    assert opened(make("values"))["main.account"].Name == "alice"  # a value keeps its target open


def test_a_shrunk_core_fails_only_its_own_target(gocore, opened, tmp_path):
    dump = make("values")
    with gocore.open(shutil.copy(dump.core, tmp_path), dump.prog) as p, opened(dump) as other:
        account = p["main.account"]
        os.truncate(tmp_path / "core", 0)
        for use in lambda: account.Name, p.findings, p.goroutines:
            with pytest.raises(gocore.Error, match="shrank"):
                use()
        assert other["main.account"].Name == "alice"


def run_script(script, dump, folder):
    (folder / "core").symlink_to(dump.core)
    (folder / "server").symlink_to(dump.prog)
    environment = {**os.environ, "PYTHONPATH": str(MODULES)}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=300)


INTERRUPTED = """
import gocore, os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
p = gocore.open("core", "server")
# This has no value for any object, which a warning says once all have been tried.
failing = "Next.Serial > 0"
print(len(p.objects("main.Quote", where=failing)), len(p.warnings))
def interrupt_at(cpu_time):
    while time.clock_gettime(clock) < cpu_time:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
# By the asking thread's CPU time, so that it is inside the question however busy the machine is.
clock = time.pthread_getcpuclockid(threading.get_ident())
threading.Thread(target=interrupt_at, args=[time.clock_gettime(clock) + 0.1]).start()
try:
    p.objects("main.Quote", where=f'!contains(string(main.quotes[7].Body), "x") && {failing}')
except KeyboardInterrupt:
    print(len(p.warnings), len(p.objects("main.Quote")))
"""


def test_ctrl_c_cancels_the_question(tmp_path):
    assert run_script(INTERRUPTED, quotes(), tmp_path) == f"0 1\n0 {QUOTES}\n"


def test_threads_may_share_a_target(opened):
    with opened(make("values")) as p, ThreadPoolExecutor(4) as pool:
        names = pool.map(lambda _: (p.findings()[0].kind, p["main.account"].Name), range(12))
        assert set(names) == {("crash", "alice")}


@pytest.mark.parametrize(
    ("recipe", "dump", "expected"),
    [
        (0, quotes, r"\[\('acme', 80000\), \('zeta', 60000\), \('eu-7', 40000\)\]\n"),
        (1, lambda: make("abba"), r"proven DEADLOCK.*\n.*waits for.*\n(.|\n)*"),
        (2, lambda: make("abba"), r"(\d+ \S+ \S+\n){2}"),
        (3, quotes, r"7 1048640 \[.+\]\n"),
        (4, lambda: make("service", None, "stripped", args=["stalled"]), r"( *\d+ /.*\n)+"),
    ],
)
def test_recipes(recipe, dump, expected, tmp_path):
    assert len(RECIPES) == 5
    output = run_script(RECIPES[recipe], dump(), tmp_path)
    assert re.fullmatch(expected, output), output
