#include "resolve/unwind/unwinder.h"

#include <sys/utsname.h>

#include "resolve/unwind/frame_pointers.h"
#include "resolve/unwind/leaf_caller.h"
#include "resolve/unwind/table_step.h"

enum {
	STACK_PREFETCH = 768,	    // bytes
	WORDS_OF_SAMPLED_FRAME = 2, // a marker and the address
};

struct unwinder {
	const struct architecture *narrow, *wide; // for 32-bit and 64-bit programs, or NULL
	size_t count;
	uint64_t words[MAX_CHAIN_WORDS]; // little-endian
	uint64_t stack_pointers[MAX_CHAIN_WORDS];
	struct rule_cache rules;
	struct generated_code generated; // or zeros
};

struct unwinder *unwinder_create(const struct trace_info *info)
{
	struct unwinder *unwinder = NEW(struct unwinder);
	// The file of a killed perf does not say. Its binaries are found only on its own machine.
	struct utsname host = { 0 };
	uname(&host);
	const char *machine = info->arch ?: host.machine;
	if (!info->events.big_endian) {
		unwinder->narrow = architecture_find(machine, false);
		unwinder->wide = architecture_find(machine, true);
	}
	return unwinder;
}

void unwinder_forget(struct unwinder *unwinder, const struct binary *binary)
{
	rule_cache_forget(&unwinder->rules, binary);
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	rule_cache_deinit(&unwinder->rules);
	free(unwinder);
}

void unwinder_set_generated_code(struct unwinder *unwinder, struct generated_code code)
{
	unwinder->generated = code;
}

static const struct architecture *widest_of_host(void)
{
	return architecture_of_host(true) ?: architecture_of_host(false);
}

uint64_t unwinder_host_registers(void)
{
	const struct architecture *arch = widest_of_host();
	uint64_t mask = 0;
	for (unsigned slot = 0; arch && slot < arch->slot_count; slot++)
		mask |= BIT(architecture_perf_bit(arch, slot));
	return mask;
}

void unwinder_ask_for_leaf_callers(struct attr *attr)
{
	const struct architecture *arch = widest_of_host();
	if (!arch || arch->fp == NO_SLOT)
		return;
	const unsigned slots[LEAF_REGISTERS] = { arch->pc, arch->sp, arch->fp, arch->lr };
	for (size_t i = 0; i < ARRAY_SIZE(slots); i++)
		if (slots[i] != NO_SLOT)
			attr->sample_regs_user |= BIT(architecture_perf_bit(arch, slots[i]));
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_stack_user = LEAF_STACK_COPY;
}

static void add_word(struct unwinder *unwinder, uint64_t word)
{
	unwinder->stack_pointers[unwinder->count] = 0;
	store_u64(&unwinder->words[unwinder->count++], word, false);
}

/** Returns false if the chain is full. */
static bool add_frame(struct unwinder *unwinder, uint64_t address, bool exact)
{
	if (unlikely(unwinder->count + 2 > MAX_CHAIN_WORDS))
		return false;
	if (exact)
		add_word(unwinder, PERF_CONTEXT_USER);
	add_word(unwinder, address);
	return true;
}

/** Such code has made no call, so its address is exact. */
static bool is_entered_by_return(const struct rule *rule)
{
	return rule->is_synthetic || rule->is_signal_frame;
}

static enum chain_end step_without_rule(struct unwinder *unwinder, struct walk *walk,
					const struct rule *rule)
{
	const struct generated_code *code = &unwinder->generated;
	struct generated_frame frame;
	if (!code->step || !code->step(code->context, walk, &frame))
		return step_without_table(walk, rule);
	store_u64(&unwinder->words[unwinder->count - 1], frame.word, false);
	walk->met_runtime = true;
	return frame.end;
}

