"""What the module raises."""

import enum


class Code(enum.IntEnum):
    """Why a call failed: `gocore_code` of the C library, and CLOSED."""

    CLOSED = -1
    USAGE = 1
    NOT_FOUND = 2
    INVALID = 3
    NIL = 4
    UNAVAILABLE = 5
    UNMAPPED = 6
    NOT_DUMPED = 7
    TRUNCATED = 8
    UNSUPPORTED = 9
    LIMIT = 10
    CANCELLED = 11
    NO_MEMORY = 12
    IO = 13


class Error(Exception):
    """Its text gives the cause, then the way out."""

    def __init__(self, text: str, code: Code) -> None:
        super().__init__(text, code)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[0])


class ClosedError(Error, ValueError):
    """The target has been closed."""


def make_error(number: int, text: str | None) -> Error:
    code = Code(number)
    if not text:
        text = "an input file shrank or became unreadable" if code is Code.IO else code.name.lower()
    return (ClosedError if code is Code.CLOSED else Error)(text, code)
