#include "record/calls/probe_sites.h"

#include <inttypes.h>

enum {
	MAX_PARTS = 64
};

struct step {
	struct instruction is;
	uint64_t file_offset;
	bool ends_part, is_target, reached;
};

/** A function with the cold parts that it jumps to. */
struct body {
	const struct code_symbol *parts[MAX_PARTS];
	size_t part_count;
	VECTOR(struct step) steps;
	struct hash_map step_numbers; // by address, from 1
};

static void body_deinit(struct body *body)
{
	vector_deinit(&body->steps);
	hash_map_deinit(&body->step_numbers);
}

static struct error *refuse(const char *why, uint64_t elf_vaddr)
{
	return error_new(ERR_UNSUPPORTED, "%s at %#" PRIx64, why, elf_vaddr);
}

static bool body_holds(const struct body *body, uint64_t elf_vaddr)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (elf_vaddr - body->parts[i]->elf_vaddr < body->parts[i]->size)
			return true;
	return false;
}

static struct step *step_at(const struct body *body, uint64_t elf_vaddr)
{
	uint32_t number = hash_map_get(&body->step_numbers, elf_vaddr, 0);
	return number ? &body->steps.items[number - 1] : NULL;
}

static struct error *decode_part(struct decoder *decoder, const struct program *program,
				 const struct code_symbol *part, struct body *body)
{
	struct step step = { 0 };
	struct span code = program_code(program, part, &step.file_offset);
	if (!code.size)
		return refuse("its symbol does not say how much code is", part->elf_vaddr);
	for (uint64_t at = part->elf_vaddr; code.size; at += step.is.size) {
		if (!decoder_next(decoder, &code, at, &step.is))
			return refuse("there is no known instruction", at);
		step.ends_part = !code.size;
		vector_push(&body->steps, step);
		hash_map_set(&body->step_numbers, at, 0, body->steps.count);
		step.file_offset += step.is.size;

		if (!step.is.target || step.is.flow == FLOW_CALL ||
		    body_holds(body, step.is.target))
			continue;
		const struct code_symbol *cold = program_cold_part(program, step.is.target);
		if (cold && body->part_count == MAX_PARTS)
			return refuse("it has too many parts", at);
		if (cold)
			body->parts[body->part_count++] = cold;
	}
	return NULL;
}

static struct error *check_addresses(struct body *body)
{
	vector_for_each(step, &body->steps) {
		if (step->is.data != body->parts[0]->elf_vaddr && body_holds(body, step->is.data))
			return refuse("it may keep data among its code", step->is.data);
		struct step *target = step_at(body, step->is.target);
		if (target)
			target->is_target |= step->is.flow != FLOW_CALL;
		else if (body_holds(body, step->is.target))
			return refuse("it jumps into an instruction", step->is.target);
	}
	return NULL;
}

static bool goes_on(const struct step *step)
{
	return step->is.flow <= FLOW_BRANCH && !step->ends_part;
}

static bool may_lead_anywhere(const struct step *step)
{
	return step->is.flow == FLOW_SWITCH || step->is.flow == FLOW_INDIRECT;
}

/** Only a jump through a table, or an exception, explains code that no direct path leads to. */
static struct error *check_reach(const struct program *program, struct body *body)
{
	AUTO_VECTOR(struct step *) pending = { 0 };
	vector_push(&pending, body->steps.items);
	while (pending.count) {
		struct step *step = pending.items[--pending.count];
		if (!step || step->reached)
			continue;
		step->reached = true;
		if (may_lead_anywhere(step) ||
		    (step->is.flow == FLOW_CALL && program->has_landing_pads))
			return NULL;
		vector_push(&pending, step_at(body, step->is.target));
		vector_push(&pending, goes_on(step) ? step + 1 : NULL);
	}
	vector_for_each(step, &body->steps)
		if (!step->reached && step->is.flow != FLOW_PADDING && step->is.flow != FLOW_STOP)
			return refuse("nothing leads to what may be data", step->is.elf_vaddr);
	return NULL;
}

static unsigned role_of(const struct body *body, const struct step *step)
{
	switch (step->is.flow) {
	case FLOW_RETURN:
		return PROBE_RETURN;
	case FLOW_INDIRECT:
		return PROBE_JUMP;
	case FLOW_BRANCH:
	case FLOW_JUMP:
		if (step->is.target == body->parts[0]->elf_vaddr)
			return PROBE_LOOP;
		return body_holds(body, step->is.target) ? 0 : PROBE_JUMP;
	default:
		return 0;
	}
}

/**
 * The kernel cannot probe arm64's retaa and retab. The instruction before one serves as well, if
 * nothing else leads to the return and we know what it does to the stack pointer.
 */
static bool stands_for_return(const struct step *step)
{
	return step->is.flow <= FLOW_PADDING && goes_on(step) && step->is.has_known_pop &&
	       step[1].is.flow == FLOW_RETURN && !step[1].is.probeable && !step[1].is_target;
}

/**
 * A single step costs twice what the rest of a hit does. So the entry's probe passes over trivial
 * instructions to one that the kernel emulates, if every call gets there and nothing else does.
 */
static const struct step *cheapest_entry(const struct program *program, const struct body *body)
{
	const struct step *first = body->steps.items;
	vector_for_each(step, &body->steps)
		if (may_lead_anywhere(step))
			return first;
	for (const struct step *step = first; step->is.is_trivial && goes_on(step);) {
		step++;
		if (step->is_target || role_of(body, step) ||
		    program_may_enter_at(program, body->parts[0], step->is.elf_vaddr))
			break;
		if (step->is.is_emulated && step->is.probeable)
			return step;
	}
	return first;
}

static struct error *add_sites(const struct body *body, const struct step *entry,
			       probe_sites *sites)
{
	while (!entry->is.probeable && entry->is.flow <= FLOW_PADDING && goes_on(entry) &&
	       !entry[1].is_target)
		entry++;
	vector_for_each(step, &body->steps) {
		struct probe_site site = { step->file_offset, role_of(body, step) };
		site.role |= step == entry ? PROBE_ENTRY : 0;
		bool is_early_return = stands_for_return(step);
		if (is_early_return) {
			site.role |= PROBE_RETURN;
			site.pop = step->is.pop;
		}
		if (site.role && !step->is.probeable)
			return refuse("the kernel cannot probe the instruction",
				      step->is.elf_vaddr);
		if (site.role)
			vector_push(sites, site);
		step += is_early_return;
	}
	return NULL;
}

struct error *probe_sites_find(struct decoder *decoder, const struct program *program,
			       const struct code_symbol *function, enum entry_site entry,
			       probe_sites *sites)
{
	if (function->is_indirect)
		return error_hint(
			error_new(ERR_UNSUPPORTED, "it only chooses among versions of itself"),
			"probe those instead: a profile shows their names");
	CLEANUP(body_deinit) struct body body = { .parts = { function }, .part_count = 1 };
	for (size_t i = 0; i < body.part_count; i++)
		TRY(decode_part(decoder, program, body.parts[i], &body));
	TRY(check_addresses(&body));
	TRY(check_reach(program, &body));
	return add_sites(
		&body, entry == ENTRY_CHEAPEST ? cheapest_entry(program, &body) : body.steps.items,
		sites);
}
