#!/usr/bin/env bats
# A database answers as its trace does, and is not trusted.

load ../support/common
load reports

# agree TRACE DATABASE ARGUMENT...
agree() {
	local wanted
	wanted=$(xrep "${@:3}" --format csv "$1")
	same "$(xrep "${@:3}" --format csv "$2")" "$wanted"
	[[ $wanted == *$'\n'* ]]
}

# tampered SQL: makes x.db, and runs the statements on it.
tampered() {
	needs sqlite3
	[[ -e good.db ]] || { busy_trace good.xtr && xconv good.xtr -o good.db; }
	cp good.db x.db
	sqlite3 x.db "$1"
}

SAMPLES='SELECT id, time, cpu, tid, comm, event, period, ip, symbol, dso FROM samples_view'

@test "filters give the same answers on a database as on its trace" {
	busy_trace t.xtr
	xconv t.xtr -o t.db
	for filter in "--pid 10" "--tid 11,20" "--comm w*" "--cpu 1" "--event faults" \
		"--time +0.003,+0.007" "--time 0.005, --cpu 0"; do
		read -ra words <<<"$filter"
		agree t.xtr t.db top "${words[@]}"
		agree t.xtr t.db threads "${words[@]}"
		agree t.xtr t.db sql "$SAMPLES; SELECT * FROM events; SELECT * FROM traces" "${words[@]}"
	done
	agree t.xtr t.db tree --cpu 1
	run -2 xrep top --event fualts t.db
	holds "$output" "did you mean 'faults'?"
}

@test "--no-inline and waits give the same answers too" {
	needs_recording
	workload split.c
	xrec --off-cpu -o t.xtr -- sh -c 'sleep 0.03; ./split 1'
	xconv t.xtr -o t.db
	agree t.xtr t.db tree --min 0 --no-inline
	agree t.xtr t.db sql "$SAMPLES" --no-inline
	range=$(pick range sql "SELECT printf('+%f,+%f', (start_time - origin) / 1e9 + 0.005, (start_time - origin) / 1e9 + 0.02) AS range
		FROM waits, traces WHERE NOT preempted ORDER BY duration DESC LIMIT 1" t.db)
	agree t.xtr t.db top --time "$range"
	agree t.xtr t.db sql 'SELECT thread_id, start_time, duration, runnable FROM waits' --time "$range"
}

@test "the rows of other tables follow their samples and threads" {
	needs python3
	for kind in fields records tracepoints; do
		"$ROOT/tests/support/make-odd-trace" $kind >$kind.data
		xconv $kind.data -o $kind.db
	done
	agree fields.data fields.db sql 'SELECT * FROM memory_accesses' --pid 200
	agree fields.data fields.db sql 'SELECT * FROM branches_view; SELECT * FROM read_values' --time 4,6
	agree records.data records.db sql 'SELECT * FROM context_switches; SELECT * FROM ksymbols' --comm app
	agree tracepoints.data tracepoints.db sql 'SELECT * FROM tp_odd_one_kinds JOIN samples ON samples.id = sample_id' --pid 100
	same "$(pick sample_id sql 'SELECT sample_id FROM memory_accesses ORDER BY 1' fields.db fields.data fields.db)" \
		"$(pick sample_id sql 'SELECT sample_id FROM memory_accesses ORDER BY 1' fields.data fields.data fields.data)"
}

@test "several inputs of any kind are one aggregate" {
	busy_trace a.xtr
	trace b.xtr '5 main|parse' '1 other'
	xconv a.xtr -o a.db
	xconv b.xtr -o b.db
	xconv a.xtr b.xtr -o both.db
	wanted=$(xrep top a.xtr b.xtr)
	holds "$wanted" "cpu-clock: 16 samples"
	same "$(xrep top a.db b.db)" "$wanted"
	same "$(xrep top a.db b.xtr)" "$wanted"
	same "$(xrep top both.db)" "$wanted"
	same "$(xrep top - < <(cat both.db))" "$wanted"
}

@test "a foreign, newer or cut-short database is refused by name" {
	tampered 'PRAGMA user_version = 99'
	run -1 xrep top x.db
	holds "$output" "x.db: its schema is version 99, and this release reads versions 1 to 2"
	sqlite3 other.db 'CREATE TABLE t (a)'
	run -1 xrep top other.db
	holds "$output" "not of xtr's schema"
	head -c 9000 good.db >cut.db
	run -1 xrep top cut.db
	holds "$output" "cut short at offset 9000"
}

@test "nothing that a database defines is run" {
	endless='WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS id FROM n'
	tampered "DROP TABLE losses; CREATE VIEW LOSSES AS $endless"
	run -1 timeout 20 xrep top x.db
	holds "$output" "'losses' is not the plain table"
	tampered "ALTER TABLE symbols ADD COLUMN heavy AS (hex(zeroblob(1e8)))"
	run -1 xrep top x.db
	tampered "DROP TABLE dsos; CREATE VIRTUAL TABLE dsos USING fts4(id, name)"
	run -1 xrep top x.db

	tampered "DROP VIEW samples_view; CREATE VIEW samples_view AS $endless; CREATE VIEW own AS $endless;
		CREATE TRIGGER t BEFORE DELETE ON samples BEGIN $endless; END"
	same "$(timeout 20 xrep sql 'SELECT count(*) FROM samples_view' --format csv x.db | tail -1)" 13
	run -1 timeout 20 xrep sql 'SELECT * FROM own' x.db
	cp x.db before.db
	run -1 timeout 20 xrep sql 'DELETE FROM samples' x.db
	cmp x.db before.db
}

@test "loops, wild ids and wrong types in a database end in an answer or an error" {
	tampered "UPDATE stacks SET parent_id = id; UPDATE call_tree SET parent_id = id, reentered = 1;
		UPDATE processes SET parent_id = id"
	cp x.db loops.db
	tampered "UPDATE symbols SET name = x'ff00'; UPDATE events SET name = x'01', leader_id = 1 WHERE id = 2;
		UPDATE frames SET dso_id = 1e15, file = '/dev/zero', line = -1; UPDATE samples SET comm_id = -5;
		UPDATE stack_totals SET stack_id = 'x'; UPDATE traces SET path = x'02'; UPDATE dsos SET path = x'03'"
	for database in loops.db x.db; do
		for report in "top --by dso" "top --by line --total" "tree -r" "callers parse" "annotate *" \
			threads info "top --cpu 1" "diff good.db" "sql SELECT(count())FROM(stack_frames_view)"; do
			read -ra words <<<"$report"
			run timeout 20 xrep "${words[@]}" $database
			((status <= 2))
		done
	done
}

@test "check passes what is sound, and locates damage" {
	tampered ''
	same "$(pick input,state check good.xtr good.db)" "good.xtr sound, good.db sound"

	cp good.xtr bad.xtr
	printf '\xff' | dd of=bad.xtr bs=1 seek=$(($(stat -c %s good.xtr) - 90)) conv=notrunc status=none
	run -3 xrep check bad.xtr
	[[ ${lines[1]} =~ damaged.*(offset|byte)s?\ [0-9]+ ]]

	page=$(sqlite3 x.db "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'samples'")
	printf '\xff' | dd of=x.db bs=1 seek="$page" conv=notrunc status=none
	run -3 xrep check x.db
	holds "${output,,}" "page "
	run -1 xrep check good.db missing
}

@test "a database without a trace is refused" {
	tampered "DELETE FROM traces"
	run -1 xconv x.db --to firefox -o x.json
	holds "$output" "x.db: its table 'traces' is empty"
	xconv good.db --pid 99999 -o none.db
	xconv none.db --to firefox -o x.json
}
