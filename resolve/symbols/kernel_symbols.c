#include "resolve/symbols/kernel_symbols.h"

#include <pthread.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/live/kernel_maps.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/symbols/demangle.h"
#include "resolve/symbols/kallsyms.h"

struct kernel_symbols {
	const struct trace_info *info;
	const char *root;
	pthread_mutex_t lock;

	bool was_opened;
	struct symbol_query *query; // if the kernel lets us ask, or else the list is read
	struct kallsyms kallsyms;

	struct hash_map function_ids; // by recorded start
	VECTOR(struct function *) functions;
	struct arena arena;
};

/* How the running kernel is related to the recorded one. */
enum kinship {
	UNRELATED,
	SAME_RELEASE, // on a host of the same name, and with no build id to say more
	SAME_BUILD,
	SAME_BOOT,
};

struct kernel_symbols *kernel_symbols_create(const struct trace_info *info, const char *root)
{
	struct kernel_symbols *kernel = NEW(struct kernel_symbols);
	kernel->info = info;
	kernel->root = root;
	pthread_mutex_init(&kernel->lock, NULL);
	return kernel;
}

void kernel_symbols_destroy(struct kernel_symbols *kernel)
{
	if (!kernel)
		return;
	if (kernel->query)
		kernel->query->destroy(kernel->query);
	kallsyms_deinit(&kernel->kallsyms);
	hash_map_deinit(&kernel->function_ids);
	vector_deinit(&kernel->functions);
	arena_deinit(&kernel->arena);
	pthread_mutex_destroy(&kernel->lock);
	free(kernel);
}

static bool setting_is(const struct kernel_symbols *kernel, const char *name, const char *wanted)
{
	AUTO_FREE char *value = file_read_text("%s/proc/sys/kernel/%s", kernel->root, name);
	return value && wanted && !strcmp(value, wanted);
}

static bool notes_have_id(const struct kernel_symbols *kernel, const char *path,
			  const struct build_id *wanted)
{
	AUTO_FREE char *full_path = mem_printf("%s%s", kernel->root, path);
	struct build_id found = kernel_read_build_id(full_path);
	return found.size && build_id_equal(&found, wanted);
}

static enum kinship kinship_of(const struct kernel_symbols *kernel, const struct build_id *build_id,
			       const char *notes_path)
{
	const struct trace_info *info = kernel->info;
	if (setting_is(kernel, "random/boot_id", info->boot_id))
		return SAME_BOOT;
	if (build_id->size)
		return notes_have_id(kernel, notes_path, build_id) ? SAME_BUILD : UNRELATED;
	bool alike = setting_is(kernel, "osrelease", info->kernel) &&
		     setting_is(kernel, "hostname", info->hostname);
	return alike && !info->boot_id ? SAME_RELEASE : UNRELATED;
}

static bool open_symbols(struct kernel_symbols *kernel, const struct binary *binary)
{
	if (!kernel->was_opened) {
		kernel->was_opened = true;
		AUTO_FREE char *path = mem_printf("%s/proc/kallsyms", kernel->root);
		if (kernel->info->kallsyms.size)
			kallsyms_add_text(&kernel->kallsyms, kernel->info->kallsyms);
		else if (*kernel->root || !(kernel->query = binary_create_symbol_query(binary)))
			kallsyms_add_file(&kernel->kallsyms, path);
		kallsyms_finish(&kernel->kallsyms);
	}
	return kernel->query || kernel->kallsyms.symbols.count;
}

static uint64_t address_of(struct kernel_symbols *kernel, const char *name)
{
	return kernel->query ? kernel->query->address_of(kernel->query, name)
			     : kallsyms_address_of(&kernel->kallsyms, name);
}

static struct kernel_match match_core(struct kernel_symbols *kernel, const struct binary *binary)
{
	enum kinship kinship = SAME_BOOT;
	if (!kernel->info->kallsyms.size)
		kinship = kinship_of(kernel, &binary->file.build_id, "/sys/kernel/notes");
	if (kinship == UNRELATED)
		return (struct kernel_match){ NAMES_WRONG_FILE };
	if (!open_symbols(kernel, binary))
		return (struct kernel_match){ NAMES_UNREADABLE };

	struct kernel_match match = { NAMES_FUNCTIONS, .has_generated_code = kinship == SAME_BOOT };
	uint64_t listed = 0;
	if (binary->reference_symbol && binary->reference_address)
		listed = address_of(kernel, binary->reference_symbol);
	if (!listed)
		return kinship == SAME_BOOT ? match : (struct kernel_match){ NAMES_UNREADABLE };
	match.shift = binary->reference_address - listed;
	return match.shift && kinship == SAME_RELEASE ? (struct kernel_match){ NAMES_WRONG_FILE }
						      : match;
}

