#include "kernel/live/event_terms.h"

#include <ctype.h>
#include <errno.h>

#include "base/comma_list.h"
#include "base/nearest.h"
#include "kernel/event_names.h"

#define LEVELS (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)
#define MACHINES (ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST)

static bool parse_digits(const char *text, int base, uint64_t *number)
{
	char *end;
	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((uint8_t)*text) && !*end && !errno;
}

bool event_number_parse(const char *text, uint64_t *number)
{
	return parse_digits(text, text[0] == '0' && tolower(text[1]) == 'x' ? 16 : 10, number);
}

bool event_raw_parse(const char *text, uint64_t *config)
{
	return text[0] == 'r' && parse_digits(text + 1, 16, config);
}

bool event_modifiers_valid(const char *letters)
{
	return *letters && !letters[strspn(letters, "ukhIGHpPSDWe")];
}

/** The first of a family of modifiers excludes all the rest. Later ones let theirs back in. */
static void include(uint64_t *flags, uint64_t family, uint64_t member, bool first)
{
	*flags = (first ? *flags | family : *flags) & ~member;
}

struct error *event_modifiers_apply(const char *letters, struct event_spec *spec)
{
	if (!event_modifiers_valid(letters))
		return error_hint(error_new(ERR_USAGE, "'%s' is not a list of modifiers", letters),
				  "the modifiers are u, k, h, I, G, H, p, P, S, D, W and e");
	uint64_t *flags = &spec->attr.flags;
	bool machine_given = *flags & MACHINES;
	for (; *letters; letters++) {
		switch (*letters) {
		case 'u':
		case 'k':
		case 'h':
			include(flags, LEVELS,
				*letters == 'u'	  ? ATTR_EXCLUDE_USER
				: *letters == 'k' ? ATTR_EXCLUDE_KERNEL
						  : ATTR_EXCLUDE_HV,
				!spec->levels_given);
			spec->levels_given = true;
			break;
		case 'G':
		case 'H':
			include(flags, MACHINES,
				*letters == 'G' ? ATTR_EXCLUDE_GUEST : ATTR_EXCLUDE_HOST,
				!machine_given);
			machine_given = true;
			break;
		case 'p':
			if ((*flags & ATTR_PRECISE_MASK) == ATTR_PRECISE_MASK)
				return error_new(ERR_USAGE, "the highest precision is 'ppp'");
			*flags += BIT(ATTR_PRECISE_SHIFT);
			break;
		default:
			*flags |= (*letters == 'I' ? ATTR_EXCLUDE_IDLE : 0) |
				  (*letters == 'D' ? ATTR_PINNED : 0) |
				  (*letters == 'e' ? ATTR_EXCLUSIVE : 0);
			spec->max_precise |= *letters == 'P';
			spec->sample_read |= *letters == 'S';
			spec->weak_group |= *letters == 'W';
		}
	}
	return NULL;
}

struct term {
	const char *key;
	const char *value; // or NULL
};

typedef VECTOR(struct term) term_list;

/** What the terms of one event are applied to. */
struct subject {
	const struct pmus *pmus;
	const struct pmu *pmu;
	struct arena *arena;
	struct event_spec *spec;
};

/** Cuts the text into terms, in place. A value may be quoted. */
static struct error *split_terms(char *text, term_list *terms)
{
	for (char *rest = *comma_list_trim(text) ? text : NULL; rest;) {
		char *start = rest;
		for (bool quoted = false; *rest && (quoted || *rest != ','); rest++)
			quoted ^= *rest == '\'';
		if (*rest)
			*rest++ = 0;
		else
			rest = NULL;
		char *key = comma_list_trim(strsep(&start, "=")),
		     *value = start ? comma_list_trim(start) : NULL;
		if (!*key || strchr(key, '/'))
			return error_new(ERR_USAGE, "a term lacks its name");
		size_t length = value ? strlen(value) : 0;
		if (length >= 2 && value[0] == '\'' && value[length - 1] == '\'') {
			value[length - 1] = 0;
			value++;
		}
		vector_push(terms, (struct term){ key, value });
	}
	return NULL;
}

static struct error *term_number(const struct term *term, uint64_t least, uint64_t most,
				 uint64_t *number)
{
	*number = 1;
	if (term->value && !event_number_parse(term->value, number))
		return error_new(ERR_USAGE, "'%s' needs a number, not '%s'", term->key,
				 term->value);
	if (*number < least || *number > most)
		return error_new(ERR_USAGE, "'%s' must be from %ju to %ju", term->key,
				 (uintmax_t)least, (uintmax_t)most);
	return NULL;
}

enum common_term {
	TERM_NAME,
	TERM_PERIOD,
	TERM_FREQ,
	TERM_CALL_GRAPH,
	TERM_STACK_SIZE,
	TERM_MAX_STACK,
	TERM_INHERIT,
	TERM_NO_INHERIT,
	COMMON_TERMS
};

static const char *const common_terms[COMMON_TERMS] = {
	"name", "period", "freq", "call-graph", "stack-size", "max-stack", "inherit", "no-inherit",
};

static struct error *set_call_graph(struct event_spec *spec, const char *value)
{
	static const char *const methods[] = { "fp", "dwarf", "lbr", "no" };
	for (size_t i = 0; value && i < ARRAY_SIZE(methods); i++) {
		if (!strcmp(value, methods[i])) {
			spec->call_graph = methods[i];
			return NULL;
		}
	}
	return error_new(ERR_USAGE, "'call-graph' must be fp, dwarf, lbr or no");
}

