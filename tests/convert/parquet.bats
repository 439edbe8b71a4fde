#!/usr/bin/env bats
# The parquet output and --table. DuckDB is the independent reader, and the database the truth.

load ../support/common

setup() {
	cd "$BATS_TEST_TMPDIR" && known_trace >t.xtr
}

compare() {
	"$ROOT/tests/convert/compare-tables" "$@"
}

duck() {
	duckdb -list -noheader -c "$1" | paste -sd ' '
}

# folder_matches LEAST_ROWS ARGUMENT...
folder_matches() {
	xconv -f "${@:2}" -o t.db
	xconv -f "${@:2}" --to parquet -o tables/
	between "$1" "$(compare t.db tables)" 1e9
}

odd_traces() {
	for kind in records fields tracepoints hybrid-stat; do
		"$ROOT/tests/support/make-odd-trace" $kind >$kind.data
	done
}

state_of() {
	find "$1" | sort && cat "$1"/* | cksum
}

@test "every table has the database's columns, types and rows" {
	needs duckdb
	odd_traces
	folder_matches 200 --keep-stacks ./*.data "$ROOT"/testdata/v1/{naps.xtr,wordfreq.db} "$ROOT/testdata/python/app.xtr"
	ls tables/tp_*
}

@test "a selection's gaps in ids are kept, and so are rows past the first row group" {
	needs duckdb
	folder_matches 20 t.xtr --comm tool
	"$BUILD/tests/tools/stacks_trace" '70000 main|a' cpu=1 period=7 '60001 main|b' >long.xtr
	folder_matches 130001 long.xtr
	same "$(duck "SELECT count(DISTINCT row_group_id) FROM parquet_metadata('tables/samples.parquet')")" 2
	# The reader trusts each row group's bounds.
	for where in "period = 7" "cpu = 1" "time = (SELECT max(time) FROM samples)" "time = (SELECT min(time) FROM samples)"; do
		same "$(duck "CREATE VIEW samples AS FROM 'tables/samples.parquet'; SELECT count(*) FROM samples WHERE $where")" \
			"$(sqlite3 t.db "SELECT count(*) FROM samples WHERE $where")"
	done
}

@test "integers of every width, with NULLs among them, and large dictionaries" {
	needs duckdb
	xconv t.xtr -o wide.db
	sqlite3 wide.db "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9001)
		INSERT INTO memory_accesses (sample_id, address, mapping, weight, weight2, weight3, data_src)
		SELECT 10, random() >> (i / 128 % 64), 'm' || (i % 300), iif(i % 3, i * 7 % 1000, NULL),
			iif(i = 9001, 5, NULL), iif(i % 2, 9223372036854775807 - i, -9223372036854775808 + i), -i FROM n"
	folder_matches 9001 wide.db
}

@test "keys stay distinct among folders, even of the same trace" {
	needs duckdb
	mkdir fleet
	for host in ash elm oak; do
		xconv t.xtr --to parquet -o fleet/$host
	done
	same "$(duck "SELECT name, count(*), count(DISTINCT s.id) FROM 'fleet/*/samples.parquet' s
		JOIN 'fleet/*/stacks.parquet' k ON k.id = stack_id
		JOIN 'fleet/*/frames.parquet' f ON f.id = frame_id
		JOIN 'fleet/*/symbols.parquet' y ON y.id = symbol_id GROUP BY name ORDER BY name")" \
		"leaf|18|18 main|3|3 work|6|6"
}

