#!/usr/bin/env python3
"""A second reader of whole .xtr files, written from docs/format.md and sharing no code with ours.

It prints what tests/tools/print_trace.c prints, so that a test can hold the two to each other.
"""

import ctypes
import struct
import sys
from collections import defaultdict, namedtuple
from types import SimpleNamespace

MASK = 2**64 - 1
IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID = (1 << bit for bit in range(10))
IDENTIFIER = 1 << 16
HEAD = (IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD)

zstd, xxhash = ctypes.CDLL("libzstd.so.1"), ctypes.CDLL("libxxhash.so.0")
zstd.ZSTD_createDStream.restype = ctypes.c_void_p
xxhash.XXH3_64bits.restype = ctypes.c_uint64

Block = namedtuple("Block", "type starts count samples_before planes")


class ZstdBuffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("at", ctypes.c_size_t)]


def checksum(data):
    return xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data)))


def inflate(stream, packed, size):
    plain = ctypes.create_string_buffer(size)
    source = ZstdBuffer(packed, len(packed))
    target = ZstdBuffer(ctypes.cast(plain, ctypes.c_char_p), size)
    zstd.ZSTD_decompressStream(stream, ctypes.byref(target), ctypes.byref(source))
    assert (source.at, target.at) == (len(packed), size)
    return plain.raw


class Plane:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size : self.at]

    def varint(self):
        return Column([self] * 3).take()

    def bytes(self):
        size = self.varint()
        return self.take(size - 1) if size else None

    def until_nul(self):
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1]


class Column:
    def __init__(self, planes):
        self.planes = planes

    def take(self):
        value = 0
        for i in range(10):
            (byte,) = self.planes[min(i, 2)].take(1)
            value |= (byte & 127) << 7 * i
            if byte < 128:
                break
        return value

    def change(self, earlier):
        stored = self.take()
        return earlier + (stored >> 1 ^ -(stored & 1)) & MASK


def name_planes(block, columns, plain):
    planes, named = (Plane(data) for data in block.planes), {}
    for name in columns.split():
        named[name] = Column([next(planes) for _ in range(3)])
    return SimpleNamespace(**named, **dict(zip(plain.split(), planes)))


def blocks(data):
    """Yields the blocks that have planes, unpacked."""
    file, streams = Plane(data), {}
    assert file.take(16) == b"\x89XTR\r\n\x1a\n" + struct.pack("<II", 1, ~1 & 0xFFFFFFFF)
    while True:
        header = file.take(64)
        magic, kind, flags, size, count, before, *checksums = struct.unpack(
            "<4scB2xII8xQ16xQQ", header
        )
        payload = Plane(file.take(size))
        assert magic == b"xtrB" and checksums == [checksum(payload.data), checksum(header[:56])]
        if kind == b"E":
            return
        if kind.islower():
            continue
        if flags & 1:
            streams[kind] = ctypes.c_void_p(zstd.ZSTD_createDStream())
        packed_size, plane_count = struct.unpack("<IB", payload.take(5))
        sizes = [payload.varint() for _ in range(plane_count)]
        plain = Plane(inflate(streams[kind], payload.take(packed_size), sum(sizes)))
        yield Block(kind.decode(), flags & 1, count, before, [plain.take(size) for size in sizes])


def descriptors(block):
    """Returns the records' byte order, and each event's sample_type."""
    plane, order, sample_types = Plane(block.planes[0]), None, []
    while plane.at < len(plane.data):
        tag, entry = plane.varint(), Plane(plane.take(plane.varint()))
        if tag == 1:
            order = "big" if entry.varint() else "little"
        elif tag == 2:
            sample_types.append(int.from_bytes(entry.bytes()[24:32], order))
    return order, sample_types


def side_band(block, order):
    """Yields how many samples precede each record, and the record."""
    p = name_planes(block, "place size time", "time_at bytes")
    place, time = block.samples_before, 0
    for _ in range(block.count):
        place += p.place.take()
        record = bytearray(p.bytes.take(p.size.take()))
        if not record:
            continue
        (time_at,) = p.time_at.take(1)
        if time_at:
            time, at = p.time.change(time), len(record) - time_at
            record[at : at + 8] = time.to_bytes(8, order)
        yield place, record


