#!/usr/bin/env bats
# What earlier releases stored still reads the same.

load ../support/common

@test "a version 1 trace gives its samples and stacks" {
	cd "$ROOT/testdata/v1"
	xrep sql --format csv - wordfreq.xtr <samples.sql | diff - samples.csv
	xconv wordfreq.xtr --event cpu-clock --to folded -o - | diff - wordfreq.folded
}

@test "a version 1 database gives the same samples and reports as its trace" {
	cd "$ROOT/testdata/v1"
	xrep sql --format csv - wordfreq.db <samples.sql | diff - samples.csv
	for report in top tree threads mem "top --time +0.1,+0.2"; do
		# shellcheck disable=SC2086
		same "$(xrep $report wordfreq.db)" "$(xrep $report wordfreq.xtr)"
	done
	holds "$(xrep top wordfreq.db)" find_entry
}

@test "waits and calls of version 1 give the same reports, under a filter too" {
	cd "$ROOT/testdata/v1"
	for input in naps.xtr naps.db "naps.db --comm naps"; do
		for report in waits sched syscalls calls; do
			# shellcheck disable=SC2086
			xrep $report --format csv $input
		done | diff - naps.csv
	done
	for report in waits sched syscalls calls; do
		same "$(xrep $report --time +0.01,+0.03 naps.db)" "$(xrep $report --time +0.01,+0.03 naps.xtr)"
	done
}

@test "a run of version 1 is on the CPU that it left, and is split where its thread is renamed" {
	needs sqlite3
	cp "$ROOT"/testdata/v1/naps.{db,xtr} .
	runs='SELECT start_time, duration, cpu FROM runs ORDER BY 1'
	same "$(xrep sql "$runs" naps.db)" "$(xrep sql "$runs" naps.xtr)"
	sqlite3 naps.db "INSERT INTO comms SELECT NULL, id, 'late', end_time - 700, 0 FROM threads"
	same "$(xrep sql --format csv --comm late 'SELECT running FROM thread_times' naps.db | tail -1)" 700
}

@test "a version 1 database keeps its user's own tables, and converts to a current one" {
	needs sqlite3
	cp "$ROOT/testdata/v1/naps.db" old.db
	sqlite3 old.db 'CREATE TABLE notes (a); INSERT INTO notes VALUES (7)'
	same "$(xrep sql --format csv 'SELECT a FROM notes' old.db | tail -1)" 7
	xconv old.db -o new.db
	for table in $(sqlite3 old.db "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'notes'"); do
		same "$table $(sqlite3 new.db "SELECT count(*) FROM $table")" "$table $(sqlite3 old.db "SELECT count(*) FROM $table")"
	done
}
