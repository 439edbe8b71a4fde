#include "format/database_journal.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/file.h"

/*
 * As "The Rollback Journal" in SQLite's file format has it. Each segment starts a sector, and is a
 * header of one sector followed by records: a page's number, its old content, and a checksum.
 */
#define JOURNAL_MAGIC "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"

enum {
	RECORD_COUNT_AT = 8,
	NONCE_AT = 12,
	SECTOR_SIZE_AT = 20,
	PAGE_SIZE_AT = 24,
	HEADER_SIZE = 28,
	CHECKSUM_STRIDE = 200,
};

static bool has_segment_at(struct span journal, uint64_t offset)
{
	return offset + HEADER_SIZE <= journal.size &&
	       !memcmp(journal.data + offset, JOURNAL_MAGIC, strlen(JOURNAL_MAGIC));
}

static uint32_t page_checksum(uint32_t nonce, const uint8_t *page, int64_t size)
{
	for (int64_t at = size - CHECKSUM_STRIDE; at > 0; at -= CHECKSUM_STRIDE)
		nonce += page[at];
	return nonce;
}

/** A record that is not whole ends the journal: its page had not been replaced yet. */
static void roll_back(uint8_t *database, size_t size, struct span journal)
{
	uint64_t sector = load_u32(journal.data + SECTOR_SIZE_AT, true),
		 page_size = load_u32(journal.data + PAGE_SIZE_AT, true),
		 record_size = page_size + 2 * sizeof(uint32_t);
	for (uint64_t at = 0; sector && has_segment_at(journal, at);
	     at = (at + sector - 1) / sector * sector) {
		uint32_t left = load_u32(journal.data + at + RECORD_COUNT_AT, true),
			 nonce = load_u32(journal.data + at + NONCE_AT, true);
		for (at += sector; left; left--, at += record_size) {
			if (at + record_size > journal.size)
				return;
			const uint8_t *page = journal.data + at + sizeof(uint32_t);
			uint64_t number = load_u32(journal.data + at, true);
			if (!number || load_u32(page + page_size, true) !=
					       page_checksum(nonce, page, page_size))
				return;
			if (number * page_size <= size)
				memcpy(database + (number - 1) * page_size, page, page_size);
		}
	}
}

struct error *database_map_committed(struct mapped_file *file, int fd, const char *path)
{
	// It conflicts with SQLite's own locks. Where there are none, there is no such writer.
	TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &(struct flock){ .l_type = F_RDLCK }));
	mapped_file_deinit(file);
	TRY(mapped_file_init(file, fd));

	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *name = mem_printf("%s-journal", real ?: path);
	AUTO_CLOSE int journal_fd = file_open_regular(AT_FDCWD, name, 0);
	if (journal_fd < 0)
		return errno == EACCES ? error_errno("cannot open %s", name) : NULL;
	CLEANUP(mapped_file_deinit) struct mapped_file journal = { 0 };
	TRY(error_prefix(mapped_file_init(&journal, journal_fd), "%s", name));
	if (!has_segment_at(journal.bytes, 0))
		return NULL;
	uint8_t *bytes = (uint8_t *)file->bytes.data;
	if (mprotect(bytes, file->bytes.size, PROT_READ | PROT_WRITE))
		return error_errno("cannot undo the unfinished transaction in %s", name);
	roll_back(bytes, file->bytes.size, journal.bytes);
	return NULL;
}
