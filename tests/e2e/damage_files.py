"""Damages inputs that are read from end to end: packed files, texts and saved reports."""

import re

from damage import LARGE_COUNTS, Copies, Cut, Overwrite, Span

HEADERS = re.compile(rb"PK[\1\3\5][\2\4\6]|ustar|\x28\xb5\x2f\xfd|CoreDump")
TOKEN = re.compile(rb'0x[0-9a-f]+|\d+|"[^"\\\n]*"|[\w./*]+|[^\w\s]|\t')
ODD_TOKENS = (
    *(b"%d" % n for n in (0, -1, 2**31, 2**63 - 1, 2**64, 10**400, *LARGE_COUNTS)),
    *(b"0x" + digits for digits in (b"", b"0", b"f" * 16, b"f" * 40)),
    *(b"", b'""', b"null", b"true", b"[]", b"{}", b"1e999", b'"\\ud800"', b'"\\u001b[2J"'),
    *(b"\0", b"\x1b[", b"\xff", b"\xe2\x82", b"\xc2\x9b", b"\r", b"\n", b"\\", b"%s%n", b"</pre>"),
    *(b"(" * 5000, b"[" * 5000, b"x" * 70_000),
)


class Packed(Copies):
    """DATA takes the core's place. Its headers are at its ends, or known by their magic."""

    def __init__(self, data, program, folder):
        (folder / "core").write_bytes(data)
        (folder / "prog").symlink_to(program)
        super().__init__(folder, ["core"])
        edge = min(len(data), 256)
        marks = [max(found.start() - edge, 0) for found in HEADERS.finditer(data)]
        self.structure = [
            [Span("core", 0, len(data))],
            [Span("core", 0, min(edge, 32))],
            [Span("core", len(data) - edge, edge)],
            [Span("core", at, min(2 * edge, len(data) - at)) for at in [0, *marks]],
        ]

    def group(self, rng, command):
        return rng.choice(self.structure)


class Text(Packed):
    """Lines are lost, repeated and moved, and words replaced; or else bytes, as in any file."""

    def plan(self, rng, command):
        if rng.random() < 0.25:
            return super().plan(rng, command)
        lines = self.paths["core"].read_bytes().splitlines(keepends=True)
        for _ in range(rng.choice((1, 2, 4, 8, 16))):
            # What names the crash is near the start.
            at = rng.randrange(min(len(lines), rng.choice((40, len(lines)))))
            line, other = lines[at], rng.choice(lines)
            if rng.random() < 0.4:
                lines[at] = rng.choice((b"", other, other + line, line[:-1], line[:200] * 2000))
            elif tokens := list(TOKEN.finditer(line)):
                start, end = rng.choice(tokens).span()
                new = rng.choice(rng.choice((ODD_TOKENS, TOKEN.findall(other) or ODD_TOKENS)))
                lines[at] = line[:start] + new + line[end:]
        text = b"".join(lines)
        return [Overwrite("core", 0, text), Cut("core", len(text))]
