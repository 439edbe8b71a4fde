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

bool kernel_module_is_generated(const char *module)
{
	return !strcmp(module, "bpf") || text_starts_with(module, "__builtin__");
}

/* `_etext` and `_einittext` are listed as code, but follow it. */
static bool is_code(char type, const char *name)
{
	return ((type | 0x20) == 't' || (type | 0x20) == 'w') &&
	       !(name[0] == '_' && name[1] == 'e' && text_ends_with(name, "text"));
}

/* A line is `ADDRESS TYPE NAME`, and then a tab and `[MODULE]` outside the core kernel. */
static void parse_line(struct kallsyms *kallsyms, struct cursor line)
{
	uint64_t address = text_take_hex(&line);
	text_take_blanks(&line);
	char type = cursor_u8(&line);
	text_take_blanks(&line);
	// ARM marks each change of instruction set with a symbol such as `$x`.
	if (line.overrun || !address || address == UINT64_MAX || !line.left || *line.at == '$')
		return;

	char *rest = arena_copy(&kallsyms->names, line.at, line.left);
	struct listed_symbol symbol = { strsep(&rest, "\t") };
	symbol.is_code = is_code(type, symbol.name);
	uint64_t most = MAX_FUNCTION_SIZE;
	if (rest) {
		rest += *rest == '[';
		const char *module = strsep(&rest, "]");
		symbol.module = string_pool_add(&kallsyms->modules, module);
		most = kernel_module_is_generated(module) ? MAX_GENERATED_SIZE : most;
	}
	vector_push(&kallsyms->symbols, symbol);
	range_map_add(&kallsyms->starts, address, range_end(address, most),
		      kallsyms->symbols.count);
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
	range_map_sort(&kallsyms->starts);
}

bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct kernel_symbol *symbol)
{
	const struct range *starts = kallsyms->starts.ranges.items;
	size_t count = kallsyms->starts.ranges.count;
	size_t next = BISECT(starts, count, range, range->start <= address);
	if (!next)
		return false;
	uint64_t start = starts[next - 1].start;
	const struct range *first = &starts[BISECT(starts, next, range, range->start < start)];
	const struct listed_symbol *listed = &kallsyms->symbols.items[first->id - 1];
	uint64_t end = MIN(first->end, next < count ? starts[next].start : UINT64_MAX);
	*symbol = (struct kernel_symbol){ start, end - start, listed->name,
					  string_pool_text(&kallsyms->modules, listed->module) };
	return listed->is_code && address < end;
}

uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name)
{
	vector_for_each(range, &kallsyms->starts.ranges)
		if (!strcmp(kallsyms->symbols.items[range->id - 1].name, name))
			return range->start;
	return 0;
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
	vector_deinit(&kallsyms->symbols);
	range_map_deinit(&kallsyms->starts);
	string_pool_deinit(&kallsyms->modules);
	arena_deinit(&kallsyms->names);
}
