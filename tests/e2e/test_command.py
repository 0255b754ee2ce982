"""The command line: help, usage errors, exit statuses, colour, output files and completions."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from harness import GOCORE, ROOT, files_up_to, gocore, need, report, words
from testcores import make, process


def crashed():
    return make("bugs", args=["nil", "1"])


def commands():
    listing = gocore("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def options_of(command):
    return re.findall(r"^ +(?:-\w, )?(--[\w-]+)", gocore(command, "--help").stdout, re.M)


def test_help_the_manual_and_the_man_page_cover_every_command_and_option():
    assert re.fullmatch(r"gocore \d+\.\d+\.\d+\n", gocore("--version").stdout)
    manual = (ROOT / "docs/commands.md").read_text()
    man_page = gocore("help", "man").stdout.replace("\\-", "-")
    assert {"analyze", "abi"} <= set(commands())
    for command in commands():
        assert f"gocore {command} " in gocore(command, "--help").stdout.split("Examples:")[1]
        for word in (command, *options_of(command)):
            assert f"`{word}" in manual and word in man_page


def test_the_library_knows_every_option():
    options = {(command, o) for command in commands() for o in options_of(command)}
    assert ("heap", "--tree") in options
    for option in options:
        assert "no option" not in gocore(*option, "--nonsense", "--nonsense", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["frobnicate"], "unknown command"),
        ([__file__], "gocore analyze"),
        (["analyze"], "name a core"),
        (["analyze", "a", "b", "c"], "too many"),
        (["analyze", "a", "--bogus"], "'--bogus'"),
        (["analyze", "a", "--tree"], "analyze has no option --tree"),
        (["analyze", "a", "--format"], "needs a value"),
        (["analyze", "a", "--format", "xml"], "markdown"),
        (["analyze", "a", "--fail-on", "crash,fire"], "'fire'"),
        (["analyze", "--pid", "12x"], "whole number"),
        (["print", "a"], "expression"),
        (["export", "a"], "--to"),
        (["shrink", "a"], "--output"),
        (["triage"], "needs cores"),
        (["analzye", "a"], "did you mean 'analyze'?"),
        (["analyze", "a", "--fromat=json"], "did you mean --format?"),
        (["analyze", "a", "-redact"], "did you mean --redact?"),
        (["analyze", "a", "-o", "--redact"], "--output needs a value"),
        (["goroutines", "a", "--id", "1,"], "whole number"),
        (["shell", "-"], "must be a file"),
    ],
)
def test_wrong_usage_gets_one_line_and_status_2(arguments, complaint):
    done = gocore(*arguments, status=2)
    assert complaint in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_an_error_shows_a_hostile_path_as_text():
    assert r"\x1b[2J\nx" in gocore("analyze", "\x1b[2J\nx", status=1).stderr


def test_fail_on_gives_status_4_with_the_whole_report():
    stuck = make("bugs", args=["two-locks", "0"], stop="abort")
    assert report("analyze", crashed(), "--fail-on", "leak,crash", status=4)["crash"]
    gocore("analyze", crashed(), "--fail-on", "deadlock")
    assert "deadlocks" not in report("sched", stuck, "--fail-on", "deadlock", status=4)


def test_the_target_names_the_build_and_the_command_line():
    target = report("analyze", make("bugs", args=["nil", "it's two"]))["target"]
    assert (target["module"], target["program"]) == ("example.com/bugs", "prog")
    assert target["arguments"][1:] == ["nil", "it's two"]
    assert target["command_line"].endswith(r"prog nil 'it'\''s two'")


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    command = [GOCORE, *words(arguments)]
    with subprocess.Popen(command, stdout=theirs, env={"TERM": "xterm", **variables}):
        os.close(theirs)
        seen = b""
        try:
            while chunk := os.read(ours, 65536):
                seen += chunk
        except OSError:  # Linux ends a terminal with EIO
            pass
    os.close(ours)
    return seen.decode().replace("\r\n", "\n")


def test_colour_is_for_terminals_and_changes_no_text():
    plain = gocore("analyze", crashed()).stdout
    coloured = on_a_terminal("analyze", crashed())
    assert "\x1b" not in plain and "\x1b[1;31m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured).split() == plain.split()
    assert on_a_terminal("analyze", crashed(), NO_COLOR="1") == plain
    assert on_a_terminal("analyze", crashed(), "--color", "never") == plain
    assert gocore("analyze", crashed(), "--color=always").stdout == coloured


def test_a_closed_pipe_is_no_error_and_a_full_disk_is():
    command = [GOCORE, *words(["analyze", crashed(), "--fail-on", "crash"])]
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (4, b"")
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr


def test_an_output_file_is_whole_or_untouched(tmp_path):
    path = tmp_path / "report.json"
    arguments = ("analyze", crashed(), "--format", "json", "-o", path)
    assert gocore(*arguments).stdout == ""
    assert path.stat().st_mode & 0o077 == 0
    gocore(*arguments, status=1, preexec_fn=files_up_to(100))
    assert json.loads(path.read_text())["schema"] == 1 and os.listdir(tmp_path) == [path.name]


def test_the_name_of_the_output_implies_its_format(tmp_path):
    for name, form in (("a.html", "html"), ("a.md", "markdown"), ("a.JSON", "json"), ("a", "text")):
        gocore("sched", crashed(), "-o", tmp_path / name)
        assert (tmp_path / name).read_text() == gocore("sched", crashed(), "--format", form).stdout
    gocore("sched", crashed(), "-o", tmp_path / "a.html", "--format", "json")
    assert json.loads((tmp_path / "a.html").read_text())["sched"]


def test_a_selection_is_whole_or_refused(tmp_path):
    def ids(*options):
        return [g["id"] for g in report("goroutines", crashed(), *options)["goroutines"]]

    assert ids("--id", "3,1", "--id", 2, "--id", 1) == [1, 2, 3]
    assert ids("--match", r"asm_\w+\d\d\.s$") == ids("--match", "asm_.*64.s$") != []
    assert ids("--status", "IO wait") == []
    assert "no goroutine 999" in gocore("goroutines", crashed(), "--id", "1,999", status=1).stderr
    assert "'running'" in gocore("goroutines", crashed(), "--status", "runing", status=2).stderr
    refused = gocore("analyze", crashed(), "--source-dir", tmp_path / "absent", status=2)
    assert "No such file" in refused.stderr


def test_the_form_of_coredumpctl_analyzes_without_a_terminal():
    dump = crashed()
    assert gocore(dump.prog, "-c", dump.core).stdout == gocore("analyze", dump).stdout


def test_no_output_replaces_an_input(tmp_path):
    dump = crashed()
    (tmp_path / "bin").mkdir()
    shutil.copy(dump.prog, tmp_path / "bin/server")
    shutil.copy(dump.core.parent / "stderr.txt", tmp_path / "log")
    gocore("shrink", dump, "-o", tmp_path / "c1")
    gocore("shrink", dump, "-o", tmp_path / "bundle.zip")
    (tmp_path / "main.go").write_text("package main\n")
    (tmp_path / "soft").symlink_to("c1")
    (tmp_path / ".hard").hardlink_to(tmp_path / "c1")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    for line in (
        "triage . -o c1",
        "triage . -o .hard",
        "triage c1 --binaries bin -o bin/server",
        "analyze c1 -o soft",
        "analyze c1 --binaries bin -o bin/server",
        "analyze c1 --source-dir . -o main.go",
        "analyze log -o log",
        "analyze bundle.zip -o bundle.zip",
        "goroutines c1 --base log -o log",
        "export soft --to traceback -o c1",
    ):
        assert "one of the inputs" in gocore(*line.split(), cwd=tmp_path, status=2).stderr
    lines = [
        "analyze -o soft",
        "export --to traceback -o c1",
        "export --to sentry -o bin/server",
        "shrink -o c1",
        "goroutines --base log -o log",
        "triage log -o c1",
        "abi linux/arm64 -o c1",
    ]
    done = gocore("shell", "c1", "bin/server", input="\n".join(lines), cwd=tmp_path)
    assert done.stderr.count("one of the inputs") == len(lines)
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("gocore tri", "triage"),
        ("gocore heap core --t", "--tree --top"),
        ("gocore triage --format j", "json jsonl"),
        ("gocore export --to = pprof-h", "pprof-heap"),
    ],
)
def test_bash_completes(line, offers):
    script = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _gocore; echo ${{COMPREPLY[*]}}"
    assert process.run(["bash"], stdin=gocore("help", "bash").stdout + script).strip() == offers


def test_zsh_gets_each_option_of_a_command():
    stub = '_arguments() { print -l -- "$@" }; words=(gocore heap --); CURRENT=3\n'
    seen = process.run([need("zsh"), "-f"], stdin=stub + gocore("help", "zsh").stdout)
    assert re.findall(r"^--[\w-]+", seen, re.M) == ["--help", *options_of("heap")]


def test_the_man_page_renders_without_warnings():
    command = [need("man"), "--warnings", "-l", "-"]
    page = gocore("help", "man").stdout
    done = subprocess.run(command, input=page, capture_output=True, text=True)
    assert "EXIT STATUS" in done.stdout and "troff" not in done.stderr


def test_the_usage_of_run_puts_no_options_after_the_program():
    assert gocore("run", "--help").stdout.splitlines()[0].endswith("-- PROGRAM [ARG]...")
