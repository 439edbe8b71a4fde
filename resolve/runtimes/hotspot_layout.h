/**
 * @file
 * Where HotSpot keeps things. It describes its own structs for debuggers, in gHotSpotVMStructs and
 * gHotSpotVMTypes. What those leave out is in a row for each version that we know.
 */
#pragma once

#include "resolve/runtimes/remote_memory.h"

#define HOTSPOT_VERSIONS_TEXT "HotSpot 17, 21 and 25"

enum hotspot_export {
	VM_STRUCTS,
	VM_STRUCT_STRIDE,
	VM_STRUCT_TYPE_NAME,
	VM_STRUCT_FIELD_NAME,
	VM_STRUCT_IS_STATIC,
	VM_STRUCT_OFFSET,
	VM_STRUCT_ADDRESS,
	VM_TYPES,
	VM_TYPE_STRIDE,
	VM_TYPE_NAME,
	VM_TYPE_SIZE,
	HOTSPOT_EXPORT_COUNT,
};

extern const char *const hotspot_export_names[HOTSPOT_EXPORT_COUNT];

struct hotspot_version {
	uint32_t major;
	bool is_compact;	 // blobs hold offsets, and an nmethod's tables lie outside it
	uint8_t excluded_bytes;	 // how many low values its compressed numbers never use
	uint8_t arm64_sender_sp; // the register in which the interpreter is given its caller's sp
};

/** Offsets of fields, addresses of static ones, and sizes of types. */
struct hotspot_layout {
	const struct hotspot_version *version;
	uint64_t major_version, code_heaps, interpreter_code, call_stub_return;
	uint64_t object_heap, is_collecting;
	uint64_t collections; // the count of full collections follows that of all
	uint64_t array_length, array_data;
	uint64_t heap_memory, heap_segment_map, heap_segment_shift;
	uint64_t space_start, space_end;
	uint64_t block_used, block_size;
	uint64_t queue_buffer, queue_end, codelet_size, codelet_description;

	uint64_t blob_name, blob_size, blob_frame_size, blob_frame_complete, blob_code;
	uint64_t blob_mutable_data, blob_relocation_size;
	uint64_t nmethod_method, nmethod_id, nmethod_original_pc, nmethod_deopt, nmethod_deopt_mh;
	uint64_t nmethod_pcs, nmethod_pcs_end, nmethod_scopes, nmethod_metadata;
	uint64_t nmethod_immutable_data;
	uint64_t pc_offset, pc_scope, pc_flags, pc_size;

	uint64_t method_const, const_pool, const_flags, const_code_size, const_name, const_size;
	uint64_t pool_holder, pool_file, pool_size, class_name, symbol_length, symbol_body;
};

enum hotspot_verdict {
	HOTSPOT_UNREAD, // perhaps not yet
	HOTSPOT_UNKNOWN,
	HOTSPOT_KNOWN,
};

/** `exports` are run-time addresses. */
enum hotspot_verdict hotspot_layout_read(struct hotspot_layout *layout,
					 struct remote_memory *memory, const uint64_t *exports);

/** Reads a number of one of HotSpot's compressed streams, and moves `*address` past it. */
uint32_t hotspot_read_compressed(const struct hotspot_layout *layout, struct remote_memory *memory,
				 uint64_t *address);
