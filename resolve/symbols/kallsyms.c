#include "resolve/symbols/kallsyms.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "resolve/symbols/text_lines.h"

/* Symbols have no sizes. No function is as long as this, so a gap in the list is not named. */
enum {
	MAX_FUNCTION_SIZE = 1 << 20,
	MAX_GENERATED_SIZE = 1 << 16,
};

/* Ends the symbol before it. */
static const struct symbol boundary = { "", SYMBOL_MARKER, .is_label = true };

static struct symbol symbol_of(char type, const char *name)
{
	struct symbol symbol = { name, SYMBOL_LOCAL, .is_label = true };
	bool is_code = (type | 0x20) == 't' || (type | 0x20) == 'w';
	// `_etext` and `_einittext` are listed as code, but follow it.
	if (!is_code || (name[0] == '_' && name[1] == 'e' && text_ends_with(name, "text")))
		return boundary;
	if (type != 't')
		symbol.rank = type == 'T' ? SYMBOL_GLOBAL : SYMBOL_WEAK;
	// Such as `_stext`, `__sched_text_start` and `__entry_text_end`.
	if (type == 'T' && name[0] == '_' &&
	    (text_ends_with(name, "text") || text_ends_with(name, "text_start") ||
	     text_ends_with(name, "text_end")))
		symbol.rank = SYMBOL_MARKER;
	return symbol;
}

static void add_outside_core(struct kallsyms *kallsyms, uint64_t address, struct symbol symbol,
			     const char *module)
{
	bool is_generated = !strcmp(module, "bpf]") || text_starts_with(module, "__builtin__");
	symbol_table_add(&kallsyms->generated, address, range_end(address, MAX_GENERATED_SIZE),
			 is_generated ? symbol : boundary);
	if (is_generated)
		return;
	uint32_t id = string_pool_add_bytes(&kallsyms->module_names, module, strcspn(module, "]"));
	symbol_table_add(vector_at(&kallsyms->modules, id), address,
			 range_end(address, MAX_FUNCTION_SIZE), symbol);
}

/* ARM's mapping symbols, and the padding ahead of each x86 function: half of all lines. */
static bool is_noise(struct cursor name)
{
	return *name.at == '$' || (name.left > 6 && !memcmp(name.at, "__pfx_", 6));
}

/* A line is `ADDRESS TYPE NAME`, and then a tab and `[MODULE]` outside the core kernel. */
static void parse_line(struct kallsyms *kallsyms, struct cursor line)
{
	uint64_t address = text_take_hex(&line);
	text_take_blanks(&line);
	char type = cursor_u8(&line);
	text_take_blanks(&line);
	if (line.overrun || !address || !line.left || is_noise(line))
		return;

	char *name = arena_copy(&kallsyms->names, line.at, line.left);
	char *module = strchr(name, '\t');
	if (module)
		*module++ = 0;
	struct symbol symbol = symbol_of(type, name);
	if (module)
		add_outside_core(kallsyms, address, symbol, module + (*module == '['));
	else
		symbol_table_add(&kallsyms->core, address, range_end(address, MAX_FUNCTION_SIZE),
				 symbol);
}

void kallsyms_add_text(struct kallsyms *kallsyms, struct span text)
{
	for (struct cursor rest = cursor_of(text.data, text.size, false); rest.left;)
		parse_line(kallsyms, text_take_line(&rest));
}

/* In pieces, since touching megabytes of new memory would cost more than parsing them. */
void kallsyms_add_file(struct kallsyms *kallsyms, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint8_t piece[1 << 14];
	size_t size = 0;
	for (ssize_t got; fd >= 0 && (got = TEMP_FAILURE_RETRY(
					      read(fd, piece + size, sizeof(piece) - size))) > 0;) {
		size += got;
		const uint8_t *newline = memrchr(piece, '\n', size);
		size_t whole = newline ? newline + 1 - piece : 0;
		kallsyms_add_text(kallsyms, (struct span){ piece, whole });
		size -= whole;
		memmove(piece, piece + whole, size);
	}
}

void kallsyms_finish(struct kallsyms *kallsyms)
{
	symbol_table_finish(&kallsyms->core);
	symbol_table_finish(&kallsyms->generated);
	vector_for_each(module, &kallsyms->modules)
		symbol_table_finish(module);
}

struct symbol_table *kallsyms_module(struct kallsyms *kallsyms, const char *name)
{
	uint32_t id = string_pool_find(&kallsyms->module_names, name);
	return id ? &kallsyms->modules.items[id] : NULL;
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
	symbol_table_deinit(&kallsyms->core);
	symbol_table_deinit(&kallsyms->generated);
	vector_for_each(module, &kallsyms->modules)
		symbol_table_deinit(module);
	vector_deinit(&kallsyms->modules);
	string_pool_deinit(&kallsyms->module_names);
	arena_deinit(&kallsyms->names);
}
