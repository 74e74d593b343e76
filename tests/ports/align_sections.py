"""Moves each section of the named DLLs to the start of a page in its file. Their code and data stay the same.

Wine maps such a section. Any other it reads whole into every process, which for Intel's driver is 250 MB.
"""

import struct
import sys
from pathlib import Path

PAGE = 4096


def aligned(old: bytes) -> bytearray:
    def number(kind: str, at: int) -> int:
        return int(struct.unpack_from(f"<{kind}", old, at)[0])

    def pad() -> None:
        new.extend(bytes(-len(new) % PAGE))

    signature = number("I", 0x3C)
    count, header = number("H", signature + 6), signature + 24
    table = header + number("H", signature + 20)
    new = bytearray(old[: number("I", header + 60)])
    pad()
    struct.pack_into("<I", new, header + 36, PAGE)  # FileAlignment
    struct.pack_into("<I", new, header + 60, len(new))  # SizeOfHeaders
    struct.pack_into("<Q", new, header + 144, 0)  # The certificate, which is left behind
    for section in range(table, table + 40 * count, 40):
        size, start = number("I", section + 16), number("I", section + 20)
        if size:
            new_start = len(new)
            new.extend(old[start : start + size])
            pad()
            struct.pack_into("<II", new, section + 16, len(new) - new_start, new_start)
    return new


for path in map(Path, sys.argv[1:]):
    path.write_bytes(aligned(path.read_bytes()))