static struct error *apply_common(const struct subject *to, enum common_term which,
				  const struct term *term)
{
	struct event_spec *spec = to->spec;
	uint64_t number;
	switch (which) {
	case TERM_NAME:
		if (!term->value || !*term->value)
			return error_new(ERR_USAGE, "'name' needs a value");
		spec->name = arena_strdup(to->arena, term->value);
		return NULL;
	case TERM_PERIOD:
		spec->frequency = 0;
		return term_number(term, 1, INT64_MAX, &spec->period);
	case TERM_FREQ:
		spec->period = 0;
		return term_number(term, 1, INT32_MAX, &spec->frequency);
	case TERM_CALL_GRAPH:
		return set_call_graph(spec, term->value);
	case TERM_STACK_SIZE:
		TRY(term_number(term, 8, UINT16_MAX - 7, &number));
		spec->stack_size = ALIGN_UP(number, 8);
		return NULL;
	case TERM_MAX_STACK:
		TRY(term_number(term, 1, UINT16_MAX, &number));
		spec->max_stack = number;
		return NULL;
	default:
		TRY(term_number(term, 0, 1, &number));
		spec->inherit = (which == TERM_INHERIT) == !!number ? SPEC_YES : SPEC_NO;
		return NULL;
	}
}

static bool pmu_has_term(const struct pmu *pmu, const char *key)
{
	AUTO_LISTING names = { 0 };
	pmu_list_terms(pmu, &names);
	vector_for_each(name, &names)
		if (!strcmp(*name, key))
			return true;
	return false;
}

static struct error *unknown_term(const struct pmu *pmu, const char *key)
{
	struct nearest nearest = { .wanted = key };
	AUTO_LISTING names = { 0 };
	if (pmu) {
		pmu_list_terms(pmu, &names);
		pmu_list_aliases(pmu, &names);
	}
	vector_for_each(name, &names)
		nearest_offer(&nearest, *name);
	for (size_t i = 0; i < COMMON_TERMS; i++)
		nearest_offer(&nearest, common_terms[i]);
	return nearest_hint(&nearest, error_new(ERR_USAGE, "there is no term '%s'", key));
}

static struct error *apply_term(const struct subject *to, const struct term *term)
{
	for (enum common_term which = 0; which < COMMON_TERMS; which++)
		if (!strcmp(term->key, common_terms[which]))
			return apply_common(to, which, term);
	struct attr *attr = &to->spec->attr;
	uint64_t *field = pmu_config_field(attr, term->key), value;
	if (field)
		return term_number(term, 0, UINT64_MAX, field);
	if (!to->pmu || !pmu_has_term(to->pmu, term->key))
		return unknown_term(to->pmu, term->key);
	TRY(term_number(term, 0, UINT64_MAX, &value));
	return pmu_set_term(to->pmu, term->key, value, attr);
}

static bool is_given(const term_list *terms, const char *key)
{
	vector_for_each(term, terms)
		if (!strcmp(term->key, key))
			return true;
	return false;
}

static struct error *apply_alias(const struct subject *to, const struct pmu_alias *alias,
				 const term_list *given)
{
	to->spec->unit = arena_strdup(to->arena, alias->unit);
	to->spec->scale = alias->scale;
	AUTO_FREE term_list terms = { 0 };
	TRY(split_terms(alias->terms, &terms));
	vector_for_each(term, &terms) {
		if (!term->value || strcmp(term->value, "?") != 0)
			TRY(apply_term(to, term));
		else if (!is_given(given, term->key))
			return error_new(ERR_USAGE, "it needs a value for '%s'", term->key);
	}
	return NULL;
}

/** Applies a term that stands for a whole event, if it is one. */
static struct error *apply_event(const struct subject *to, const char *key, const term_list *given,
				 bool *found)
{
	*found = true;
	struct pmu_alias alias;
	if (pmu_find_alias(to->pmu, key, &alias)) {
		struct error *err = apply_alias(to, &alias, given);
		pmu_alias_deinit(&alias);
		return err;
	}
	struct attr *attr = &to->spec->attr, generic;
	uint64_t config;
	if (to->pmu->core && event_name_find(key, &generic) && generic.type != PERF_TYPE_SOFTWARE) {
		attr->type = generic.type;
		attr->config =
			generic.config | (to->pmus->hybrid ? (uint64_t)to->pmu->type << 32 : 0);
	} else if (event_raw_parse(key, &config) && !pmu_has_term(to->pmu, key)) {
		attr->config = config;
	} else {
		*found = false;
	}
	return NULL;
}

struct error *event_terms_apply(const char *text, const struct pmus *pmus, const struct pmu *pmu,
				struct arena *arena, struct event_spec *spec)
{
	const struct subject to = { pmus, pmu, arena, spec };
	AUTO_FREE char *copy = mem_strdup(text);
	AUTO_FREE term_list terms = { 0 };
	TRY(split_terms(copy, &terms));

	// The event goes first, wherever it was written, so that the other terms refine it.
	const struct term *event = NULL;
	vector_for_each(term, &terms) {
		bool found = false;
		if (pmu && !term->value && !event)
			TRY(apply_event(&to, term->key, &terms, &found));
		if (found)
			event = term;
	}
	vector_for_each(term, &terms)
		if (term != event)
			TRY(apply_term(&to, term));
	return NULL;
}