# each_matches ENDING: every view, and tables with each type of column.
each_matches() {
	odd_traces
	local inputs=(t.xtr ./*.data) name
	xconv "${inputs[@]}" -o t.db
	mkdir one
	for name in samples counters text_pokes waits $(sqlite3 t.db "SELECT name FROM sqlite_master
		WHERE type = 'view' OR name GLOB 'tp_*'"); do
		xconv "${inputs[@]}" --table "$name" -o "one/$name.$1"
	done
	between 50 "$(compare t.db one/*)" 1e9
}

@test "--table as Parquet" {
	needs duckdb
	each_matches parquet
	xconv t.xtr --table samples_view --to parquet -o - | cat >piped.parquet
	same "$(duck "SELECT count(*), typeof(any_value(wall_time)) FROM 'piped.parquet'")" "10|VARCHAR"
	same "$(duck "SELECT typeof(any_value(self_samples)) FROM 'one/functions_view.parquet'")" BIGINT
}

@test "--table as CSV" {
	each_matches csv
	xconv t.xtr --comm tool -o tool.db
	xconv t.xtr --comm tool --table threads -o threads.csv
	same "$(compare tool.db threads.csv)" 1
}

@test "--table as JSONL, which spells a row as json does" {
	each_matches jsonl
	xconv t.xtr --table frames -o frames.jsonl.gz
	same "$(zcat frames.jsonl.gz | jq -cs .)" "$(xconv t.xtr --to json -o - | jq -c .frames)"
}

@test "a name stays text in a spreadsheet, and on its line" {
	"$BUILD/tests/tools/stacks_trace" comm='=1+1' $'1 -a,"b"\nc' >odd.xtr
	run -0 xconv odd.xtr --table samples_view --to csv -o -
	same "${#lines[@]}" 2
	holds "$output" ",'=1+1,"
	holds "$output" ",\"'-a,\"\"b\"\"\\x0ac\","
}

@test "wrong usage is named, and leaves nothing" {
	mkdir out
	run -2 xconv t.xtr --table sample -o out/t.csv
	holds "$output" "no table or view is named 'sample'"
	holds "$output" samples
	run -2 xconv t.xtr --table tp_sched_switch -o out/t.parquet
	holds "$output" "no table or view is named 'tp_sched_switch'"
	run -2 xconv t.xtr --table samples -o out/t.db
	holds "$output" "not sqlite"
	for name in out/t.csv out/t.parquet; do
		run -2 xconv t.xtr -o $name
		holds "$output" "add --table"
	done
	run -2 xconv t.xtr --to parquet -o -
	run -1 xconv t.xtr --to parquet -o t.xtr
	holds "$output" "Not a directory"
	same "$(ls -A out)" ""
}

@test "only -f replaces tables: all of them, and no other file" {
	odd_traces
	xconv tracepoints.data --to parquet -o tables/
	ls tables/tp_*
	echo mine >tables/mine.parquet
	before=$(state_of tables)
	run -1 xconv t.xtr --to parquet -o tables/
	holds "$output" "add -f"
	same "$(state_of tables)" "$before"
	xconv -f t.xtr --to parquet -o tables/
	xconv t.xtr --to parquet -o fresh/
	same "$(ls -A tables)" "$( (ls -A fresh && echo mine.parquet) | sort)"
	cp t.xtr tables/samples.parquet
	run -1 xconv -f tables/samples.parquet --to parquet -o tables/
	cmp t.xtr tables/samples.parquet
}

@test "a failure leaves the old tables, or no folder" {
	xconv t.xtr --to parquet -o tables/
	before=$(state_of tables)
	xconv t.xtr -o mistyped.db
	sqlite3 mistyped.db "INSERT INTO memory_accesses (sample_id, weight) VALUES (1, 'heavy')"
	for folder in tables new; do
		run -1 bash -c "ulimit -f 1 && xconv -f t.xtr --to parquet -o $folder/"
		holds "$output" "File too large"
		run -1 xconv -f mistyped.db --to parquet -o $folder/
		holds "$output" "table memory_accesses: column weight"
	done
	same "$(state_of tables)" "$before"
	[[ ! -e new ]]
}

@test "a signal just before the commit leaves the old tables" {
	xconv t.xtr --to parquet -o tables/
	before=$(state_of tables)
	# The note about an empty selection meets a closed pipe.
	run -0 python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
print(subprocess.call(sys.argv[1:], stderr=writer))' xconv -f t.xtr --time 5,6 --to parquet -o tables/
	same "$output" -13
	same "$(state_of tables)" "$before"
}

@test "a move that fails is undone" {
	needs_root
	xconv t.xtr --to parquet -o tables/
	before=$(state_of tables)
	unshare -m true || skip "needs mount namespaces"
	run -1 unshare -m sh -c 'touch busy && mount --bind busy tables/threads.parquet && xconv -f t.xtr --to parquet -o tables/'
	holds "$output" "cannot write threads.parquet"
	same "$(state_of tables)" "$before"
}

@test "the tables are no more readable than the input" {
	umask 022
	chmod 600 t.xtr
	xconv t.xtr --to parquet -o private/
	same "$(stat -c %a private private/* | uniq | paste -sd ' ')" "700 600"
	chmod 644 t.xtr
	xconv t.xtr --to parquet -o public/
	same "$(stat -c %a public public/* | uniq | paste -sd ' ')" "755 644"
}
