#!/usr/bin/env bats
# perf-script, perf-json and perf-db, against the installed perf wherever it can be the judge.

load ../support/common

SCRIPTS=/usr/lib/perf-core/scripts/python

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export HOME=$PWD
	workload inlined_calls.c -fno-omit-frame-pointer
	"$ROOT/tests/support/make-odd-trace" chains >chains.data
}

# record PERF-OPTION...: makes perf.data.
record() {
	needs_perf
	perf record -q -N --no-bpf-event -o perf.data "$@" -- "$BATS_FILE_TMPDIR/inlined_calls"
}

# Leaves of perf's text what is the same in all its versions, and names only in our program: among a
# library's aliases we choose better ones.
comparable() {
	awk '/^\t/ && /inlined_calls\)$/ { print $2, $3; next } /^\t/ { print $NF; next } { $1 = $1; print }'
}

same_script() {
	xconv perf.data --no-inline --to perf-script -o ours.txt
	perf script -i perf.data --no-inline >perf.txt
	grep -q "$1" ours.txt
	diff <(comparable <perf.txt) <(comparable <ours.txt)
}

@test "perf-script is perf's text for samples with chains" {
	record -g --sample-cpu -e cpu-clock:u,page-faults:u
	same_script ' outer+0x'
}

@test "perf-script is perf's text for a group that its leader samples" {
	record -g -e '{cpu-clock:u,task-clock:u}:S'
	same_script ' task-clock:u: '
}

@test "perf-script prints tracepoints as perf does, and their tables agree" {
	needs_tracefs
	record -g -e 'raw_syscalls:*,sched:sched_process_exec,sched:sched_process_fork'
	same_script 'raw_syscalls:sys_exit: NR'
	xconv perf.data -o ours.db
	diff <(grep -o 'NR .* (.*,.*)' perf.txt | cut -d, -f1) <(sqlite3 ours.db \
		"SELECT printf('NR %d (%x', id, json_extract(args, '\$[0]')) FROM tp_raw_syscalls_sys_enter")
	same "$(sqlite3 ours.db 'SELECT filename FROM tp_sched_sched_process_exec')" "$BATS_FILE_TMPDIR/inlined_calls"
}

@test "perf-script shows an inlined function at its caller's address" {
	record --call-graph dwarf,4096 -e cpu-clock:u
	xconv perf.data --to perf-script -o - | tr -s '\t\n ' ' ' >ours.txt
	grep -qE ' ([0-9a-f]+) inner(\+0x[0-9a-f]+) \(inlined\) \1 outer\2 \(/[^ ]*/inlined_calls\) ' ours.txt
}

@test "perf-script keeps to what parsers need, whatever the names" {
	xconv "$BATS_FILE_TMPDIR/chains.data" --to perf-script -o ours.txt
	same "$(head -7 ours.txt)" "$(printf '%s\n' 'app   100 [001]     2.000000:          1 clock: ' \
		$'\tffffffffc0001004 bpf_prog_hello+0x4 (bpf_prog_hello)' \
		$'\t            1000 [unknown] (/no/such\\x20dir/app)' \
		$'\t            1234 [unknown] (/no/such\\x20dir/app)' '' \
		'_ x\x0ay   101 [001]     4.000000:          1 clock: ' \
		$'\t            1000 [unknown] (/no/such\\x20dir/app)')"
	same "$(tail -n +7 ours.txt | uniq -c | awk '{ print $1, $3 }' | xargs)" '127 [unknown] 1'
}

@test "perf-script lists the fields of a tracepoint whose print format it cannot follow" {
	"$ROOT/tests/support/make-odd-trace" tracepoints big | xconv - --to perf-script -o ours.txt
	holds "$(<ours.txt)" 'kinds: id=-5 /\x0a\xff at 10.0.0.1 A|B|0x4 constant'
	holds "$(<ours.txt)" 'clashes: sample_id=1 a=2 A=3 a"2=4'
}

@test "perf-json is perf's JSON" {
	record -g --sample-cpu -k monotonic -e cpu-clock:u
	perf data convert -i perf.data --to-json perf.json || skip "needs a perf that writes JSON"
	xconv perf.data --to perf-json -o ours.json
	comparable='del(.headers["data-offset", "data-size", "feat-offset"]) |
		.samples[].callchain[] |= if .dso == "inlined_calls" and .symbol[0:1] != "_" and
			(.symbol | test("plt") | not) then . else .ip end'
	jq -e '[.samples[].callchain[].symbol] | index("outer")' ours.json
	diff <(jq "$comparable" perf.json) <(jq "$comparable" ours.json)
}

