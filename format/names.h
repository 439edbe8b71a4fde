/**
 * @file
 * The names of addresses, in the form that a trace stores and the symbolizer gives.
 *
 * An address in a binary is a file offset in an ELF file or the vDSO, and the run-time address in
 * the kernel, a module, a BPF program or JIT code.
 */
#pragma once

#include "base/string_pool.h"
#include "kernel/record.h"

/** Longer names are cut by whoever reads them from a binary, and refused in a trace. */
enum {
	MAX_NAME_SIZE = 65535
};

/** Deeper inlining is cut at its inner end, likewise. */
enum {
	MAX_INLINE_DEPTH = 1024
};

/** In the identity of a process's anonymous code. */
#define JIT_PATH "[jit]"

/** Machine code that has a name. */
struct function {
	uint64_t start, size;
	uint64_t time;		  // when JIT code was loaded, or NO_TIME for always
	const char *name;	  // demangled, without parameters, hash or clone suffix
	const char *linkage_name; // mangled, without clone suffix; NULL if that is `name`
	bool is_clone;		  // a part or variant of the function, such as `f.cold`
};

/**
 * A place in the source. The list starts in the innermost inlined function, at the line of the
 * address, and goes out through each call site. Its last entry is in the real function.
 */
struct source {
	const char *name;	     // as in struct function; may be NULL in the last entry
	const char *linkage_name;    // likewise
	const char *file;	     // or NULL
	uint32_t line;		     // or 0
	const struct source *caller; // what this was inlined into, or NULL
};

/** How much could be learnt about a binary. The numbers are stored in traces. */
enum name_quality {
	NAMES_NOT_SOUGHT,
	NAMES_NO_FILE,	    // nothing was found at its path or by its build id
	NAMES_WRONG_FILE,   // what was found is another build, or another kernel
	NAMES_UNREADABLE,   // no permission, hidden kernel addresses, or a malformed file
	NAMES_EXPORTS_ONLY, // stripped down to its dynamic symbols, if any
	NAMES_FUNCTIONS,
	NAMES_LINES, // functions, inlines and lines
	NAME_QUALITY_COUNT,
};

/** A few words for people and for SQL, such as "stripped". */
const char *name_quality_text(enum name_quality quality);

/** A sentence on a binary whose debug information could not be read. The caller frees it. */
char *debug_error_describe(const char *path, const char *debug_error);

/** What a trace holds about one binary. */
struct stored_names {
	struct hash_key key;	  // of its identity
	struct build_id build_id; // of the file that was read, if it had one
	enum name_quality quality;
	const char *debug_error; // why its symbols or debug information went unread, or NULL
	bool is_jit;
	// By start and then time, once sorted. A NULL name is the linkage name's demangling.
	VECTOR(struct function) functions;
	struct hash_map source_ids;
	VECTOR(const struct source *) sources; // by id - 1
};

/** A zeroed store is empty. It is read-only, and so thread-safe, once its trace is open. */
struct name_store {
	struct hash_map ids;
	VECTOR(struct stored_names *) binaries; // by id - 1
	struct string_pool strings;		// for names and files
	struct arena arena;			// for sources
};

/** Equal for equal identities. */
struct hash_key file_identity_key(const struct file_identity *file);

/** Finds or makes a binary's entry. An identity that is only a path serves any file at it. */
struct stored_names *name_store_add(struct name_store *store, const struct file_identity *file);

/** Or NULL. */
const struct stored_names *name_store_find(const struct name_store *store,
					   const struct file_identity *file);

/** For when names were lost: any JIT function may have been replaced by one of those. */
void name_store_forget_jit(struct name_store *store);

/**
 * Adds copies of what `store` lacks. `functions` remembers those that it has, and must have served
 * for all that was ever added.
 */
void name_store_merge(struct name_store *store, const struct name_store *other,
		      struct hash_map *functions);

/** Copies a list of sources, with their text. */
const struct source *source_copy(const struct source *source, struct arena *arena,
				 struct string_pool *strings);

/** Call it once everything is added. */
void name_store_sort(struct name_store *store);

void name_store_deinit(struct name_store *store);

/** `time` is that of the function that holds the address, which matters for JIT code. */
void stored_names_add_source(struct stored_names *names, uint64_t address, uint64_t time,
			     const struct source *source);
const struct source *stored_names_find_source(const struct stored_names *names, uint64_t address,
					      uint64_t time);
