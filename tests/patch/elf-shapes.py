"""elf-shapes.py HOW FILE: gives a little-endian 64-bit ELF file a shape that no linker makes.

trailing-headers  the program headers in a segment of their own at the end, as kpack leaves them
no-sections       no section headers, as sstrip leaves a file
code-first        the section after the program headers is marked as the program's own data
"""

import struct
import sys
from pathlib import Path

PHDR = struct.Struct("<IIQQQQQQ")
PT_LOAD, PT_PHDR, PAGE = 1, 6, 4096


def trailing_headers(data: bytearray) -> None:
    (offset,) = struct.unpack_from("<Q", data, 32)
    (count,) = struct.unpack_from("<H", data, 56)
    headers = [PHDR.unpack_from(data, offset + i * PHDR.size) for i in range(count)]
    loads = [header for header in headers if header[0] == PT_LOAD]
    base = loads[0][3] - loads[0][2]
    at = -(-max(len(data), loads[-1][3] + loads[-1][6] - base) // PAGE) * PAGE
    size = (count + 1) * PHDR.size
    place = (4, at, base + at, base + at, size, size)
    headers.insert(headers.index(loads[-1]) + 1, (PT_LOAD, *place, PAGE))
    data += bytes(at - len(data))
    for header in headers:
        data += PHDR.pack(*((PT_PHDR, *place, 8) if header[0] == PT_PHDR else header))
    struct.pack_into("<Q", data, 32, at)
    struct.pack_into("<H", data, 56, count + 1)


def no_sections(data: bytearray) -> None:
    struct.pack_into("<Q", data, 40, 0)
    struct.pack_into("<HH", data, 60, 0, 0)


def code_first(data: bytearray) -> None:
    (offset,) = struct.unpack_from("<Q", data, 40)
    struct.pack_into("<I", data, offset + 64 + 4, 1)


path = Path(sys.argv[2])
content = bytearray(path.read_bytes())
globals()[sys.argv[1].replace("-", "_")](content)
path.write_bytes(content)
