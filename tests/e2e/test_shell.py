"""gocore shell, from a pipe and on a terminal."""

import json
import re
import shlex
import signal
import subprocess

from harness import GOCORE, attaches, gocore, report, validate, words
from supervised import obeying, on_terminal
from testcores import build, make


def answers(lines, *arguments):
    script = b"".join((x if isinstance(x, bytes) else x.encode()) + b"\n" for x in lines)
    done = gocore("shell", *arguments, "--format", "json", input=script, text=False)
    assert done.stdout.count(b"\n") == len(lines)
    return [validate(json.loads(line)) for line in done.stdout.splitlines()]


def test_the_answers_are_those_of_fresh_runs():
    dump = make("parked")
    lines = [
        "analyze",
        "goroutines --id 1 --id 2",
        "goroutines --status 'chan send'",
        "objects main.Widget --where 'ID < 2' --fields Name",
        "print main.widgets[1].Name main.sink",
        "waits",
    ]
    split = [shlex.split(line) for line in lines]
    assert answers(lines, dump) == [report(first, dump, *rest) for first, *rest in split]
    text = "".join(gocore(first, dump, *rest).stdout for first, *rest in split)
    assert gocore("shell", dump, input="\n".join(lines)).stdout == text


def test_a_line_may_be_pasted_from_a_report_or_spaced_unevenly():
    lines = ["waits", "gocore waits", "p main.widgets[1].ID > 0", "p main.widgets[1].ID >0"]
    plain, pasted, even, uneven = answers(lines, make("parked"))
    assert pasted == plain and uneven["value"]["data"] is even["value"]["data"] is True


def test_a_bad_line_gets_an_error_and_the_shell_lives_on():
    bad = {
        "gorutines": "did you mean 'goroutines'?",
        "heap --tre": "did you mean --tree?",
        "print main.absent": "no global",
        'print "open': "quote",
        "print": "expression",
        "goroutine 99999": "no goroutine 99999",
        "frame 99999": "no such frame",
        "up x": "whole number",
        "sched --pid 1": "open already",
        "sched --format html": "-o FILE",
        "sched -o /dev/stdout": "standard output",
        "export --to traceback": "-o FILE",
        "triage -": "reads its commands",
        "waits extra": "does not take 'extra'",
        "objects main.Widget extra": "does not take 'extra'",
        "shrink": "-o FILE",
        "top": "answers in JSON",
        "dump -o /dev/null": "--pid",
        "shell": "inside the shell",
        b"a\0b": "NUL",
        b"\xff\x1b": "unknown command",
        "x" * 1_000_000: "unknown command",
    }
    *errors, blank, comment, helped, last = answers(
        [*bad, "", "# note", "heap --help", 'p main.widgets[1].Name == "widget-1"'], make("parked")
    )
    for answer, complaint in zip(errors, bad.values(), strict=True):
        assert complaint in answer["error"]
    assert blank == comment == {"schema": 1, "warnings": []}
    assert "--tree" in helped["shell"]["help"] and last["value"]["data"] is True


def test_it_keeps_a_goroutine_and_a_frame():
    dump = make("parked")
    sender = min(n for n, g in dump.traceback.items() if g.state == "chan send")
    listed = report("goroutines", dump, "--id", sender)
    frame = [f["function"] for f in listed["goroutines"][0]["frames"]].index("main.sender")
    lines = [
        "frame",
        f"goroutine {sender}",
        f"frame {frame - 1}",
        "up",
        "bt",
        "down 2",
        "p mysg.g.goid",
    ]
    first, _, _, moved, stack, _, value = answers(lines, dump)
    assert first["shell"]["function"] == "main.(*Account).balance"
    assert moved["shell"] == {"goroutine": sender, "frame": frame, "function": "main.sender"}
    assert stack == listed
    asked = ("mysg.g.goid", "--goroutine", sender, "--frame", frame - 2)
    assert value == report("print", dump, *asked) and value["value"]["data"] == sender
    assert "\na = nil\n" in gocore("shell", dump, input="up 0\nlocals").stdout


def test_a_stack_says_where_frames_are_left_out():
    text = gocore("shell", make("stackoverflow"), input="bt").stdout
    assert len(re.findall(r"\n +\.\.\. \d{4,} frames elided\n", text)) == 1


def test_redaction_holds_for_every_line(tmp_path):
    lines = ["p main.widgets[1].Name", "objects main.Widget", f"p main.widgets -o {tmp_path}/a.md"]
    assert "widget-1" in str(answers(lines, make("parked")))
    assert "widget-1" not in str(answers(lines, make("parked"), "--redact"))
    assert "widget-1" not in (tmp_path / "a.md").read_text()


def test_each_answer_is_flushed_and_an_interrupt_spares_the_shell():
    command = [GOCORE, *words(["shell", make("parked"), "--format", "json"])]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as shell:
        for number in range(2):
            shell.stdin.write(b"p %d\n" % number)
            assert json.loads(shell.stdout.readline())["schema"] == 1
            shell.send_signal(signal.SIGINT)
    assert shell.returncode == 0


@attaches
def test_a_running_process(tmp_path):
    with obeying(build("endings")) as program:
        heap, dumped = answers(["heap", f"dump -o {tmp_path}/core"], "--pid", program.pid)
        assert gocore("shell", "--pid", program.pid, input="top").stdout
    assert heap["heap"]["live_objects"] > 0
    assert report("sched", dumped["shell"]["output"])["target"]["pid"] == program.pid


def test_the_prompt_completes_recalls_and_survives_ctrl_c(tmp_path):
    dump = make("parked")
    command = ("env", f"HOME={tmp_path}", GOCORE, dump.prog, "-c", dump.core)
    with on_terminal(tmp_path, *command) as screen:

        def type_and_see(keys, pattern):
            screen.tmux("send-keys", *keys)
            screen.shows(pattern)

        screen.shows(r"\(gocore\)")
        keys = ["pri", "Tab", "main.widg", "Tab", "[2].Pr", "Tab", ".N", "Tab", "Enter"]
        type_and_see(keys, r'print main.widgets\[2\].Prev.Name\n"widget-1"\n\(gocore\)$')
        type_and_see(["Up", "Enter"], r'("widget-1".*){2}\(gocore\)$')
        keys = ["objects main.Wid", "Tab", " --fie", "Tab", "Prev.", "Tab"]
        type_and_see(keys, r"Prev.ID +Prev.Magic.*objects main.Widget --fields Prev.$")
        type_and_see(["C-c"], r"\n\(gocore\)$")
        type_and_see(["goroutine 1", "Enter"], r"\(gocore g1\)$")
        type_and_see(["C-d"], r"status 0\nsane$")
    assert "goroutine" in (tmp_path / ".gocore_history").read_text()
