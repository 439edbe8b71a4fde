/**
 * @file
 * A JVM's code cache: the blob that holds an address, and what is known of that place in it.
 *
 * Blobs are freed, and their space is used again. So a blob's header is read anew for a sample that
 * is later than its last reading. If another has taken its place, samples in between get no name.
 * Nor do those before its first reading, if code may have been unloaded meanwhile.
 */
#pragma once

#include "resolve/runtimes/hotspot_methods.h"
#include "resolve/unwind/architecture.h"

enum {
	MOST_CODE_HEAPS = 8
};

enum blob_kind {
	BLOB_STUB,
	BLOB_INTERPRETER,
	BLOB_METHOD, // an nmethod: compiled code, or the wrapper of a native method
};

struct hotspot_blob {
	uint32_t id;
	enum blob_kind kind;
	uint64_t start, code, end;
	uint64_t frame_complete; // where its prologue ends, or 0
	uint64_t frame_size;	 // in bytes, with the return address; 0 if it has no fixed frame
	const char *name;
	uint64_t known_from, known_until;

	// Of an nmethod.
	uint64_t method;
	uint32_t compile_id;
	uint64_t deopt_handlers[2]; // to which a frame returns once its code is invalid
	int32_t original_pc;	    // where such a frame keeps its true address, from its sp
	uint64_t pcs, pcs_end, scopes, metadata;
};

/** An address in a blob other than the interpreter. */
struct hotspot_site {
	uint64_t word;	    // for a chain, or 0 until its names could be read
	bool may_return_to; // it follows a call, or is a safepoint
	bool lacks_lines;   // that could not be read this time
};

struct hotspot_code {
	struct hotspot_methods *methods;
	const struct architecture *arch;

	struct code_heap {
		uint64_t start, end, segment_map;
		unsigned segment_shift;
	} heaps[MOST_CODE_HEAPS];
	size_t heap_count;
	uint64_t call_stub_return; // the return address of the outermost frame of a call from C
	VECTOR(struct method_entry { uint64_t start, end; }) method_entries;

	struct arena arena;
	VECTOR(struct hotspot_blob *) blobs; // by id - 1
	struct hash_map blob_ids; // by a segment's address, and the id of a later blob or 0
	VECTOR(struct hotspot_site) sites; // by id - 1
	struct hash_map site_ids;	   // by address and blob
};

void hotspot_code_deinit(struct hotspot_code *code);

bool hotspot_code_contains(struct hotspot_code *code, uint64_t address);

/** What was at the address at the sample's time or, if that is before `known_from`, just after. */
const struct hotspot_blob *hotspot_blob_at(struct hotspot_code *code, uint64_t address);

struct hotspot_site hotspot_site_at(struct hotspot_code *code, const struct hotspot_blob *blob,
				    uint64_t address);

/** Whether the address is in a part of the interpreter that builds a method's frame. */
bool hotspot_is_method_entry(struct hotspot_code *code, uint64_t address);

/** Returns false if the instructions cannot be read. */
bool hotspot_read_code(struct hotspot_code *code, const struct hotspot_blob *blob, uint64_t address,
		       struct code_window *window);
