#!/usr/bin/env bats
# The sqlite, json, jsonl and folded outputs, on a trace whose answers are known.

load ../support/common

setup() {
	cd "$BATS_TEST_TMPDIR" && known_trace >t.xtr
}

sql() {
	sqlite3 t.db "$1" | paste -sd ' '
}

@test "the database is sound, versioned, and gives samples with their names" {
	xconv t.xtr -o t.db
	same "$(sql 'PRAGMA integrity_check; PRAGMA foreign_key_check; PRAGMA user_version')" "ok 2"
	same "$(sql 'SELECT * FROM samples_view WHERE id = 1')" "1|101||10|10|app|1|cpu-clock|10|12304|leaf|libleaf.so|/libleaf.so|||3|2023-11-14T22:13:20.000000Z|box|"
	same "$(sql 'SELECT symbol, dso FROM samples_view WHERE tid = 11')" "|"
	same "$(sql 'SELECT depth, symbol FROM stack_frames_view WHERE stack_id = 3 ORDER BY 1')" "0|main 1|work 2|leaf"
	same "$(sql 'SELECT hostname, started_at, complete FROM traces')" "box|2023-11-14T22:13:20.000Z|1"
	same "$(sql 'SELECT pid, parent_id, name FROM processes')" "10||app 20|1|tool"
	same "$(sql "SELECT count FROM record_counts WHERE type = 'SAMPLE'")" 10
}

@test "totals count a recursive function once" {
	xconv t.xtr -o t.db
	same "$(sql 'SELECT symbol, self_samples, total_samples, total_period FROM functions_view ORDER BY 1')" \
		"|1|1|10 leaf|6|6|60 main|1|9|90 work|2|8|80"
	same "$(sql 'SELECT sum(samples), sum(period) FROM stack_totals')" "10|100"
	same "$(sql 'SELECT depth, self_samples FROM call_tree WHERE reentered')" "2|2"
}

@test "each table of totals accounts for every sample" {
	xconv t.xtr -o t.db
	for table in function symbol dso line; do
		same "$(sql "SELECT sum(self_samples), sum(self_period) FROM ${table}_totals")" "10|100"
	done
	same "$(sql 'SELECT cpu, samples, period FROM cpu_totals')" "|10|100"
}

@test "many rows, some of whose columns stay the same for a while, are stored as they are" {
	"$BUILD/tests/tools/stacks_trace" '5000 main|a' cpu=1 '5000 main|a' period=7 '3000 main|b' \
		tid=11 comm=worker '2777 main|a' cpu=0 '1 main' >long.xtr
	xconv long.xtr -o t.db
	xconv long.xtr -o t.json
	local columns=(id time cpu event_id thread_id comm_id period stack_id) from_json
	from_json=$(printf "json_extract(value, '\$.%s')," "${columns[@]}")
	same "$(sql "SELECT count(*) FROM (SELECT $(printf '%s,' "${columns[@]}") 1 FROM samples INTERSECT
		SELECT $from_json 1 FROM json_each(CAST(readfile('t.json') AS TEXT), '\$.samples'))")" 15778
}

@test "samples has an index only when asked" {
	xconv t.xtr -o t.db
	same "$(sql "SELECT count(*) FROM sqlite_master WHERE type = 'index'")" 0
	xconv t.xtr -o t.db -f --index
	holds "$(sql 'EXPLAIN QUERY PLAN SELECT * FROM samples WHERE time = 105')" samples_by_time
}

