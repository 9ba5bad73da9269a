"""Writes small shared objects with symbols, versions and relocations, and no code."""

import collections
import struct

import tiny_elf as elf

# version is a name or None. A hidden one is not the default.
Export = collections.namedtuple("Export", "name version hidden")
# version is (library, name, weak) or None. Only one that is used has a relocation.
Import = collections.namedtuple("Import", "name version weak used")

# The relocation that stores a symbol's address: x86-64, AArch64, POWER, s390x, RISC-V, LoongArch.
ADDRESS = {62: 1, 183: 257, 21: 38, 22: 22, 243: 2, 258: 2}[elf.MACHINE]
SIZE = 8192
DYNAMIC, SLOTS = 4096, 5120


def plain_hash(name):
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ (value >> 24) & 0xF0) & 0xFFFFFFF
    return value


def gnu_hash(name):
    value = 5381
    for byte in name.encode():
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


class Tables:
    def __init__(self):
        self.body = bytearray(64 + 3 * 56)
        self.strings = bytearray(b"\0")
        self.entries = []

    def string(self, text):
        self.strings += text.encode() + b"\0"
        return len(self.strings) - len(text) - 1

    def add(self, tag, content):
        self.body += bytes(-len(self.body) % 8)
        self.entries.append((tag, len(self.body)))
        self.body += content


def add_definitions(tables, soname, versions):
    """Gives the index of each version."""
    names = [soname, *versions] if versions else []
    records = b""
    for index, name in enumerate(names, 1):
        step = 28 if index < len(names) else 0
        records += struct.pack("=HHHHIII", 1, index == 1, index, 1, plain_hash(name), 20, step)
        records += struct.pack("=II", tables.string(name), 0)
    if names:
        tables.add(0x6FFFFFFC, records)
        tables.entries.append((0x6FFFFFFD, len(names)))
    return {name: index for index, name in enumerate(versions, 2)}


def add_needs(tables, imports, first):
    needs = list(dict.fromkeys(symbol.version for symbol in imports if symbol.version))
    records = b""
    for place, (library, name, weak) in enumerate(needs):
        step = 32 if place + 1 < len(needs) else 0
        records += struct.pack("=HHIII", 1, 1, tables.string(library), 16, step)
        records += struct.pack(
            "=IHHII", plain_hash(name), 2 * weak, first + place, tables.string(name), 0
        )
    if needs:
        tables.add(0x6FFFFFFE, records)
        tables.entries.append((0x6FFFFFFF, len(needs)))
    return {need: first + place for place, need in enumerate(needs)}


def add_hash(tables, exports, first, gnu):
    """One bucket holds every export."""
    count = first + len(exports)
    start = first if exports else 0
    if gnu or elf.MACHINE == 22:
        chain = [gnu_hash(s.name) & ~1 | (i == count - 1) for i, s in enumerate(exports, first)]
        header = struct.pack("=IIIIq", 1, first, 1, 0, -1)
        tables.add(0x6FFFFEF5, header + struct.pack(f"={1 + len(chain)}I", start, *chain))
    else:
        chain = [i + 1 if first <= i < count - 1 else 0 for i in range(count)]
        tables.add(4, struct.pack(f"={3 + count}I", 1, count, start, *chain))


def image(names, versions, exports, imports, gnu):
    """names is a list of (tag, string), with a SONAME."""
    tables = Tables()
    tables.entries += [(tag, tables.string(text)) for tag, text in names]
    defined = add_definitions(tables, dict(names)[elf.SONAME], versions)
    needed = add_needs(tables, imports, len(defined) + 2)
    symbols, indexes, relocations = bytes(24), [0], b""
    for place, symbol in enumerate(imports, 1):
        info = (2 if symbol.weak else 1) << 4
        symbols += struct.pack("=IBBHQQ", tables.string(symbol.name), info, 0, 0, 0, 0)
        indexes.append(needed.get(symbol.version, 1))
        if symbol.used:
            relocations += struct.pack("=QQQ", SLOTS + 8 * place, place << 32 | ADDRESS, 0)
    for symbol in exports:
        symbols += struct.pack("=IBBHQQ", tables.string(symbol.name), 0x11, 0, 1, SLOTS, 8)
        indexes.append(defined.get(symbol.version, 1) | symbol.hidden << 15)
    tables.add(6, symbols)
    if defined or needed:
        tables.add(0x6FFFFFF0, struct.pack(f"={len(indexes)}H", *indexes))
    if relocations:
        tables.add(7, relocations)
        tables.entries += [(8, len(relocations)), (9, 24)]
    add_hash(tables, exports, 1 + len(imports), gnu)
    tables.add(5, tables.strings)
    tables.entries += [(10, len(tables.strings)), (11, 24), (0, 0)]

    dynamic = b"".join(struct.pack("=QQ", *entry) for entry in tables.entries)
    segments = [(1, 0, SIZE, 65536), (2, DYNAMIC, len(dynamic), 8), (elf.GNU_STACK, 0, 0, 16)]
    headers = elf.image()[:64] + b"".join(elf.segment(*segment) for segment in segments)
    body = headers + tables.body[len(headers) :]
    return (body.ljust(DYNAMIC, b"\0") + dynamic).ljust(SIZE, b"\0")
