/**
 * @file
 * Lets the static xrec link with elfutils 0.192, as in Debian 13.
 *
 * That release left its wrappers of tsearch(3) out of libelf.a and libdw.a, which call them
 * (sourceware bug 32293). Each takes a struct that starts with the tree's root. The lock that
 * follows is used only by elfutils' experimental thread safety, on which xtr does not rely.
 */
#include <elfutils/version.h>
#include <search.h>
#include <stddef.h>

#if _ELFUTILS_VERSION == 192

/** Weak, in case a distribution has mended its archives. */
#define SUPPLY(declaration)                \
	__attribute__((weak)) declaration; \
	declaration

SUPPLY(void eu_search_tree_init(void **root))
{
	*root = NULL;
}

SUPPLY(void *eu_tsearch(const void *key, void **root, comparison_fn_t compare))
{
	return tsearch(key, root, compare);
}

SUPPLY(void *eu_tfind(const void *key, void **root, comparison_fn_t compare))
{
	return tfind(key, root, compare);
}

SUPPLY(void *eu_tdelete(const void *key, void **root, comparison_fn_t compare))
{
	return tdelete(key, root, compare);
}

SUPPLY(void eu_tdestroy(void **root, void (*destroy)(void *)))
{
	tdestroy(*root, destroy);
	*root = NULL;
}

SUPPLY(void eu_search_tree_fini(void **root, void (*destroy)(void *)))
{
	eu_tdestroy(root, destroy);
}

#endif
