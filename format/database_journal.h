/**
 * @file
 * Reads an SQLite database from a mapping as its last commit left it.
 *
 * A writer that is killed leaves part of its transaction in the file, and the pages that it
 * replaced in NAME-journal. SQLite would write those back. Here they go into the private mapping,
 * so reading needs no right to write, and a stranger's journal can change no file.
 */
#pragma once

#include "base/mapped_file.h"

/** Maps it anew once no writer is at work, and keeps writers out for as long as it is mapped. */
MUST_CHECK struct error *database_map_committed(struct mapped_file *file, int fd, const char *path);
