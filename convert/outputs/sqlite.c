#include "convert/outputs/sqlite.h"

#include "base/file.h"
#include "convert/writers.h"

// Nobody else sees the file before it is whole, so it needs neither a journal nor locks.
static const char settings[] = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
			       "PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;"
			       "PRAGMA cache_size = 32;";

static const char indexes[] = "CREATE INDEX samples_by_time ON samples (time);"
			      "CREATE INDEX samples_by_thread ON samples (thread_id);"
			      "CREATE INDEX samples_by_stack ON samples (stack_id);"
			      "CREATE INDEX stacks_by_parent ON stacks (parent_id);"
			      "CREATE INDEX stacks_by_frame ON stacks (frame_id);"
			      "CREATE INDEX frames_by_symbol ON frames (symbol_id);"
			      "CREATE INDEX symbols_by_name ON symbols (name);"
			      "ANALYZE;";

struct error *sqlite_fill(struct conversion *c, sqlite3 *db)
{
	struct error *err = sqlite_create_schema(db);
	if (!err) {
		struct row_sink *sink = sqlite_sink_create(db, NULL, NULL);
		struct error *unread = conversion_fill(c, sink);
		err = sqlite_sink_finish(sink);
		if (unread)
			return error_first(unread, err);
	}
	if (!err && c->options->index)
		err = sqlite_run(db, indexes);
	return error_prefix(err, "cannot write %s", c->file.name);
}

static struct error *fill_file(struct conversion *c, const char *path, database_filler *fill)
{
	// A relative name could pass for a URI.
	AUTO_FREE char *plain = mem_printf("%s%s", *path == '/' ? "" : "./", path);
	sqlite3 *db;
	struct error *err = sqlite_open(plain, &db) ? sqlite_error(db) : sqlite_run(db, settings);
	err = error_prefix(err, "cannot write %s", c->file.name) ?: fill(c, db);
	sqlite3_close(db);
	return err;
}

struct error *sqlite_output(struct conversion *c, database_filler *fill)
{
	if (c->file.temporary) {
		TRY(fill_file(c, c->file.temporary, fill));
		// What a database of the same name left behind would be replayed into this one.
		static const char *const leftovers[] = { "-wal", "-shm", "-journal" };
		for (size_t i = 0; i < ARRAY_SIZE(leftovers); i++) {
			AUTO_FREE char *path = mem_printf("%s%s", c->file.path, leftovers[i]);
			unlink(path);
		}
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
