#!/usr/bin/env bats
# Waits and calls are whole spans in every output, and none crosses a discontinuity.
# shellcheck disable=SC2016

load ../support/common

value() {
	xrep sql --format csv "$@" | tail -1
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload requests.c
	printf '%s\n' '#include <unistd.h>' '__attribute__((noipa)) int nap(void) { return usleep(20000) + 1; }' \
		'int main(void) { for (int i = 0; i < 30; i++) nap(); }' | gcc -O2 -g -xc - -o naps
}

setup() {
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/{requests,naps} .
}

@test "a window inside a call has the call with its whole duration, and a wait cut to fit" {
	needs_tracefs
	xrec --syscalls --off-cpu -o t.xtr -- sleep 0.3
	between 3e8 "$(value --time +0.1,+0.2 'SELECT sum(duration) FROM syscalls' t.xtr)" 3e9
	same "$(value --time +0.1,+0.2 'SELECT sum(duration) FROM waits' t.xtr)" 100000000
	same "$(value --time +0.1,+0.2 "SELECT symbol FROM samples_view WHERE event = 'syscalls'" t.xtr)" clock_nanosleep
}

@test "a call that renames its thread is paired with its own end, under its first name" {
	needs_tracefs
	xrec --syscalls --calls ./requests:outer -o t.xtr -- ./requests
	same "$(value --comm odd "SELECT count(*), count(duration) FROM syscalls WHERE name = 'prctl'" t.xtr)" 4,4
	same "$(value --comm odd 'SELECT count(*), count(return_time) FROM calls' t.xtr)" 4,4
}

@test "each call is one sample, weighed by its own time under the calls around it" {
	needs_tracefs
	needs jq
	xrec --calls ./requests:outer,inner -o t.xtr -- ./requests
	same "$(value 'SELECT count(*) FROM samples' t.xtr)" 42
	durations='SELECT sum(return_time - call_time) FROM calls WHERE parent_id'
	same "$(value "SELECT total_period FROM functions_view WHERE symbol = 'outer'" t.xtr)" "$(value "$durations IS NULL" t.xtr)"
	same "$(xconv t.xtr --to folded -o - | awk '/;outer;inner / { sum += $2 } END { printf "%d", sum }')" \
		"$(value "$durations NOT NULL" t.xtr)"

	xconv t.xtr --to trace-event -o t.json
	outer='[.traceEvents[] | select(.name == "outer") | .dur]'
	same "$(jq "$outer | length" t.json)" 14
	between -4000 "$(jq "($outer | add) * 1000 - $(value "$durations IS NULL" t.xtr)" t.json)" 4000
}

@test "raw tracepoints that were asked for by name stay samples" {
	needs_tracefs
	xrec -e raw_syscalls:sys_enter,raw_syscalls:sys_exit -o t.xtr -- sleep 0.01
	same "$(value 'SELECT count(*) FROM tp_raw_syscalls_sys_enter' t.xtr)" "$(value 'SELECT count(*) FROM syscalls' t.xtr)"
}

@test "an exec by another thread than the main one ends what that thread had under way" {
	needs_tracefs
	needs python3
	workload thread_exec.c
	xrec --off-cpu --syscalls --calls ./thread_exec:replace -o t.xtr -- ./thread_exec
	exec_time=$(value "SELECT time FROM comms WHERE comm = 'sleep'" t.xtr)
	caller='(SELECT id FROM threads WHERE tid != pid)'
	same "$(value "SELECT end_time FROM threads WHERE id = $caller" t.xtr)" "$exec_time"
	same "$(value "SELECT max(start_time + duration) FROM runs WHERE thread_id = $caller" t.xtr)" "$exec_time"
	same "$(value "SELECT max(end_time) FROM syscalls WHERE thread_id = $caller" t.xtr)" "$exec_time"
	same "$(value 'SELECT end_time FROM calls' t.xtr)" "$exec_time"
	same "$(value --comm sleep 'SELECT min(start_time) FROM runs' t.xtr)" "$exec_time"
	"$BATS_TEST_DIRNAME/compare-routes" t.xtr '--comm thread_exec' '--comm sleep' '--time +0.6,+0.7'
}

@test "relative times in a saved selection do not count from before its first record" {
	needs_recording
	xrec --stat -I 10 -e task-clock -o t.xtr -- sleep 0.05
	xconv t.xtr --time 0.001, -o all.xtr
	same "$(value 'SELECT origin FROM traces' all.xtr)" "$(value 'SELECT origin FROM traces' t.xtr)"
}

@test "a saved selection whose relative start falls after its end is empty, and not damaged" {
	xconv "$ROOT/testdata/v1/naps.xtr" --time +0,1 -o none.xtr
	same "$(value 'SELECT complete, (SELECT count(*) FROM samples) FROM traces' none.xtr)" 1,0
}

# longest_finished TRACE: of the naps, by each way to see them.
longest_finished() {
	value "SELECT max(ns) FROM (SELECT duration AS ns, thread_id FROM waits WHERE finished
		UNION ALL SELECT duration, thread_id FROM syscalls UNION ALL SELECT return_time - call_time, thread_id FROM calls)
		JOIN threads ON threads.id = thread_id WHERE name = 'naps'" "$1"
}

@test "a pause ends what was under way, unfinished" {
	needs_tracefs
	xrec --off-cpu --syscalls --calls ./naps:nap -o t.xtr -- \
		sh -c './naps & sleep 0.11; kill -USR1 $PPID; sleep 0.4; kill -USR2 $PPID; wait'
	between 2e7 "$(longest_finished t.xtr)" 3e8
	between 3 "$(value 'SELECT count(*) FROM calls' t.xtr)" 25
}

@test "so does a loss, of which the kernel tells only later" {
	needs_tracefs
	xrec --off-cpu --syscalls --calls ./naps:nap --call-graph dwarf -m 32 -o t.xtr -- \
		sh -c './naps & sleep 0.07; kill -STOP $PPID; ./requests; sleep 0.35; kill -CONT $PPID; wait'
	between 2e7 "$(longest_finished t.xtr)" 3e8
	run -0 xrep waits t.xtr
	holds "$output" "no wait or call is followed through the 0."
}

@test "a saved selection holds nothing of other processes or times" {
	needs_recording
	cp naps private-name
	xrec --off-cpu -o t.xtr -- sh -c 'for i in $(seq 300); do /bin/true; done; ./private-* & ./naps; wait'
	xconv t.xtr --comm naps -o naps.xtr
	xconv t.xtr --comm naps -o naps.db
	xrep dump naps.xtr >records
	same "$(grep -ac 'private-name\|bin/true$' records naps.db | xargs)" "records:0 naps.db:0"
	same "$(xrep waits naps.xtr)" "$(xrep waits --comm naps t.xtr)"

	xconv t.xtr --time +0.02,+0.03 -o part.xtr
	((3 * $(xrep dump part.xtr | wc -l) < $(xrep dump t.xtr | wc -l)))
}
