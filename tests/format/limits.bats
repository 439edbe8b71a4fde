#!/usr/bin/env bats
# Inputs that are small, and describe something large or odd. See make-large-trace.

load ../support/common

setup() {
	needs python3
	cd "$BATS_TEST_TMPDIR" || return
}

large_trace() {
	"$BATS_TEST_DIRNAME/make-large-trace" "$1" >"$1.data"
}

@test "an endless stream of something else is refused at once" {
	run -1 bash -c 'ulimit -f 1000 && yes | xconv - -o out.db'
	holds "$output" "not an xtr trace"
}

@test "the deepest stack that a record holds needs little of the C stack, in any output" {
	large_trace deep
	is_sanitized || ulimit -s 512
	for format in sqlite json jsonl folded html svg pprof firefox trace-event xtr perf perf-script \
		perf-json perf-db; do
		xconv deep.data --to $format -o out.$format
	done
	same "$(sqlite3 out.sqlite 'SELECT max(depth) FROM stacks')" 7999
	for report in top tree 'callers [lib]' 'callees [lib]' 'diff out.sqlite'; do
		read -ra words <<<"$report"
		xrep "${words[@]}" out.xtr >/dev/null
	done
}

@test "a small file whose stacks would fill memory is read only up to a limit" {
	needs zstd
	! is_sanitized || skip "is slow under a sanitizer"
	large_trace bushy
	ulimit -v 2000000
	run -3 xrep sql 'SELECT count(*) FROM events' bushy.data
	holds "$output" "stacks pass the limit"
}

@test "a trace that xconv writes stays within that limit" {
	needs zstd
	! is_sanitized || skip "is slow under a sanitizer"
	large_trace bushy
	xconv bushy.data -o bushy.xtr
	run -0 xrep sql --format csv "SELECT count FROM record_counts WHERE type = 'SAMPLE'" bushy.xtr
	same "${lines[-1]}" 600
}

@test "the totals that end perf's --off-cpu do not stretch the recording" {
	large_trace off-cpu
	xconv off-cpu.data -o copy.xtr
	for input in off-cpu.data copy.xtr; do
		xconv $input -f -o out.db
		same "$(sqlite3 out.db 'SELECT count(*), min(time), max(time) FROM samples')" "2|1|1"
	done
}

@test "a trace that another user owns is read like any other" {
	needs_root
	known_trace >theirs.xtr
	large_trace off-cpu
	chown 65534:65534 theirs.xtr off-cpu.data
	xconv theirs.xtr off-cpu.data -o out.db
	same "$(sqlite3 out.db 'SELECT count(*) FROM samples')" 12
}

@test "a timer's overruns that later samples carry are no losses" {
	needs python3
	"$BATS_TEST_DIRNAME/make-large-trace" overruns >in.data
	same "$(xrep sql --format csv 'SELECT sum(count) FROM losses' in.data 2>/dev/null | tail -1)" 2
}
