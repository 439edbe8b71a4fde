#include "profile/tables/sqlite_connection.h"

#include "base/buffer.h"
#include "schemas/table.h"

struct error *sqlite_error(sqlite3 *db)
{
	int code = sqlite3_errcode(db) & 0xff, number = sqlite3_system_errno(db);
	if (code == SQLITE_NOMEM)
		mem_exhausted();
	// A failed commit leaves its cause only with the file.
	if (code == SQLITE_IOERR && !number)
		sqlite3_file_control(db, NULL, SQLITE_FCNTL_LAST_ERRNO, &number);
	bool is_system = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number;
	return error_new(code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? ERR_CORRUPT : ERR_SYSTEM,
			 "%s", is_system ? strerror(number) : sqlite3_errmsg(db));
}

struct error *sqlite_run(sqlite3 *db, const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL : sqlite_error(db);
}

int sqlite_open(const char *path, sqlite3 **db)
{
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
	return sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
}

sqlite3 *sqlite_open_scratch(void)
{
	sqlite3 *db;
	if (sqlite_open("", &db) ||
	    sqlite3_exec(db, "PRAGMA cache_size = -32768; PRAGMA journal_mode = OFF", NULL, NULL,
			 NULL))
		mem_exhausted();
	return db;
}

struct error *sqlite_scratch_error(struct error *err)
{
	return err ? error_hint(
			     error_prefix(err, "cannot write a scratch database"),
			     "it goes in TMPDIR, or else /var/tmp; set TMPDIR to a folder with more room")
		   : NULL;
}

struct error *sqlite_create_schema(sqlite3 *db)
{
	AUTO_BUFFER sql = { 0 };
	buffer_printf(&sql, "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;",
		      SCHEMA_APPLICATION_ID, SCHEMA_VERSION);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		buffer_add_text(&sql, schema_tables[i].create_sql);
	buffer_printf(&sql, "%s COMMIT", schema_views);
	return sqlite_run(db, buffer_text(&sql));
}
