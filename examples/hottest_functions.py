#!/usr/bin/env python3
"""Prints the functions with the most samples, through libxtr and ctypes."""

import os
import sys
from collections import Counter
from ctypes import CDLL, POINTER, Structure, c_char_p, c_int32, c_uint32, c_uint64, c_void_p


class Sample(Structure):
    _fields_ = [
        ("time", c_uint64),
        ("period", c_uint64),
        ("ip", c_uint64),
        ("pid", c_int32),
        ("tid", c_int32),
        ("cpu", c_int32),
        ("event", c_uint32),
        ("comm", c_char_p),
        ("stack", c_uint32),
    ]


class Frame(Structure):
    """The library makes these, so members after the last that is needed can be left out."""

    _fields_ = [("label", c_char_p)]


def load_library() -> CDLL:
    xtr = CDLL("libxtr.so.0")
    xtr.xtr_open.argtypes, xtr.xtr_open.restype = [c_char_p], c_void_p
    xtr.xtr_close.argtypes, xtr.xtr_close.restype = [c_void_p], None
    xtr.xtr_error.argtypes, xtr.xtr_error.restype = [c_void_p], c_char_p
    xtr.xtr_next_sample.argtypes, xtr.xtr_next_sample.restype = [c_void_p], POINTER(Sample)
    xtr.xtr_frame.argtypes, xtr.xtr_frame.restype = [c_void_p, c_uint32], POINTER(Frame)
    return xtr


def main(path: str = "trace.xtr") -> None:
    xtr = load_library()
    trace = xtr.xtr_open(os.fsencode(path))
    if error := xtr.xtr_error(trace):
        sys.exit(error.decode(errors="replace"))

    # Count by stack, and look up each distinct stack's name once.
    stacks: Counter[int] = Counter()
    while sample := xtr.xtr_next_sample(trace):
        stacks[sample.contents.stack] += 1
    functions: Counter[str] = Counter()
    for stack, count in stacks.items():
        functions[xtr.xtr_frame(trace, stack).contents.label.decode() if stack else "[unknown]"] += count
    xtr.xtr_close(trace)

    for name, count in functions.most_common(10):
        print(count, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
