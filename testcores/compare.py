"""Holds a gocore report against what the program itself printed. Each check lists differences."""

import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

from .dumps import Dump
from .tracebacks import Frame, Goroutine

Json = Mapping[str, Any]

MEMSTATS_TOLERANCE = 0.01
# A program allocates a little between reading its MemStats and dying, and may start a thread.
STEADY_MEMSTATS = """Alloc TotalAlloc Mallocs Frees HeapAlloc HeapInuse HeapObjects NextGC LastGC
    PauseTotalNs NumGC NumForcedGC"""
CUT_TRACEBACK_FRAMES = 50  # every release prints at least so many innermost frames


def _frame(frame: Json | None) -> Frame | None:
    return Frame(frame["function"], frame["file"], frame["line"]) if frame else None


def _in_main(function: str | None) -> bool:
    return function is not None and function.startswith("main.")


def _goroutine(truth: Goroutine, reported: Json) -> Iterator[str]:
    # A goroutine that the dying process woke keeps its stack, as nothing is scheduled any more.
    if reported["status"] != "runnable" and reported["wait_reason"] != truth.state:
        yield f"waits for {reported['wait_reason']!r}, not {truth.state!r}"
    count = CUT_TRACEBACK_FRAMES if truth.elided else None
    frames = [_frame(frame) for frame in reported["frames"][:count]]
    for depth, (found, expected) in enumerate(zip_longest(frames, truth.frames[:count])):
        if found != expected:
            yield f"frame {depth} is {found}, not {expected}"
            break
    if truth.created_by and _frame(reported["created_by"]) != truth.created_by:
        yield f"created by {_frame(reported['created_by'])}, not {truth.created_by}"


def parked_goroutines(dump: Dump, report: Json) -> list[str]:
    """Function, file and line of every frame, wait reason and creator of every parked goroutine."""
    reported = {goroutine["id"]: goroutine for goroutine in report["goroutines"]}
    parked = [goroutine for goroutine in dump.traceback.values() if goroutine.parked]
    differences = [] if parked else ["the runtime printed no parked goroutine"]
    for truth in parked:
        found = _goroutine(truth, reported[truth.id]) if truth.id in reported else ["is missing"]
        differences += [f"goroutine {truth.id}: {difference}" for difference in found]
    return differences


def memstats(dump: Dump, report: Json) -> list[str]:
    reported = report["memory"]["memstats"]
    names = [name for name in STEADY_MEMSTATS.split() if name in dump.facts]
    return [
        f"MemStats.{name} is {reported.get(name)}, not {dump.facts[name]}"
        for name in names
        if reported.get(name) is None
        or abs(reported[name] - dump.facts[name]) > MEMSTATS_TOLERANCE * dump.facts[name]
    ] + ([] if names else ["the program printed no MemStats"])


def nil_dereference(dump: Dump, report: Json) -> list[str]:
    """The verdict on a program that died of a nil dereference."""
    crash = report["crash"]
    pattern = r"^panic: (.*)\n\[signal (\w+)\b.* addr=(\w+) pc=.*\n\ngoroutine (\d+)"
    ((message, signal, address, goroutine),) = re.findall(pattern, dump.stderr, re.M)
    stack = dump.traceback[int(goroutine)].frames
    user_frames = [frame for frame in stack if _in_main(frame.function)]
    (reported,) = (g for g in report["goroutines"] if g["id"] == int(goroutine))
    reported_frames = [_frame(f) for f in reported["frames"] if _in_main(f["function"])]
    found = crash["signal"] or {}
    on_windows = signal.startswith("0x")
    pairs = {
        "kind": (crash["kind"], "panic"),
        "message": (crash["message"], message),
        "goroutine": (crash["goroutine"], int(goroutine)),
        "signal": (hex(found.get("number", 0)) if on_windows else found.get("name"), signal),
        "address": (found.get("address"), address),
        "frame": (_frame(crash["frame"]), user_frames[0]),
        "stack": (reported_frames, user_frames),
    }
    return [f"crash {name} is {a!r}, not {b!r}" for name, (a, b) in pairs.items() if a != b]


def census(dump: Dump, report: Json) -> list[str]:
    """Everything that a core of the `census` program can be checked for."""
    return nil_dereference(dump, report) + parked_goroutines(dump, report) + memstats(dump, report)
