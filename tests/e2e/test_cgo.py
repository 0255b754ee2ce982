"""One stack through C and Go, compared with gdb; Go in plugins and c-shared libraries."""

import re

import pytest

from harness import functions, gocore, goroutines_in, need, report
from testcores import build, cache, capture, make, process, source_dir

BUILDS = pytest.mark.parametrize("variant", ["default", "stripped"])
OWN = {"store", "fault", "call_null", "step", "descend", "thread_main", "sleep_for_ever"}
# Faults in C, and the way back from a callback, changed in Go 1.21.
RELEASES = pytest.mark.matrix("1.18", "1.20", "1.21", "1.27")
CALLBACK = ["main.visit", "step", "descend"]


def own(frames):
    """The program's functions, without the runtime, libc and glue."""
    return [f for f in functions(frames) if f in OWN or re.fullmatch(r"main\.[a-z]+", f or "")]


def crashed(document):
    return next(g for g in document["goroutines"] if g["id"] == document["crash"]["goroutine"])


def gdb_c_frames(dump, thread_id):
    """Lines of the C frames that gdb finds below the last signal handler."""
    script = f"""
next(t for t in gdb.selected_inferior().threads() if t.ptid[1] == {thread_id}).switch()
frame = gdb.newest_frame()
while frame and "asmcgocall" not in (frame.name() or ""):
    sal = frame.find_sal()
    signal = frame.type() == gdb.SIGTRAMP_FRAME
    print("SIGNAL" if signal else f"FRAME {{frame.pc():#x}} {{sal.line}}")
    frame = frame.older()
"""
    quiet = ["-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set auto-load off"]
    text = process.run(
        [need("gdb"), *quiet, "-ex", f"python exec({script!r})", dump.prog, dump.core]
    )
    return [
        (pc, int(line)) for pc, line in re.findall(r"FRAME (\S+) (\d+)", text.split("SIGNAL")[-1])
    ]


def host_program():
    source = source_dir("mixed") / "host/host.c"

    def compile_into(folder):
        process.run(["gcc", "-g", "-O1", source, "-o", folder / "host", "-ldl"])

    return cache.folder("build", f"host-{cache.digest(source.read_text())}", compile_into) / "host"


@RELEASES
@BUILDS
def test_a_fault_in_c_two_callbacks_deep(go, variant):
    dump = make("mixed", go, variant, args=["fault"])
    document = report("analyze", dump)
    crash, frames = document["crash"], crashed(document)["frames"]
    assert (crash["signal"]["name"], crash["signal"]["address"]) == ("SIGSEGV", "0x0")
    assert crash["goroutine"] == 1
    truth = ["store", "fault", *CALLBACK, *CALLBACK, "main.main"]
    if variant == "default":
        assert own(frames) == truth
        assert (crash["frame"]["function"], crash["frame"]["inlined"]) == ("store", True)
        assert crash["frame"]["line"] == dump.line("FAULT", "walk.c")
    else:  # C has lost most names, but not its frames
        named = make("mixed", go, args=["fault"])
        physical = [f for f in crashed(report("analyze", named))["frames"] if not f["inlined"]]
        assert len([f for f in frames if not f["inlined"]]) == len(physical)
        assert [name for name in own(frames) if name not in OWN] == [
            *["main.visit"] * 2,
            "main.main",
        ]


@RELEASES
def test_callbacks_of_goroutines_that_did_not_crash(go):
    document = report("analyze", make("mixed", go, args=["parked"]))
    (waiting,) = goroutines_in(document, "main.visit")
    assert own(waiting["frames"]) == [*CALLBACK, *CALLBACK]
    (sleeping,) = goroutines_in(document, "main._Cfunc_sleep_for_ever")
    assert own(sleeping["frames"]) == ["sleep_for_ever"]


@RELEASES
@pytest.mark.parametrize(
    ("mode", "outer"), [("panic", ["main.main"]), ("thread", ["step", "descend", "thread_main"])]
)
def test_a_panic_in_a_callback_shows_no_c_frame_that_it_destroyed(go, mode, outer):
    dump = make("mixed", go, args=[mode])
    document = report("analyze", dump)
    assert document["crash"]["frame"]["line"] == dump.line("PANIC")
    assert own(crashed(document)["frames"]) == ["main.visit", "main.visit", *outer]


def test_a_call_through_null_blames_the_caller():
    dump = make("mixed", args=["nilcall"])
    frame = report("analyze", dump)["crash"]["frame"]
    assert (frame["function"], frame["line"]) == ("call_null", dump.line("NILCALL", "walk.c"))