static enum chain_end step(struct unwinder *unwinder, struct walk *walk, const struct rule *rule)
{
	if (unlikely(rule->is_synthetic))
		return CHAIN_ROOT;
	switch (rule->kind) {
	case RULE_TABLE:
		return step_by_table(walk, rule);
	case RULE_ROOT:
		return CHAIN_ROOT;
	case RULE_NO_BINARY:
		return CHAIN_NO_BINARY;
	case RULE_UNMAPPED:
		return CHAIN_UNMAPPED;
	default:
		return step_without_rule(unwinder, walk, rule);
	}
}

/** In a copy that BPF made, a page that was absent is all ones. */
static bool returns_into_absent_page(const struct walk *walk)
{
	uint64_t ones = walk->arch->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	return walk_pc(walk) == (ones & walk->address_mask);
}

/** The copy is in no cache, and each frame is found only from the last. So reading runs ahead. */
static inline void prefetch_stack(const struct walk *walk, size_t *fetched)
{
	size_t at = walk->registers.values[walk->arch->sp] - walk->stack.start;
	size_t end = MIN(at + STACK_PREFETCH, walk->stack.bytes.size);
	for (*fetched = MAX(*fetched, at); *fetched < end; *fetched += CACHE_LINE)
		PREFETCH(walk->stack.bytes.data + *fetched);
}

/**
 * Adds frames for as long as the copy gives them, leaving the first by `rule`. Where that ends,
 * `walk` is the last frame.
 */
static enum chain_end walk_copy(struct unwinder *unwinder, struct walk *walk,
				const struct rule *rule)
{
	size_t count_before_guess = 0, fetched = 0;
	enum chain_end end = add_frame(unwinder, walk_pc(walk), true) ? STEPPED : CHAIN_TOO_DEEP;
	while (end == STEPPED) {
		const struct rule *callee = rule;
		unwinder->stack_pointers[unwinder->count - 1] =
			walk->registers.values[walk->arch->sp];
		prefetch_stack(walk, &fetched);
		if ((end = step(unwinder, walk, rule)) == STEPPED) {
			walk->interrupted = rule->is_signal_frame;
			rule = walk_rule(walk, walk_pc(walk), !walk->interrupted);
			if (unlikely(walk->guessed) && !count_before_guess)
				count_before_guess = unwinder->count;
			if (unlikely(rule->kind == RULE_UNMAPPED))
				end = returns_into_absent_page(walk) ? CHAIN_PAGE_ABSENT
								     : CHAIN_UNMAPPED;
			else if (unlikely(rule->is_synthetic) &&
				 !is_synthetic_root(walk, walk_pc(walk)))
				end = CHAIN_BAD_RULE;
			else if (!add_frame(unwinder, walk_pc(walk),
					    walk->interrupted || is_entered_by_return(rule)))
				end = CHAIN_TOO_DEEP;
		}
		// Loaders and programs without a C library start in code that does not say so.
		if (unlikely(end != STEPPED) && callee->near_entry && end != CHAIN_TOO_DEEP &&
		    (end != CHAIN_COPY_ENDED || callee->kind == RULE_NONE))
			end = CHAIN_ROOT;
	}
	if (count_before_guess && end != CHAIN_ROOT) {
		unwinder->count = count_before_guess;
		walk->registers.known = 0;
		return CHAIN_NO_RULE;
	}
	return end;
}

/**
 * Goes on beyond the copy with the chain that the kernel made by following frame pointers from
 * `fp`. We retrace its steps through the copy: if they lead to the record of the frame at which we
 * stopped, its next address is that frame's caller. It stays right while each frame has a record.
 */
static enum chain_end join_kernel_chain(struct unwinder *unwinder, struct walk *walk, uint64_t fp,
					struct cursor chain, enum chain_end end)
{
	const struct architecture *arch = walk->arch;
	if (!registers_have(&walk->registers, arch->fp) || cursor_u64(&chain) != PERF_CONTEXT_USER)
		return end;
	cursor_u64(&chain); // the program counter
	while (fp != walk->registers.values[arch->fp]) {
		uint64_t stored;
		if (!stack_read(&walk->stack, fp + arch->word_size, &stored) ||
		    ((stored ^ cursor_u64(&chain)) & walk->address_mask) || chain.overrun)
			return end;
		if (!stack_read(&walk->stack, fp, &fp))
			fp = walk->word_below_copy;
	}

