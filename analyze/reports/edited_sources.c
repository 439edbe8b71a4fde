#include "analyze/reports/edited_sources.h"

#include <fcntl.h>
#include <md5.h>
#include <sys/stat.h>

#include "analyze/reports/recorded_binary.h"
#include "base/file.h"
#include "base/mapped_file.h"
#include "resolve/symbols/dwarf/line_table.h"

/** In milliseconds since the Unix epoch, or 0 if there is no such file. */
static double modified_at(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return 0;
	long whole_ms = status.st_mtim.tv_nsec / NS_PER_MS;
	return 1e3 * status.st_mtim.tv_sec + whole_ms;
}

/** What a binary tells of its sources. */
struct build {
	struct recorded_binary files;
	struct dwarf_sections sections; // empty unless their checksums are to be trusted
	double time;			// or 0
};

static void build_init(struct build *build, const char *path, const char *build_id,
		       const struct binary_search *search)
{
	recorded_binary_init(&build->files, path, build_id, search);
	const struct elf_image *image = binary_image(build->files.binary);
	build->time = image ? modified_at(image->path) : 0;
	build->sections = (struct dwarf_sections){ 0 };
	if (!image || !image->has_dwarf)
		image = binary_debug_image(build->files.binary);
	// Without a build id, the binary may have been built again from the edited file.
	if (image && *build_id)
		error_destroy(
			dwarf_sections_init(&build->sections, image, DWARF_MAIN)
				?: dwarf_sections_load(&build->sections,
						       DEBUG_ENTRY_SECTIONS | BIT(DEBUG_LINE)));
}

static void build_deinit(struct build *build)
{
	dwarf_sections_deinit(&build->sections);
	recorded_binary_deinit(&build->files);
}

/** A file that cannot be read has no text to show, and so passes. */
static bool differs_from(const char *file, const uint8_t md5[MD5_DIGEST_LENGTH])
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, file, 0);
	struct mapped_file text;
	CLEANUP(error_destroy_at) struct error *err = NULL;
	if (fd < 0 || (err = mapped_file_init(&text, fd)))
		return false;
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5_CTX context;
	MD5Init(&context);
	MD5Update(&context, text.bytes.data, text.bytes.size);
	MD5Final(digest, &context);
	mapped_file_deinit(&text);
	return memcmp(digest, md5, MD5_DIGEST_LENGTH) != 0;
}

/** Returns what is wrong with the file, or NULL. */
static const char *judge(const char *file, const struct build *build, double recorded)
{
	double saved = modified_at(file);
	const uint8_t *md5 = saved ? line_tables_find_md5(&build->sections, file) : NULL;
	if (md5)
		return differs_from(file, md5) ? "has changed since it was compiled" : NULL;
	if (build->time && saved > build->time)
		return "is newer than its binary";
	return recorded && saved > recorded ? "is newer than the recording" : NULL;
}

static const char *text_at(const struct result *uses, size_t row, const char *column)
{
	return result_text(uses, row, column) ?: "";
}

void edited_sources_find(struct analysis *analysis, const struct result *uses,
			 struct string_pool *edited)
{
	for (size_t row = 0; row < result_rows(uses);) {
		const char *path = text_at(uses, row, "path"), *id = text_at(uses, row, "build_id");
		double recorded = result_real(uses, row, "recorded_ms")
					  ?: modified_at(analysis->inputs.items[0]);
		CLEANUP(build_deinit) struct build build;
		build_init(&build, path, id, &analysis->options.profile.search);
		for (; row < result_rows(uses) && !strcmp(text_at(uses, row, "path"), path) &&
		       !strcmp(text_at(uses, row, "build_id"), id);
		     row++) {
			const char *file = text_at(uses, row, "file");
			const char *fault = judge(file, &build, recorded);
			if (fault && !string_pool_find(edited, file))
				notes_add(
					&analysis->notes,
					"%s %s, so its text is left out; --trust-source shows it anyway",
					string_pool_intern(edited, file), fault);
		}
	}
}
