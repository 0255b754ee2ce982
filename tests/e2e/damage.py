"""Overwrites and cuts copies of a core and its binary, at the bytes that a command reads."""

import errno
import functools
import os
import re
import resource
import struct
import subprocess
from collections import defaultdict
from contextlib import contextmanager, suppress
from typing import NamedTuple

from harness import GOCORE
from testcores import process

TRACED = GOCORE.with_name("gocore-traced")
PAGE = 4096
PT_LOAD = 1
# Tables that are read from the file directly, without a log of which parts.
WHOLE_SECTIONS = re.compile(
    r"\.(z?debug_(?!frame)|go\.|gopclntab|note|dyn|symtab|shstrtab|typelink)"
)
# As a length, each passes simple checks and still means much work.
LARGE_COUNTS = (1 << 10, 1 << 16, 1 << 20, 1 << 24)


CPU_SECONDS = 10  # the machine's load does not change it
PEAK_KIB = 1 << 20
LIMITS = {
    resource.RLIMIT_CPU: CPU_SECONDS,
    resource.RLIMIT_FSIZE: 1 << 30,
    resource.RLIMIT_CORE: 0,
}
# This protects the machine. A sanitizer reserves far more, and has an option of its own for that.
if "ASAN_OPTIONS" not in os.environ:
    LIMITS[resource.RLIMIT_DATA] = 4 << 30


def run_capped(words, folder, stdin=b""):
    """Runs gocore in FOLDER, with its output in files there. Gives its status, or -SIGNAL."""
    with (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
        streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stderr}
        child = subprocess.Popen([GOCORE, *words], cwd=folder, **streams)
    for which, limit in LIMITS.items():
        resource.prlimit(child.pid, which, (limit, limit))
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(stdin)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    # A child starts out with its parent's peak, which earlier tests may have raised.
    inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert usage.ru_maxrss < max(PEAK_KIB, 1.1 * inherited), f"{usage.ru_maxrss} KiB of memory"
    return child.returncode


class Span(NamedTuple):
    file: str  # "core" or "prog"
    offset: int
    size: int


class Overwrite(NamedTuple):
    file: str
    offset: int
    data: bytes


class Cut(NamedTuple):
    file: str
    length: int


def without_page(fd, offset):
    """A plan that leaves the page at this offset out of a 64-bit little-endian core.

    The page's segment is split in three, and the middle one keeps no bytes, as in a filtered dump.
    """
    segment = struct.Struct("<IIQQQQQQ")
    table, count = struct.unpack("<Q16xH", os.pread(fd, 26, 32))
    headers = []
    for header in segment.iter_unpack(os.pread(fd, count * segment.size, table)):
        kind, flags, start, address, _, stored, size, align = header
        if kind != PT_LOAD or not start <= offset < start + stored:
            headers.append(header)
            continue
        page = (offset - start) // PAGE * PAGE
        after = page + PAGE
        parts = ((0, page, page), (page, 0, PAGE), (after, stored - after, size - after))
        headers += [
            (kind, flags, start + at, address + at, 0, n, m, align) for at, n, m in parts if m
        ]
    end = os.fstat(fd).st_size
    return [
        Overwrite("core", end, b"".join(segment.pack(*header) for header in headers)),
        Overwrite("core", 32, struct.pack("<Q", end)),
        Overwrite("core", 56, struct.pack("<H", len(headers))),
    ]


def _extents(fd):
    """The parts of a file that are not holes."""
    end = 0
    while True:
        try:
            start = os.lseek(fd, end, os.SEEK_DATA)
        except OSError as error:
            assert error.errno == errno.ENXIO
            return
        end = os.lseek(fd, start, os.SEEK_HOLE)
        yield start, os.pread(fd, end - start, start)