	uint64_t pc = walk_pc(walk);
	const struct rule *rule = walk_rule(walk, pc, !walk->interrupted);
	while (rule_may_keep_record(rule, arch)) {
		uint64_t caller = cursor_u64(&chain) & walk->address_mask;
		// Newer Go's crosscall2 makes a second record, which has no return address.
		if (rule->is_go && walk_rule(walk, caller, true)->kind == RULE_UNMAPPED) {
			caller = cursor_u64(&chain) & walk->address_mask;
			if (!calls_code_at(walk, caller, pc))
				break;
		}
		if (!can_return_to(walk, pc, caller))
			break;
		pc = caller;
		end = CHAIN_COPY_ENDED;
		rule = walk_rule(walk, pc, true);
		if (!add_frame(unwinder, pc, is_entered_by_return(rule)))
			return CHAIN_TOO_DEEP;
		if (rule->kind == RULE_ROOT || rule->is_synthetic)
			return CHAIN_ROOT;
	}
	return end;
}

static void load_registers(struct walk *walk, uint64_t mask, struct span values)
{
	const struct architecture *arch = walk->arch;
	// Where each bit's value is among those that were recorded.
	uint8_t ranks[64];
	unsigned count = 0;
	for (uint64_t left = mask; left; left &= left - 1)
		ranks[__builtin_ctzll(left)] = count++;
	if (values.size < count * sizeof(uint64_t))
		return;
	uint64_t width = arch->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	for (unsigned slot = 0; slot < arch->slot_count; slot++) {
		unsigned bit = architecture_perf_bit(arch, slot);
		if (!(mask >> bit & 1))
			continue;
		uint64_t value = load_u64(values.data + ranks[bit] * sizeof(uint64_t), false);
		if (value != UNSAMPLED_REGISTER)
			registers_set(&walk->registers, slot, value & width);
	}
}

static uint64_t address_mask(const struct architecture *arch, const struct address_space *space)
{
	// A signature takes every bit above the addresses in use, and libraries lie near their top.
	const struct mapping *top =
		arch->signs_pointers ? address_space_below(space, UINT64_MAX) : NULL;
	if (top)
		return UINT64_MAX >> __builtin_clzll((top->end - 1) | 1);
	return ~(uint64_t)arch->mode_bits;
}

static bool is_in_system_call(const struct walk *walk)
{
	struct span instruction = walk->arch->system_call;
	struct code_window code;
	return walk_read_code(walk, walk_pc(walk), &code) &&
	       !memcmp(code_at(&code, -instruction.size), instruction.data, instruction.size);
}

/** Adds the sample's kernel frames, and leaves `chain` at the marker that ends them. */
static void add_kernel_part(struct unwinder *unwinder, struct cursor *chain)
{
	for (struct cursor next = *chain; unwinder->count < MAX_CHAIN_WORDS; *chain = next) {
		uint64_t word = cursor_u64(&next);
		if (next.overrun || word == PERF_CONTEXT_USER || word == CONTEXT_USER_DEFERRED)
			return;
		add_word(unwinder, word);
	}
}

static enum chain_end add_user_part(struct unwinder *unwinder, struct walk *walk,
				    const struct rule *rule, bool in_kernel, bool in_exec,
				    struct cursor kernel_chain)
{
	const struct architecture *arch = walk->arch;
	// A caller has just written to its stack, so only exec and exit can have taken that away.
	if (in_kernel && !walk->stack.bytes.size && (in_exec || is_in_system_call(walk)))
		return CHAIN_NO_USER_STACK;

