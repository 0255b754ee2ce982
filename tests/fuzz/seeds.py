"""Cuts seeds for the fuzz targets from our own cores and binaries. Usage: seeds.py FOLDER"""

import re
import sys
from pathlib import Path

from testcores import build, process


def section(binary, name):
    listing = process.run(["eu-readelf", "-S", binary])
    offset, size = re.search(rf"\] {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", listing).groups()
    return binary.read_bytes()[int(offset, 16) :][: int(size, 16)]


def pclntab():
    yield section(build("small"), ".gopclntab")


def operands():
    yield section(build("small"), ".text")[:4096]


def main(folder):
    for target in (pclntab, operands):
        corpus = folder / target.__name__
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(target()):
            (corpus / str(index)).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