/* From `[nf_nat]` or `/lib/modules/.../nf-nat.ko.xz` to `nf_nat`. */
static char *module_name(const char *path)
{
	const char *base = strrchr(path, '/') ?: path;
	base += *base == '/' || *base == '[';
	char *name = mem_strndup(base, strcspn(base, ".]"));
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* A line of /proc/modules starts with a module's name, and has its address as the sixth word. */
static bool is_loaded_at(const struct kernel_symbols *kernel, const char *name, uint64_t address)
{
	AUTO_FREE char *modules = file_read_text("%s/proc/modules", kernel->root);
	AUTO_FREE char *lines = mem_printf("\n%s", modules ?: "");
	AUTO_FREE char *start = mem_printf("\n%s ", name);
	const char *line = strstr(lines, start);
	const char *word = line ? strstr(line, " 0x") : NULL;
	return word && strtoull(word, NULL, 16) == address;
}

/*
 * A module is loaded anywhere, even twice in one boot, so its own address is the evidence: it is
 * where it was only if it has stayed there since the recording.
 */
static enum name_quality judge_module(const struct kernel_symbols *kernel,
				      const struct binary *binary, const char *name)
{
	if (kernel->info->kallsyms.size)
		return NAMES_FUNCTIONS;
	AUTO_FREE char *notes = mem_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
	enum kinship kinship = kinship_of(kernel, &binary->file.build_id, notes);
	if (kinship == UNRELATED || (kinship != SAME_BOOT && kernel->info->boot_id))
		return NAMES_WRONG_FILE;
	if (is_loaded_at(kernel, name, 0))
		return NAMES_UNREADABLE;
	return is_loaded_at(kernel, name, binary->start) ? NAMES_FUNCTIONS : NAMES_WRONG_FILE;
}

static struct kernel_match match_module(struct kernel_symbols *kernel, const struct binary *binary)
{
	AUTO_FREE char *name = module_name(binary->file.path);
	struct kernel_match match = { judge_module(kernel, binary, name) };
	if (match.quality != NAMES_FUNCTIONS)
		return match;
	if (!open_symbols(kernel, binary))
		return (struct kernel_match){ NAMES_UNREADABLE };
	if (!kernel->query && !string_pool_find(&kernel->kallsyms.modules, name))
		return (struct kernel_match){ NAMES_NO_FILE };
	match.module = arena_strdup(&kernel->arena, name);
	return match;
}

struct kernel_match kernel_symbols_match(struct kernel_symbols *kernel, const struct binary *binary)
{
	if (binary->in_guest)
		return (struct kernel_match){ NAMES_NO_FILE };
	pthread_mutex_lock(&kernel->lock);
	struct kernel_match match = binary->kind == BINARY_KERNEL ? match_core(kernel, binary)
								  : match_module(kernel, binary);
	pthread_mutex_unlock(&kernel->lock);
	return match;
}

static bool belongs(const struct kernel_symbol *symbol, const struct kernel_match *match)
{
	if (!symbol->module)
		return !match->module;
	if (match->module)
		return !strcmp(symbol->module, match->module);
	return match->has_generated_code && kernel_module_is_generated(symbol->module);
}

/* What x86 puts ahead of each function. */
static bool is_padding(const char *name)
{
	return text_starts_with(name, "__pfx_") || text_starts_with(name, "__cfi_");
}

/*
 * The first name can mislead: a system call without arguments is the same code for 32-bit programs,
 * early boot code calls some functions under a prefix, and an array of thunks starts with one.
 */
static char *best_alias(struct kernel_symbols *kernel, const struct kernel_symbol *symbol)
{
	static const struct {
		const char *part, *better;
	} changes[] = { { "__ia32_", "__x64_" },
			{ "__pi_", "" },
			{ "_thunk_array", "_thunk_rax" } };
	AUTO_FREE char *name = mem_strdup(symbol->name);
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		const char *at = strstr(name, changes[i].part);
		if (!at)
			continue;
		AUTO_FREE char *other = mem_printf("%.*s%s%s", (int)(at - name), name,
						   changes[i].better, at + strlen(changes[i].part));
		if (address_of(kernel, other) == symbol->start)
			return TAKE(other);
	}
	return TAKE(name);
}

static const struct function *find_function(struct kernel_symbols *kernel,
					    const struct kernel_match *match, uint64_t address)
{
	struct kernel_symbol symbol;
	uint64_t listed = address - match->shift;
	if (!(kernel->query ? kernel->query->find(kernel->query, listed, &symbol)
			    : kallsyms_find(&kernel->kallsyms, listed, &symbol)) ||
	    !belongs(&symbol, match) || !*symbol.name || is_padding(symbol.name))
		return NULL;
	uint64_t start = symbol.start + match->shift;
	uint32_t *id = hash_map_slot(&kernel->function_ids, start, symbol.start);
	if (!*id) {
		struct function *function =
			ARENA_NEW(&kernel->arena, struct function, start, symbol.size);
		AUTO_FREE char *name = best_alias(kernel, &symbol);
		demangle_function(&kernel->arena, name, function);
		vector_push(&kernel->functions, function);
		*id = kernel->functions.count;
	}
	return kernel->functions.items[*id - 1];
}

const struct function *kernel_symbols_find(struct kernel_symbols *kernel,
					   const struct kernel_match *match, uint64_t address)
{
	if (match->quality != NAMES_FUNCTIONS)
		return NULL;
	pthread_mutex_lock(&kernel->lock);
	const struct function *function = find_function(kernel, match, address);
	pthread_mutex_unlock(&kernel->lock);
	return function;
}