@test "json follows its schema and holds the same rows as the database" {
	/usr/bin/python3 -c 'import jsonschema' || skip "needs python3-jsonschema"
	"$ROOT/tests/support/make-odd-trace" records >records.data
	"$ROOT/tests/support/make-odd-trace" fields >fields.data
	xconv t.xtr records.data fields.data -o t.json
	xconv t.xtr records.data fields.data -o t.db
	/usr/bin/python3 - "$ROOT/schemas/profile.schema.json" <<-'EOF'
		import json, jsonschema, sqlite3, sys
		tables, db = json.load(open("t.json")), sqlite3.connect("t.db")
		jsonschema.validate(tables, json.load(open(sys.argv[1])))
		assert set(tables) == {name for name, in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
		def agree(a, b):
		    if isinstance(a, dict):
		        return a == json.loads(b)
		    return a == b or a == (b.hex() if isinstance(b, bytes) else hex(b % 2**64))
		for name, rows in tables.items():
		    for row, stored in zip(rows, db.execute(f"SELECT * FROM {name}"), strict=True):
		        assert all(map(agree, row.values(), stored)), (name, row, stored)
	EOF
}

@test "the JSON Schema and the reference page follow from the SQL" {
	cp -r "$ROOT"/{Makefile,schemas} . && mkdir base docs tests
	make -s generate
	cmp schemas/profile.schema.json "$ROOT/schemas/profile.schema.json"
	cmp docs/schema.md "$ROOT/docs/schema.md"
}

@test "a jsonl line stands alone, and is compressed as its name says" {
	xconv t.xtr -o t.jsonl
	same "$(head -n 1 t.jsonl | jq -c '[.host, .trace, .event, .pid, .comm, .ip, .symbol, [.stack[].symbol]]')" \
		'["box","t.xtr","cpu-clock",10,"app","0x3010","leaf",["leaf","work","main"]]'
	holds "$(head -n 1 t.jsonl)" '"wall_time":1700000000000000101'
	same "$(jq -c 'select(.tid == 11) | .comm' t.jsonl)" '"a;\"b\"\n\u001b\\xff"'
	xconv t.xtr -o t.jsonl.gz
	xconv t.xtr -o t.jsonl.zst
	zcat t.jsonl.gz | cmp - t.jsonl
	zstdcat t.jsonl.zst | cmp - t.jsonl
}

@test "folded stacks are sorted, with awkward names made harmless" {
	same "$(xconv t.xtr --to folded -o -)" 'a:"b"\x0a\x1b\xff;[unknown] 1
app;main;work;leaf 6
app;main;work;work 2
tool;main 1'
}

@test "a selection gives the same samples in a database and in a copy of the trace" {
	for pair in '--pid 10:9' '--tid 11,20:2' '--comm tool:1' '--comm a*:9' '--time 0.000000103,0.000000105:3' \
		'--time +0.000000008,:2' '--event cpu-clock --pid 20-30:1' '--cpu 0:0'; do
		read -ra options <<<"${pair%:*}"
		xconv t.xtr -o t.db -f "${options[@]}"
		same "$(sql 'SELECT count(*) FROM samples')" "${pair#*:}"
		xconv t.xtr --to xtr -o - "${options[@]}" | xconv - -o t.db -f
		same "$(sql 'SELECT count(*) FROM samples')" "${pair#*:}"
	done
}

@test "several inputs are told apart in a database, and summed in an aggregate" {
	known_trace 2 >u.xtr
	xconv t.xtr u.xtr -o t.db
	same "$(sql 'SELECT path, samples FROM traces JOIN events ON trace_id = traces.id')" "t.xtr|10 u.xtr|20"
	same "$(sql "SELECT total_samples FROM functions_view WHERE symbol = 'work'")" 24
	holds "$(xconv t.xtr u.xtr --to folded -o -)" "app;main;work;leaf 18"
}

@test "every format is the same bytes with one core or many" {
	needs_recording
	xrec -F 5000 --keep-stacks -o real.xtr -- gcc -O2 -c "$ROOT/examples/wordfreq.c"
	xconv real.xtr -o real.data
	for format in sqlite json folded xtr pprof; do
		xconv real.data --to $format -o many.$format
		taskset -c "$(cut -d ' ' -f 39 /proc/self/stat)" xconv real.data --to $format -o one.$format
		cmp one.$format many.$format
	done
}
