"""Finding the binary and its debug file, and refusing those of another build."""

import functools
import gzip
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

from harness import gnu_build_id, gocore, need, report
from testcores import build, go_command, make, process

NO_FILE_PAGES = 0x3  # a coredump_filter that leaves out the page with the build IDs


def blamed(*arguments, **options):
    return report("analyze", *arguments, **options)["crash"]["frame"]["function"]


def go_build_id(path):
    return go_command(["tool", "buildid", path]).strip()


def refusal(*arguments):
    done = gocore("analyze", *arguments, status=1)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    return done.stderr


def place(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, path))


@pytest.fixture
def homeless(tmp_path):
    """A core whose binary is no longer where it ran, and that path."""
    dump = make("nilfield")
    data = dump.core.read_bytes()
    old = re.search(rb"/[^\0 ]+/prog\0", data[: 1 << 16])[0]
    new = b"/" + b"x" * (len(old) - len(b"//prog\0")) + b"/prog\0"
    core = tmp_path / "cores/core"
    core.parent.mkdir()
    core.write_bytes(data[: 1 << 16].replace(old, new) + data[1 << 16 :])
    return core, new[1:-1].decode()


@pytest.fixture
def split(tmp_path):
    """The core, its binary without DWARF and with a debuglink, and the debug file."""
    dump = make("nilfield")
    binary, debug = tmp_path / "bin/prog", tmp_path / "prog.debug"
    binary.parent.mkdir()
    process.run([need("objcopy"), "--only-keep-debug", dump.prog, debug])
    process.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", dump.prog, binary])
    return dump.core, binary, debug


def has_dwarf(*arguments, **options):
    return not report("analyze", *arguments, **options)["target"]["stripped"]


def test_either_order_or_the_core_alone():
    dump = make("nilfield")
    for arguments in ([dump.core, dump.prog], [dump.prog, dump.core], [dump.core]):
        assert blamed(*arguments) == "main.shippingZone"


def test_files_that_are_not_a_core_and_its_binary(tmp_path):
    dump = make("nilfield")
    assert "not a core file" in refusal(dump.prog)
    assert "not a core file" in refusal(dump.prog, dump.prog)
    assert "both cores" in refusal(dump.core, dump.core)
    assert "--sysroot" in refusal(dump, "--sysroot", tmp_path / "missing")


def test_another_binary_is_refused_with_both_ids_unless_forced():
    dump, other = make("nilfield"), build("panicerr")
    message = refusal(dump.core, other)
    assert go_build_id(dump.prog) in message
    assert go_build_id(other) in message
    forced = report("analyze", dump.core, other, "--force", status=(0, 3))
    assert any("--force" in warning for warning in forced["warnings"])


def test_a_rebuild_without_s_is_no_twin():
    stripped, rebuilt = make("nilfield", variant="stripped"), build("nilfield")
    assert "its data has moved" in refusal(stripped.core, rebuilt)
    assert "not this binary's debug file" in refusal(stripped, "--debug-file", rebuilt)


@pytest.mark.full
def test_a_binary_for_another_cpu_cannot_be_forced():
    message = refusal(make("nilfield").core, build("parked", target="linux/386"), "--force")
    assert "linux/386" in message


@pytest.mark.parametrize("variant", ["default", "pie+trimpath"])
def test_without_a_build_id_in_the_core_its_data_decides(variant):
    dump = make("nilfield", variant=variant, coredump_filter=NO_FILE_PAGES)
    assert report("analyze", dump)["warnings"] == []
    assert "layout differs" in refusal(dump.core, build("panicerr", variant=variant))


def test_a_missing_binary_gives_what_the_core_alone_holds(homeless):
    core, path = homeless
    document = report("analyze", core, status=3)
    assert len(document["threads"]) > 1
    whole = report("analyze", make("nilfield"))["target"]
    for key in ("go_version", "package", "module"):
        assert document["target"][key] == whole[key] is not None
    assert (document["crash"]["thread"], document["crash"]["frame"]) == (None, None)
    assert path in document["warnings"][0]
    assert go_build_id(make("nilfield").prog) in document["warnings"][0]


def test_sysroot(homeless, tmp_path):
    core, path = homeless
    place(build("panicerr"), tmp_path / "root" / path)
    document = report("analyze", core, "--sysroot", tmp_path / "root", status=3)
    assert "another build" in document["warnings"][0]
    place(make("nilfield").prog, tmp_path / "root" / path)
    assert blamed(core, "--sysroot", tmp_path / "root") == "main.shippingZone"


def test_a_path_that_the_core_names_is_opened_only_if_it_is_a_regular_file(homeless, tmp_path):
    core, path = homeless
    (tmp_path / path).parent.mkdir()
    os.mkfifo(tmp_path / path)
    report("analyze", core, "--sysroot", tmp_path, status=3)


def test_beside_the_core(homeless):
    core, _ = homeless
    place(make("nilfield").prog, core.parent / "prog")
    assert blamed(core) == "main.shippingZone"


def test_by_build_id_in_a_directory_also_compressed(homeless, tmp_path):
    core, _ = homeless
    place(build("panicerr"), tmp_path / "releases/v1/prog")
    packed = gzip.compress(make("nilfield").prog.read_bytes(), compresslevel=1)
    (tmp_path / "releases/v1/renamed.gz").write_bytes(packed)
    (tmp_path / "releases/loop").symlink_to(tmp_path / "releases")
    assert blamed(core, "--binaries", tmp_path / "releases") == "main.shippingZone"


def test_debug_file_by_option_debuglink_and_build_id(split, tmp_path):
    core, binary, debug = split
    assert not has_dwarf(core, binary)
    assert has_dwarf(core, binary, "--debug-file", debug)
    assert "no debug information" in refusal(core, binary, "--debug-file", binary)

    build_id = gnu_build_id(binary)
    place(debug, tmp_path / f"root/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    assert has_dwarf(core, binary, "--sysroot", tmp_path / "root")

    place(build("panicerr"), binary.parent / "prog.debug")
    assert not has_dwarf(core, binary)
    place(debug, binary.parent / ".debug/prog.debug")
    assert has_dwarf(core, binary)


def test_debuginfod_only_when_asked(split, homeless, tmp_path):
    _, binary, debug = split
    core, _ = homeless
    served = tmp_path / "served/buildid" / gnu_build_id(binary)
    place(binary, served / "executable")
    place(debug, served / "debuginfo")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "downloads"),
        }
        try:
            report("analyze", core, env=env, status=3)
            assert requests == []
            assert has_dwarf(core, "--debuginfod", env=env)
        finally:
            server.shutdown()
    unset = report("analyze", make("nilfield"), "--debuginfod", env={})
    assert "DEBUGINFOD_URLS" in unset["warnings"][0]
