#include "resolve/symbols/jit_table.h"

/*
 * Level N divides memory into cells of 2^N bytes. Code is listed at the first level whose cells are
 * as large as it is, in the one or two that it touches. So adding needs no sorting by address, and
 * a search reads one short list on each level.
 */
enum {
	FIRST_LEVEL = 6,
	LAST_LEVEL = 40,
};

struct jit_cell {
	VECTOR(const struct jit_code *) codes;
	bool is_sorted; // by time
};

/* What a search has found among code that has no time. */
struct consensus {
	const struct jit_code *code;
	bool is_ambiguous;
};

static void add_to_cell(struct jit_table *table, uint64_t index, unsigned level,
			const struct jit_code *code)
{
	uint32_t *id = hash_map_slot(&table->cell_ids, index, level);
	if (!*id) {
		vector_push(&table->cells, (struct jit_cell){ .is_sorted = true });
		*id = table->cells.count;
	}
	struct jit_cell *cell = &table->cells.items[*id - 1];
	if (cell->codes.count && (*vector_last(&cell->codes))->function.time >= code->function.time)
		cell->is_sorted = false;
	vector_push(&cell->codes, code);
}

struct hash_key jit_function_key(const struct function *function)
{
	struct hash_key key = hash_key_of(function->name, strlen(function->name));
	key = hash_key_with(hash_key_with(key, function->start), function->size);
	return hash_key_with(key, function->time);
}

void jit_table_add(struct jit_table *table, struct jit_code code)
{
	const struct function *function = &code.function;
	if (!function->size || function->size > BIT(LAST_LEVEL) ||
	    function->size > UINT64_MAX - function->start)
		return;
	struct hash_key key = jit_function_key(function);
	uint32_t *known = hash_map_slot(&table->known, key.wide, key.narrow);
	if (*known)
		return;
	*known = 1;

	unsigned level = FIRST_LEVEL;
	while (function->size > BIT(level))
		level++;
	table->levels |= BIT(level);
	const struct jit_code *kept = arena_copy(&table->arena, &code, sizeof(code));
	uint64_t last = (function->start + function->size - 1) >> level;
	for (uint64_t index = function->start >> level; index <= last; index++)
		add_to_cell(table, index, level, kept);
}

/* A total order, so that answers do not depend on the order in which code was added. */
static int compare_codes(const struct jit_code *left, const struct jit_code *right)
{
	const struct function *a = &left->function, *b = &right->function;
	int order = COMPARE(a->time, b->time) ?: COMPARE(a->start, b->start);
	return order ?: (COMPARE(b->size, a->size) ?: strcmp(a->name, b->name));
}

static int compare_cell_entries(const void *left, const void *right)
{
	return compare_codes(*(const struct jit_code **)left, *(const struct jit_code **)right);
}

/* The cell that holds the address on the next of `levels` that has one, or NULL. */
static const struct jit_cell *next_cell(struct jit_table *table, uint64_t address, uint64_t *levels)
{
	while (*levels) {
		unsigned level = __builtin_ctzll(*levels);
		*levels &= *levels - 1;
		uint32_t id = hash_map_get(&table->cell_ids, address >> level, level);
		if (!id)
			continue;
		struct jit_cell *cell = &table->cells.items[id - 1];
		if (!cell->is_sorted)
			vector_sort(&cell->codes, compare_cell_entries);
		cell->is_sorted = true;
		return cell;
	}
	return NULL;
}

static bool holds(const struct jit_code *code, uint64_t address)
{
	return address - code->function.start < code->function.size;
}

static void consult(struct consensus *consensus, const struct jit_code *code)
{
	if (consensus->code && strcmp(consensus->code->function.name, code->function.name) != 0)
		consensus->is_ambiguous = true;
	if (!consensus->code || compare_codes(code, consensus->code) > 0)
		consensus->code = code;
}

/** Returns the latest code that has a time, and fills in `untimed` for the rest. */
static const struct jit_code *search(struct jit_table *table, uint64_t address, uint64_t time,
				     uint64_t *until, struct consensus *untimed)
{
	const struct jit_code *latest = NULL;
	*untimed = (struct consensus){ 0 };
	*until = UINT64_MAX;
	const struct jit_cell *cell;
	for (uint64_t levels = table->levels; (cell = next_cell(table, address, &levels));) {
		const struct jit_code **codes = cell->codes.items;
		size_t count = cell->codes.count, timed = count, later = count;
		if (time != NO_TIME) {
			timed = BISECT(codes, count, code, (*code)->function.time == NO_TIME);
			later = BISECT(codes, count, code, (*code)->function.time <= time);
		}
		for (size_t i = 0; i < timed && !untimed->is_ambiguous; i++)
			if (holds(codes[i], address))
				consult(untimed, codes[i]);

		size_t before = later, after = later;
		while (before > timed && !holds(codes[before - 1], address))
			before--;
		if (before > timed && (!latest || compare_codes(codes[before - 1], latest) > 0))
			latest = codes[before - 1];
		while (after < count && !holds(codes[after], address))
			after++;
		if (after < count)
			*until = MIN(*until, codes[after]->function.time);
	}
	return latest;
}

const struct jit_code *jit_table_find(struct jit_table *table, uint64_t address, uint64_t time,
				      uint64_t *until)
{
	struct consensus untimed;
	return search(table, address, time, until, &untimed)
		       ?: (untimed.is_ambiguous ? NULL : untimed.code);
}

bool jit_table_has_code_by(struct jit_table *table, uint64_t address, uint64_t time)
{
	return search(table, address, time, &(uint64_t){ 0 }, &(struct consensus){ 0 });
}

bool jit_table_is_ambiguous(struct jit_table *table, uint64_t address)
{
	struct consensus untimed;
	search(table, address, UINT64_MAX, &(uint64_t){ 0 }, &untimed);
	return untimed.is_ambiguous;
}

void jit_table_history(struct jit_table *table, uint64_t address, struct jit_history *history)
{
	const struct jit_cell *cell;
	for (uint64_t levels = table->levels; (cell = next_cell(table, address, &levels));)
		vector_for_each(code, &cell->codes)
			if (holds(*code, address))
				vector_push(&history->functions, &(*code)->function);
}

const struct source *jit_code_source(const struct jit_code *code, uint64_t address)
{
	uint64_t offset = address - code->function.start;
	size_t below = BISECT(code->lines, code->line_count, line, line->offset <= offset);
	return below ? &code->lines[below - 1].source : NULL;
}

void jit_table_deinit(struct jit_table *table)
{
	vector_for_each(cell, &table->cells)
		vector_deinit(&cell->codes);
	vector_deinit(&table->cells);
	hash_map_deinit(&table->cell_ids);
	hash_map_deinit(&table->known);
	arena_deinit(&table->arena);
}
