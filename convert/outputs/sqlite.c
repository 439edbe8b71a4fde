#include "convert/outputs/sqlite.h"

#include "base/file.h"
#include "convert/writers.h"

// Nobody else sees the file before it is whole, so it needs neither a journal nor locks.
static const char settings[] = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
			       "PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;"
			       "PRAGMA cache_size = 32;";

static const char indexes[] = "CREATE INDEX IF NOT EXISTS samples_by_time ON samples (time);"
			      "CREATE INDEX IF NOT EXISTS samples_by_thread ON samples (thread_id);"
			      "CREATE INDEX IF NOT EXISTS samples_by_stack ON samples (stack_id);"
			      "CREATE INDEX IF NOT EXISTS stacks_by_parent ON stacks (parent_id);"
			      "CREATE INDEX IF NOT EXISTS stacks_by_frame ON stacks (frame_id);"
			      "CREATE INDEX IF NOT EXISTS frames_by_symbol ON frames (symbol_id);"
			      "CREATE INDEX IF NOT EXISTS symbols_by_name ON symbols (name);";

struct error *sqlite_add_indexes(sqlite3 *db)
{
	return sqlite_run(db, indexes);
}

/** Returns a failure to write, and leaves one to read in `unread`. */
static struct error *fill_tables(struct conversion *c, sqlite3 *db, struct error **unread)
{
	TRY(sqlite_create_schema(db));
	struct row_sink *sink = sqlite_sink_create(db, NULL, NULL);
	*unread = conversion_fill(c, sink);
	return sqlite_sink_finish(sink);
}

struct error *sqlite_fill(struct conversion *c, sqlite3 *db)
{
	struct error *unread = NULL, *err = fill_tables(c, db, &unread);
	if (!err && !unread && c->options->index)
		err = sqlite_add_indexes(db) ?: sqlite_run(db, "ANALYZE");
	return error_first(unread, error_prefix(err, "cannot write %s", c->file.name));
}

struct error *sqlite_fill_scratch(struct conversion *c, sqlite3 *db)
{
	struct error *unread = NULL, *err = fill_tables(c, db, &unread);
	return error_first(unread, sqlite_scratch_error(err));
}

struct error *sqlite_open_file(const char *path, sqlite3 **db)
{
	// A relative name could pass for a URI.
	AUTO_FREE char *plain = mem_printf("%s%s", *path == '/' ? "" : "./", path);
	return sqlite_open(plain, db) ? sqlite_error(*db) : NULL;
}

void sqlite_remove_journals(const char *path)
{
	static const char *const endings[] = { "-wal", "-shm", "-journal" };
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		AUTO_FREE char *journal = mem_printf("%s%s", path, endings[i]);
		unlink(journal);
	}
}

static struct error *fill_file(struct conversion *c, const char *path, database_filler *fill)
{
	sqlite3 *db;
	struct error *err = sqlite_open_file(path, &db) ?: sqlite_run(db, settings);
	err = error_prefix(err, "cannot write %s", c->file.name) ?: fill(c, db);
	sqlite3_close(db);
	return err;
}

struct error *sqlite_output(struct conversion *c, database_filler *fill)
{
	if (c->file.temporary) {
		TRY(fill_file(c, c->file.temporary, fill));
		sqlite_remove_journals(c->file.path);
		return NULL;
	}
	// SQLite needs a file with a name.
	CLEANUP(output_file_deinit) struct output_file scratch = { 0 };
	TRY(output_file_open_scratch(&scratch));
	return fill_file(c, scratch.temporary, fill) ?: stream_add_file(&c->stream, scratch.fd);
}

struct error *sqlite_write(struct conversion *c)
{
	return sqlite_output(c, sqlite_fill);
}
