#include "resolve/runtimes/hotspot_layout.h"

#include <string.h>

enum {
	MOST_ENTRIES = 4096,
	LONGEST_NAME = 48,
	LARGEST_STRUCT = 4096,
};

#define MISSING UINT64_MAX

const char *const hotspot_export_names[HOTSPOT_EXPORT_COUNT] = {
	[VM_STRUCTS] = "gHotSpotVMStructs",
	[VM_STRUCT_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[VM_STRUCT_TYPE_NAME] = "gHotSpotVMStructEntryTypeNameOffset",
	[VM_STRUCT_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[VM_STRUCT_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[VM_STRUCT_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[VM_STRUCT_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[VM_TYPES] = "gHotSpotVMTypes",
	[VM_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[VM_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[VM_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

static const struct hotspot_version versions[] = {
	{ 17, .arm64_sender_sp = 13 },
	{ 21, .excluded_bytes = 1, .arm64_sender_sp = 19 },
	{ 25, .is_compact = true, .excluded_bytes = 1, .arm64_sender_sp = 19 },
};

#define AT(member) offsetof(struct hotspot_layout, member)

/** A member has a row for each name that it has had. A row without a field is for a size. */
static const struct row {
	size_t member;
	const char *type, *field;
	enum {
		ALWAYS,
		IF_COMPACT,
		UNLESS_COMPACT
	} needed;
} rows[] = {
	{ AT(major_version), "Abstract_VM_Version", "_vm_major_version" },
	{ AT(code_heaps), "CodeCache", "_heaps" },
	{ AT(interpreter_code), "AbstractInterpreter", "_code" },
	{ AT(call_stub_return), "StubRoutines", "_call_stub_return_address" },
	{ AT(object_heap), "Universe", "_collectedHeap" },
	{ AT(collections), "CollectedHeap", "_total_collections" },
	{ AT(is_collecting), "CollectedHeap", "_is_gc_active" },
	{ AT(is_collecting), "CollectedHeap", "_is_stw_gc_active" },
	{ AT(array_length), "GrowableArrayBase", "_len" },
	{ AT(array_data), "GrowableArray<int>", "_data" },
	{ AT(heap_memory), "CodeHeap", "_memory" },
	{ AT(heap_segment_map), "CodeHeap", "_segmap" },
	{ AT(heap_segment_shift), "CodeHeap", "_log2_segment_size" },
	{ AT(space_start), "VirtualSpace", "_low_boundary" },
	{ AT(space_end), "VirtualSpace", "_high_boundary" },
	{ AT(block_used), "HeapBlock::Header", "_used" },
	{ AT(block_size), "HeapBlock" },
	{ AT(queue_buffer), "StubQueue", "_stub_buffer" },
	{ AT(queue_end), "StubQueue", "_queue_end" },
	{ AT(codelet_size), "InterpreterCodelet", "_size" },
	{ AT(codelet_description), "InterpreterCodelet", "_description" },

	{ AT(blob_name), "CodeBlob", "_name" },
	{ AT(blob_size), "CodeBlob", "_size" },
	{ AT(blob_frame_size), "CodeBlob", "_frame_size" },
	{ AT(blob_frame_complete), "CodeBlob", "_frame_complete_offset" },
	{ AT(blob_code), "CodeBlob", "_code_begin" },
	{ AT(blob_code), "CodeBlob", "_code_offset" },
	{ AT(blob_mutable_data), "CodeBlob", "_mutable_data", IF_COMPACT },
	{ AT(blob_relocation_size), "CodeBlob", "_relocation_size", IF_COMPACT },
	{ AT(nmethod_method), "CompiledMethod", "_method" },
	{ AT(nmethod_method), "nmethod", "_method" },
	{ AT(nmethod_id), "nmethod", "_compile_id" },
	{ AT(nmethod_original_pc), "nmethod", "_orig_pc_offset" },
	{ AT(nmethod_deopt), "CompiledMethod", "_deopt_handler_begin" },
	{ AT(nmethod_deopt), "nmethod", "_deopt_handler_offset" },
	{ AT(nmethod_deopt_mh), "CompiledMethod", "_deopt_mh_handler_begin" },
	{ AT(nmethod_deopt_mh), "nmethod", "_deopt_mh_handler_offset" },
	{ AT(nmethod_pcs), "nmethod", "_scopes_pcs_offset" },
	{ AT(nmethod_pcs_end), "nmethod", "_dependencies_offset", UNLESS_COMPACT },
	{ AT(nmethod_scopes), "CompiledMethod", "_scopes_data_begin" },
	{ AT(nmethod_scopes), "nmethod", "_scopes_data_offset" },
	{ AT(nmethod_metadata), "nmethod", "_metadata_offset", UNLESS_COMPACT },
	{ AT(nmethod_immutable_data), "nmethod", "_immutable_data", IF_COMPACT },
	{ AT(pc_offset), "PcDesc", "_pc_offset" },
	{ AT(pc_scope), "PcDesc", "_scope_decode_offset" },
	{ AT(pc_flags), "PcDesc", "_flags" },
	{ AT(pc_size), "PcDesc" },

	{ AT(method_const), "Method", "_constMethod" },
	{ AT(const_pool), "ConstMethod", "_constants" },
	{ AT(const_flags), "ConstMethod", "_flags" },
	{ AT(const_flags), "ConstMethod", "_flags._flags" },
	{ AT(const_code_size), "ConstMethod", "_code_size" },
	{ AT(const_name), "ConstMethod", "_name_index" },
	{ AT(const_size), "ConstMethod" },
	{ AT(pool_holder), "ConstantPool", "_pool_holder" },
	{ AT(pool_file), "ConstantPool", "_source_file_name_index" },
	{ AT(pool_size), "ConstantPool" },
	{ AT(class_name), "Klass", "_name" },
	{ AT(symbol_length), "Symbol", "_length" },
	{ AT(symbol_body), "Symbol", "_body" },
};

static uint64_t *member_of(struct hotspot_layout *layout, const struct row *row)
{
	return (uint64_t *)((uint8_t *)layout + row->member);
}

static void take_entry(struct hotspot_layout *layout, const char *type, const char *field,
		       uint64_t value)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (!strcmp(row->type, type) && !strcmp(row->field ?: "", field))
			*member_of(layout, row) = value;
}

/** Returns false at the entry that ends a table. */
static bool read_name(struct remote_memory *memory, uint64_t slot, char name[LONGEST_NAME])
{
	uint64_t address = remote_pointer(memory, slot);
	return address && *remote_string(memory, address, name, LONGEST_NAME);
}

static void read_tables(struct hotspot_layout *layout, struct remote_memory *m, const uint64_t *vm)
{
	char type[LONGEST_NAME], field[LONGEST_NAME];
	for (size_t i = 0; i < MOST_ENTRIES; i++) {
		uint64_t entry = vm[VM_STRUCTS] + i * vm[VM_STRUCT_STRIDE];
		if (!read_name(m, entry + vm[VM_STRUCT_TYPE_NAME], type) ||
		    !read_name(m, entry + vm[VM_STRUCT_FIELD_NAME], field))
			break;
		bool is_static = remote_number(m, entry + vm[VM_STRUCT_IS_STATIC], 4);
		uint64_t value = entry + vm[is_static ? VM_STRUCT_ADDRESS : VM_STRUCT_OFFSET];
		take_entry(layout, type, field, remote_pointer(m, value));
	}
	for (size_t i = 0; i < MOST_ENTRIES; i++) {
		uint64_t entry = vm[VM_TYPES] + i * vm[VM_TYPE_STRIDE];
		if (!read_name(m, entry + vm[VM_TYPE_NAME], type))
			break;
		take_entry(layout, type, "", remote_pointer(m, entry + vm[VM_TYPE_SIZE]));
	}
}

static bool is_complete(struct hotspot_layout *layout)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (*member_of(layout, row) == MISSING &&
		    row->needed != (layout->version->is_compact ? UNLESS_COMPACT : IF_COMPACT))
			return false;
	return layout->pc_size && layout->pc_size < LARGEST_STRUCT;
}

enum hotspot_verdict hotspot_layout_read(struct hotspot_layout *layout,
					 struct remote_memory *memory, const uint64_t *exports)
{
	remote_begin(memory);
	uint64_t values[HOTSPOT_EXPORT_COUNT];
	for (size_t i = 0; i < HOTSPOT_EXPORT_COUNT; i++)
		values[i] = remote_pointer(memory, exports[i]);
	memset(layout, 0xff, sizeof(*layout));
	layout->version = NULL;
	read_tables(layout, memory, values);
	uint32_t major = layout->major_version == MISSING
				 ? 0
				 : remote_number(memory, layout->major_version, 4);
	if (memory->failed)
		return HOTSPOT_UNREAD;
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		if (versions[i].major == major)
			layout->version = &versions[i];
	return layout->version && is_complete(layout) ? HOTSPOT_KNOWN : HOTSPOT_UNKNOWN;
}

/* Pack200's UNSIGNED5: a byte below 192 ends a number, and each weighs 64 times the last. */
uint32_t hotspot_read_compressed(const struct hotspot_layout *layout, struct remote_memory *memory,
				 uint64_t *address)
{
	uint32_t sum = 0;
	for (unsigned i = 0; i < 5; i++) {
		uint32_t byte = remote_number(memory, (*address)++, 1);
		sum += (byte - layout->version->excluded_bytes) << 6 * i;
		if (byte < 192)
			break;
	}
	return sum;
}
