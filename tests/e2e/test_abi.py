"""`gocore abi` agrees with Go's own definitions, and `gocore signals` with other readers."""

import json
import re

import pytest

from harness import BSDS_IN_CI, all_cpus, gocore, need, report, shared, shared_dump
from testcores import build, go_command, make, process
from testcores.bsd.abi import TARGETS as BSD_TARGETS
from tools.tables.facts import dwarf_reader
from tools.tables.probes import HERE

LINUX_CPUS = ["386", "arm64", "arm", "ppc64le", "s390x", "riscv64", "loong64"]
LINUX_CPUS += ["ppc64", "mips", "mipsle", "mips64", "mips64le"]
UNEMULATED = ["openbsd/ppc64", "openbsd/riscv64"]
UNREAD = ["darwin/amd64", "darwin/arm64", "solaris/amd64", "illumos/amd64"]
OTHER_TARGETS = [*(f"linux/{cpu}" for cpu in LINUX_CPUS), *BSD_TARGETS]
# Each target costs a compilation of the runtime, so CI checks those whose cores it makes too.
IN_CI = [*(f"linux/{cpu}" for cpu in ("386", "arm64", "arm", "s390x", "mips")), *BSDS_IN_CI]

GO_TYPES = {
    "sigset": ["sigset"],
    "siginfo": ["siginfo"],
    "stack_t": ["stackt"],
    "timespec": ["timespec32", "timespec"],
    "lwpparams": ["lwpparams"],
    "ucontext": ["ucontextt"],
}
GO_FIELDS = {"lwp_func": "start_func"}

# The differences that the notes of `gocore abi` describe, as (system or target, struct, field).
KNOWN_DIFFERENCES = {
    ("netbsd", "siginfo", "size"),
    ("netbsd/arm", "siginfo", "union"),
    ("netbsd/arm64", "ucontext", "size"),
}


def go_offsets(types, name, base=0):
    """Field offsets, with those of embedded structs, by name without its prefix."""
    offsets = {}
    for field in types[name]["fields"] or []:
        if field["embedded"]:
            offsets |= go_offsets(types, field["type"], base + field["offset"])
        else:
            offsets[bare(field["name"])] = base + field["offset"]
    return offsets


def bare(name):
    return re.sub(r"^(si_|lwp_|_+)", "", GO_FIELDS.get(name, name))


def differences(ours, types, name):
    """What differs in one struct, and how many facts were compared."""
    theirs = go_offsets(types, name)
    found = {"size": (ours["size"], types[name]["size"])}
    mine = {bare(field["name"]): field["offset"] for field in ours["fields"]}
    found |= {field: (mine[field], theirs[field]) for field in mine.keys() & theirs.keys()}
    opaque = theirs.get("reason", theirs.get("data"))
    if opaque is not None:
        found["union"] = (min(mine[field] for field in mine.keys() - theirs.keys()), opaque)
    return {key: pair for key, pair in found.items() if pair[0] != pair[1]}, len(found)


def test_every_linux_and_bsd_target_of_go_is_known():
    listed = go_command(["tool", "dist", "list"]).split()
    wanted = {target for target in listed if re.match(r"linux/|\w+bsd/|dragonfly/", target)}
    assert len(wanted) >= 28
    assert wanted <= {"linux/amd64", *OTHER_TARGETS, *UNEMULATED}
    assert wanted <= set(re.findall(r"\w+/\w+", gocore("abi", "none/none", status=2).stderr))


@pytest.mark.parametrize(
    "target",
    [
        "linux/amd64",
        *(
            pytest.param(target, marks=pytest.mark.full if target in IN_CI else all_cpus)
            for target in OTHER_TARGETS + UNEMULATED + UNREAD
        ),
    ],
)
def test_layouts_and_numbers_equal_those_in_go_binaries(target):
    abi = report("abi", target)["abi"]
    facts = json.loads(process.run([dwarf_reader(), build(HERE / "empty", target=target)]))
    types, constants = facts["types"], facts["constants"]
    compared, differing = 0, {}
    for ours in abi["structs"]:
        names = [f"runtime.{name}" for name in GO_TYPES.get(ours["name"], [])]
        for name in [name for name in names if name in types][:1]:
            found, count = differences(ours, types, name)
            compared += count
            differing |= {(ours["name"], key): pair for key, pair in found.items()}
    expected = {(s, field) for t, s, field in KNOWN_DIFFERENCES if t in (target, abi["os"])}
    assert differing.keys() == expected, differing
    assert compared >= 12

    numbers = {f"runtime._{row['name']}": row["number"] for row in abi["signals"] + abi["codes"]}
    in_go = {name: constants[name] for name in numbers if name in constants}
    assert len(in_go) >= 35
    if abi["arch"].startswith("mips"):
        assert in_go.pop("runtime._SI_TIMER") == -2 and "SI_TIMER" in abi["notes"][0]
    assert in_go == {name: numbers[name] for name in in_go}


