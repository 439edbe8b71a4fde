/**
 * @file
 * Lists as people type them: with spaces around their items, and with commas to spare.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Between numbers, which may also come from `pidof` or `pgrep`. */
#define NUMBER_SEPARATORS ", \t\r\n"

/** Between names, which may also come from `ps`, one on a line. */
#define NAME_SEPARATORS ",\n"

/** Cuts the white space off both ends, in place. */
char *comma_list_trim(char *item);

/** As strsep(), but the item is trimmed, and blank ones are passed over. */
char *comma_list_next(char **rest, const char *separators);

typedef bool item_matcher(const char *item, const char *name);

/**
 * Whether any item matches a name. Since a name may hold separators, so may a run of items match
 * it, and since it may start or end with a space, an item is also tried as it stands. `used` is
 * NULL, or has a flag for each byte of the list, which is set for all text that matches.
 */
bool comma_list_has(const char *list, const char *name, item_matcher *matches, bool *used);
