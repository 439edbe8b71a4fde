/**
 * @file
 * What a reader should know before trusting a profile, in the words that every output uses.
 */
#pragma once

#include "profile/model/profile.h"

/** Sentences without their full stops. */
typedef VECTOR(char *) caveat_list;

/** Needs only the tables that caveats_need() names. */
void caveats_list(caveat_list *caveats, const struct profile *profile);
void caveats_deinit(caveat_list *caveats);

enum finding_kind {
	FINDING_OTHER, // each is told
	FINDING_GAPS,
	FINDING_LOSS,
	FINDING_THROTTLING,
	FINDING_USER_ONLY,
	FINDING_UNSAMPLED,
	FINDING_UNTIMED,
	FINDING_TRUNCATION,
	FINDING_KINDS,
};

/** A caveat on one input. */
struct finding {
	enum finding_kind kind;
	double severity; // ranks those of one kind
	char *text;
};

typedef VECTOR(struct finding) finding_list;

/** The first half of caveats_list(), for inputs that are not read into one profile. */
void findings_gather(finding_list *findings, const struct profile *profile);
/** Of a kind that more than two inputs have, it gives only the worst, and their number. */
void findings_describe(caveat_list *caveats, const finding_list *findings);
void findings_deinit(finding_list *findings);

bool caveats_need(enum table_id table);

/** Whether any input was cut short or damaged. */
bool profile_is_damaged(const struct profile *profile);

/** A clause that tells users of throttling, and of what helps. The caller frees it. */
char *throttles_describe(uint64_t count);

/** What could explain CPU time that was not sampled. */
struct unsampled_causes {
	bool user_only;
	bool dropped; // samples were lost or throttled
	uint64_t exits;
	uint64_t cpu_clock_period_ns; // if the clock was on the CPUs, and not on the tasks; else 0
};

/** A clause on such time in one trace, or NULL if there is little. The caller frees it. */
char *unsampled_describe(const struct program_time *programs, size_t count,
			 struct unsampled_causes causes);