class Copies:
    """Scratch files, which are damaged in place and then mended. `group` chooses where."""

    word, order = 8, "little"

    def __init__(self, folder, names):
        self.folder = folder
        self.paths = {name: folder / name for name in names}
        self.fds = {name: os.open(path, os.O_RDWR) for name, path in self.paths.items()}
        self.sizes = {name: path.stat().st_size for name, path in self.paths.items()}
        self.extents = {name: list(_extents(fd)) for name, fd in self.fds.items()}

    def close(self):
        for fd in self.fds.values():
            os.close(fd)

    def read(self, span):
        return os.pread(self.fds[span.file], span.size, span.offset)

    def _number(self, rng, old, span, group):
        width = len(old)
        value = int.from_bytes(old, self.order)
        other = rng.choice(group)
        beside = Span(other.file, other.offset + rng.randrange(other.size) // width * width, width)
        same_field = Span(other.file, other.offset + span.offset, width)
        choices = (
            0,
            -1,
            1 << 8 * width - 1,
            (1 << 8 * width - 1) - 1,
            rng.randrange(1, 40),
            rng.choice(LARGE_COUNTS),
            rng.getrandbits(8 * width),
            value ^ 1 << rng.randrange(8 * width),
            value + rng.choice((-PAGE, -self.word, -1, 1, self.word, PAGE)),
            # Pointers that are valid, but to the wrong thing, make cycles.
            int.from_bytes(self.read(beside), self.order),
            int.from_bytes(self.read(same_field), self.order),
        )
        return (rng.choice(choices) % (1 << 8 * width)).to_bytes(width, self.order)

    def _overwrite(self, rng, group):
        span = rng.choice(group)
        width = min(span.size, rng.choice((1, 2, 4, self.word, self.word, self.word)))
        within = rng.randrange(span.size - width + 1) // width * width
        at = span.offset + within
        if rng.random() < 0.1:
            size = min(rng.choice((16, 64, PAGE)), self.sizes[span.file] - at)
            return Overwrite(
                span.file, at, rng.choice((bytes(size), b"\xff" * size, rng.randbytes(size)))
            )
        old = self.read(Span(span.file, at, width))
        return Overwrite(span.file, at, self._number(rng, old, span._replace(offset=within), group))

    def plan(self, rng, command):
        """A few overwrites, or sometimes a cut."""
        if rng.random() < 0.08:
            span = rng.choice(self.group(rng, command))
            return [Cut(span.file, span.offset + rng.randrange(span.size))]
        count = rng.choice((1, 2, 4, 8, 16))
        return [self._overwrite(rng, self.group(rng, command)) for _ in range(count)]

    @contextmanager
    def damaged(self, plan):
        saved = [
            (o, self.read(Span(o.file, o.offset, len(o.data))))
            for o in plan
            if type(o) is Overwrite
        ]
        for change, _ in saved:
            os.pwrite(self.fds[change.file], change.data, change.offset)
        cuts = [change for change in plan if type(change) is Cut]
        for cut in cuts:
            os.ftruncate(self.fds[cut.file], cut.length)
        try:
            yield
        finally:
            for change, original in saved:
                os.pwrite(self.fds[change.file], original, change.offset)
            for name, fd in self.fds.items():
                os.ftruncate(fd, self.sizes[name])
            for cut in cuts:
                for offset, data in self.extents[cut.file]:
                    if offset + len(data) > cut.length:
                        os.pwrite(self.fds[cut.file], data, offset)


class Victim(Copies):
    """A core and its binary, damaged in their headers and where a command reads."""

    def __init__(self, dump, folder, inflate=True):
        process.run(["cp", "--sparse=always", dump.core, dump.prog, folder])
        self.windows = (folder / "prog").read_bytes().startswith(b"MZ")
        # Damage to compressed DWARF tests little but the inflating.
        if inflate and not self.windows:
            process.run(["eu-elfcompress", "--quiet", "--type=none", folder / "prog"])
        super().__init__(folder, ("core", "prog"))
        if not self.windows:
            identity = self.read(Span("prog", 0, 6))
            self.word, self.order = 4 * identity[4], "little" if identity[5] == 1 else "big"
        self.reads = functools.cache(self._reads)

    def group(self, rng, command):
        # A command reads nothing if it needs a heap that the dump lacks.
        aimed = rng.random() >= 0.2 and self.reads(command)
        return rng.choice(aimed or self.structure)

    def _minidump_structure(self):
        count, at = struct.unpack("<8xII", self.read(Span("core", 0, 16)))
        directory = Span("core", at, 12 * count)
        entries = struct.iter_unpack("<4xII", self.read(directory))
        streams = [Span("core", offset, min(size, PAGE)) for size, offset in entries if size]
        return [
            [Span("core", 0, 32)],
            [directory],
            [Span("prog", 0, 1024)],
            *([s] for s in streams),
        ]

    @functools.cached_property
    def structure(self):
        """Groups of spans: headers, notes, and the binary's tables."""
        if self.windows:
            return self._minidump_structure()
        groups = []
        for name, path in self.paths.items():
            text = process.run(["eu-readelf", "-hlS", path])
            start, count = (
                [int(n) for n in re.findall(rf"{what} (?:program|section) header.*?: +(\d+)", text)]
                for what in ("Start of", "Number of")
            )
            groups.append([Span(name, 0, 64)])
            groups += [
                [Span(name, at, n * 7 * self.word)] for at, n in zip(start, count, strict=True) if n
            ]
            notes = re.findall(r"NOTE +0x(\w+) 0x\w+ 0x\w+ 0x(\w+)", text)
            sections = re.findall(r"\] (\S+) +\w+ +[0-9a-f]{8,} (\w+) (\w+)", text)
            tables = notes + [place for title, *place in sections if WHOLE_SECTIONS.match(title)]
            for offset, size in ((int(a, 16), int(b, 16)) for a, b in tables if int(b, 16)):
                groups.append([Span(name, offset, size), Span(name, offset, min(size, 512))])
        return groups

    def _reads(self, command):
        """What the command reads of memory and of the line table, grouped by reader."""
        log = self.folder / "reads"
        env = os.environ | {"GOCORE_READS": str(log)}
        log.unlink(missing_ok=True)
        subprocess.run([TRACED, *command], cwd=self.folder, env=env, capture_output=True)
        groups = defaultdict(dict)
        for line in dict.fromkeys(log.read_text().splitlines()):
            reader, offset, size, path = line.split(" ", 3)
            if path in self.paths:
                groups[reader][Span(path, int(offset), int(size))] = None
        # Readers that differ only in how they were reached count once.
        return list(dict.fromkeys(tuple(spans) for spans in groups.values()))
