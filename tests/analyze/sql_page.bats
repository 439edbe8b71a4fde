#!/usr/bin/env bats
# The queries that docs/sql.md shows.

load ../support/common

@test "every query in docs/sql.md gives rows, from a trace and in the sqlite3 shell" {
	needs sqlite3
	needs_recording
	workload questions.c
	xrec -e cpu-clock:u,page-faults:u -d --off-cpu -F 2000 -- sh -c './questions; :'
	xconv trace.xtr -o trace.db
	awk '/^```sql/ { file = "query" ++n ".sql"; next } /^```/ { file = "" } file { print >file }' "$ROOT/docs/sql.md"
	queries=(query*.sql)
	between 15 ${#queries[@]} 99
	for query in "${queries[@]}"; do
		cat "$query"
		rows=$(sqlite3 -bail -json trace.db <"$query" | grep -c '}')
		between 1 "$rows" 1e9
		same "$(xrep sql "$query" --format json | grep -c '}')" "$rows"
	done
}

@test "the times of gaps are by each input's own clock" {
	needs sqlite3
	known_trace >a.xtr
	xconv a.xtr a.xtr -o both.db
	sqlite3 both.db 'UPDATE traces SET wall_offset = id * 3600e9'
	awk '/longest gaps/ { found = 1 } found && /^```/ { if (n++) exit; next } n' "$ROOT/docs/sql.md" |
		sed 's/LIMIT 10//' >gaps.sql
	same "$(sqlite3 both.db <gaps.sql | grep -oE '..:..:.*' | sort | uniq -c | xargs)" "10 01:00:00.000 10 02:00:00.000"
}
