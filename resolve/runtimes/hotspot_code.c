#include "resolve/runtimes/hotspot_code.h"

enum {
	FREE_SEGMENT = 0xff,
	SMALLEST_SEGMENT_SHIFT = 5,
	LARGEST_SEGMENT_SHIFT = 12,
	MOST_HOPS = 1 << 14,
	LARGEST_BLOB = 16 << 20,
	LARGEST_FRAME_WORDS = 1 << 17,
	MOST_ENTRIES = 1 << 23, // of a table of segments or of sites
	MOST_CODELETS = 1024,
	MOST_EARLIER = 16,
	MOST_SCOPES = 128,
	LONGEST_BLOB_NAME = 64,
	REEXECUTES = 1, // among a PcDesc's flags
	NEAR_BYTES = 32,
};

/** Code that has had no sample for this long casts no doubt on what takes its place. */
#define DISUSED_NS NS_PER_S

void hotspot_code_deinit(struct hotspot_code *code)
{
	vector_deinit(&code->method_entries);
	arena_deinit(&code->arena);
	vector_deinit(&code->blobs);
	hash_map_deinit(&code->blob_ids);
	vector_deinit(&code->sites);
	hash_map_deinit(&code->site_ids);
}

static int32_t read_int(struct remote_memory *memory, uint64_t address)
{
	return remote_number(memory, address, sizeof(int32_t));
}

/** The heaps are all made before any code, and never move. */
static void read_heaps(struct hotspot_code *code)
{
	const struct hotspot_layout *l = code->methods->layout;
	struct remote_memory *m = code->methods->memory;
	remote_begin(m);
	uint64_t array = remote_pointer(m, l->code_heaps);
	size_t count = remote_number(m, array + l->array_length, 4);
	count = MIN(count, MOST_CODE_HEAPS);
	for (size_t i = 0; i < count; i++) {
		uint64_t heap = remote_pointer(m, remote_pointer(m, array + l->array_data) + 8 * i);
		code->heaps[i] = (struct code_heap){
			remote_pointer(m, heap + l->heap_memory + l->space_start),
			remote_pointer(m, heap + l->heap_memory + l->space_end),
			remote_pointer(m, heap + l->heap_segment_map + l->space_start),
			read_int(m, heap + l->heap_segment_shift),
		};
		if (code->heaps[i].segment_shift < SMALLEST_SEGMENT_SHIFT ||
		    code->heaps[i].segment_shift > LARGEST_SEGMENT_SHIFT)
			return;
	}
	code->call_stub_return = remote_pointer(m, l->call_stub_return);
	code->heap_count = m->failed || !code->call_stub_return ? 0 : count;
}

static const struct code_heap *heap_of(const struct hotspot_code *code, uint64_t address)
{
	for (const struct code_heap *heap = code->heaps; heap < code->heaps + code->heap_count;
	     heap++)
		if (heap->start <= address && address < heap->end)
			return heap;
	return NULL;
}

bool hotspot_code_contains(struct hotspot_code *code, uint64_t address)
{
	if (!code->heap_count)
		read_heaps(code);
	return heap_of(code, address);
}

/** The map has a byte for each segment: how far to go back on the way to its block's first. */
static uint64_t find_block(struct remote_memory *m, const struct code_heap *heap, uint64_t address)
{
	uint64_t segment = (address - heap->start) >> heap->segment_shift;
	for (size_t i = 0; i < MOST_HOPS; i++) {
		uint8_t hop = remote_number(m, heap->segment_map + segment, 1);
		if (!hop)
			return heap->start + (segment << heap->segment_shift);
		if (hop == FREE_SEGMENT || hop > segment)
			break;
		segment -= hop;
	}
	return 0;
}

/** A field that is a pointer or, in a compact blob, an offset from `base`. */
static uint64_t read_place(const struct hotspot_layout *l, struct remote_memory *m, uint64_t field,
			   uint64_t base)
{
	return l->version->is_compact ? base + read_int(m, field) : remote_pointer(m, field);
}

static void read_nmethod(const struct hotspot_layout *l, struct remote_memory *m,
			 struct hotspot_blob *blob)
{
	uint64_t at = blob->start;
	blob->method = remote_pointer(m, at + l->nmethod_method);
	blob->compile_id = read_int(m, at + l->nmethod_id);
	blob->original_pc = read_int(m, at + l->nmethod_original_pc);
	blob->deopt_handlers[0] = read_place(l, m, at + l->nmethod_deopt, at);
	blob->deopt_handlers[1] = read_place(l, m, at + l->nmethod_deopt_mh, at);
	uint64_t tables =
		l->version->is_compact ? remote_pointer(m, at + l->nmethod_immutable_data) : at;
	blob->pcs = tables + read_int(m, at + l->nmethod_pcs);
	blob->scopes = read_place(l, m, at + l->nmethod_scopes, tables);
	if (l->version->is_compact) {
		blob->pcs_end = blob->scopes;
		blob->metadata = remote_pointer(m, at + l->blob_mutable_data) +
				 read_int(m, at + l->blob_relocation_size);
	} else {
		blob->pcs_end = at + read_int(m, at + l->nmethod_pcs_end);
		blob->metadata = at + read_int(m, at + l->nmethod_metadata);
	}
}

