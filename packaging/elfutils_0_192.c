/**
 * @file
 * Lets the static xrec link with elfutils 0.192, as in Debian 13.
 *
 * That release left its wrappers of tsearch(3) out of libelf.a and libdw.a (sourceware bug 32293),
 * and even elf_begin() calls them. Each takes a pointer to a private struct that stands for a tree.
 * These stand-ins never look inside it: its address is a key to a root that is kept here.
 */
#include <elfutils/version.h>
#include <pthread.h>
#include <search.h>

#include "base/memory.h"

#if _ELFUTILS_VERSION == 192

struct tree {
	const void *handle;
	void *root;
};

/* The lock guards only the set of trees. Each one is used as its Elf or Dwarf is. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *trees;

static int compare_handles(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)((const struct tree *)a)->handle;
	uintptr_t right = (uintptr_t)((const struct tree *)b)->handle;
	return (left > right) - (left < right);
}

/** A tree is made at its first use, since elfutils only zeroes some of its structs. */
static struct tree *tree_of(const void *handle)
{
	pthread_mutex_lock(&lock);
	struct tree **node = tfind(&(struct tree){ handle }, &trees, compare_handles);
	struct tree *tree = node ? *node : NEW(struct tree);
	if (!node) {
		tree->handle = handle;
		mem_check(tsearch(tree, &trees, compare_handles));
	}
	pthread_mutex_unlock(&lock);
	return tree;
}

/** Forgets the tree, and returns its root. */
static void *take_root(const void *handle)
{
	AUTO_FREE struct tree *tree = tree_of(handle);
	pthread_mutex_lock(&lock);
	tdelete(tree, &trees, compare_handles);
	pthread_mutex_unlock(&lock);
	return tree->root;
}

/** Weak, in case a distribution has mended its archives. */
#define SUPPLY(declaration)                \
	__attribute__((weak)) declaration; \
	declaration

SUPPLY(void eu_search_tree_init(void *handle))
{
	take_root(handle);
}

SUPPLY(void *eu_tsearch(const void *key, void *handle, comparison_fn_t compare))
{
	return tsearch(key, &tree_of(handle)->root, compare);
}

SUPPLY(void *eu_tfind(const void *key, void *handle, comparison_fn_t compare))
{
	return tfind(key, &tree_of(handle)->root, compare);
}

SUPPLY(void *eu_tdelete(const void *key, void *handle, comparison_fn_t compare))
{
	return tdelete(key, &tree_of(handle)->root, compare);
}

SUPPLY(void eu_search_tree_fini(void *handle, void (*destroy)(void *)))
{
	tdestroy(take_root(handle), destroy);
}

#endif
