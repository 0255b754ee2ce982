"""Running processes: --pid, dump and top. Only processes that these tests start are attached to."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import GOCORE, attaches, delve, gocore, goroutines_in, need, report
from supervised import eventually, memory_cgroup, obeying, on_terminal, state_of
from testcores import build, process, running

LARGE = "64"  # megabytes: too many to be copied whole
NOBODY = 65534

pytestmark = attaches


def states(pid):
    files = Path(f"/proc/{pid}/task").glob("*/stat")
    return {file.read_text().rpartition(")")[2].split()[0] for file in files}


@pytest.fixture(scope="module")
def large():
    with running(build("living"), [LARGE]) as living:
        yield living.pid


def check_goroutines(document):
    parked = goroutines_in(document, "main.parked")
    assert len(parked) == 1000
    assert not any("frames_error" in g for g in parked)


@pytest.mark.parametrize("megabytes", ["0", LARGE])
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_analyze_pauses_and_lets_go(variant, megabytes):
    with running(build("living", None, variant), [megabytes]) as living:
        document = report("analyze", "--pid", living.pid)
        assert states(living.pid).isdisjoint("Tt")
    target = document["target"]
    assert (target["pid"], target["origin"], document["crash"]["kind"]) == (
        living.pid,
        "live",
        "none",
    )
    assert target["pause_ns"] > 0 and not target["possibly_inconsistent"]
    assert document["memory"]["memstats"]["HeapAlloc"] > int(megabytes) << 20
    assert all(thread["pc"] for thread in document["threads"])
    check_goroutines(document)


def test_every_command_takes_a_pid(large):
    assert report("heap", "--pid", large)["heap"]["live_bytes"] > int(LARGE) << 20
    leaks = report("waits", "--leaks", "--pid", large)
    assert any(len(wait["waiters"]) == 1000 for wait in leaks["waits"])
    assert gocore("print", "--pid", large, "main.answers").stdout.split()[0] == "0"
    exported = gocore("export", "--to", "traceback", "--pid", large)
    assert exported.stdout.count("main.parked(") == 1000 and "paused for" in exported.stderr
    for command in ("goroutines", "sched", "memory", "signals"):
        assert "The process was paused for" in gocore(command, "--pid", large).stdout


def test_no_stop_marks_the_result(large):
    # What changes under the reader may be reported as damage.
    document = report("goroutines", "--pid", large, "--no-stop", status=(0, 3))
    assert document["target"]["pause_ns"] == 0 and document["target"]["possibly_inconsistent"]
    assert any("possibly inconsistent" in warning for warning in document["warnings"])
    check_goroutines(document)


def test_a_stopped_process_stays_stopped():
    with running(build("living")) as living:
        living.send_signal(signal.SIGSTOP)
        eventually(lambda: states(living.pid) == {"T"})
        assert re.search(
            r"Threads: (\d+) total, .* \1 stopped", gocore("top", "--pid", living.pid).stdout
        )
        eventually(lambda: states(living.pid) == {"T"})


def test_the_process_answers_signals_after_gocore_is_killed(tmp_path):
    with running(build("living"), [LARGE], folder=tmp_path) as living:
        for number in range(1, 4):
            command = [GOCORE, "heap", "--pid", str(living.pid)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as reader:
                while reader.poll() is None and "t" not in states(living.pid):
                    pass
                living.send_signal(signal.SIGUSR1)
                reader.kill()
            answer = f"answer {number}\n"
            eventually(lambda answer=answer: answer in (tmp_path / "stdout.txt").read_text())


def test_a_container_and_a_deleted_binary(tmp_path):
    """In a pid namespace the runtime knows its threads by other numbers."""
    jail = [need("unshare"), "--pid", "--mount", "--kill-child", f"--root={tmp_path}", "/prog"]
    if subprocess.run([*jail[:4], "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces are not allowed")
    shutil.copy(build("living", None, "stripped"), tmp_path / "prog")
    with running(Path(jail[0]), jail[1:]) as parent:
        (tmp_path / "prog").unlink()
        (pid,) = (
            file.parent.name
            for file in Path("/proc").glob("[0-9]*/status")
            if f"\nPPid:\t{parent.pid}\n" in text_if_there(file)
        )
        document = report("analyze", "--pid", pid)
    check_goroutines(document)
    assert (document["threads"][0]["id"], document["threads"][0]["m"]) == (1, 0)


def text_if_there(file):
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_a_refusal_names_the_permission(large):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        command = [shutil.copy(GOCORE, folder), "analyze", "--pid", str(large)]
        done = subprocess.run(command, user=NOBODY, capture_output=True, text=True)
    assert done.returncode == 1
    assert "another user" in done.stderr and "CAP_SYS_PTRACE" in done.stderr


def test_a_process_that_has_ended():
    with subprocess.Popen(["true"]) as child:
        eventually(lambda: states(child.pid) == {"Z"})
        assert "has ended" in gocore("analyze", "--pid", child.pid, status=1).stderr


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    core = tmp_path_factory.mktemp("dump") / "core"
    with running(build("living")) as living:
        assert "paused for" in gocore("dump", "--pid", living.pid, "-o", core).stderr
    return SimpleNamespace(core=core, prog=build("living"))


def test_a_dump_is_sparse_private_and_whole(dumped):
    status = dumped.core.stat()
    assert status.st_mode & 0o777 == 0o600 and status.st_blocks * 512 < status.st_size / 2
    assert b"abcdefghijklmnopqrstuvwxyz" * 4 not in dumped.core.read_bytes()
    document = report("analyze", "--heap", dumped.core)
    assert (document["target"]["origin"], document["crash"]["kind"]) == ("gocore", "none")
    check_goroutines(document)


def test_delve_opens_a_dump(dumped):
    assert delve(dumped, "goroutines").count(" main.parked (") == 1000


def test_gdb_opens_a_dump(dumped):
    commands = ["-ex", "thread apply all bt 1", "-ex", "print 'main.answers'"]
    text = process.run([need("gdb"), "-nx", "-batch", *commands, dumped.prog, dumped.core])
    threads = report("sched", dumped.core)["threads"]
    assert all(f"(LWP {thread['id']})" in text for thread in threads) and "$1 = 0" in text
    assert "runtime.futex" in text


def test_shrink_takes_a_pid(large, tmp_path):
    gocore("shrink", "--pid", large, "-o", tmp_path / "small")
    assert (tmp_path / "small").stat().st_size < 2_000_000
    check_goroutines(report("analyze", tmp_path / "small", status=(0, 3)))


def test_top_prints_once_without_a_terminal(large):
    text = gocore("top", "--pid", large, "--group-by", "go").stdout
    assert "\033" not in text
    for expected in (
        f"pid {large}, go1.",
        "uptime",
        "zombie",
        "Run queues",
        "Schedtick",
        "Heap: 6",
    ):
        assert text.count(expected) == 1, expected
    assert re.search(r"1,000 +chan receive +main\.main main\.go:\d+", text)


def test_top_refreshes_resizes_and_quits(large, tmp_path):
    with on_terminal(tmp_path, GOCORE, "top", "--pid", large, "--interval", "0.2") as screen:
        uptime = screen.shows(r"uptime (\w+),.*User location.*1,000 +chan receive +main\.parked")[1]
        screen.shows(rf"uptime (?!{uptime},)")
        screen.tmux("send-keys", "c")
        screen.shows(r"Current location.*runtime\.gopark")
        screen.tmux("resize-window", "-x", "20", "-y", "5")
        screen.shows(r"\A/[^\n]*\npid [^\n]*\nThreads[^\n]*\nGOMAXPROCS[^\n]*\nq quits[^\n]*\Z")
        screen.tmux("send-keys", "q")
        assert "pid" not in screen.shows(r".*status 0\nsane.*")[0]


def test_a_goroutine_in_vfork_is_no_damage():
    with obeying(build("endings")) as program:
        program.do("spawn 4")
        for _ in range(12):
            document = report("goroutines", "--pid", program.pid, status=(0, 3))
            # A thread that is still in the kernel has no registers, which is no damage either.
            assert not any(g.get("frames_error") == "damaged" for g in document["goroutines"])


def test_a_program_in_shared_memory_keeps_its_data():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        if os.statvfs(folder).f_flag & os.ST_NOEXEC:
            pytest.skip("/dev/shm is mounted noexec")
        with obeying(shutil.copy(build("endings"), folder)) as program:
            assert goroutines_in(report("analyze", "--pid", program.pid), "main.obey")


def test_a_process_whose_main_thread_has_exited():
    with obeying(build("endings"), "headless") as program:
        eventually(lambda: state_of(program.pid) == "Z")
        document = report("analyze", "--pid", program.pid, status=(0, 3))
    assert goroutines_in(document, "main.obey") and document["target"]["pid"] == program.pid


def test_rss_is_shown_against_the_limit():
    with memory_cgroup(200) as inside, obeying(*inside, build("endings")) as program:
        program.do("keep 50")
        target = report("analyze", "--pid", program.pid)["target"]
        for command in ("analyze", "top"):
            assert "cgroup's limit of 200 MiB" in gocore(command, "--pid", program.pid).stdout
    assert 50 << 20 < target["rss_bytes"] < target["memory_limit_bytes"] == 200 << 20