static bool read_blob(struct hotspot_code *code, const struct code_heap *heap, uint64_t address,
		      struct hotspot_blob *blob, char name[LONGEST_BLOB_NAME])
{
	const struct hotspot_layout *l = code->methods->layout;
	struct remote_memory *m = code->methods->memory;
	remote_begin(m);
	uint64_t block = find_block(m, heap, address), at = block + l->block_size;
	if (!block || !remote_number(m, block + l->block_used, 1))
		return false;
	uint32_t size = read_int(m, at + l->blob_size),
		 words = read_int(m, at + l->blob_frame_size);
	blob->start = at;
	blob->end = at + size;
	blob->code = read_place(l, m, at + l->blob_code, at);
	blob->frame_size = words <= LARGEST_FRAME_WORDS ? words * sizeof(uint64_t) : 0;
	int32_t complete = l->version->is_compact
				   ? (int16_t)remote_number(m, at + l->blob_frame_complete, 2)
				   : read_int(m, at + l->blob_frame_complete);
	blob->frame_complete = complete > 0 ? blob->code + complete : 0;
	remote_string(m, remote_pointer(m, at + l->blob_name), name, LONGEST_BLOB_NAME);
	if (!strcmp(name, "nmethod") || !strcmp(name, "native nmethod")) {
		blob->kind = BLOB_METHOD;
		read_nmethod(l, m, blob);
	} else if (!strcmp(name, "Interpreter")) {
		blob->kind = BLOB_INTERPRETER;
	}
	blob->known_until = m->read_time;
	return !m->failed && *name && size <= LARGEST_BLOB && at <= blob->code &&
	       blob->code <= address && address < blob->end;
}

static struct hotspot_blob *blob_of_segment(const struct hotspot_code *code, uint64_t segment,
					    uint32_t later_id)
{
	uint32_t id = hash_map_get(&code->blob_ids, segment, later_id);
	return id ? code->blobs.items[id - 1] : NULL;
}

static struct hotspot_blob *add_blob(struct hotspot_code *code, const struct code_heap *heap,
				     const struct hotspot_blob *read, const char *name)
{
	struct hotspot_blob *blob = arena_copy(&code->arena, read, sizeof(*read));
	vector_push(&code->blobs, blob);
	blob->id = code->blobs.count;
	blob->name = string_pool_intern(&code->methods->strings, name);
	if (blob->kind == BLOB_METHOD)
		blob->known_from = hotspot_last_unloading(code->methods);
	unsigned shift = heap->segment_shift;
	for (uint64_t segment = blob->start >> shift; segment <= (blob->end - 1) >> shift;
	     segment++) {
		const struct hotspot_blob *old = blob_of_segment(code, segment << shift, 0);
		hash_map_set(&code->blob_ids, segment << shift, 0, blob->id);
		if (old && old->kind == BLOB_METHOD &&
		    old->known_until + DISUSED_NS > blob->known_until) {
			blob->known_from = blob->known_until;
			hash_map_set(&code->blob_ids, segment << shift, blob->id, old->id);
		}
	}
	return blob;
}

static const struct hotspot_blob *latest_blob(struct hotspot_code *code,
					      const struct code_heap *heap, uint64_t address)
{
	struct remote_memory *m = code->methods->memory;
	struct hotspot_blob *known = blob_of_segment(code, address & -BIT(heap->segment_shift), 0);
	if (known && (address < known->code || address >= known->end))
		known = NULL;
	// The interpreter and the stubs that have run are there for good, but for FFI's.
	bool stays = known && (known->kind == BLOB_INTERPRETER || (m->error && !known->method));
	if (known && (stays || remote_is_current(m, known->known_until)))
		return known;

	struct hotspot_blob now = { 0 };
	char name[LONGEST_BLOB_NAME];
	if (!read_blob(code, heap, address, &now, name))
		return known && remote_is_current(m, known->known_until) ? known : NULL;
	if (known && known->start == now.start && known->compile_id == now.compile_id &&
	    !strcmp(known->name, name)) {
		known->known_until = now.known_until;
		return known;
	}
	if (code->blob_ids.count > MOST_ENTRIES || code->blobs.count > MOST_ENTRIES / 8)
		return NULL;
	return add_blob(code, heap, &now, name);
}