def test_a_division_by_zero_is_no_memory_access():
    signal = report("analyze", make("mixed", args=["divide"]))["crash"]["signal"]
    assert (signal["name"], signal["access"]) == ("SIGFPE", None)


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_pc_that_is_data_is_redacted(form):
    command = ("analyze", make("mixed", args=["jump"]), "--all", "--format", form)
    assert "0x1ee7ec0de000" in gocore(*command).stdout
    assert "1ee7ec0de000" not in gocore(*command, "--redact").stdout


@pytest.mark.matrix("1.20", "1.27")
@pytest.mark.parametrize(
    ("name", "function"),
    [("cgosegv", "name_length"), ("cgoabort", "ring_push"), ("cthread", "flush_loop")],
)
def test_the_incidents_in_c(go, name, function):
    dump = make(name, go)
    crash = report("analyze", dump)["crash"]
    assert (crash["frame"]["function"], crash["frame"]["line"]) == (function, dump.line("FAULT"))
    assert crash["signal"]["name"] == ("SIGABRT" if name == "cgoabort" else "SIGSEGV")
    assert (crash["goroutine"] is None) == (name == "cthread")
    if name == "cgoabort":
        assert crash["message"] == dump.stderr.splitlines()[0]


@pytest.mark.parametrize("name", ["cgosegv", "cgoabort", "cthread"])
def test_c_frames_are_those_that_gdb_finds(name):
    dump = make(name)
    document = report("analyze", dump)
    thread = next(t for t in document["threads"] if t["id"] == document["crash"]["thread"])
    names = functions(thread["frames"])
    first = len(names) - names[::-1].index("runtime.sigtramp")
    last = names.index("runtime.asmcgocall") if "runtime.asmcgocall" in names else len(names)
    ours = [(f["pc"], f["line"] or 0) for f in thread["frames"][first:last]]
    # gdb also makes up frames for tail calls, which left none.
    assert len(ours) >= 3
    assert ours == [frame for frame in gdb_c_frames(dump, thread["id"]) if frame in ours]


def test_another_build_of_libc_is_not_used(tmp_path):
    dump = make("cgosegv")
    libc = re.search(rb"/[\w/.-]+/libc\.so\.6\0", dump.core.read_bytes()[: 1 << 16])[0]
    moved = tmp_path / "core"
    moved.write_bytes(dump.core.read_bytes().replace(libc, libc.replace(b"libc.so", b"libm.so")))
    document = report("analyze", moved, dump.prog)
    assert any("libm.so.6" in w and "another build" in w for w in document["warnings"])
    assert functions(crashed(document)["frames"])[:3] == [None, "name_length", "codec_open"]

    real = libc.rstrip(b"\0").decode()
    copy = tmp_path / "root" / real.replace("libc.so", "libm.so").lstrip("/")
    copy.parent.mkdir(parents=True)
    copy.symlink_to(real)
    assert report("analyze", moved, dump.prog, "--sysroot", tmp_path / "root")["warnings"] == []


@pytest.mark.matrix("1.18", "1.27")
@BUILDS
def test_go_code_in_a_plugin(go, variant):
    plugin = build("mixed", go, f"plugin+{variant}", package="plugin")
    dump = make("mixed", go, variant, args=[str(plugin)])
    document = report("analyze", dump)
    frame = document["crash"]["frame"]
    assert frame["function"].endswith("plugin.Run")
    assert frame["line"] == dump.line("FAULT", "plugin/main.go")
    truth = next(g for g in dump.traceback.values() if "Run.func1" in " ".join(g.functions))
    ours = next(g for g in document["goroutines"] if g["id"] == truth.id)
    assert functions(ours["frames"]) == truth.functions


@BUILDS
def test_go_code_in_a_c_shared_library(variant):
    # With -trimpath it shares its compiled runtime with the tests of PIE.
    library = build("mixed", variant=f"c-shared+trimpath+{variant}", package="library")
    dump = capture(host_program(), [str(library)])
    for binary in ([], [dump.prog], [library]):
        document = report("analyze", dump.core, *binary)
        assert document["crash"]["message"] in dump.stderr
        assert document["crash"]["frame"]["function"] == "main.Lookup"
        assert "main" in functions(crashed(document)["frames"])


@pytest.mark.full
@pytest.mark.matrix("1.27")
def test_goroutines_inside_the_race_detector_keep_their_stacks(go):
    """Where a signal finds them is chance, and a rare place may hide one."""
    dumps = [make("spinners", go, "race", stop="abort", run=run) for run in range(3)]
    reports = [report("goroutines", dump, status=(0, 3)) for dump in dumps]
    assert sum(len(goroutines_in(document, "main.spin")) for document in reports) >= 4


def test_a_program_that_is_not_go_gets_its_c_stack():
    done = gocore("analyze", capture(host_program()), status=3)
    assert "not a Go program" in done.stdout
    assert re.search(r"abort.*\n +main +\S*host\.c:8", done.stdout)
