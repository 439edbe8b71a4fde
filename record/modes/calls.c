/* --calls: probes each function where it is entered and wherever it may be left. */
#include <unistd.h>

#include "base/comma_list.h"
#include "kernel/live/tracefs.h"
#include "kernel/live/uprobes.h"
#include "record/calls/probe_sites.h"
#include "record/modes.h"
#include "record/modes/questions.h"

#define EVENT "call-probes"

enum {
	// The kernel's time to define them grows with the square of their number.
	MAX_PROBES = 20000
};

struct calls {
	cli_words lists;
	size_t made_lists; // the last so many are for triggers, and are ours
	struct uprobes *uprobes;
	bool has_pops;
};

static const struct cli_option options[] = {
	{ .name = "calls",
	  .value = "BINARY:FUNCTION,...",
	  .parse = cli_parse_texts,
	  .offset = offsetof(struct calls, lists),
	  .help = "time every call of these functions, which may be globs" },
	{ 0 },
};

static bool wanted(const void *state)
{
	return ((const struct calls *)state)->lists.count;
}

/** A function without a binary is the target's own, unless --calls has said what to probe. */
static struct error *turn_on(void *state, const struct record_options *asked,
			     const struct trigger *trigger)
{
	struct calls *mode = state;
	if (!trigger->binary && mode->lists.count > mode->made_lists)
		return NULL;
	AUTO_FREE char *running =
		asked->pids.count ? mem_printf("/proc/%d/exe", asked->pids.items[0]) : NULL;
	const char *binary = trigger->binary ?: running ?: asked->command.count ? asked->command.items[0] : NULL;
	if (!binary || !trigger->name)
		return error_hint(
			error_new(ERR_USAGE, "--when '%s' does not say what to time",
				  trigger->text),
			"add --calls BINARY:FUNCTION, or write 'call:BINARY:FUNCTION>50ms'");
	vector_push(&mode->lists, mem_printf("%s:%s", binary, trigger->name));
	mode->made_lists++;
	return NULL;
}

struct prober {
	struct uprobes *uprobes;
	struct decoder *decoder;
	struct program *program; // the latest to be named
	struct hash_map probed;	 // functions, by address and path
	size_t probe_count;
	bool has_functions, has_pops, may_throw;
};

static void prober_deinit(struct prober *prober)
{
	decoder_destroy(prober->decoder);
	program_destroy(prober->program);
	hash_map_deinit(&prober->probed);
}

static struct error *define_probes(struct prober *prober, const probe_sites *sites)
{
	prober->probe_count += sites->count;
	if (prober->probe_count > MAX_PROBES)
		return error_new(ERR_USAGE, "those functions need more than %d probes", MAX_PROBES);
	vector_for_each(site, sites) {
		bool has_buffer = site->role & (PROBE_SETJMP | PROBE_LONGJMP);
		AUTO_FREE char *fields = mem_printf(
			"sp=%%sp:x64 function=\\%zu:u16 role=\\%u:u8 pop=\\%u:u32 jmp_buf=%s:x32",
			prober->probed.count, site->role, site->pop,
			has_buffer ? PROBED_ARGUMENT : "\\0");
		prober->has_pops |= site->pop;
		TRY(uprobes_add(prober->uprobes, prober->program->fd, site->file_offset, fields));
	}
	return NULL;
}

static struct hash_key key_of(const struct program *program, uint64_t elf_vaddr)
{
	return hash_key_with(hash_key_of(program->path, strlen(program->path)), elf_vaddr);
}

/** Of the functions that a glob matches, those that cannot be probed are only left out. */
static struct error *probe_functions(struct prober *prober, const char *name)
{
	const struct program *program = prober->program;
	AUTO_FREE code_symbols functions = { 0 };
	TRY(program_find(program, name, &functions));
	bool lenient = functions.count > 1 && strpbrk(name, "*?");
	vector_for_each(function, &functions) {
		struct hash_key key = key_of(program, (*function)->elf_vaddr);
		if (hash_map_get(&prober->probed, key.wide, key.narrow))
			continue;
		AUTO_FREE probe_sites sites = { 0 };
		struct error *err =
			error_prefix(probe_sites_find(prober->decoder, program, *function,
						      ENTRY_CHEAPEST, &sites),
				     "cannot probe %s", (*function)->name);
		if (err && !lenient)
			return err;
		if (err) {
			cli_note("%s", err->message);
			error_destroy(err);
			continue;
		}
		hash_map_set(&prober->probed, key.wide, key.narrow, true);
		prober->has_functions = true;
		TRY(define_probes(prober, &sites));
	}
	return NULL;
}

/**
 * A call that is left by an exception, a panic or longjmp passes no probe on its way out, and would
 * seem to be the parent of whatever is next called deeper in the stack. So we also probe those of
 * the runtime's functions that tell where the program goes on.
 */
