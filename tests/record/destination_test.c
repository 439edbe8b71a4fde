#include "record/destination.h"

#include <fcntl.h>

#include "base/file.h"
#include "tests/support/unit.h"

/* Together more than the backup holds. */
enum {
	PIECE = 1 << 20,
	PIECES = 17,
};

struct fixture {
	char *folder, *path;
	struct destination destination;
	struct buffer bytes;
};

static void write_large_trace(struct fixture *f)
{
	*f = (struct fixture){ .folder = mem_printf("%s/xtr-test-XXXXXX", file_scratch_folder()) };
	assert_non_null(mkdtemp(f->folder));
	f->path = mem_printf("%s/t.xtr", f->folder);
	assert_ok(destination_open(&f->destination, f->path));
	assert_ok(destination_publish(&f->destination));
	for (uint64_t seed = 1; f->bytes.size < (size_t)PIECES * PIECE;)
		buffer_add_u64(&f->bytes, random_next(&seed), false);
	for (size_t at = 0; at < f->bytes.size; at += PIECE)
		assert_ok(destination_write(&f->destination,
					    (struct span){ f->bytes.data + at, PIECE }));
	assert_ok(destination_finish(&f->destination));
}

static void fixture_deinit(struct fixture *f)
{
	destination_deinit(&f->destination);
	unlink(f->path);
	assert_int_equal(rmdir(f->folder), 0);
	free(f->folder);
	free(f->path);
	buffer_deinit(&f->bytes);
}

TEST(a_large_trace_that_is_deleted_is_written_again)
{
	struct fixture f;
	write_large_trace(&f);
	unlink(f.path);
	assert_ok(destination_confirm(&f.destination));
	AUTO_CLOSE int fd = open(f.path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER found = { 0 };
	assert_true(file_read_all(fd, &found));
	assert_int_equal(found.size, f.bytes.size);
	assert_memory_equal(found.data, f.bytes.data, found.size);
	fixture_deinit(&f);
}

TEST(a_large_trace_that_is_truncated_is_reported_lost)
{
	struct fixture f;
	write_large_trace(&f);
	assert_int_equal(truncate(f.path, PIECE), 0);
	assert_fails(destination_confirm(&f.destination), "the trace is lost");
	fixture_deinit(&f);
}

RUN_TESTS(cmocka_unit_test(a_large_trace_that_is_deleted_is_written_again),
	  cmocka_unit_test(a_large_trace_that_is_truncated_is_reported_lost))
