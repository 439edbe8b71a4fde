/**
 * @file
 * The ELF files under some folders, by build id, whatever their names. The folders are read on
 * first use. It is thread-safe.
 */
#pragma once

#include "base/cli.h"
#include "kernel/build_id.h"

/** The folders must outlive the index. */
struct folder_index *folder_index_create(const cli_words *folders);
void folder_index_destroy(struct folder_index *index);

/** The path of the `nth` file, from 0, that has the build id, or NULL. */
const char *folder_index_find(struct folder_index *index, const struct build_id *build_id,
			      uint32_t nth);