const struct hotspot_blob *hotspot_blob_at(struct hotspot_code *code, uint64_t address)
{
	const struct code_heap *heap = heap_of(code, address);
	const struct hotspot_blob *blob = heap ? latest_blob(code, heap, address) : NULL;
	uint64_t time = code->methods->memory->time;
	for (int i = 0; blob && blob->known_from > time && i < MOST_EARLIER; i++) {
		const struct hotspot_blob *earlier =
			blob_of_segment(code, address & -BIT(heap->segment_shift), blob->id);
		if (!earlier || earlier->known_until < time || address < earlier->code ||
		    address >= earlier->end)
			break;
		blob = earlier;
	}
	return blob;
}

bool hotspot_read_code(struct hotspot_code *code, const struct hotspot_blob *blob, uint64_t address,
		       struct code_window *window)
{
	struct remote_memory *m = code->methods->memory;
	size_t before = MIN(address - blob->code, CODE_BEFORE);
	*window = (struct code_window){ 0 };
	remote_begin(m);
	remote_read(m, address - before, window->bytes + CODE_BEFORE - before,
		    before + MIN(blob->end - address, CODE_AFTER));
	return !m->failed;
}

/** The methods that are active at a PcDesc, from the innermost to the nmethod's own. */
struct scopes {
	struct scope {
		uint32_t method_number;
		int32_t bytecode_index;
	} items[MOST_SCOPES];
	size_t count;
	bool has_values; // of locals or operands, as only calls and safepoints have
};

/** A scope is its caller's offset, its method, its bytecode index plus one, and its values. */
static void read_scopes(const struct hotspot_layout *l, struct remote_memory *m,
			const struct hotspot_blob *blob, uint64_t pc_desc, struct scopes *scopes)
{
	uint32_t offset = read_int(m, pc_desc + l->pc_scope);
	while (offset && scopes->count < MOST_SCOPES) {
		uint64_t at = blob->scopes + offset;
		struct scope *scope = &scopes->items[scopes->count++];
		offset = hotspot_read_compressed(l, m, &at);
		scope->method_number = hotspot_read_compressed(l, m, &at);
		scope->bytecode_index = hotspot_read_compressed(l, m, &at) - 1;
		uint32_t locals = hotspot_read_compressed(l, m, &at);
		uint32_t operands = hotspot_read_compressed(l, m, &at);
		scopes->has_values |= locals || operands;
	}
	if (offset)
		scopes->count = 0;
}

/** Drops the inlined methods that `other` is not in. */
static void keep_shared_scopes(struct scopes *scopes, const struct scopes *other)
{
	size_t shared = 1;
	while (shared < MIN(scopes->count, other->count) &&
	       scopes->items[scopes->count - 1 - shared].method_number ==
		       other->items[other->count - 1 - shared].method_number)
		shared++;
	memmove(scopes->items, scopes->items + scopes->count - shared,
		shared * sizeof(*scopes->items));
	scopes->count = shared;
}

/**
 * An nmethod has a PcDesc for the end of each call and safepoint, in order. The next one may be in
 * an inlined method that never runs, so it stands for the address only if it is near, or
 * reexecutes its bytecode as a loop's safepoint does, or DebugNonSafepoints has filled the gaps.
 * Otherwise only the methods count that the one before is in too.
 *
 * Returns whether there is a PcDesc for the very address.
 */
static bool find_scopes(const struct hotspot_layout *l, struct remote_memory *m,
			const struct hotspot_blob *blob, uint64_t address, struct scopes *scopes)
{
	int32_t offset = address - blob->code;
	size_t count = MIN(blob->pcs_end - blob->pcs, LARGEST_BLOB) / l->pc_size, low = 0;
	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;
		if (read_int(m, blob->pcs + middle * l->pc_size + l->pc_offset) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count)
		return false;
	uint64_t next = blob->pcs + low * l->pc_size;
	int64_t distance = (int64_t)read_int(m, next + l->pc_offset) - offset;
	read_scopes(l, m, blob, next, scopes);
	if (scopes->count > 1 && scopes->has_values && distance >= NEAR_BYTES &&
	    !(read_int(m, next + l->pc_flags) & REEXECUTES)) {
		struct scopes before = { 0 };
		if (low)
			read_scopes(l, m, blob, next - l->pc_size, &before);
		if (!before.count || before.has_values)
			keep_shared_scopes(scopes, &before);
	}
	return !distance;
}

