#include "analyze/notes.h"

#include "profile/tables/import.h"

void notes_add(struct notes *notes, const char *format, ...)
{
	vector_push(&notes->lines, FORMAT_ARGUMENTS(format));
}

void notes_add_damage(struct notes *notes, const char *input, const char *damage)
{
	notes->damaged = true;
	notes_add(notes, "%s is incomplete: %s", input, damage);
}

void notes_add_caveats(struct notes *notes, const struct profile *profile)
{
	findings_gather(&notes->findings, profile);
	private_paths_add_profile(&notes->paths, profile);
	notes->damaged |= profile_is_damaged(profile);
}

struct error *notes_add_stored_caveats(struct notes *notes, sqlite3 *db)
{
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	TRY(profile_import_caveats(&profile, db));
	notes_add_caveats(notes, &profile);
	return NULL;
}

void notes_list(const struct notes *notes, caveat_list *lines)
{
	findings_describe(lines, &notes->findings);
	vector_for_each(line, &notes->lines)
		vector_push(lines, mem_strdup(*line));
}

void notes_deinit(struct notes *notes)
{
	findings_deinit(&notes->findings);
	caveats_deinit(&notes->lines);
	private_paths_deinit(&notes->paths);
}
