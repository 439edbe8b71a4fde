/**
 * @file
 * Reads the frames of a CPython thread that stands still. It is compiled both for BPF, which runs
 * it at the sample, and for xrec, which runs it on a preempted thread. So each function takes one
 * step, and its caller has the loop and the bound. The includer defines:
 *
 *     PYTHON_INLINE                          for the functions
 *     python_memory                          a type, of which they pass on a value
 *     python_read(memory, to, size, address) whether all of it could be read
 *     python_keep(variable)                  stops the compiler from dropping a check of its range
 */
#pragma once

#include "resolve/runtimes/python_layout.h"

enum {
	PYTHON_MOST_THREADS = 1024,
	// A thread's id is its pthread_t, which is at its thread pointer or on arm64 a little
	// below.
	PYTHON_LARGEST_PTHREAD = 4096,
	PYTHON_OWNED_BY_C = 3, // and above
	PYTHON_REFERENCE_TAGS = 3,
};

/** 0 if it cannot be read. */
PYTHON_INLINE __u64 python_number(python_memory memory, __u64 address, __u32 size)
{
	__u64 number = 0; // little-endian
	return python_read(memory, &number, size, address) ? number : 0;
}

PYTHON_INLINE __u64 python_word(python_memory memory, __u64 address)
{
	return python_number(memory, address, sizeof(__u64));
}

/** Where a walk is. Set `now_ns` to start with, and zero the rest. */
struct python_walk {
	__u64 now_ns;
	__u64 interpreter, thread;
	__u64 cframe, frame;
	__u64 code, code_key; // of the frame that was read last
	// In 3.11 and 3.12 a call from C links its _PyCFrame before filling it in, so the innermost
	// one may hold whatever was on the stack. It is in doubt until its frames have led to its
	// entry.
	bool is_in_doubt;
};

PYTHON_INLINE __u64 python_outer_cframe(python_memory memory, const struct python_layout *layout,
					const struct python_walk *walk)
{
	return python_word(memory, walk->cframe + layout->previous_cframe);
}

/** Goes on with the caller of a call that turned out not to have started. */
PYTHON_INLINE void python_skip_call(python_memory memory, const struct python_layout *layout,
				    struct python_walk *walk)
{
	walk->cframe = python_outer_cframe(memory, layout, walk);
	walk->frame = python_word(memory, walk->cframe + layout->cframe_frame);
	walk->is_in_doubt = false;
}

/** Starts at the frames of `walk->thread`, if it is the state of that thread and has any. */
PYTHON_INLINE bool python_try_thread(python_memory memory, const struct python_layout *layout,
				     __u64 thread_pointer, struct python_walk *walk)
{
	if (thread_pointer - python_word(memory, walk->thread + layout->thread_id) >=
	    PYTHON_LARGEST_PTHREAD)
		return false;
	walk->cframe = walk->frame = python_word(memory, walk->thread + layout->thread_frame);
	walk->is_in_doubt = layout->has_cframes;
	if (layout->has_cframes &&
	    !(walk->frame = python_word(memory, walk->cframe + layout->cframe_frame)))
		python_skip_call(memory, layout, walk);
	return walk->frame;
}

/** Moves to the next thread state of any interpreter. Returns false after the last. */
PYTHON_INLINE bool python_next_thread(python_memory memory, const struct python_process *process,
				      struct python_walk *walk)
{
	const struct python_layout *layout = &process->layout;
	if (walk->interpreter && walk->thread &&
	    (walk->thread = python_word(memory, walk->thread + layout->next_thread)))
		return true;
	walk->interpreter = python_word(
		memory, walk->interpreter ? walk->interpreter + layout->next_interpreter
					  : process->runtime + layout->first_interpreter);
	if (walk->interpreter)
		walk->thread = python_word(memory, walk->interpreter + layout->first_thread);
	return walk->interpreter;
}

/** The contents of a str or a bytes. */
struct python_contents {
	__u64 address, size, character_size;
};

PYTHON_INLINE struct python_contents python_text_at(python_memory memory,
						    const struct python_layout *layout, __u64 field)
{
	enum {
		KIND = 7,
		COMPACT = 8,
		ASCII = 16,
	};
	__u64 text = python_word(memory, field);
	__u64 state = python_number(memory, text + layout->text_state, sizeof(__u32)) >>
		      layout->text_kind_shift;
	__u64 width = state & COMPACT ? state & KIND : 0;
	return (struct python_contents){
		text + (state & ASCII ? layout->ascii_data : layout->compact_data),
		python_word(memory, text + layout->object_size) * width, width
	};
}

PYTHON_INLINE struct python_contents
python_bytes_at(python_memory memory, const struct python_layout *layout, __u64 field)
{
	__u64 bytes = python_word(memory, field);
	return (struct python_contents){ bytes + layout->bytes_data,
					 python_word(memory, bytes + layout->object_size), 1 };
}

PYTHON_INLINE __u64 python_mix(__u64 key, __u64 word)
{
	key = (key ^ word) * 0x9e3779b97f4a7c15;
	return key ^ key >> 29;
}

/** Generated code is often freed and made again at the same addresses, with a new number in its
 * name. */
PYTHON_INLINE __u64 python_mix_contents(python_memory memory, __u64 key,
					struct python_contents contents)
{
	// Ahead of short contents is the end of their header, which changes once at most.
	__u64 ends[2] = { 0 };
	python_read(memory, ends, sizeof(ends), contents.address + contents.size - sizeof(ends));
	return python_mix(
		python_mix(python_mix(key, contents.address + (contents.size << 48)), ends[0]),
		ends[1]);
}