static void name_scopes(struct hotspot_methods *methods, const struct hotspot_blob *blob,
			const struct scopes *scopes, struct hotspot_site *site)
{
	struct remote_memory *m = methods->memory;
	struct source sources[MOST_SCOPES];
	for (size_t i = 0; i < scopes->count; i++) {
		const struct scope *scope = &scopes->items[i];
		remote_begin(m);
		uint64_t address =
			remote_pointer(m, blob->metadata + 8 * (scope->method_number - 1ull));
		const struct hotspot_method *method =
			m->failed ? NULL : hotspot_method_at(methods, address);
		if (!method)
			return;
		sources[i] = hotspot_method_source(methods, method, scope->bytecode_index);
		site->lacks_lines |= m->failed;
		if (i)
			sources[i - 1].caller = &sources[i];
	}
	site->word = runtime_names_add(methods->names, RUNTIME_JAVA, sources);
}

static struct hotspot_site read_site(struct hotspot_code *code, const struct hotspot_blob *blob,
				     uint64_t address)
{
	struct hotspot_methods *methods = code->methods;
	if (blob->kind != BLOB_METHOD) {
		struct source stub = { address == code->call_stub_return ? "call_stub"
									 : blob->name };
		return (struct hotspot_site){
			runtime_names_add(methods->names, RUNTIME_JAVA, &stub), true
		};
	}
	struct hotspot_site site = { 0 };
	remote_begin(methods->memory);
	struct scopes scopes = { 0 };
	site.may_return_to = find_scopes(methods->layout, methods->memory, blob, address, &scopes);
	struct code_window window;
	if (methods->memory->failed ||
	    (!site.may_return_to && !hotspot_read_code(code, blob, address, &window)))
		return (struct hotspot_site){ .may_return_to = true };
	site.may_return_to = site.may_return_to || code->arch->call_before(&window).kind;
	if (scopes.count && address >= blob->frame_complete) {
		name_scopes(methods, blob, &scopes, &site);
		return site;
	}
	const struct hotspot_method *method = hotspot_method_at(methods, blob->method);
	if (method && address < blob->frame_complete) {
		site.word = hotspot_method_word(methods, method, NO_BYTECODE);
		site.lacks_lines = methods->memory->failed;
	} else if (method) {
		site.word =
			runtime_names_add(methods->names, RUNTIME_JAVA,
					  &(struct source){ method->name, .file = method->file });
	}
	return site;
}

/** Whether the blob is still there, and so was while its tables were read. */
static bool outlasts_reading(struct hotspot_code *code, const struct hotspot_blob *blob,
			     uint64_t address)
{
	struct remote_memory *m = code->methods->memory;
	if (blob->kind != BLOB_METHOD || m->error ||
	    m->last_time <= blob->known_until + SAME_MOMENT_NS)
		return true;
	uint64_t sample_time = m->time;
	m->time = m->last_time;
	bool is_there = hotspot_blob_at(code, address) == blob;
	m->time = sample_time;
	return is_there;
}

struct hotspot_site hotspot_site_at(struct hotspot_code *code, const struct hotspot_blob *blob,
				    uint64_t address)
{
	if (blob->known_from > code->methods->memory->time)
		return (struct hotspot_site){ .may_return_to = true };
	uint32_t id = hash_map_get(&code->site_ids, address, blob->id);
	if (likely(id))
		return code->sites.items[id - 1];
	struct hotspot_site site = read_site(code, blob, address);
	if (!outlasts_reading(code, blob, address))
		return (struct hotspot_site){ .may_return_to = true };
	if (site.word && !site.lacks_lines && code->sites.count < MOST_ENTRIES) {
		vector_push(&code->sites, site);
		hash_map_set(&code->site_ids, address, blob->id, code->sites.count);
	}
	return site;
}

/** The interpreter is a row of codelets, each with its size and a description. */
static void read_method_entries(struct hotspot_code *code)
{
	static const char entry[] = "method entry point";
	const struct hotspot_layout *l = code->methods->layout;
	struct remote_memory *m = code->methods->memory;
	remote_begin(m);
	uint64_t queue = remote_pointer(m, l->interpreter_code);
	uint64_t at = remote_pointer(m, queue + l->queue_buffer);
	uint64_t end = at + read_int(m, queue + l->queue_end);
	for (size_t i = 0; i < MOST_CODELETS && at < end && !m->failed; i++) {
		char text[sizeof(entry)] = "";
		uint64_t next = at + read_int(m, at + l->codelet_size);
		uint64_t description = remote_pointer(m, at + l->codelet_description);
		if (description &&
		    !strcmp(remote_string(m, description, text, sizeof(text)), entry))
			vector_push(&code->method_entries, (struct method_entry){ at, next });
		at = next;
	}
}

bool hotspot_is_method_entry(struct hotspot_code *code, uint64_t address)
{
	if (!code->method_entries.count)
		read_method_entries(code);
	vector_for_each(entry, &code->method_entries)
		if (entry->start <= address && address < entry->end)
			return true;
	return false;
}
