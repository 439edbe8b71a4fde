#include "resolve/symbols/kallsyms.h"

#include "base/text.h"
#include "resolve/symbols/text_lines.h"

/* Symbols have no sizes. No function is as long as this, so a gap in the list is not named. */
enum {
	MAX_FUNCTION_SIZE = 1 << 20,
	MAX_GENERATED_SIZE = 1 << 16,
};

/* Ends the symbol before it. */
static const struct symbol boundary = { "", SYMBOL_MARKER, .is_label = true };

/* Most names are turned away by their first letter, as there are some 200,000. */
static struct symbol symbol_of(char type, const char *name)
{
	struct symbol symbol = { name, SYMBOL_LOCAL, .is_label = true };
	bool is_code = (type | 0x20) == 't' || (type | 0x20) == 'w';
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

/* A line is `ADDRESS TYPE NAME`, and then a tab and `[MODULE]` outside the core kernel. */
static void parse_line(struct kallsyms *kallsyms, struct cursor line)
{
	uint64_t address = text_take_hex(&line);
	text_take_blanks(&line);
	char type = cursor_u8(&line);
	text_take_blanks(&line);
	if (line.overrun || !address || !line.left || *line.at == '$')
		return;

	char *name = (char *)line.at, *module = memchr(name, '\t', line.left);
	name[line.left] = 0;
	if (module)
		*module++ = 0;
	struct symbol symbol = symbol_of(type, name);
	if (module)
		add_outside_core(kallsyms, address, symbol, module + (*module == '['));
	else
		symbol_table_add(&kallsyms->core, address, range_end(address, MAX_FUNCTION_SIZE),
				 symbol);
}

void kallsyms_parse(struct kallsyms *kallsyms)
{
	struct cursor text = cursor_of(buffer_text(&kallsyms->text), kallsyms->text.size, false);
	while (text.left)
		parse_line(kallsyms, text_take_line(&text));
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
	buffer_deinit(&kallsyms->text);
}
