/**
 * @file
 * What the packed fields of a sample mean, in words: branches, data sources, transactions and
 * registers. Words are NULL or empty where the hardware did not say.
 */
#pragma once

#include "base/compiler.h"

struct branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_transaction, aborted;
	uint16_t cycles; // or 0
	const char *type, *speculation, *privilege;
};

enum {
	BRANCH_SIZE = 24
};

struct branch branch_decode(const uint8_t *entry, bool big_endian);

/** Such as "L1 or L2 miss, walker". */
struct words {
	char text[160];
};

struct data_source {
	struct words operation, level, snoop, tlb, blocked;
	const char *hops;
	int hit, locked; // 1 or 0, or -1 if unknown
};

void data_source_decode(uint64_t bits, struct data_source *source);

struct words transaction_words(uint64_t bits);

/** The names of the registers of an architecture, by their bit in an attr's mask. */
struct register_names {
	char of[64][12];
};

/** `arch` is as `uname -m` has it, or NULL. A register without a name has its number. */
void register_names_init(struct register_names *names, const char *arch);
