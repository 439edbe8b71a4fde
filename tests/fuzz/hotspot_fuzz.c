/* The input is a JVM's memory. It starts with a variant, pc, sp, fp and the other registers. */
#include <assert.h>
#include <errno.h>

#include "resolve/runtimes/hotspot_frames.h"

enum {
	BASE = 0x10000,
	ROOTS = BASE + 0x200,
	MOST_STEPS = 64,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct target {
	struct span bytes;
	uint64_t time;
};

/** Later samples see the memory moved, and then gone. */
static int read_page(void *context, uint64_t address, uint8_t *bytes, uint64_t *time)
{
	const struct target *target = context;
	if (target->time > 3)
		return ESRCH;
	uint64_t at = address - BASE + (target->time == 3 ? REMOTE_PAGE_SIZE : 0);
	if (at >= target->bytes.size)
		return EFAULT;
	memset(bytes, 0, REMOTE_PAGE_SIZE);
	memcpy(bytes, target->bytes.data + at, MIN(target->bytes.size - at, REMOTE_PAGE_SIZE));
	*time = target->time;
	return 0;
}

static const struct hotspot_layout small_layout = {
	.code_heaps = ROOTS,
	.interpreter_code = ROOTS + 8,
	.call_stub_return = ROOTS + 16,
	.object_heap = ROOTS,
	.array_data = 8,
	.heap_segment_map = 16,
	.heap_segment_shift = 32,
	.space_end = 8,
	.block_size = 8,
	.queue_end = 8,
	.codelet_description = 8,
	.blob_size = 8,
	.blob_frame_size = 16,
	.blob_frame_complete = 24,
	.blob_code = 32,
	.nmethod_method = 40,
	.nmethod_id = 48,
	.nmethod_original_pc = 56,
	.nmethod_deopt = 64,
	.nmethod_deopt_mh = 72,
	.nmethod_pcs = 80,
	.nmethod_pcs_end = 88,
	.nmethod_scopes = 96,
	.nmethod_metadata = 104,
	.nmethod_immutable_data = 112,
	.blob_mutable_data = 120,
	.blob_relocation_size = 128,
	.pc_scope = 8,
	.pc_flags = 12,
	.pc_size = 16,
	.const_flags = 8,
	.const_code_size = 16,
	.const_name = 24,
	.const_size = 32,
	.pool_file = 8,
	.pool_size = 16,
	.symbol_body = 8,
};

static void walk_stack(struct hotspot_code *code, struct span input)
{
	static const struct address_space nothing;
	static struct rule_cache rules;
	const struct architecture *arch = code->arch;
	struct walk walk = { arch,
			     &nothing,
			     &rules,
			     { BASE, input, 8 },
			     .address_mask = UINT64_MAX,
			     .interrupted = true };
	struct cursor c = cursor_of(input.data, input.size, false);
	cursor_u64(&c);
	const unsigned first[] = { arch->pc, arch->sp, arch->fp };
	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		registers_set(&walk.registers, first[i], cursor_u64(&c));
	for (unsigned slot = 0; slot < arch->slot_count; slot++)
		if (!registers_have(&walk.registers, slot))
			registers_set(&walk.registers, slot, cursor_u64(&c));
	for (int i = 0; i < MOST_STEPS && hotspot_code_contains(code, walk_pc(&walk)); i++) {
		uint64_t word = 0;
		enum chain_end end = hotspot_step(code, &walk, &word);
		assert(runtime_of_address(word) == RUNTIME_JAVA);
		if (end != STEPPED)
			break;
		walk.interrupted = false;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	struct target target = { { data, size }, 1 };
	struct remote_memory memory = { { read_page, &target }, .cache_bits = 8, .time = 1 };
	uint64_t exports[HOTSPOT_EXPORT_COUNT];
	for (size_t i = 0; i < ARRAY_SIZE(exports); i++)
		exports[i] = BASE + 8 * (i + 1);
	struct hotspot_layout layout;
	const struct hotspot_version version = { 0, data[0] & 2, !!(data[0] & 4), 19 };
	if (hotspot_layout_read(&layout, &memory, exports) != HOTSPOT_KNOWN) {
		layout = small_layout;
		layout.version = &version;
	}
	struct hotspot_methods methods = { &layout, &memory, runtime_names_create() };
	struct hotspot_code code = { &methods,
				     data[0] & 1 ? &aarch64_architecture : &x86_64_architecture };
	for (; target.time <= 4; memory.time = ++target.time)
		walk_stack(&code, target.bytes);
	hotspot_code_deinit(&code);
	runtime_names_destroy(methods.names);
	hotspot_methods_deinit(&methods);
	remote_memory_deinit(&memory);
	return 0;
}
