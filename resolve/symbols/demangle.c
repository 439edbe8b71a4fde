#include "resolve/symbols/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/text.h"
#include "resolve/symbols/d_names.h"
#include "resolve/symbols/ocaml_names.h"

/*
 * libiberty demangles C++ on the stack. Its own limit of 1,024 bytes is less than real templates
 * need, and at this one it takes under 2 MB.
 */
enum {
	MAX_MANGLED_SIZE = 8192
};

struct demangling {
	struct buffer text;
	jmp_buf full;
};

const char *name_copy(struct arena *arena, const char *text, size_t size)
{
	return arena_copy(arena, text, strnlen(text, MIN(size, MAX_NAME_SIZE)));
}

/* Back references let a short name expand without bound, and libiberty cannot be asked to stop. */
static void add_piece(const char *piece, size_t size, void *context)
{
	struct demangling *out = context;
	buffer_add(&out->text, piece, size);
	if (out->text.size >= MAX_NAME_SIZE)
		longjmp(out->full, 1);
}

static bool run_demanglers(const char *mangled, struct demangling *out)
{
	if (setjmp(out->full))
		return true;
	// Rust goes first, since its legacy names are valid C++ too.
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, add_piece, out))
		return true;
	out->text.size = 0;
	return strlen(mangled) <= MAX_MANGLED_SIZE &&
	       cplus_demangle_v3_callback(mangled, DMGL_NO_RECURSE_LIMIT, add_piece, out);
}

/*
 * In a Rust name, `FG` or `DG` and a number declare that many lifetimes, and libiberty counts them
 * out even where it prints nothing. The same letters may be part of a word or a hash. They are, if
 * the name still parses with another letter for the `G`.
 */
static bool declares_countless_lifetimes(const char *mangled)
{
	AUTO_FREE char *changed = mem_strdup(mangled);
	for (char *g = changed; (g = strchr(g + 1, 'G'));)
		if ((g[-1] == 'F' || g[-1] == 'D') && isalnum((uint8_t)g[1]) &&
		    isalnum((uint8_t)g[2]))
			*g = 'J';
	if (!strcmp(changed, mangled))
		return false;
	struct demangling trial = { 0 };
	bool parses = run_demanglers(changed, &trial) && trial.text.size < MAX_NAME_SIZE;
	buffer_deinit(&trial.text);
	return !parses;
}

static bool looks_mangled(const char *name)
{
	return text_starts_with(name, "_Z") || text_starts_with(name, "_R") || d_is_mangled(name) ||
	       ocaml_is_mangled(name);
}

const char *demangle(struct arena *arena, const char *mangled)
{
	if (!looks_mangled(mangled) || (mangled[1] == 'R' && declares_countless_lifetimes(mangled)))
		return NULL;
	struct demangling out = { 0 };
	const char *name = NULL;
	if (d_is_mangled(mangled))
		d_demangle(mangled, &out.text);
	else if (ocaml_is_mangled(mangled))
		ocaml_demangle(mangled, &out.text);
	else if (!run_demanglers(mangled, &out))
		out.text.size = 0;
	if (out.text.size)
		name = name_copy(arena, buffer_text(&out.text), out.text.size);
	buffer_deinit(&out.text);
	return name;
}

static void skip_piece(UNUSED const char *piece, UNUSED size_t size, UNUSED void *context)
{
}

static bool run_with_parameters(const char *mangled, struct demangling *out)
{
	if (setjmp(out->full))
		return true;
	return !rust_demangle_callback(mangled, DMGL_NO_OPTS, skip_piece, NULL) &&
	       cplus_demangle_v3_callback(
		       mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT,
		       add_piece, out);
}

const char *demangle_signature(struct arena *arena, const char *mangled)
{
	if (!text_starts_with(mangled, "_Z") || strlen(mangled) > MAX_MANGLED_SIZE)
		return NULL;
	struct demangling out = { 0 };
	const char *signature = NULL;
	if (run_with_parameters(mangled, &out) && out.text.size)
		signature = name_copy(arena, buffer_text(&out.text), out.text.size);
	buffer_deinit(&out.text);
	return signature;
}

static bool cut_suffix(const char *text, size_t *size, const char *suffix)
{
	size_t length = strlen(suffix);
	if (*size <= length || memcmp(text + *size - length, suffix, length) != 0)
		return false;
	*size -= length;
	return true;
}

/* Cuts one `.WORD` or `.WORD.NUMBER` that a compiler gives to a part or a variant of a function. */
static bool cut_clone_suffix(const char *symbol, size_t *size)
{
	static const char *const numbered[] = {
		".part",   ".isra",   ".constprop",   ".lto_priv", ".llvm",
		".__uniq", ".__part", ".specialized", ".clone",
	};
	size_t end = *size;
	while (end && isdigit((unsigned char)symbol[end - 1]))
		end--;
	if (end < *size && !cut_suffix(symbol, &end, "."))
		return false;
	bool has_number = end < *size;
	bool cut = cut_suffix(symbol, &end, ".cold") || cut_suffix(symbol, &end, ".localalias");
	for (size_t i = 0; has_number && !cut && i < ARRAY_SIZE(numbered); i++)
		cut = cut_suffix(symbol, &end, numbered[i]);
	if (cut)
		*size = end;
	return cut;
}

static const char *stub_name(struct arena *arena, const char *target)
{
	AUTO_FREE char *name = mem_printf("%s@plt", target);
	return name_copy(arena, name, SIZE_MAX);
}

void demangle_function(struct arena *arena, const char *symbol, struct function *function)
{
	size_t size = strlen(symbol);
	bool is_stub = cut_suffix(symbol, &size, "@plt");
	function->is_clone = false;
	while (cut_clone_suffix(symbol, &size))
		function->is_clone = true;

	const char *bare = name_copy(arena, symbol, size), *name = demangle(arena, bare);
	if (is_stub) {
		bare = stub_name(arena, bare);
		name = name ? stub_name(arena, name) : NULL;
	}
	function->name = name ?: bare;
	function->linkage_name = name ? bare : NULL;
}

void demangle_if_mangled(struct arena *arena, struct function *function)
{
	if (looks_mangled(function->name))
		demangle_function(arena, function->name, function);
}