	size_t kernel_count = unwinder->count;
	bool has_fp = registers_have(&walk->registers, arch->fp);
	uint64_t first_fp = has_fp ? walk->registers.values[arch->fp] : 0;
	enum chain_end end = walk_copy(unwinder, walk, rule);
	if ((end == CHAIN_COPY_ENDED || end == CHAIN_NO_RULE) && has_fp && !walk->met_runtime)
		return join_kernel_chain(unwinder, walk, first_fp, kernel_chain, end);
	if (in_kernel && in_exec &&
	    (end == CHAIN_UNMAPPED || end == CHAIN_BAD_RULE || end == CHAIN_PAGE_ABSENT)) {
		unwinder->count = kernel_count; // those were the old program's registers
		return CHAIN_NO_USER_STACK;
	}
	return end;
}

void unwinder_start_walk(struct unwinder *unwinder, struct walk *walk,
			 const struct address_space *space, const struct event *event,
			 const struct sample_extras *extras)
{
	uint64_t abi = extras->user_registers.abi;
	const struct architecture *arch =
		abi == PERF_SAMPLE_REGS_ABI_32 ? unwinder->narrow : unwinder->wide;
	*walk = (struct walk){ abi ? arch : NULL, space, &unwinder->rules, .interrupted = true };
	if (!walk->arch)
		return;
	load_registers(walk, event->attr.sample_regs_user, extras->user_registers.values);
	walk->stack = (struct stack_copy){ walk->registers.values[arch->sp], extras->stack,
					   arch->word_size };
	walk->address_mask = address_mask(arch, space);
}

static struct span chain_made(const struct unwinder *unwinder)
{
	return (struct span){ (const uint8_t *)unwinder->words,
			      unwinder->count * sizeof(*unwinder->words) };
}

const uint64_t *unwinder_stack_pointers(const struct unwinder *unwinder, struct span chain)
{
	return chain.data == (const uint8_t *)unwinder->words ? unwinder->stack_pointers : NULL;
}

enum chain_end unwinder_walk(struct unwinder *unwinder, struct walk *walk, struct span *callers)
{
	unwinder->count = 0;
	enum chain_end end =
		walk_copy(unwinder, walk, walk_rule(walk, walk_pc(walk), !walk->interrupted));
	*callers = (struct span){ (const uint8_t *)(unwinder->words + WORDS_OF_SAMPLED_FRAME),
				  (unwinder->count - WORDS_OF_SAMPLED_FRAME) * sizeof(uint64_t) };
	return end;
}

/**
 * The kernel copies upwards from the stack pointer, and may take no page fault. So it stops at a
 * page that is new, untouched or swapped out, however much was asked for.
 */
static bool is_copy_partial(const struct record *record, const struct sample_extras *extras)
{
	size_t other_fields = record->size - extras->user_state.size;
	return extras->stack.size < record->event->attr.sample_stack_user &&
	       extras->stack.size + other_fields < LARGEST_SURE_COPY;
}

/**
 * The CFI of hand-written code often ignores its pushes, and so leads to no caller. Returns the
 * rule that the epilogue gives for the sampled frame if that does lead to one, or else NULL.
 */
static const struct rule *replace_wrong_table(struct walk walk, const struct rule *wrong)
{
	if (wrong->kind != RULE_TABLE || wrong->is_go || walk.arch != &x86_64_architecture)
		return NULL;
	const struct rule *rule = rule_cache_infer(walk.rules, walk.space, walk_pc(&walk));
	return rule && step_by_inference(&walk, rule) == STEPPED ? rule : NULL;
}

