/**
 * @file
 * The rule for each address that has been met. One thread per cache.
 *
 * A rule is made once for each binary and exact address, whichever process maps it. In front of
 * that, a direct-mapped cache by run-time address answers most lookups without the maps.
 * Rules last until their binary is forgotten. A zeroed cache is empty.
 */
#pragma once

#include "base/id_table.h"
#include "resolve/tasks/address_space.h"
#include "resolve/unwind/tables.h"

enum {
	RECENT_RULE_BITS = 12
};

struct rule_cache {
	struct recent_rule {
		uint64_t address;
		uint64_t context; // the address space's version, and how the address was meant
		const struct rule *rule;
	} recent[1 << RECENT_RULE_BITS];
	struct id_table binaries; // of struct binary_rules
	struct arena arena;	  // for drafts

	struct epilogue_finder *epilogues; // made on first use
	struct hash_map framed;		   // addresses in generated code that gave no rule
};

void rule_cache_deinit(struct rule_cache *cache);

/** For a binary that no address space has any more. */
void rule_cache_forget(struct rule_cache *cache, const struct binary *binary);

const struct rule *rule_cache_find_mapped(struct rule_cache *cache,
					  const struct address_space *space,
					  const struct architecture *arch, uint64_t address,
					  bool is_return);

/** What the epilogue says of a sampled x86-64 address, whatever its table does. Or NULL. */
const struct rule *rule_cache_infer(struct rule_cache *cache, const struct address_space *space,
				    uint64_t address);

/**
 * Drafts the rule of generated x86-64 code that leaves the frame pointer alone, or returns false.
 * Such code can be replaced at any time, so only a failure is remembered.
 */
bool rule_cache_draft_frameless(struct rule_cache *cache, const struct address_space *space,
				uint64_t address, bool is_return, struct rule *draft);

/** Two bits that tell apart the rules of one address. */
static inline unsigned rule_variant(const struct architecture *arch, bool is_return)
{
	return (arch->word_size == 4) << 1 | is_return;
}

static inline const struct rule *rule_cache_find(struct rule_cache *cache,
						 const struct address_space *space,
						 const struct architecture *arch, uint64_t address,
						 bool is_return)
{
	uint64_t context = space->version << 2 | rule_variant(arch, is_return);
	struct recent_rule *recent = &cache->recent[hash_top_bits(address, RECENT_RULE_BITS)];
	if (unlikely(recent->address != address || recent->context != context || !recent->rule))
		*recent = (struct recent_rule){ address, context,
						rule_cache_find_mapped(cache, space, arch, address,
								       is_return) };
	return recent->rule;
}
