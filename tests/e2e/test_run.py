"""`gocore run` and `gocore watch`: deaths, and all that must pass through unchanged."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import GOCORE, attaches, gocore, http_releases, need, report
from supervised import (
    PATIENCE,
    cores_in,
    eventually,
    memory_cgroup,
    obeying,
    reports_in,
    state_of,
    supervised,
)
from testcores import build, goroot

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become someone else")


def run(folder, *arguments, **options):
    return gocore("run", "--dir", folder, *arguments, **options)


def watch(folder, pid):
    command = [GOCORE, "watch", "--pid", str(pid), "--dir", folder]
    watcher = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    assert "watching" in watcher.stderr.readline()
    return watcher


@http_releases
@pytest.mark.parametrize(
    ("scene", "status", "kind", "message", "function"),
    [
        ("panic 3", 2, "panic", "order 3 is lost", "main.act"),
        ("fatal", 2, "fatal", "sync: unlock of unlocked mutex", "main.act"),
        ("log", 1, "exit", "cannot open app.conf: no such key", "main.loadConfig"),
        ("exit 7", 7, "exit", None, "main.giveUp"),
    ],
)
def test_a_death_leaves_a_core_that_tells_it(tmp_path, go, scene, status, kind, message, function):
    done = run(tmp_path, build("endings", go), *scene.split(), status=status, env={})
    [core], [saved] = cores_in(tmp_path), reports_in(tmp_path)
    for crash in (saved["crash"], report("analyze", core)["crash"]):
        assert (crash["kind"], crash["message"], crash["exit_status"]) == (kind, message, status)
        assert crash["frame"]["function"] == function
    assert f"\n{kind.upper()} " in done.stderr and f"at {function} " in done.stderr
    assert {path.stem for path in tmp_path.iterdir()} == {core.stem}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_stripped_program_and_a_shrunk_core_keep_the_last_words(tmp_path):
    run(tmp_path, "--shrink", build("endings", None, "stripped"), "log", status=1)
    crash = report("analyze", *cores_in(tmp_path))["crash"]
    assert crash["exit_function"] == "log.Fatalf"
    assert crash["message"] == "cannot open app.conf: no such key"


def test_the_last_words_are_marked_as_inferred_and_found_behind_a_deep_writer(tmp_path):
    done = run(tmp_path, "--reports-only", build("endings"), "deep", status=1)
    assert "by log.Fatal, likely after writing: out of luck\n" in done.stderr


def test_an_exit_in_answer_to_a_panic_shows_the_panic(tmp_path):
    run(tmp_path, build("endings"), "recover", status=1)
    crash = reports_in(tmp_path)[0]["crash"]
    assert crash["kind"] == "exit" and crash["message"].startswith("recovered: runtime error")
    assert [panic["frame"]["function"] for panic in crash["panics"]] == ["main.zipOf"]


def test_a_clean_exit_leaves_nothing(tmp_path):
    done = run(tmp_path / "new", build("endings"), input="ok\n")
    assert (done.stdout.split()[2:], done.stderr, list(tmp_path.iterdir())) == (["done"], "", [])


def test_what_is_not_go_only_passes_through(tmp_path):
    done = run(tmp_path, "sh", "-c", 'cat; echo "$1" >&2; exit 9', "-", "-v", input="a", status=9)
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("a", "-v\n", [])
    assert "No such file" in run(tmp_path, tmp_path / "absent", status=127).stderr
    run(tmp_path, tmp_path, status=126)


def test_the_program_inherits_ignored_and_blocked_signals(tmp_path):
    def set_up():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    show = ["grep", "^Sig[IB]", "/proc/self/status"]
    plain = subprocess.run(show, preexec_fn=set_up, capture_output=True, text=True).stdout
    assert run(tmp_path, *show, preexec_fn=set_up).stdout == plain


def test_a_forwarded_signal_kills_both_and_names_its_sender(tmp_path):
    with supervised(tmp_path) as program:
        program.do("deadlock")
        program.process.terminate()
        assert program.process.wait(PATIENCE) == -signal.SIGTERM
    crash = report("analyze", *cores_in(tmp_path))["crash"]
    assert (crash["kind"], crash["signal"]["name"]) == ("killed", "SIGTERM")
    assert crash["signal"]["sender_pid"] == os.getpid()


def test_sigkill_is_caught_and_is_no_oom_kill(tmp_path):
    with supervised(tmp_path) as program:
        os.kill(program.pid, signal.SIGKILL)
        status, errors = program.finish()
    assert status == -signal.SIGKILL and "KILLED by SIGKILL" in errors


def test_a_signal_to_the_process_group_arrives_once(tmp_path):
    with supervised(tmp_path, process_group=0) as program:
        program.do(f"notify {signal.SIGUSR1:d}")
        program.do(f"notify {signal.SIGWINCH:d}")
        os.killpg(program.process.pid, signal.SIGUSR1)
        assert program.process.stdout.readline() == "got user defined signal 1\n"
        program.process.send_signal(signal.SIGWINCH)
        assert program.process.stdout.readline() == "got window changed\n"


def test_job_control_and_keys_at_a_terminal(tmp_path):
    shell, terminal = pty.fork()
    if shell == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job's parent has it ignored
        os.execlp("bash", "bash", "--norc", "--noediting", "-i")
    seen = b""

    def expect(keys, answer):
        nonlocal seen
        os.write(terminal, keys.encode())
        while answer.encode() not in seen:
            assert select.select([terminal], [], [], PATIENCE)[0], f"no {answer!r} in {seen!r}"
            seen += os.read(terminal, 4096)
        seen = seen.partition(answer.encode())[2]

    try:
        expect(f"{GOCORE} run --dir {tmp_path} {build('endings')}\n", "ready ")
        expect("\x1a", "Stopped")
        expect("fg\n", "endings")
        expect("ok\n", "done")
        expect("\x03", "KILLED by SIGINT")
        expect("echo status $?\n", "status 130")
    finally:
        os.close(terminal)
        os.waitpid(shell, 0)


def test_stopping_the_program_alone_does_not_stop_its_tracer(tmp_path):
    with supervised(tmp_path) as program:
        os.kill(program.pid, signal.SIGSTOP)
        eventually(lambda: state_of(program.pid) in "tT")
        os.kill(program.pid, signal.SIGCONT)
        program.do("ok")


def test_the_program_outlives_its_supervisor(tmp_path):
    with supervised(tmp_path) as program:
        program.do("burn")
        program.process.kill()
        program.process.wait()
        program.do("keep 8")


def test_it_follows_exec_but_children_only_when_asked(tmp_path):
    endings = build("endings")
    run(tmp_path, "sh", "-c", f"{endings} nil; exit 0")
    assert not reports_in(tmp_path)
    run(tmp_path, "sh", "-c", f"exec {endings} nil", status=2)
    run(tmp_path, "--children", "sh", "-c", f"{endings} exit 4; {endings} ok")
    assert [r["crash"]["kind"] for r in reports_in(tmp_path)] == ["panic", "exit"]


def test_a_timeout_of_go_test_is_kept_with_its_binary(tmp_path):
    (tmp_path / "go.mod").write_text("module example.com/slow\n")
    (tmp_path / "slow_test.go").write_text(
        'package slow\nimport ("testing"; "time")\n'
        "func TestSlow(t *testing.T) { time.Sleep(time.Hour) }\n"
    )
    go = [goroot(None) / "bin/go", "test", "-vet=off", "-timeout=200ms", "./..."]
    environment = {**os.environ, "CGO_ENABLED": "0", "GOFLAGS": ""}
    run(tmp_path / "out", "--children", "--", *go, status=1, cwd=tmp_path, env=environment)
    [core] = cores_in(tmp_path / "out")
    assert "test timed out" in report("analyze", core)["crash"]["message"]


def test_under_another_tracer_it_runs_and_says_so_once(tmp_path):
    inner = [GOCORE, "run", "--dir", tmp_path / "inner", build("endings"), "exit", "5"]
    done = run(tmp_path / "outer", "--children", "--", *inner, status=5)
    assert done.stderr.count("runs untraced") == 1 and not (tmp_path / "inner").exists()


@as_root
def test_without_privilege():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, NOBODY, NOBODY)
        command = [shutil.copy(GOCORE, folder), "run", shutil.copy(build("endings"), folder), "nil"]
        done = subprocess.run(command, cwd=folder, user=NOBODY, group=NOBODY, capture_output=True)
        assert done.returncode == 2
        assert reports_in(folder)[0]["crash"]["nil_expression"] == "o.customer"


def test_as_pid_1_it_reaps_orphans_and_passes_signals(tmp_path):
    namespace = [need("unshare"), "--pid", "--fork", "--mount-proc", "--kill-child"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs the right to make a pid namespace")
    script = f"""
        orphan=$(sh -c 'true & echo $!')
        while [ -e /proc/$orphan ]; do sleep 0.01; done
        exec {build("endings")}"""
    with obeying(*namespace, GOCORE, "run", "--dir", tmp_path, "sh", "-c", script) as program:
        outer = program.process.pid
        os.kill(int(Path(f"/proc/{outer}/task/{outer}/children").read_text()), signal.SIGTERM)
        assert program.process.wait(PATIENCE) == 128 + signal.SIGTERM
    assert reports_in(tmp_path)[0]["crash"]["kind"] == "killed"


def test_an_oom_kill_names_the_limit_and_the_holder(tmp_path):
    with memory_cgroup(160) as inside, supervised(tmp_path, "--no-limit-dump", prefix=inside) as p:
        p.tell("keep 1000")
        status, errors = p.finish()
    assert status == -signal.SIGKILL and "KILLED for memory" in errors and "160 MiB" in errors
    later = report("analyze", *cores_in(tmp_path), status=(0, 3))
    assert later["crash"]["oom_killed"] and later["target"]["memory_limit_bytes"] == 160 << 20
    # On a busy machine the kernel may be first, and then the core has to say so.
    if later["partial"]:
        assert any("took back" in warning for warning in later["warnings"])
    else:
        assert "main.kept" in errors and "main.kept" in json.dumps(later["findings"])


def test_near_the_limit_it_dumps_unasked(tmp_path):
    with memory_cgroup(400) as inside, supervised(tmp_path, prefix=inside) as program:
        program.do("keep 340")
        while int(Path(f"/proc/{program.pid}/statm").read_text().split()[1]) * 4096 < 362 << 20:
            program.do("keep 1")
        eventually(lambda: reports_in(tmp_path))
        assert program.finish()[0] == 0
    assert report("heap", *cores_in(tmp_path))["heap"]["roots"][0]["name"] == "main.kept"


@attaches
@pytest.mark.parametrize("scene", [(), ("headless",)])
def test_watch_sees_an_oom_kill_from_outside_the_cgroup(tmp_path, scene):
    with memory_cgroup(96) as inside, obeying(*inside, build("endings"), *scene) as program:
        if scene:
            eventually(lambda: state_of(program.pid) == "Z")
        with watch(tmp_path, program.pid) as watcher:
            program.tell("keep 1000")
            errors = watcher.stderr.read()
        assert (program.finish()[0], watcher.returncode) == (-signal.SIGKILL, 0)
    assert "KILLED for memory" in errors and "96 MiB" in errors


@attaches
def test_watch_catches_a_death_and_leaves_when_told(tmp_path):
    with obeying(build("endings")) as program:
        with watch(tmp_path, program.pid) as watcher:
            watcher.terminate()
        assert watcher.returncode == 0
        program.do("lock 5")
        with watch(tmp_path, program.pid) as watcher:
            program.tell("nil")
            assert "PANIC" in watcher.stderr.read()
        assert (program.finish()[0], watcher.returncode) == (2, 0)
    assert reports_in(tmp_path)[0]["crash"]["frame"]["function"] == "main.zipOf"
    assert "no process" in gocore("watch", "--pid", program.pid, status=1).stderr
