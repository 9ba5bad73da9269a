"""Writes the smallest shared objects that ld.so loads, far faster than a linker can."""

import os
import struct
import sys

NEEDED, SONAME, RPATH, RUNPATH, FLAGS_1 = 1, 14, 15, 29, 0x6FFFFFFB
NODEFLIB, PIE = 0x800, 0x8000000
GNU_STACK = 0x6474E551


def native_machine():
    with open(sys.executable, "rb") as file:
        return struct.unpack("=H", file.read(20)[18:])[0]


MACHINE = native_machine()


def segment(kind, start, size, align):
    return struct.pack("=IIQQQQQQ", kind, 6, start, start, start, size, size, align)


def image(names=(), flags=0, interpreter=None, machine=MACHINE):
    """A 64-bit file with no section headers. names is a list of (tag, string)."""
    strings = bytearray(b"\0")
    entries = []
    for tag, text in names:
        entries.append((tag, len(strings)))
        strings += os.fsencode(text) + b"\0"
    loader = os.fsencode(interpreter or "") + b"\0"
    count = 5 if interpreter else 3
    hashes = 64 + 56 * count
    symbols = hashes + 16
    dynamic = symbols + 24
    table = dynamic + 16 * (len(entries) + 7)
    entries += [(4, hashes), (6, symbols), (11, 24), (5, table), (10, len(strings))]
    entries += [(FLAGS_1, flags), (0, 0)]
    end = table + len(strings) + len(loader)

    order = 1 if sys.byteorder == "little" else 2
    parts = [b"\x7fELF" + bytes([2, order, 1]) + bytes(9)]
    parts.append(struct.pack("=HHIQQQIHHHHHH", 3, machine, 1, 0, 64, 0, 0, 64, 56, count, 64, 0, 0))
    if interpreter:
        parts += [segment(6, 64, 56 * count, 8), segment(3, end - len(loader), len(loader), 1)]
    parts += [segment(1, 0, end, 65536), segment(2, dynamic, table - dynamic, 8)]
    parts.append(segment(GNU_STACK, 0, 0, 16))
    parts += [struct.pack("=IIII", 1, 1, 0, 0), bytes(24)]
    parts += [struct.pack("=QQ", *entry) for entry in entries]
    return b"".join(parts) + strings + loader


def write(path, content):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "wb") as file:
        file.write(content)
    os.chmod(path, 0o755)