def test_abi_as_text_and_an_unknown_target():
    text = gocore("abi", "dragonfly/amd64").stdout
    assert "lwpparams, 40 bytes" in text and re.search(r"SIGFPE +2 +FPE_INTDIV", text)
    error = gocore("abi", "plan9/amd64", status=2).stderr
    assert "plan9/amd64" in error and "netbsd/arm64" in error


def test_foreign_cores_give_what_other_readers_found():
    folder = shared("cores/foreign")
    for expected in json.loads((folder / "expected.json").read_text())["cores"]:
        document = report("signals", folder / expected["file"], status=3)
        target, threads = document["target"], document["threads"]
        (signalled,) = (thread for thread in threads if thread["signalled"])
        sent_to_process = target["os"] == "netbsd" and document["crash"]["signal"]["sent"]
        found = {
            **{key: target[key] for key in ("os", "arch", "pid")},
            "signal": signalled["siginfo"]["number"],
            "si_code": signalled["siginfo"]["code_number"],
            "signalled_thread": 0 if sent_to_process else signalled["id"],
            "threads": [{"tid": t["id"], "pc": t["pc"], "sp": t["sp"]} for t in threads],
        }
        if signalled["siginfo"]["code"] != "SI_TKILL":
            found["fault_address"] = signalled["siginfo"]["address"]
        assert found == {key: expected[key] for key in found}, expected["file"]


def check_dying_thread(document):
    """The runtime raises SIGABRT again from inside its handler, on the M's signal stack."""
    (thread,) = (t for t in document["threads"] if t["signalled"])
    (frame,) = thread["signal_frames"]
    for siginfo in (thread["siginfo"], frame["siginfo"]):
        assert (siginfo["name"], siginfo["code"]) == ("SIGABRT", "SI_TKILL")
        assert siginfo["sender_pid"] == document["target"]["pid"]
    stack, saved = thread["signal_stack"], frame["context"]["signal_stack"]
    assert (saved["address"], saved["size"]) == (stack["address"], 32768)
    assert 0 < int(frame["context"]["address"], 16) - int(stack["address"], 16) < stack["size"]
    assert frame["context"]["blocked_signals"] == []
    assert "SIGURG" in thread["blocked_signals"] and "SIGABRT" not in thread["blocked_signals"]


@pytest.mark.parametrize("cpu", ["amd64", "386", "arm64", "arm", "ppc64le", "s390x", "riscv64"])
def test_signal_frames_of_each_linux_kernel(cpu):
    check_dying_thread(report("signals", shared_dump(f"linux-{cpu}")))


def test_masks_equal_those_that_readelf_shows():
    dump = make("parked")
    document = report("signals", dump)
    if document["target"]["origin"] != "kernel":
        pytest.skip("gdb leaves the masks out")
    check_dying_thread(document)
    numbers = {s["name"]: s["number"] for s in report("abi", "linux/amd64")["abi"]["signals"]}
    notes = process.run([need("eu-readelf"), "-n", dump.core])
    masks = []
    for inverted, held in re.findall(r"sighold:\s+(~?)<(.*?)>", notes):
        spans = [[int(end) for end in span.split("-")] for span in held.split(",") if span]
        listed = {number for span in spans for number in range(span[0], span[-1] + 1)}
        masks.append(sorted(set(range(1, 65)) - listed if inverted else listed))
    assert masks == [
        [numbers.get(name) or int(name.removeprefix("SIG")) for name in thread["blocked_signals"]]
        for thread in document["threads"]
    ]
    text = gocore("signals", dump).stdout
    assert "all but SIGABRT SIGKILL SIGSTOP" in text and "saved ucontext at 0x" in text
