#include "kernel/sample_words.h"

#include <stdio.h>

#include "base/text.h"

#define WORD_AT(words, index) ((index) < ARRAY_SIZE(words) ? (words)[index] : NULL)

static unsigned bits_at(uint64_t word, unsigned shift, unsigned width)
{
	return word >> shift & (BIT(width) - 1);
}

/** A big-endian compiler lays out C bit fields from the top of the word. */
static unsigned bit_field(uint64_t word, bool big_endian, unsigned shift, unsigned width)
{
	return bits_at(word, big_endian ? 64 - shift - width : shift, width);
}

struct branch branch_decode(const uint8_t *entry, bool big_endian)
{
	static const char *const types[] = {
		NULL, "conditional", "jump", "indirect jump", "call", "indirect call", "return",
		"system call", "system call return", "conditional call", "conditional return",
		"exception return", "interrupt", "system error", "not in transaction",
		// Type 15 stands for these, which another field tells apart.
		"alignment fault", "data fault", "instruction fault", "architecture 1",
		"architecture 2", "architecture 3", "architecture 4", "architecture 5"
	};
	static const char *const speculations[] = { NULL, "wrong path", "not speculative",
						    "correct path" };
	static const char *const privileges[] = { NULL, "user", "kernel", "hypervisor" };
	uint64_t flags = load_u64(entry + 16, big_endian);
	unsigned type = bit_field(flags, big_endian, 20, 4);
	if (type == 15)
		type += bit_field(flags, big_endian, 26, 4);
	return (struct branch){
		.from = load_u64(entry, big_endian),
		.to = load_u64(entry + 8, big_endian),
		.mispredicted = bit_field(flags, big_endian, 0, 1),
		.predicted = bit_field(flags, big_endian, 1, 1),
		.in_transaction = bit_field(flags, big_endian, 2, 1),
		.aborted = bit_field(flags, big_endian, 3, 1),
		.cycles = bit_field(flags, big_endian, 4, 16),
		.type = WORD_AT(types, type),
		.speculation = speculations[bit_field(flags, big_endian, 24, 2)],
		.privilege = WORD_AT(privileges, bit_field(flags, big_endian, 30, 3)),
	};
}

static void append(struct words *words, const char *text)
{
	size_t used = strlen(words->text);
	snprintf(words->text + used, sizeof(words->text) - used, "%s", text);
}

static void add_word(struct words *words, const char *separator, const char *word)
{
	append(words, *words->text ? separator : "");
	append(words, word);
}

/** Adds the word of each bit that is set. The list ends in NULL. */
static void add_flags(struct words *words, uint64_t bits, const char *separator,
		      const char *const *names)
{
	for (; *names; names++, bits >>= 1)
		if (bits & 1)
			add_word(words, separator, *names);
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/** Newer kernels give a level's number, older ones a bit for each level, and some give both. */
static void decode_level(uint64_t bits, struct data_source *source)
{
	static const char *const numbered[] = {
		NULL,  "L1",	   "L2",  "L3",	 "L4",	  "L2 MHB", "memory-side cache",
		"L0",  "uncached", "CXL", "I/O", "cache", "LFB",    "RAM",
		"PMEM"
	};
	static const char *const hops[] = { NULL, "core", "node", "socket", "board" };
	const char *level = WORD_AT(numbered, bits_at(bits, 33, 4));
	if (level && bits & BIT(37))
		append(&source->level, "remote ");
	if (level)
		append(&source->level, level);
	else
		add_flags(&source->level, bits >> 8, " or ",
			  NAMES("L1", "LFB", "L2", "L3", "RAM", "remote RAM", "remote RAM (2 hops)",
				"remote cache", "remote cache (2 hops)", "I/O", "uncached"));
	source->hit = bits & BIT(6) ? 1 : bits & BIT(7) ? 0 : -1;
	source->hops = WORD_AT(hops, bits_at(bits, 43, 3));
}

/* Each part of perf_mem_data_src starts with a bit for "not available", which has no word. */
void data_source_decode(uint64_t bits, struct data_source *source)
{
	*source = (struct data_source){ 0 };
	add_flags(&source->operation, bits >> 1, ", ",
		  NAMES("load", "store", "prefetch", "execute"));
	decode_level(bits, source);
	add_flags(&source->snoop, bits >> 20, ", ", NAMES("none", "hit", "miss", "hit modified"));
	add_flags(&source->snoop, bits >> 38, ", ", NAMES("forward", "peer"));
	source->locked = bits & BIT(25) ? 1 : bits & BIT(24) || !bits ? -1 : 0;

	add_flags(&source->tlb, bits >> 29, " or ", NAMES("L1", "L2"));
	add_flags(&source->tlb, bits >> 27, " ", NAMES("hit", "miss"));
	add_flags(&source->tlb, bits >> 31, ", ", NAMES("walker", "fault"));
	add_flags(&source->blocked, bits >> 41, ", ", NAMES("data", "address"));
}

struct words transaction_words(uint64_t bits)
{
	struct words words = { 0 };
	add_flags(&words, bits, ", ",
		  NAMES("elision", "transaction", "synchronous", "asynchronous", "retry",
			"conflict", "write capacity", "read capacity"));
	return words;
}

void register_names_init(struct register_names *names, const char *arch)
{
	// "r8-15" stands for r8 to r15.
	static const char x86[] = "ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8-15";
	static const char arm64[] = "x0-29 lr sp pc";
	static const struct {
		const char *arch_prefix, *registers;
	} known[] = {
		{ "x86", x86 },
		{ "i386", x86 },
		{ "i586", x86 },
		{ "i686", x86 },
		{ "aarch64", arm64 },
		{ "arm64", arm64 },
		{ "arm", "r0-10 fp ip sp lr pc" },
		{ "ppc", "r0-31 nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra" },
		{ "riscv", "pc ra sp gp tp t0-2 s0-1 a0-7 s2-11 t3-6" },
		{ "s390", "r0-15 fp0-15 mask pc" },
		{ "loongarch", "pc r1-31" },
	};
	const char *at = "";
	for (size_t i = 0; arch && !*at && i < ARRAY_SIZE(known); i++)
		if (text_starts_with(arch, known[i].arch_prefix))
			at = known[i].registers;

	unsigned bit = 0;
	for (; *at; at += *at == ' ') {
		int length = strcspn(at, " "), stem = strcspn(at, "0123456789");
		if (!memchr(at, '-', length)) {
			snprintf(names->of[bit++], sizeof(*names->of), "%.*s", length, at);
		} else {
			char *dash;
			long first = strtol(at + stem, &dash, 10),
			     last = strtol(dash + 1, NULL, 10);
			for (long n = first; n <= last; n++)
				snprintf(names->of[bit++], sizeof(*names->of), "%.*s%hhu", stem, at,
					 (uint8_t)n);
		}
		at += length;
	}
	for (; bit < ARRAY_SIZE(names->of); bit++)
		snprintf(names->of[bit], sizeof(*names->of), "%u", bit);
}
