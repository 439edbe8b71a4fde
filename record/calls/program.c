#include "record/calls/program.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>

#include "base/file.h"
#include "base/nearest.h"
#include "kernel/live/listing.h"
#include "record/calls/instructions.h"
#include "record/calls/side_entries.h"
#include "resolve/symbols/demangle.h"
#include "resolve/symbols/elf_symbols.h"

#define LIBRARY_FOLDERS "/usr/local/lib:/usr/lib/" PROBED_TRIPLET ":/usr/lib64:/usr/lib"

static bool try_file(struct program *program, const char *folder, const char *name)
{
	AUTO_FREE char *path = mem_printf("%s%s%s", folder, *folder ? "/" : "", name);
	program->fd = file_open_regular(AT_FDCWD, path, 0);
	if (program->fd >= 0)
		program->path = mem_check(realpath(path, NULL));
	return program->fd >= 0;
}

/** "libc" is also found as libc.so.6. */
static bool try_folders(struct program *program, const char *folders, const char *name)
{
	AUTO_FREE char *copy = mem_strdup(folders ? folders : "");
	AUTO_FREE char *versioned = mem_printf("%s.so.[0-9]*", name);
	for (char *rest = copy; rest;) {
		const char *folder = strsep(&rest, ":");
		AUTO_LISTING versions = { 0 };
		if (try_file(program, folder, name))
			return true;
		listing_read(&versions, versioned, "%s", folder);
		if (versions.count && try_file(program, folder, *vector_last(&versions)))
			return true;
	}
	return false;
}

static struct error *find_file(struct program *program, const char *name)
{
	if (try_file(program, "", name))
		return NULL;
	if (strchr(name, '/'))
		return error_errno("cannot open %s", name);
	if (try_folders(program, getenv("PATH"), name) ||
	    try_folders(program, getenv("LD_LIBRARY_PATH"), name) ||
	    try_folders(program, LIBRARY_FOLDERS, name))
		return NULL;
	return error_new(ERR_USAGE, "no program or library is named '%s'", name);
}

static void add_symbol(void *context, const struct symbol *symbol, uint64_t elf_vaddr,
		       uint64_t size)
{
	struct program *program = context;
	if (symbol->is_untyped) // a probe would overwrite data
		return;
	const char *name = name_copy(&program->arena, symbol->name, strcspn(symbol->name, "@"));
	vector_push(&program->symbols,
		    (struct code_symbol){ name, elf_vaddr, size, symbol->is_indirect });
}

static void add_symbols(struct program *program)
{
	const struct elf_image *image = program->image, *debug = NULL;
	const struct trace_info info = { 0 };
	const struct binary_search search = { 0 };
	struct binary_set *set = binary_set_create(&info, &search);
	struct binary pattern = { .kind = BINARY_FILE, .file = { program->path, image->build_id } };
	// Without a build id, the symbols of another build could put a probe anywhere.
	if (!image->has_symtab && image->build_id.size)
		debug = binary_debug_image(binary_set_add(set, &pattern));
	struct elf_symbols *symbols = elf_symbols_create(image, debug);
	elf_symbols_visit(symbols, add_symbol, program);
	program->symbols_error = elf_symbols_error(symbols);
	elf_symbols_destroy(symbols);
	binary_set_destroy(set);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct code_symbol *a = left, *b = right;
	return a->elf_vaddr != b->elf_vaddr ? COMPARE(a->elf_vaddr, b->elf_vaddr)
					    : strcmp(a->name, b->name);
}

static void find_entries(struct program *program)
{
	side_entries_find_far(program->image, &program->entries);
	vector_for_each(symbol, &program->symbols) {
		struct code_symbol first_byte = { .elf_vaddr = symbol->elf_vaddr, .size = 1 };
		uint64_t file_offset;
		if (program_code(program, &first_byte, &file_offset).size)
			id_set_add(&program->entries, file_offset);
	}
}

static struct error *read_program(struct program *program)
{
	TRY(elf_image_create(program->fd, program->path, &program->image));
	CLEANUP(elf_end_at) Elf *elf = elf_image_open(program->image);
	GElf_Ehdr header;
	if (!elf || !gelf_getehdr(elf, &header))
		return error_new(ERR_USAGE, "it is not an ELF program or library");
	if (header.e_machine != PROBED_MACHINE)
		return error_new(ERR_UNSUPPORTED,
				 "only this machine's own 64-bit code can be probed");
	if (elf_section_named(elf, ".go.buildinfo"))
		return error_new(ERR_UNSUPPORTED,
				 "Go moves stacks, so its calls and returns cannot be paired");
	program->has_landing_pads = elf_section_named(elf, ".gcc_except_table");
	add_symbols(program);
	vector_sort(&program->symbols, compare_symbols);
	find_entries(program);
	return NULL;
}

