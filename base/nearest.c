#include "base/nearest.h"

#include <ctype.h>
#include <limits.h>

#include "base/buffer.h"

enum {
	COMPARED_LENGTH = 96
};

/** Edits, swaps of neighbours included, that turn one name into the other. Case is ignored. */
static unsigned edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, COMPARED_LENGTH), columns = strnlen(b, COMPARED_LENGTH);
	uint8_t cost[COMPARED_LENGTH + 1][COMPARED_LENGTH + 1];
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
			unsigned best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, (unsigned)cost[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1U);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

/** Misspellings come first, then the shortest names that hold the text. UINT_MAX is too far. */
static unsigned distance_to(const char *wanted, const char *name)
{
	size_t length = strlen(wanted), allowed = 1 + length / 4;
	// People often leave out the scope: a namespace, or a tracepoint's system.
	const char *scope_end = strrchr(name, ':');
	unsigned distance = edit_distance(wanted, name);
	if (scope_end && distance > allowed)
		distance = edit_distance(wanted, scope_end + 1);
	if (distance <= allowed)
		return distance;
	return length >= 3 && strcasestr(name, wanted) ? allowed + strlen(name) : UINT_MAX;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	unsigned distance = distance_to(nearest->wanted, name);
	size_t place = 0;
	for (; place < nearest->count && nearest->best[place].distance <= distance; place++)
		if (!strcmp(nearest->best[place].name, name))
			return;
	if (distance == UINT_MAX || place == ARRAY_SIZE(nearest->best))
		return;
	if (nearest->count == ARRAY_SIZE(nearest->best))
		free(nearest->best[--nearest->count].name);
	for (size_t i = nearest->count++; i > place; i--)
		nearest->best[i] = nearest->best[i - 1];
	nearest->best[place].name = mem_strdup(name);
	nearest->best[place].distance = distance;
}

struct error *nearest_hint(struct nearest *nearest, struct error *err)
{
	AUTO_BUFFER names = { 0 };
	for (size_t i = 0; i < nearest->count; i++) {
		const char *separator = !i ? "" : i + 1 < nearest->count ? ", " : " or ";
		buffer_printf(&names, "%s'%s'", separator, nearest->best[i].name);
		free(nearest->best[i].name);
	}
	nearest->count = 0;
	return names.size ? error_hint(err, "did you mean %s?", buffer_text(&names)) : err;
}
