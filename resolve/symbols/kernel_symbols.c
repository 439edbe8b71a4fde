#include "resolve/symbols/kernel_symbols.h"

#include <pthread.h>

#include "base/file.h"
#include "kernel/live/kernel_maps.h"
#include "resolve/symbols/kallsyms.h"

struct kernel_symbols {
	const struct trace_info *info;
	const char *root;
	pthread_mutex_t lock;
	struct kallsyms kallsyms;
	bool was_read;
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
	kallsyms_deinit(&kernel->kallsyms);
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

static bool read_symbols(struct kernel_symbols *kernel)
{
	if (!kernel->was_read) {
		kernel->was_read = true;
		AUTO_FREE char *path = mem_printf("%s/proc/kallsyms", kernel->root);
		if (kernel->info->kallsyms.size)
			kallsyms_add_text(&kernel->kallsyms, kernel->info->kallsyms);
		else
			kallsyms_add_file(&kernel->kallsyms, path);
		kallsyms_finish(&kernel->kallsyms);
	}
	return kernel->kallsyms.core.symbols.count;
}

static struct kernel_match match_core(struct kernel_symbols *kernel, const struct binary *binary)
{
	enum kinship kinship = SAME_BOOT;
	if (!kernel->info->kallsyms.size)
		kinship = kinship_of(kernel, &binary->file.build_id, "/sys/kernel/notes");
	if (kinship == UNRELATED)
		return (struct kernel_match){ NAMES_WRONG_FILE };
	if (!read_symbols(kernel))
		return (struct kernel_match){ NAMES_UNREADABLE };

	struct kernel_match match = { NAMES_FUNCTIONS, &kernel->kallsyms.core,
				      kinship == SAME_BOOT };
	uint64_t listed = 0;
	if (binary->reference_symbol && binary->reference_address)
		listed = symbol_table_address_of(match.table, binary->reference_symbol);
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
	if (!read_symbols(kernel))
		return (struct kernel_match){ NAMES_UNREADABLE };
	match.table = kallsyms_module(&kernel->kallsyms, name);
	return match.table ? match : (struct kernel_match){ NAMES_NO_FILE };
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

const struct function *kernel_symbols_find(struct kernel_symbols *kernel,
					   const struct kernel_match *match, uint64_t address)
{
	if (!match->table)
		return NULL;
	pthread_mutex_lock(&kernel->lock);
	const struct function *function =
		symbol_table_find(match->table, address - match->shift, address);
	if (!function && match->has_generated_code)
		function = symbol_table_find(&kernel->kallsyms.generated, address, address);
	pthread_mutex_unlock(&kernel->lock);
	return function;
}