PYTHON_INLINE __u64 python_code_key(python_memory memory, const struct python_layout *layout,
				    __u64 code)
{
	__u64 key = python_mix(
		code, python_number(memory, code + layout->code_first_line, sizeof(__u32)) << 48);
	key = python_mix_contents(memory, key,
				  python_text_at(memory, layout, code + layout->code_name));
	key = python_mix_contents(memory, key,
				  python_text_at(memory, layout, code + layout->code_file));
	return python_mix_contents(memory, key,
				   python_bytes_at(memory, layout, code + layout->code_lines));
}

PYTHON_INLINE __s64 python_position(python_memory memory, const struct python_layout *layout,
				    __u64 frame, __u64 code)
{
	if (!layout->code_instructions) {
		__s64 last =
			(__s32)python_number(memory, frame + layout->frame_position, sizeof(__s32));
		return layout->minor >= 10 ? 2 * last : last;
	}
	__u64 first = code + layout->code_instructions;
	if (layout->code_copies) {
		__u64 copy = python_number(memory, frame + layout->frame_copy, sizeof(__u32));
		first = python_word(memory, python_word(memory, code + layout->code_copies) +
						    (1 + copy) * sizeof(__u64));
	}
	return python_word(memory, frame + layout->frame_position) - first;
}

PYTHON_INLINE void python_read_frame(python_memory memory, const struct python_process *process,
				     struct python_walk *walk, struct python_stack *stack)
{
	const struct python_layout *layout = &process->layout;
	__u64 frame = walk->frame, count = stack->count;
	walk->frame = python_word(memory, frame + layout->previous_frame);
	if (layout->frame_owner &&
	    python_number(memory, frame + layout->frame_owner, 1) >= PYTHON_OWNED_BY_C) {
		if (walk->is_in_doubt &&
		    walk->frame != python_word(memory, python_outer_cframe(memory, layout, walk) +
							       layout->cframe_frame)) {
			walk->frame = 0;
			return;
		}
		walk->is_in_doubt = false;
		__u64 last = count - 1;
		python_keep(last);
		if (last < PYTHON_MOST_FRAMES && !stack->frames[last].entry)
			stack->frames[last].entry = frame;
		return;
	}
	__u64 code =
		python_word(memory, frame + layout->frame_code) & ~(__u64)PYTHON_REFERENCE_TAGS;
	python_keep(count);
	if (count >= PYTHON_MOST_FRAMES ||
	    python_word(memory, code + layout->object_type) != process->code_type) {
		stack->is_cut = true;
		walk->frame = 0;
		return;
	}
	if (code != walk->code)
		walk->code_key = python_mix(python_code_key(memory, layout, code),
					    walk->now_ns >> PYTHON_EPOCH_BITS);
	walk->code = code;
	struct python_frame *taken = &stack->frames[count];
	taken->code_key = walk->code_key;
	taken->position = python_position(memory, layout, frame, code);
	taken->entry = layout->code_instructions ? 0 : PYTHON_ENTRY_SOMEWHERE;
	if (layout->is_entry && python_number(memory, frame + layout->is_entry, 1)) {
		taken->entry = walk->cframe;
		walk->cframe = python_outer_cframe(memory, layout, walk);
		walk->is_in_doubt = false;
	}
	stack->count++;
}

/**
 * Adds `walk->frame`, unless it only marks a call from C, and moves to its caller or to 0. It takes
 * back the frames of a call that proves not to have started.
 */
PYTHON_INLINE void python_take_frame(python_memory memory, const struct python_process *process,
				     struct python_walk *walk, struct python_stack *stack)
{
	python_read_frame(memory, process, walk, stack);
	if (walk->is_in_doubt && !walk->frame && stack->count < PYTHON_MOST_FRAMES) {
		stack->count = stack->is_cut = 0;
		python_skip_call(memory, &process->layout, walk);
	}
}

/** Returns the bytes copied: all, or those that fit if `may_cut`, or none. */
PYTHON_INLINE __u64 python_copy(python_memory memory, __u8 *to, __u64 room,
				struct python_contents from, bool may_cut)
{
	__u64 size = may_cut && from.size > room ? room : from.size;
	python_keep(size);
	return size <= room && python_read(memory, to, size, from.address) ? size : 0;
}

/** Describes `walk->code`. Returns the size of the message, or 0 if its name cannot be read now. */
PYTHON_INLINE __u64 python_describe(python_memory memory, const struct python_layout *layout,
				    const struct python_walk *walk, struct python_code *code)
{
	struct python_contents name =
		python_text_at(memory, layout, walk->code + layout->code_name);
	struct python_contents file =
		python_text_at(memory, layout, walk->code + layout->code_file);
	code->head = (struct runtime_message){ PYTHON_RUNTIME_ID };
	code->key = walk->code_key;
	code->minor = layout->minor;
	code->first_line =
		python_number(memory, walk->code + layout->code_first_line, sizeof(__u32));
	code->name_text = (struct python_text){
		python_copy(memory, code->name, sizeof(code->name), name, true), name.character_size
	};
	code->file_text = (struct python_text){ python_copy(memory, code->file, sizeof(code->file),
							    file, false),
						file.character_size };
	code->lines_size =
		python_copy(memory, code->lines, sizeof(code->lines),
			    python_bytes_at(memory, layout, walk->code + layout->code_lines), true);
	return code->name_text.size ? offsetof(struct python_code, lines) + code->lines_size : 0;
}
