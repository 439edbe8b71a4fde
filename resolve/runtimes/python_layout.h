/**
 * @file
 * Where a CPython process keeps its frames, and the messages that are made of them. BPF programs
 * include it too.
 *
 *     _PyRuntime -> interpreter -> thread state [-> _PyCFrame] -> frame -> frame -> ...
 *                       |               |                           |
 *                      next            next                       code -> name, file, line table
 */
#pragma once

#include "resolve/runtimes/runtime_message.h"

/** Offsets in 64-bit builds. A field that a version lacks is 0, unless 0 is its true offset. */
struct python_layout {
	__u16 minor; // of version 3
	__u16 first_interpreter;
	__u16 next_interpreter, first_thread;
	__u16 next_thread, thread_id, thread_frame;
	__u16 has_cframes, cframe_frame, previous_cframe;
	__u16 previous_frame, frame_code, frame_position;
	__u16 is_entry;	   // 3.11: the frame is the first of its call from C
	__u16 frame_owner; // from 3.12: each such call starts with a frame on the C stack
	__u16 frame_copy, code_copies; // free-threaded 3.14: a thread runs its own copy of the code
	__u16 object_type, object_size;
	__u16 code_name, code_file, code_first_line, code_lines, code_instructions;
	__u16 text_state, text_kind_shift, ascii_data, compact_data, bytes_data;
};

struct python_process {
	__u64 runtime, code_type; // the addresses of _PyRuntime and PyCode_Type
	struct python_layout layout;
};

enum {
	PYTHON_RUNTIME_ID = 0,
	PYTHON_MOST_FRAMES = 1190,
	PYTHON_NAME_BYTES = 512,
	PYTHON_FILE_BYTES = 2048,
	PYTHON_LINES_BYTES = 24 << 10,
	PYTHON_ENTRY_SOMEWHERE = 1,
	// Keys of code change every 2^36 ns, about a minute, so that descriptions can be forgotten.
	PYTHON_EPOCH_BITS = 36,
};

struct python_frame {
	__u64 code_key; // differs for a code object that was put at a freed one's address
	// For the outermost frame of a call from C: an address in that call's native frame, or
	// before 3.11 PYTHON_ENTRY_SOMEWHERE. Else 0.
	__u64 entry;
	__s64 position; // of its instruction, in bytes
};

/** Of a sample, innermost first. It is cut after the last frame. */
struct python_stack {
	struct runtime_message head;
	__u32 count;
	__u32 is_cut; // there were more
	struct python_frame frames[PYTHON_MOST_FRAMES];
};

struct python_text {
	__u16 size; // in bytes
	__u16 character_size;
};

/** It comes before the first stack that has its key, and is cut after the last of its lines. */
struct python_code {
	struct runtime_message head;
	__u64 key;
	__u32 minor, first_line, lines_size;
	struct python_text name_text, file_text;
	__u8 name[PYTHON_NAME_BYTES], file[PYTHON_FILE_BYTES], lines[PYTHON_LINES_BYTES];
};
