"""One handle answers any series of questions as fresh processes do, in flat memory."""

import difflib
import os
import random
import shutil
import subprocess
from functools import partial
from typing import NamedTuple

import pytest

from harness import GOCORE, LEDGER, gocore
from testcores import Dump, make

ASK = GOCORE.parent / "tests/ask"
FORMATS = ("text", "json", "markdown", "html")
REPORTS = (
    "analyze",
    "analyze leaks heap locals env all",
    "goroutines",
    "waits",
    "waits leaks",
    "sched",
    "memory",
    "signals",
    "heap",
)
QUESTIONS = (
    *(f"{report} format={form}" for report in REPORTS for form in FORMATS),
    "analyze redact format=json",
    "analyze top=1 color=always",
    "analyze fail-on=crash",
    "goroutines id=1 locals depth=1 length=2",
    "goroutines locals format=json",
    "goroutines status=waiting all",
    "goroutines match=main",
    "waits dot",
    "waits redact",
    "waits fail-on=leak",
    "waits leaks ignore=main format=json",
    "heap tree depth=2",
    "heap path=runtime.g format=json",
    "heap base=core",
    "print expression=runtime.allgs depth=2",
    "print expression=runtime.buildVersion raw",
    "print expression=main.accounts format=json",
    "print expression=main.history length=8",
    "print expression=gp goroutine=1 frame=0",
    "requests format=json",
    "objects type=runtime.g format=json",
    "address address=0x401000",
    "abi abi=netbsd/arm64",
    "getters",
    *(f"export to={kind}" for kind in ("traceback", "pprof-goroutine", "pprof-block", "trace")),
    "export to=traceback redact",
    "export to=pprof-heap text",
    "export to=pprof-allocs all",
    # These fail, or meet memory that cannot be read.
    "absent",
    "analyze absent",
    "analyze output=absent/report",
    "goroutines id=99999",
    "goroutines match=(",
    "waits leaks ignore=(",
    "waits dot format=json",
    "heap path=main.Absent",
    "heap base=absent",
    "print",
    "print expression=main.absent",
    "print expression=main.accounts[",
    "print expression=*(*int)(0x10)",
    "print expression=(*runtime.g)(0x7000)",
    "export",
)
# malloc counts the freed blocks in its caches as allocated, and keeps some freed pages.
ALLOCATED_SLACK, RESIDENT_SLACK = 256 << 10, 32 << 20


class Answer(NamedTuple):
    hash: str
    allocated: int
    resident: int


class Subject:
    """A dump, and a folder for the answers about it."""

    def __init__(self, dump, folder):
        self.dump, self.folder = dump, folder

    def ask(self, questions):
        """The answers of one new handle."""
        script = "".join(question.replace(" ", "\t") + "\n" for question in questions)
        done = subprocess.run(
            [ASK, "core", self.dump.prog, self.folder],
            cwd=self.dump.dir,
            env=os.environ | {"MALLOC_PERTURB_": "165"},  # spoils freed memory
            input=script,
            capture_output=True,
            text=True,
        )
        rows = [line.split() for line in done.stdout.splitlines()]
        assert done.returncode == 0, f"{questions[: len(rows) + 1][-4:]}\n{done.stderr[:4000]}"
        assert len(rows) == len(questions)
        return [Answer(name, int(allocated), int(resident)) for name, allocated, resident in rows]

    def text(self, answer):
        return (self.folder / answer.hash).read_text(errors="replace")

    def texts(self, *questions):
        return [self.text(answer) for answer in self.ask(questions)]

    def difference(self, fresh, late):
        lines = difflib.unified_diff(*(self.text(a).splitlines() for a in (fresh, late)), n=1)
        return "\n".join(line[:200] for line in list(lines)[2:14])


def check_series(subject, count):
    fresh = {question: subject.ask([question])[0] for question in QUESTIONS}
    assert any("\nstatus 4 " in subject.text(answer) for answer in fresh.values())

    # The first round fills the memos. Memory is compared after a question that needs next to none.
    rng = random.Random(count)
    first = [*rng.sample(QUESTIONS, len(QUESTIONS)), "absent"]
    series = [*first, *rng.choices(QUESTIONS, k=count), "absent"]
    answers = subject.ask(series)
    wrong = {q: a for q, a in zip(series, answers, strict=True) if a.hash != fresh[q].hash}
    shown = [f"{q}\n{subject.difference(fresh[q], wrong[q])}" for q in list(wrong)[:4]]
    assert not wrong, f"{len(wrong)} questions got other answers:\n" + "\n\n".join(shown)

    warm, last = answers[len(first) - 1], answers[-1]
    assert last.allocated - warm.allocated < ALLOCATED_SLACK
    assert last.resident - warm.resident < RESIDENT_SLACK or "ASAN_OPTIONS" in os.environ


