#include "resolve/tasks/chain_steps.h"

void chain_steps_read(chain_steps *steps, const struct sample_place *place)
{
	size_t words = MIN(place->chain.size / 8, MAX_CHAIN_WORDS);
	steps->count = 0;
	vector_reserve(steps, words + 1);
	if (place->has_ip)
		steps->items[steps->count++] = (struct chain_step){ place->ip, place->cpumode };

	uint8_t cpumode = place->cpumode;
	bool is_return = false, at_leaf = place->has_ip;
	for (size_t i = 0; i < words; i++) {
		uint64_t word = load_u64(place->chain.data + 8 * i, place->big_endian);
		if (word == CONTEXT_USER_DEFERRED)
			break;
		if (chain_word_is_marker(word)) {
			cpumode = chain_marker_cpumode(word);
			is_return = false;
			continue;
		}
		// The chain starts where the interrupt came, which for a precise event is a little
		// past the ip, perhaps even inside the kernel. The ip takes that place.
		bool is_leaf = at_leaf && (cpumode == place->cpumode || word == place->ip);
		bool is_skid = at_leaf && place->cpumode == PERF_RECORD_MISC_USER &&
			       cpumode == PERF_RECORD_MISC_KERNEL;
		// A tracepoint's ip is the return address of its handler. Many kernels store the
		// ip, then unwind from the handler and store it again.
		bool repeats_leaf = i == 2 && is_return && word == place->ip &&
				    cpumode == PERF_RECORD_MISC_KERNEL;
		is_return = is_return && word;
		if (!is_leaf && !is_skid && !repeats_leaf)
			steps->items[steps->count++] =
				(struct chain_step){ word - is_return, cpumode, is_return };
		at_leaf = is_skid && !is_leaf;
		is_return = true;
	}
}

enum chain_end chain_end_of(const struct record *record, struct span chain)
{
	size_t words = chain.size / 8, stated = record->event->attr.sample_max_stack,
	       limit = stated ?: DEFAULT_MAX_STACK;
	if (words > MAX_CHAIN_WORDS)
		return CHAIN_TOO_DEEP;
	if (likely(record->chain_end != CHAIN_AS_RECORDED || words < limit))
		return record->chain_end;
	size_t addresses = 0;
	for (size_t i = 0; i < words; i++)
		addresses +=
			!chain_word_is_marker(load_u64(chain.data + 8 * i, record->big_endian));
	// xrec, which states the limit, may have added a leaf's caller to a full chain. Any longer
	// chain shows that the limit was another.
	bool is_full = addresses == limit || (stated && addresses == limit + 1);
	return is_full ? CHAIN_TOO_DEEP : CHAIN_AS_RECORDED;
}

struct code_address chain_step_locate(struct tasks *tasks, const struct process *process,
				      const struct chain_step *step)
{
	bool unknown = step->cpumode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	if (process && (step->cpumode == PERF_RECORD_MISC_USER || unknown)) {
		const struct mapping *mapping = address_space_find(&process->space, step->address);
		if (mapping && unlikely(mapping->binary->kind == BINARY_JIT)) {
			const struct mapping *old =
				address_space_find(&process->inherited, step->address);
			return (struct code_address){ process->jit, step->address,
						      .is_inherited = old && old->binary->kind ==
										     BINARY_JIT };
		}
		if (mapping)
			return (struct code_address){ mapping->binary,
						      mapping_translate(mapping, step->address) };
	}
	struct code_address code = { .address = step->address };
	enum runtime_id runtime = runtime_of_address(step->address);
	if (step->cpumode == PERF_RECORD_MISC_USER && runtime < RUNTIME_COUNT)
		code.binary = tasks_runtime_binary(tasks, runtime);
	if (step->cpumode == PERF_RECORD_MISC_KERNEL || unknown)
		code.binary = tasks_kernel_binary(tasks, step->address);
	code.in_kernel = (code.binary && unknown) || step->cpumode == PERF_RECORD_MISC_KERNEL ||
			 step->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
	return code;
}
