#include "kernel/live/event_syntax.h"

#include <ctype.h>

#include "base/text.h"
#include "kernel/event.h"
#include "kernel/live/event_lookup.h"
#include "kernel/live/event_terms.h"

/*
 * list  = item { "," item }
 * item  = event | [ NAME ] "{" event { "," event } "}" [ ":" MODIFIERS ]
 * event = HEAD [ "/" TERMS "/" [ [ ":" ] MODIFIERS ] ]
 */

static void skip_spaces(const char **at)
{
	while (isspace((uint8_t) * *at))
		++*at;
}

/** Skips a comma, and any blank items after it. Returns whether another item follows. */
static bool take_comma(const char **at)
{
	if (**at != ',')
		return false;
	while (**at == ',' || isspace((uint8_t) * *at))
		++*at;
	return **at && **at != '}';
}

/** Takes text up to one of the given characters, or a space. */
static char *take_until(struct arena *arena, const char **at, const char *ends)
{
	const char *start = *at;
	while (**at && !strchr(ends, **at) && !isspace((uint8_t) * *at))
		++*at;
	return arena_copy(arena, start, *at - start);
}

static struct error *take_event(struct arena *arena, const char **at, struct event_text *text)
{
	const char *start = *at;
	text->head = take_until(arena, at, "/,{}");
	if (text_starts_with(start, "mem:") && **at == '/' && isdigit((uint8_t)(*at)[1])) {
		++*at; // that slash starts a length
		take_until(arena, at, "/,{}");
		text->head = arena_copy(arena, start, *at - start);
	}
	if (!*text->head)
		return error_new(ERR_USAGE, "an event's name is missing");
	if (**at == '/') {
		const char *terms = ++*at;
		for (bool quoted = false; **at && (quoted || **at != '/'); ++*at)
			quoted ^= **at == '\'';
		if (!**at)
			return error_new(ERR_USAGE, "the '/' that ends the terms is missing");
		text->terms = arena_copy(arena, terms, (*at)++ - terms);
		const char *modifiers = take_until(arena, at, ",{}");
		text->modifiers = *modifiers ? modifiers + (*modifiers == ':') : NULL;
	}
	text->whole = arena_copy(arena, start, *at - start);
	return NULL;
}

static struct error *parse_event(struct event_specs *specs, const char **at)
{
	struct event_text text = { 0 };
	skip_spaces(at);
	TRY(take_event(&specs->arena, at, &text));
	skip_spaces(at);
	TRY(error_prefix(event_lookup(specs, &text), "event '%s'", text.whole));
	if (specs->all.count > MAX_EVENTS)
		return error_new(ERR_USAGE, "there are more than %d events", MAX_EVENTS);
	return NULL;
}

typedef VECTOR(struct event_spec) spec_list;

/** Appends those members that can be counted beside `model`, as a group. */
static void add_group(struct event_specs *specs, const spec_list *members,
		      const struct event_spec *model, const char *name, bool with_unbound)
{
	int leader = (int)specs->all.count;
	vector_for_each(member, members) {
		if (member->cpus ? member->cpus != model->cpus : !with_unbound)
			continue;
		struct event_spec *spec = vector_push(&specs->all, *member);
		spec->cpus = model->cpus;
		spec->leader = leader;
		if (spec == &specs->all.items[leader])
			spec->group_name = name;
		else // the kernel takes these from the leader, and refuses them on a member
			spec->attr.flags &= ~(ATTR_PINNED | ATTR_EXCLUSIVE);
	}
}

/**
 * Groups the specs from `first` on. A group cannot span PMUs, so there is one for each PMU that is
 * bound to CPUs. Kinds of core share no CPU, so each can have its own copy of a software member.
 */
static void form_groups(struct event_specs *specs, size_t first, const char *name)
{
	AUTO_FREE spec_list members = { 0 };
	for (size_t i = first; i < specs->all.count; i++)
		vector_push(&members, specs->all.items[i]);
	specs->all.count = first;
	AUTO_HASH_MAP seen = { 0 };
	vector_for_each(member, &members) {
		if (!member->cpus || hash_map_get(&seen, (uintptr_t)member->cpus, 0))
			continue;
		add_group(specs, &members, member, name, !seen.count || !member->cpu_wide);
		hash_map_set(&seen, (uintptr_t)member->cpus, 0, 1);
	}
	if (members.count && !seen.count)
		add_group(specs, &members, members.items, name, true);
}

static struct error *parse_group(struct event_specs *specs, const char **at)
{
	const char *name = take_until(&specs->arena, at, "{");
	size_t first = specs->all.count;
	++*at;
	do
		TRY(parse_event(specs, at));
	while (take_comma(at));
	if (**at != '}')
		return error_new(ERR_USAGE, **at == '{' ? "a group cannot hold a group"
							: "the '}' that ends a group is missing");
	if (*++*at == ':') {
		const char *modifiers = take_until(&specs->arena, at, ",") + 1;
		for (size_t i = first; i < specs->all.count; i++)
			TRY(event_modifiers_apply(modifiers, &specs->all.items[i]));
	}
	skip_spaces(at);
	form_groups(specs, first, *name ? name : NULL);
	return NULL;
}

static struct error *parse_list(struct event_specs *specs, const char *at)
{
	skip_spaces(&at);
	take_comma(&at);
	do {
		bool is_group = at[strcspn(at, "{,/ \t\n\v\f\r")] == '{';
		TRY(is_group ? parse_group(specs, &at) : parse_event(specs, &at));
	} while (take_comma(&at));
	return *at ? error_new(ERR_USAGE, "a comma is missing before '%s'", at) : NULL;
}

struct error *event_specs_parse(struct event_specs *specs, const char *text)
{
	size_t first = specs->all.count;
	struct error *err = parse_list(specs, text);
	if (err)
		specs->all.count = first;
	else
		specs->latest = first;
	return err;
}
