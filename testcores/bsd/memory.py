"""The guest's address space."""

import struct
from collections.abc import Iterator

from unicorn import UC_PROT_EXEC, UC_PROT_READ, UC_PROT_WRITE, Uc

PAGE = 4096
DATA = UC_PROT_READ | UC_PROT_WRITE
CODE = UC_PROT_READ | UC_PROT_EXEC


def page_up(size: int) -> int:
    return -(-size // PAGE) * PAGE


class Memory:
    """In struct formats, W stands for the target's word."""

    def __init__(self, engine: Uc, word: int) -> None:
        self._engine = engine
        self._word_format = "Q" if word == 8 else "I"
        self._next_free = 0x7000_0000_0000 if word == 8 else 0x6000_0000
        self.word = word

    def _format(self, layout: str) -> str:
        return "<" + layout.replace("W", self._word_format)

    def pack(self, layout: str, *values: int | bytes) -> bytes:
        return struct.pack(self._format(layout), *values)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._engine.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        self._engine.mem_write(address, data)

    def get(self, layout: str, address: int) -> tuple[int, ...]:
        layout = self._format(layout)
        return struct.unpack(layout, self.read(address, struct.calcsize(layout)))

    def put(self, layout: str, address: int, *values: int) -> None:
        self.write(address, self.pack(layout, *values))

    def regions(self) -> Iterator[tuple[int, int, int]]:
        """The start, end and permissions of each mapping, in order."""
        for start, last, permissions in sorted(self._engine.mem_regions()):
            yield start, last + 1, permissions

    def reserve(self, size: int) -> int:
        address = self._next_free
        self._next_free += page_up(size) + PAGE
        return address

    def unmap(self, address: int, size: int) -> None:
        for start, end, _ in list(self.regions()):
            start, end = max(start, address), min(end, address + page_up(size))
            if start < end:
                self._engine.mem_unmap(start, end - start)

    def map(self, address: int, size: int, permissions: int = DATA) -> int:
        self.unmap(address, size)
        self._engine.mem_map(address, page_up(size), permissions)
        return address

    def allocate(self, size: int, permissions: int = DATA) -> int:
        return self.map(self.reserve(size), size, permissions)