void unwinder_unwind(struct unwinder *unwinder, const struct address_space *space, bool in_exec,
		     const struct sample_fields *fields, struct record *record)
{
	const struct sample_extras *extras = &fields->extras;
	uint64_t abi = extras->user_registers.abi;
	unsigned cpumode = record_cpumode(record);
	bool in_kernel = cpumode == PERF_RECORD_MISC_KERNEL;
	struct walk walk;
	unwinder_start_walk(unwinder, &walk, space, record->event, extras);
	// A chain that stands in for the sample's own is the kernel's only if nobody unwound it.
	if (!record->chain.size || record->chain_end != CHAIN_AS_RECORDED)
		record->chain = fields->chain;
	// The registers in a guest's sample are those of the host's thread.
	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (!walk.arch) {
		record->chain_end = abi ? CHAIN_UNKNOWN_ARCH : CHAIN_NO_USER_STACK;
		return;
	}
	if (!registers_have(&walk.registers, walk.arch->pc) ||
	    !registers_have(&walk.registers, walk.arch->sp)) {
		record->chain_end = CHAIN_BAD_RULE;
		return;
	}

	struct cursor chain = cursor_of(record->chain.data, record->chain.size, false);
	unwinder->count = 0;
	add_kernel_part(unwinder, &chain);
	if (in_kernel && !unwinder->count && fields->ip) {
		add_word(unwinder, PERF_CONTEXT_KERNEL);
		add_word(unwinder, fields->ip);
	}
	bool shortened = record->chain_end == CHAIN_SHORTENED;
	size_t kernel_count = unwinder->count;
	const struct rule *rule = walk_rule(&walk, walk_pc(&walk), false);
	enum chain_end end = add_user_part(unwinder, &walk, rule, in_kernel, in_exec, chain);
	if (unlikely(end == CHAIN_UNMAPPED || end == CHAIN_BAD_RULE) &&
	    unwinder->count == kernel_count + WORDS_OF_SAMPLED_FRAME) {
		unwinder_start_walk(unwinder, &walk, space, record->event, extras);
		if ((rule = replace_wrong_table(walk, rule))) {
			unwinder->count = kernel_count;
			end = add_user_part(unwinder, &walk, rule, in_kernel, in_exec, chain);
		}
	}
	if (end == CHAIN_COPY_ENDED && shortened)
		end = CHAIN_SHORTENED;
	else if (end == CHAIN_COPY_ENDED && is_copy_partial(record, extras))
		end = CHAIN_PAGE_ABSENT;
	record->chain_end = end;
	record->chain = chain_made(unwinder);
}

struct span unwinder_mend_leaf(struct unwinder *unwinder, const struct address_space *space,
			       const struct sample_fields *fields, const struct record *record)
{
	const struct span none = { 0 };
	struct walk walk;
	unwinder_start_walk(unwinder, &walk, space, record->event, &fields->extras);
	if (!walk.arch || walk.arch->fp == NO_SLOT || fields->chain.size >= sizeof(unwinder->words))
		return none;

	struct cursor rest = cursor_of(fields->chain.data, fields->chain.size, false);
	while (rest.left && cursor_u64(&rest) != PERF_CONTEXT_USER)
		continue;
	// A precise event has its registers from one moment and its chain from a later one.
	uint64_t pc = cursor_u64(&rest);
	if (rest.overrun || (record_cpumode(record) == PERF_RECORD_MISC_USER && pc != fields->ip) ||
	    (registers_have(&walk.registers, walk.arch->pc) && pc != walk_pc(&walk)))
		return none;
	registers_set(&walk.registers, walk.arch->pc, pc);

	size_t before = fields->chain.size - rest.left;
	struct cursor after_next = rest;
	uint32_t type = record->event->attr.type;
	bool may_be_at_probe = record_cpumode(record) != PERF_RECORD_MISC_USER ||
			       (type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_HARDWARE);
	uint64_t caller = skipped_leaf_caller(&walk, cursor_u64(&after_next) & walk.address_mask,
					      may_be_at_probe);
	if (!caller && (after_next.overrun || !leaf_has_extra_record(&walk)))
		return none;
	memcpy(unwinder->words, fields->chain.data, before);
	unwinder->count = before / sizeof(uint64_t);
	if (caller)
		add_word(unwinder, caller);
	else
		rest = after_next;
	memcpy(unwinder->words + unwinder->count, rest.at, rest.left);
	unwinder->count += rest.left / sizeof(uint64_t);
	return chain_made(unwinder);
}