def altered(folder, alter):
    dump = make(LEDGER)
    alter(dump, folder / "core")
    (folder / "prog").symlink_to(dump.prog)
    return Dump(folder)


def cut(dump, core):
    """Keeps the globals and the heap, and loses some of the runtime's own tables above them."""
    shutil.copyfile(dump.core, core)
    os.truncate(core, core.stat().st_size - (1 << 20))


def shrink(dump, core):
    gocore("shrink", dump, "-o", core)


def test_ten_thousand_questions(tmp_path, pytestconfig):
    check_series(Subject(make(LEDGER), tmp_path), pytestconfig.getoption("--questions"))


@pytest.mark.parametrize("alter", [cut, shrink])
def test_questions_about_a_core_that_lacks_memory(alter, tmp_path):
    check_series(Subject(altered(tmp_path, alter), tmp_path), 500)


@pytest.mark.parametrize(
    "dump",
    [
        pytest.param(partial(make, "hangs"), id="hangs"),
        pytest.param(partial(make, "values", None, "stripped"), id="stripped"),
        pytest.param(partial(make, "cgosegv"), id="cgo"),
        pytest.param(partial(make, "recorded", args=["flight", "20"]), id="trace"),
    ],
)
@pytest.mark.full
def test_questions_about_other_programs(dump, tmp_path):
    check_series(Subject(dump(), tmp_path), 100)


@pytest.mark.parametrize(
    "question",
    [
        "analyze leaks heap locals format=json",
        "heap tree",
        "waits leaks",
        "export to=pprof-heap text",
    ],
)
def test_a_question_that_was_stopped_spoils_no_later_one(question, tmp_path):
    subject = Subject(make(LEDGER), tmp_path)
    later = ["getters", question, "analyze leaks heap locals"]
    fresh = [subject.ask([each])[0] for each in later]
    for budget in (int(1.5**power) for power in range(1, 50)):
        limited, *answers = subject.ask([f"{question} budget={budget}", *later])
        for expected, answer in zip(fresh, answers, strict=True):
            assert answer.hash == expected.hash, f"{budget}: {subject.difference(expected, answer)}"
        if "more work than --budget allows" not in subject.text(limited):
            break
    assert budget > 1 and limited.hash == fresh[1].hash


def test_leaks_stay_in_the_report_that_asked_for_them(tmp_path):
    plain = "waits format=json"
    before, asked, after, _, after_failure = Subject(make(LEDGER), tmp_path).texts(
        plain, "waits leaks format=json", plain, "waits leaks ignore=(", plain
    )
    assert '"leaks": null' in before and '"leaks": null' not in asked
    assert before == after == after_failure


def test_a_partial_answer_leaves_the_next_one_complete(tmp_path):
    before, lacking, after = Subject(altered(tmp_path, shrink), tmp_path).texts(
        "goroutines", "heap", "goroutines"
    )
    assert "\nstatus 3 \nwarning " in lacking
    assert before.endswith("\nstatus 0 \n") and after == before


def test_getters_keep_nothing_more_when_called_again(tmp_path):
    answers = Subject(altered(tmp_path, shrink), tmp_path).ask(["heap", *["getters"] * 5000])
    assert answers[-1].allocated - answers[100].allocated < 16 << 10


def test_a_cancelled_question_fails_and_spoils_no_later_one(tmp_path):
    subject = Subject(make(LEDGER), tmp_path)
    long = "analyze leaks heap locals all base=core"
    _, cancelled, _, getters, again = subject.texts("cancel 100", long, "cancel 0", "getters", long)
    assert cancelled.startswith("\nstatus 1 the question was cancelled")
    assert [getters, again] == subject.texts("getters", long)


@pytest.mark.parametrize(
    "question", ["analyze", "waits leaks", "heap tree", "export to=pprof-heap text"]
)
def test_a_budget_gives_the_whole_answer_or_none(question, tmp_path):
    subject = Subject(make(LEDGER), tmp_path)
    expected = subject.texts("getters", question)
    outcomes = set()
    for steps in (4**n for n in range(12)):
        limited, *later = subject.texts(f"{question} budget={steps}", "getters", question)
        outcomes.add(limited == expected[1])
        assert limited == expected[1] or limited.startswith("\nstatus 1 the answer takes more work")
        assert later == expected
    assert outcomes == {False, True}


def test_a_second_id_replaces_the_first(tmp_path):
    asked = (f"goroutines {ids} format=json" for ids in ("id=1,3 id=2", "id=2", "id=1,2"))
    replaced, alone, both = Subject(make(LEDGER), tmp_path).texts(*asked)
    assert replaced == alone != both and "\nstatus 0 " in both
