#include "resolve/unwind/go_frames.h"

bool go_draft_rule(const struct go_frame *frame, const struct architecture *arch,
		   struct rule *draft)
{
	if (frame->is_outermost) {
		draft->kind = RULE_ROOT;
		return true;
	}
	if (frame->moves_stack)
		return false;
	// Where a call pushes its return address, the size leaves that out.
	int64_t size = (int64_t)frame->size + (arch->lr == NO_SLOT ? arch->word_size : 0);
	int64_t below_cfa = arch->lr == NO_SLOT ? arch->word_size : size;
	draft->kind = RULE_TABLE;
	draft->keeps_record = frame->size;
	draft->cfa = (struct register_location){ .base = arch->sp, .offset = size };
	draft->count = 1;
	draft->saved[0] =
		size ? (struct register_location){ arch->pc, BASE_CFA, true, .offset = -below_cfa }
		     : (struct register_location){ arch->pc, arch->lr };
	return true;
}
