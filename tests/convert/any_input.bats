#!/usr/bin/env bats
# Any input gives any output for which it holds the data: a database in place of its trace, and a
# perf.data copy in place of the original.

load ../support/common
load ../record/questions

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload questions.c -fno-omit-frame-pointer
}

# record XREC-OPTION...: makes t.xtr, and t.db from it.
record() {
	needs_recording
	cp "$BATS_FILE_TMPDIR/questions" .
	xrec "$@" -o t.xtr -- sh -c './questions; ./questions'
	xconv t.xtr -o t.db
}

# shown FORMAT INPUT [OPTION...]: the output as text, less what a database is known to lack. Under a
# filter, the ids of code depend on the order in which it was met, so tables are compared without.
shown() {
	xconv "${@:2}" --to "$1" -f -o out 2>notes
	case $1${3:+,filtered} in
	sqlite) sqlite3 out .dump | sort ;;
	json) jq -S . out ;;
	sqlite,*) sqlite3 out .dump | sed '/^INSERT INTO tp_/! s/ VALUES.*//' | sort &&
		sqlite3 out 'SELECT time, tid, comm, event, period, ip, symbol, dso FROM samples_view' ;;
	json,*) jq -S 'map_values(length), (.samples[] | del(.stack_id))' out ;;
	perf-db*) sqlite3 out 'SELECT * FROM samples_view' \
		'SELECT symbol, ip, parent_symbol, parent_ip FROM call_paths_view' | sort ;;
	pprof) gzip -dc out | cksum ;;
	pprof,*) gzip -dc out | LC_ALL=C grep -aoE 'main|parse|fill|scan|usleep|questions' | sort ;;
	perf-json*) grep -vE '^"(captured-on|cpu-desc|clockid|clock-time|real-time)":' out ;;
	*) cat out ;;
	esac
}

FORMATS=(sqlite json jsonl folded html svg pprof firefox trace-event perf-json perf-db perf-script)

# database_gives_the_same FORMAT...
database_gives_the_same() {
	local format filter
	for filter in '' '--comm questions --time +0.01,+0.05'; do
		for format; do
			echo "$format $filter"
			# shellcheck disable=SC2086
			shown "$format" t.xtr $filter >wanted
			# shellcheck disable=SC2086
			shown "$format" t.db $filter >got
			[[ -s wanted ]]
			diff wanted got | head -20 | cut -c-400
			cmp wanted got
		done
	done
}

# copy_gives_the_same REPORT...
copy_gives_the_same() {
	local report filter copy
	for filter in '' '--comm questions --time +0.01,+0.05'; do
		# shellcheck disable=SC2086
		xconv t.xtr $filter -f -o file.data
		# shellcheck disable=SC2086
		xconv t.xtr $filter --to perf -o - >pipe.data
		for report; do
			# shellcheck disable=SC2086
			xrep "$report" t.xtr $filter --format csv >wanted
			[[ $filter ]] || (($(wc -l <wanted) > 1))
			for copy in file.data pipe.data; do
				xrep "$report" $copy --format csv | diff wanted -
			done
		done
	done
}

@test "samples" {
	record -g
	database_gives_the_same "${FORMATS[@]}"
}

@test "waits" {
	record -g --off-cpu
	database_gives_the_same "${FORMATS[@]}"
	copy_gives_the_same waits sched
}

@test "system calls" {
	needs_tracefs
	record -g --syscalls
	database_gives_the_same "${FORMATS[@]}"
	copy_gives_the_same syscalls
}

@test "timed calls" {
	needs_uprobes
	record -g --calls ./questions:main,fill
	database_gives_the_same "${FORMATS[@]}"
	copy_gives_the_same calls
}

@test "counters" {
	record --stat -I 10 -e task-clock,page-faults
	database_gives_the_same sqlite json
	copy_gives_the_same counters
}

@test "tracepoints, which perf-script lists by field when it has no print format" {
	needs_tracefs
	record -g -e sched:sched_process_exec,raw_syscalls:sys_enter,syscalls:sys_enter_openat
	database_gives_the_same "${FORMATS[@]:0:11}"
	run -0 xconv t.db --to perf-script -o got
	holds "$output" 'listed as name=value'
	same "$(grep -c ' sched:sched_process_exec: filename=./questions pid=' got)" 2
	xconv t.xtr --to perf-script -o wanted
	sed -i -E 's/( [a-z_]+:[a-z_]+: ).*/\1/' wanted got
	cmp wanted got
}

@test "a wait's call chain has run-time addresses in perf-json" {
	record -g --off-cpu
	start=$(sqlite3 t.db "SELECT start - file_offset FROM maps JOIN dsos ON dsos.id = dso_id
		WHERE name = 'questions' ORDER BY maps.id LIMIT 1")
	main=$((start + 0x$(nm questions | awk '$3 == "main" { print $1 }')))
	ip=$(xconv t.xtr --event off-cpu --to perf-json -o - |
		jq -r '[.samples[].callchain[] | select(.symbol == "main" and .dso == "questions")][0].ip')
	between 1 $((ip - main)) 200
}

@test "perf reads a copy that carries properties" {
	needs_perf
	record -g --off-cpu
	xconv t.xtr -o t.data
	holds "$(perf report -i t.data --header-only)" "# perf version : $(xrec --version)"$'\n'
	perf script -i t.data -G -F tid,time >wanted
	[[ -s wanted ]]
	xconv t.xtr --to perf -o - | perf script -i - -G -F tid,time | diff wanted -
}

@test "a copy says what it lacks" {
	record --call-graph dwarf,64
	run -0 xconv t.xtr -o t.data
	holds "$output" "cut short, or why: $(sqlite3 t.db 'SELECT sum(samples) FROM stack_ends WHERE truncated') were"
	holds "$output" 'holds no function names'
	head -c -20 t.xtr >cut.xtr
	run -3 xconv cut.xtr -o cut.data
	holds "$output" 'the copy will look complete'
}

@test "no wait crosses a gap in a copy" {
	needs_recording
	xrec --off-cpu -o t.xtr -- sh -c 'seq 35 | xargs -I @ sleep 0.1'
	# Damages the payload of the third block of side-band records, which is in mid-recording.
	at=$(grep -abo xtrBB t.xtr | sed -n '3s/:.*//p')
	printf damage | dd of=t.xtr bs=1 seek=$((at + 70)) conv=notrunc status=none
	run -3 xconv t.xtr -o t.data
	holds "$output" 'names and mappings went missing'
	query='SELECT count(*), sum(duration), max(duration) FROM waits'
	run -3 --separate-stderr xrep sql "$query" t.xtr
	same "$(xrep sql "$query" t.data)" "$output"
}

@test "a database gives no trace" {
	known_trace | xconv - -o t.db
	for name in t.xtr t.data; do
		run -1 xconv t.db -o $name
		holds "$output" "does not hold the kernel's records"
		[[ ! -e $name ]]
	done
}
