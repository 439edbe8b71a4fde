#!/usr/bin/env python3
"""Prints each event's hottest functions and their shares of it, through libxtr and ctypes."""

import os
import sys
from collections import Counter, defaultdict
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


class Event(Structure):
    _fields_ = [("name", c_char_p)]


def load_library() -> CDLL:
    xtr = CDLL("libxtr.so.0")
    xtr.xtr_open.argtypes, xtr.xtr_open.restype = [c_char_p], c_void_p
    xtr.xtr_close.argtypes, xtr.xtr_close.restype = [c_void_p], None
    xtr.xtr_damage.argtypes, xtr.xtr_damage.restype = [c_void_p], c_char_p
    xtr.xtr_event.argtypes, xtr.xtr_event.restype = [c_void_p, c_uint32], POINTER(Event)
    xtr.xtr_error.argtypes, xtr.xtr_error.restype = [c_void_p], c_char_p
    xtr.xtr_next_sample.argtypes, xtr.xtr_next_sample.restype = [c_void_p], POINTER(Sample)
    xtr.xtr_frame.argtypes, xtr.xtr_frame.restype = [c_void_p, c_uint32], POINTER(Frame)
    return xtr


def main(path: str = "trace.xtr") -> None:
    xtr = load_library()
    trace = xtr.xtr_open(os.fsencode(path))

    # Add up by stack, and look up each distinct stack's name once. Unlike events do not add up.
    stacks: Counter[tuple[int, int]] = Counter()
    while pointer := xtr.xtr_next_sample(trace):
        sample = pointer.contents
        stacks[sample.event, sample.stack] += sample.period
    events: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (event, stack), period in sorted(stacks.items()):
        name = xtr.xtr_frame(trace, stack).contents.label.decode() if stack else "[unknown]"
        events[xtr.xtr_event(trace, event).contents.name.decode()][name] += period
    fault = xtr.xtr_error(trace) or xtr.xtr_damage(trace)
    xtr.xtr_close(trace)

    for event_name, functions in events.items():
        print(event_name)
        whole = sum(functions.values()) or 1
        for name, period in functions.most_common(10):
            print(f"{period / whole:7.1%} {name}")
    if fault:
        sys.exit(fault.decode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