static struct error *probe_escapes(struct prober *prober)
{
	static const struct {
		const char *pattern; // of the linker's name
		enum probe_role role;
	} escapes[] = {
		{ "__cxa_begin_catch", PROBE_CATCH },
		{ "_[ZR]N*3std9panicking*7cleanup*", PROBE_CATCH },
		{ "__sigsetjmp", PROBE_SETJMP }, // where glibc's other forms go
		{ "longjmp", PROBE_LONGJMP },
		{ "__longjmp_chk", PROBE_LONGJMP },
	};
	const struct program *program = prober->program;
	struct hash_key key = key_of(program, 0);
	if (hash_map_get(&prober->probed, key.wide, key.narrow))
		return NULL;
	hash_map_set(&prober->probed, key.wide, key.narrow, true);
	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		const struct code_symbol *function = program_symbol(program, escapes[i].pattern);
		AUTO_FREE probe_sites sites = { 0 };
		if (function)
			error_destroy(probe_sites_find(prober->decoder, program, function,
						       ENTRY_WITH_ARGUMENTS, &sites));
		if (!sites.count)
			continue;
		sites.count = 1;
		sites.items[0].role = escapes[i].role;
		TRY(define_probes(prober, &sites));
	}
	return NULL;
}

static struct error *probe_library_escapes(struct prober *prober, const char *name)
{
	program_destroy(TAKE(prober->program));
	error_destroy(program_open(name, &prober->program));
	return prober->program ? probe_escapes(prober) : NULL;
}

/** Cuts off the next item of a list. Commas inside a template's arguments do not count. */
static char *next_item(char **rest)
{
	char *item = *rest, *end = item;
	for (int depth = 0; *end && (*end != ',' || depth > 0); end++)
		depth += (*end == '<') - (*end == '>');
	*rest = *end ? end + 1 : NULL;
	*end = 0;
	return comma_list_trim(item);
}

/** The colon after BINARY, and not one of those in `name::space`. */
static char *find_lone_colon(char *item)
{
	for (char *colon = item; (colon = strchr(colon, ':')); colon += 2)
		if (colon[1] != ':')
			return colon;
	return NULL;
}

static struct error *probe_list(struct prober *prober, const char *list)
{
	AUTO_FREE char *copy = mem_strdup(list);
	for (char *rest = copy; rest;) {
		char *item = next_item(&rest), *colon = find_lone_colon(item);
		if (!*item)
			continue;
		if (colon) {
			*colon = 0;
			program_destroy(TAKE(prober->program));
			TRY(program_open(item, &prober->program));
			prober->may_throw |= prober->program->has_landing_pads;
			TRY(probe_escapes(prober));
		}
		if (!prober->program)
			return error_hint(
				error_new(ERR_USAGE, "'%s' does not say which binary", item),
				"write it as in ./server:parse,reply or libc:malloc");
		TRY(probe_functions(prober, colon ? comma_list_trim(colon + 1) : item));
	}
	return NULL;
}

static struct error *define_tracepoint(struct calls *mode)
{
	AUTO_FREE char *tracefs = NULL;
	TRY(tracefs_find(&tracefs));
	TRY(uprobes_create(tracefs, &mode->uprobes));
	CLEANUP(prober_deinit) struct prober prober = { mode->uprobes };
	TRY(decoder_create(&prober.decoder));
	vector_for_each(list, &mode->lists)
		TRY(probe_list(&prober, *list));
	if (!prober.has_functions)
		return error_new(ERR_USAGE, "no function can be probed");
	mode->has_pops = prober.has_pops;
	if (prober.may_throw)
		TRY(probe_library_escapes(&prober, "libstdc++"));
	return probe_library_escapes(&prober, "libc");
}

static struct error *plan_events(void *state, struct plan *plan)
{
	struct calls *mode = state;
	TRY(error_prefix(define_tracepoint(mode), "--calls"));
	struct event_specs *specs = &plan->options->events;
	size_t first = specs->all.count;
	AUTO_FREE char *text =
		mem_printf("%s/period=1,name=" EVENT "/", uprobes_tracepoint(mode->uprobes));
	TRY(event_specs_parse(specs, text));
	plan->has_spans = true;
	return plan_add_specs(plan, first, ROLE_SAMPLED);
}

static struct error *opened(void *state, struct recording *recording)
{
	const struct calls *mode = state;
	trace_info_add_property(recording->info, PROPERTY_CALLS, EVENT);
	if (mode->has_pops)
		trace_info_add_property(recording->info, PROPERTY_CALLS_POP, "");
	return NULL;
}

static void deinit(void *state)
{
	struct calls *mode = state;
	uprobes_destroy(mode->uprobes);
	while (mode->made_lists--)
		free(mode->lists.items[--mode->lists.count]);
	vector_deinit(&mode->lists);
	if (!geteuid())
		uprobes_remove_stale();
}

const struct mode calls_mode = {
	.title = "Function calls",
	.options = options,
	.state_size = sizeof(struct calls),
	.report = "calls",
	.wanted = wanted,
	.turn_on = turn_on,
	.plan = plan_events,
	.opened = opened,
	.deinit = deinit,
};
