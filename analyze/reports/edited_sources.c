#include "analyze/reports/edited_sources.h"

#include <sys/stat.h>

#include "analyze/reports/disassembly.h"

/** In milliseconds since the Unix epoch, or 0 if there is no such file. */
static double modified_at(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return 0;
	return 1e3 * status.st_mtim.tv_sec + (double)(status.st_mtim.tv_nsec / NS_PER_MS);
}

/** Or 0, unless that very build is at hand. */
static double built_at(const struct analysis *analysis, const struct result *uses, size_t row)
{
	const char *path = result_text(uses, row, "path") ?: "";
	CLEANUP(disassembly_destroy_at) struct disassembly *binary = NULL;
	error_destroy(disassembly_create(path, result_text(uses, row, "build_id") ?: "",
					 &analysis->options.profile.search, &binary));
	return binary ? modified_at(disassembly_path(binary)) : 0;
}

void edited_sources_find(struct analysis *analysis, const struct result *uses,
			 struct string_pool *edited)
{
	for (size_t row = 0; row < result_rows(uses); row++) {
		const char *file = result_text(uses, row, "file") ?: "";
		double saved = modified_at(file);
		if (!saved || string_pool_find(edited, file))
			continue;
		double recorded = result_real(uses, row, "recorded_ms")
					  ?: modified_at(analysis->inputs.items[0]);
		double built = built_at(analysis, uses, row);
		const char *since = built && saved > built	   ? "its binary"
				    : recorded && saved > recorded ? "the recording"
								   : NULL;
		if (since)
			notes_add(
				&analysis->notes,
				"%s is newer than %s, so its text is left out; if it is unchanged, add --trust-source",
				string_pool_intern(edited, file), since);
	}
}