class SampleSegment:
    def __init__(self, order, sample_types):
        self.order, self.sample_types = order, sample_types
        self.contexts, self.stacks, self.words, self.tails = [], [(0, [])], [0], []
        self.lane_times = defaultdict(int)

    def decode(self, block):
        columns = "context time period address counter stack base shape word new_word tail size"
        p = name_planes(block, columns, "definitions bytes")
        return [self.sample(p) for _ in range(block.count)]

    def define_context(self, plane):
        event, end, flags, lane = (plane.varint() for _ in range(4))
        if end == 1 and flags & 4:
            end = 12
        sampled = self.sample_types[event]
        offsets = {field: 8 + 8 * i for i, field in enumerate(f for f in HEAD if sampled & f)}
        head = plane.take(8 + 8 * len(offsets))
        self.contexts.append(
            SimpleNamespace(
                sampled=sampled, end=end, flags=flags, lane=lane, offsets=offsets, head=head,
                period=0, address=0, counters=defaultdict(int),
            )
        )

    def word(self, p):
        number = p.word.take()
        if not number:
            self.words.append(p.new_word.change(self.words[-1]))
        return self.words[number or -1]

    def define_stack(self, p):
        chain = self.stacks[p.base.take()][1][p.shape.take() :]
        shape = p.shape.take()
        for _ in range(shape >> 1):
            chain.insert(0, self.word(p))
        ip = self.word(p) if shape & 1 else chain[1] if len(chain) > 1 else 0
        self.stacks.append((ip, chain))
        return ip, chain

    def tail(self, p):
        number = p.tail.take()
        if number > 1:
            return self.tails[number - 2]
        tail = p.bytes.take(p.size.take())
        if number:
            self.tails.append(tail)
        return tail

    def sample(self, p):
        """Returns the record, its chain's end, and the chain that stands beside it."""
        number = p.context.take()
        if not number:
            return p.bytes.take(p.size.take()), 0, []
        if number > len(self.contexts):
            self.define_context(p.definitions)
        c = self.contexts[number - 1]
        if c.sampled & TIME:
            self.lane_times[c.lane] = p.time.change(self.lane_times[c.lane])
        if c.sampled & PERIOD:
            c.period = p.period.change(c.period)
        if c.sampled & ADDR:
            c.address = p.address.change(c.address)
        words = []
        for i in range(p.size.take() if c.sampled & READ else 0):
            c.counters[i] = p.counter.change(c.counters[i])
            words.append(c.counters[i])
        number = p.stack.take()
        ip, chain = self.stacks[number] if number else self.define_stack(p)
        if c.sampled & CALLCHAIN and not c.flags & 1:
            words += [len(chain), *chain]

        record = bytearray(c.head)
        values = {IP: ip, TIME: self.lane_times[c.lane], PERIOD: c.period, ADDR: c.address}
        for field, at in c.offsets.items():
            if field in values:
                record[at : at + 8] = values[field].to_bytes(8, self.order)
        record += b"".join(word.to_bytes(8, self.order) for word in words)
        if c.flags & 2:
            record += self.tail(p)
        size = int.from_bytes(record[6:8], self.order) ^ len(record) & 0xFFFF
        record[6:8] = size.to_bytes(2, self.order)
        return record, c.end, chain if c.flags & 1 else []


class NameSegment:
    def __init__(self):
        self.strings, self.sources = [], []

    def string(self, column, p):
        number = column.take()
        if number == 1:
            self.strings.append(p.text.until_nul())
        return b"" if not number else self.strings[number - 2]

    def decode(self, block):
        """Yields a line for each function and each address."""
        p = name_planes(block, "group address size time name linkage file line caller added", "text")
        for _ in range(block.count):
            self.string(p.group, p)  # the path
            for _ in range(2):
                p.text.take(p.group.take())  # a build id
            *_, functions, addresses = (p.group.take() for _ in range(7))
            address = time = 0
            for _ in range(functions):
                address, time = p.address.change(address), p.time.change(time)
                size, part = p.size.take(), p.added.take()
                names = self.string(p.name, p), self.string(p.linkage, p)
                yield b"function %x %d %d %d %s %s" % (address, time, size, part, *names)
            for _ in range(addresses):
                address, time = p.address.change(address), p.time.change(time)
                back = p.caller.take()
                source = self.sources[-back] if back else b""
                for _ in range(p.added.take()):
                    name, linkage, file = (self.string(c, p) for c in (p.name, p.linkage, p.file))
                    source = b" %s %s %s:%d%s" % (name, linkage, file, p.line.take(), source)
                    self.sources.append(source)
                yield b"source" + source


def lines(data):
    first, *others = blocks(data)
    order, sample_types = descriptors(first)
    records, names = [], []
    for block in others:
        if block.type == "N":
            name_segment = NameSegment() if block.starts else name_segment
            names += name_segment.decode(block)
        elif block.type == "B":
            records += [((place, 0), record, 0, []) for place, record in side_band(block, order)]
        else:
            assert block.type == "S"
            segment = SampleSegment(order, sample_types) if block.starts else segment
            for place, sample in enumerate(segment.decode(block), block.samples_before):
                records.append(((place, 1), *sample))
    for _, record, end, chain in sorted(records, key=lambda record: record[0]):
        yield f"record {record.hex()} {end}{''.join(f' {word:x}' for word in chain)}".encode()
    yield from names


if __name__ == "__main__":
    sys.stdout.buffer.writelines(line + b"\n" for line in lines(sys.stdin.buffer.read()))