struct error *program_open(const char *name, struct program **program)
{
	CLEANUP(program_destroy_at) struct program *opened = NEW(struct program);
	TRY(find_file(opened, name));
	TRY(error_prefix(read_program(opened), "%s", opened->path));
	*program = TAKE(opened);
	return NULL;
}

void program_destroy(struct program *program)
{
	if (!program)
		return;
	free(program->path);
	file_close_at(&program->fd);
	elf_image_destroy(program->image);
	vector_deinit(&program->symbols);
	vector_deinit(&program->entries);
	arena_deinit(&program->arena);
	free(program);
}

static bool is_cold(const struct code_symbol *symbol)
{
	const char *suffix = strstr(symbol->name, ".cold");
	return suffix && (!suffix[strlen(".cold")] || suffix[strlen(".cold")] == '.');
}

/** The name in source, or NULL for a piece of a function, which would count its calls twice. */
static const char *source_name(struct arena *arena, const struct code_symbol *symbol)
{
	if (is_cold(symbol) || strstr(symbol->name, ".part."))
		return NULL;
	struct function function = { 0 };
	demangle_function(arena, symbol->name, &function);
	return function.name;
}

struct error *program_find(const struct program *program, const char *name, code_symbols *found)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	const struct code_symbol *latest = NULL;
	vector_for_each(symbol, &program->symbols) {
		if (latest && latest->elf_vaddr == symbol->elf_vaddr)
			continue;
		const char *source = source_name(&arena, symbol);
		if ((!is_cold(symbol) && !strcmp(name, symbol->name)) ||
		    (source && (!strcmp(name, source) || !fnmatch(name, source, 0))))
			latest = *vector_push(found, symbol);
	}
	if (latest)
		return NULL;

	struct nearest nearest = { .wanted = name };
	vector_for_each(symbol, &program->symbols) {
		const char *source = source_name(&arena, symbol);
		if (source)
			nearest_offer(&nearest, source);
	}
	struct error *err = error_new(ERR_USAGE, "%s has no function '%s'", program->path, name);
	const char *cause = program->image->has_symtab
				    ? "it may have been inlined wherever it is called"
				    : "the file is stripped of its own symbols";
	return nearest_hint(&nearest, error_hint(err, "%s", program->symbols_error ?: cause));
}

const struct code_symbol *program_symbol(const struct program *program, const char *glob)
{
	vector_for_each(symbol, &program->symbols)
		if (!fnmatch(glob, symbol->name, 0))
			return symbol;
	return NULL;
}

const struct code_symbol *program_cold_part(const struct program *program, uint64_t elf_vaddr)
{
	size_t below = BISECT(program->symbols.items, program->symbols.count, item,
			      item->elf_vaddr <= elf_vaddr);
	const struct code_symbol *symbol = below ? &program->symbols.items[below - 1] : NULL;
	return symbol && elf_vaddr - symbol->elf_vaddr < symbol->size && is_cold(symbol) ? symbol
											 : NULL;
}

bool program_may_enter_at(const struct program *program, const struct code_symbol *function,
			  uint64_t elf_vaddr)
{
	uint64_t file_offset = 0;
	struct span code = program_code(program, function, &file_offset);
	file_offset += elf_vaddr - function->elf_vaddr;
	return id_set_has(&program->entries, file_offset) ||
	       side_entry_is_near(program->image, code, file_offset);
}

struct span program_code(const struct program *program, const struct code_symbol *symbol,
			 uint64_t *file_offset)
{
	vector_for_each(segment, &program->image->segments) {
		uint64_t within = symbol->elf_vaddr - segment->elf_vaddr;
		if (!segment->executable || within >= segment->size ||
		    symbol->size > segment->size - within)
			continue;
		*file_offset = segment->file_offset + within;
		struct cursor c =
			cursor_of(program->image->bytes.data, program->image->bytes.size, false);
		cursor_bytes(&c, *file_offset);
		return cursor_span(&c, symbol->size, 1);
	}
	return (struct span){ 0 };
}
