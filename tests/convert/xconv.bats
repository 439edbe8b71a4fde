#!/usr/bin/env bats
# What xconv promises whatever the format: statuses, messages, and outputs that are whole or absent.

load ../support/common

setup() {
	mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work" && known_trace >t.xtr
}

only_files() {
	same "$(find . -mindepth 1 -printf '%P\n' | LC_ALL=C sort | xargs)" "$*"
}

@test "a missing, empty, foreign or compressed input is named with its cause, and leaves nothing" {
	mkdir folder
	: >empty
	echo hello >text
	gzip <t.xtr >packed
	head -c 30 t.xtr >stub
	for pair in 'missing:No such file' 'empty:is empty' 'text:not an xtr trace' 'packed:compressed with gzip' \
		'stub:cut short' 'folder:a folder with no' '/dev/zero:a device'; do
		run -1 xconv "${pair%%:*}" -o out.db
		holds "$output" "${pair%%:*}: "
		holds "$output" "${pair#*:}"
	done
	only_files empty folder packed stub t.xtr text
}

@test "an input that was cut short gives status 3, what is there, and a copy that remembers" {
	head -c -10 t.xtr >cut.xtr
	run -3 xconv cut.xtr -o out.db
	holds "$output" "cut.xtr is incomplete: cut short"
	same "$(sqlite3 out.db 'SELECT complete, (SELECT count(*) FROM samples) FROM traces')" "0|10"
	run -3 xconv cut.xtr -o copy.xtr
	run -3 xconv copy.xtr -o out.folded
	holds "$output" "made from an incomplete input"
}

@test "wrong usage gives status 2 and a way forward" {
	run -2 xconv t.xtr
	run -2 xconv -o out.db
	run -2 xconv t.xtr -o out.bin
	holds "$output" "--to"
	run -2 xconv t.xtr -o - --to foldde
	holds "$output" "did you mean 'folded'"
	run -2 xconv t.xtr -o out.db --indx
	holds "$output" "did you mean '--index'"
	run -2 xconv t.xtr -o out.db --event cpu-clcok
	holds "$output" "did you mean 'cpu-clock'"
	run -2 xconv t.xtr -o out.db --time 5,1
	run -2 xconv t.xtr t.xtr -o out.xtr
	only_files t.xtr
}

@test "a trace or a database is replaced only with -f, and an input never" {
	xconv t.xtr -o out.db
	run -1 xconv t.xtr -o out.db
	holds "$output" "-f discards"
	xconv t.xtr -o out.db -f
	cp t.xtr precious.json
	run -1 xconv t.xtr -o precious.json
	ln -s t.xtr link.xtr
	run -1 xconv t.xtr -o link.xtr -f
	cmp t.xtr precious.json
	echo old >out.folded
	xconv t.xtr -o out.folded
	holds "$(cat out.folded)" "app;main"
}

@test "no output is more readable than its input, and a trace is private" {
	umask 022
	chmod 644 t.xtr
	xconv t.xtr -o open.json
	xconv t.xtr -o copy.xtr
	xconv t.xtr copy.xtr -o closed.db
	same "$(stat -c %a open.json copy.xtr closed.db | xargs)" "644 600 600"
}

@test "pipes, and paths with spaces and accents, work as files do" {
	mkdir "résumé ?" && cp t.xtr "résumé ?/file: one"
	xconv "résumé ?/file: one" -o "file:é ?.db"
	same "$(sqlite3 "./file:é ?.db" 'SELECT path FROM traces')" "résumé ?/file: one"
	known_trace | xconv - --to xtr -o - | xconv - --to sqlite -o - | cat >piped.db
	same "$(sqlite3 piped.db 'PRAGMA integrity_check; SELECT count(*) FROM samples' | xargs)" "ok 10"
}

@test "a file size limit gives a clear error and leaves the old output" {
	known_trace 3000 >t.xtr
	for name in out.db out.json; do
		echo old >$name
		run -1 bash -c "ulimit -f 8 && xconv t.xtr -o $name"
		holds "$output" "cannot write $name: File too large"
		same "$(cat $name)" old
	done
	only_files out.db out.json t.xtr
}

@test "an interrupted conversion leaves the old output and no temporary file" {
	known_trace 20000 >t.xtr
	echo old >out.jsonl.gz
	# shellcheck disable=SC2046
	xconv $(yes t.xtr | head -n 500) -o out.jsonl.gz &
	until compgen -G '.xtr-*'; do sleep 0.01; done
	kill -TERM $!
	wait $! || same $? 143
	same "$(cat out.jsonl.gz)" old
	only_files out.jsonl.gz t.xtr
}

@test "a failed allocation or write, at any point, leaves the old output or the right one" {
	! is_sanitized || skip "a sanitizer has its own allocator"
	workload faults.c -shared -fPIC
	"$ROOT/tests/convert/inject-faults" faults t.xtr "${FAULT_STRIDE:-37}" \
		sqlite json jsonl folded xtr perf perf-script perf-json perf-db html svg pprof firefox trace-event |
		sed "s/^/# /" >&3
	same "${PIPESTATUS[0]}" 0
}