@test "perf-json has a tracepoint's fields, which never hide the sample's own" {
	"$ROOT/tests/support/make-odd-trace" tracepoints | xconv - --to perf-json -o ours.json
	same "$(jq -c '.samples[0] | [.pid, .field_pid, .id, .path, .pair]' ours.json)" \
		'[100,"-2","-5","/\n\\xff","[-1,2]"]'
}

@test "perf-db has the rows of perf's exporter" {
	record -g --switch-events -e cpu-clock:u
	PYTHONHOME=/usr perf script -i perf.data -s $SCRIPTS/export-to-sqlite.py perf.db all calls callchains ||
		skip "needs perf's exporter and its Qt bindings"
	xconv perf.data --to perf-db -o ours.db
	own="dso_short_name = 'inlined_calls' AND symbol IN ('main', 'outer', 'work')"
	for query in \
		"SELECT s.name, c.name FROM sqlite_schema AS s, pragma_table_info(s.name) AS c ORDER BY 1, cid" \
		"SELECT * FROM selected_events" "SELECT * FROM branch_types" "SELECT * FROM machines_view" \
		"SELECT id, time, cpu, pid, tid, command, event, ip_hex, dso_short_name FROM samples_view" \
		"SELECT * FROM samples_view WHERE $own" \
		"SELECT period, weight, transaction_, to_ip, call_path_id > 0 FROM samples" \
		"SELECT symbol, parent_symbol, ip FROM call_paths_view WHERE $own AND symbol = 'outer' ORDER BY 2" \
		"SELECT name, sym_start, sym_end FROM symbols WHERE name IN ('main', 'outer', 'work') ORDER BY 1" \
		"SELECT machine_id, host_or_guest, pid, tid FROM threads_view ORDER BY tid" \
		"SELECT comm, c_time, exec_flag, has_calls FROM comms ORDER BY 2, 1" \
		"SELECT command, pid, tid FROM comm_threads_view ORDER BY tid" \
		"SELECT * FROM context_switches_view" "SELECT * FROM calls_view"; do
		sqlite3 perf.db "$query" >perf.txt
		[[ -s perf.txt ]]
		sqlite3 ours.db "$query" | diff perf.txt -
	done
}

@test "perf-db roots call paths at row 1, without [truncated]" {
	xconv "$BATS_FILE_TMPDIR/chains.data" --to perf-db -o ours.db
	same "$(sqlite3 ours.db 'SELECT * FROM call_paths WHERE id = 1')" '1|0|0|0'
	same "$(sqlite3 ours.db "WITH RECURSIVE up (sample, id) AS (
			SELECT id, call_path_id FROM samples WHERE id > 0
			UNION ALL SELECT sample, parent_id FROM call_paths JOIN up USING (id) WHERE parent_id > 1)
		SELECT count(*) FROM up GROUP BY sample" | xargs)" '3 127'
}

@test "perf-db has both sides of a switch, and says that it has no tracepoints" {
	"$ROOT/tests/support/make-odd-trace" records | xconv - --to perf-db -o records.db
	same "$(sqlite3 records.db 'SELECT tid_out, comm_out, tid_in, comm_in, flags FROM context_switches_view')" \
		$'101|app|-1|unknown|out preempt\n101|app|200|other|in'
	"$ROOT/tests/support/make-odd-trace" tracepoints >tracepoints.data
	run -0 xconv tracepoints.data --to perf-db -o tracepoints.db
	holds "$output" 'no place for tracepoints'
}

@test "perf's viewer opens perf-db and shows its tables and time chart" {
	[[ -f $SCRIPTS/exported-sql-viewer.py ]] || skip "needs perf's scripts"
	/usr/bin/python3 -c 'import PySide2.QtSql, PySide2.QtWidgets' || skip "needs PySide2"
	"$ROOT/tests/support/make-odd-trace" records | xconv - --to perf-db -o ours.db
	XDG_RUNTIME_DIR=$PWD QT_QPA_PLATFORM=offscreen PYTHONPATH=$SCRIPTS /usr/bin/python3 -B - <<-'END'
		import importlib, os
		viewer = importlib.import_module("exported-sql-viewer")
		app = viewer.QApplication([])
		reference = viewer.DBRef(True, "ours.db")
		state = viewer.Glb(reference, *reference.Open("main"))
		state.app = app
		state.mainwindow = viewer.MainWindow(state)
		state.mainwindow.NewCallGraph()
		state.mainwindow.TimeChartByCPU()
		assert "samples_view" in viewer.GetTableList(state)
		assert len(state.mainwindow.mdi_area.subWindowList()) == 2
		os._exit(0)
	END
}
