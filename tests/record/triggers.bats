#!/usr/bin/env bats
# --when: one slow request among thousands is caught, and explained from the saved file alone.

load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload one_slow_request.c
}

setup() {
	needs_recording
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR/one_slow_request" server
}

value() {
	xrep sql --format csv "$1" d 2>/dev/null | tail -n +2
}

# One file was saved, and says that this set it off.
saved_once_by() {
	rm server
	same "$(find d -type f | wc -l)" 1
	holds "$(xrep info d)" "saved by  $1"
}

@test "a slow call, and the code that made it slow" {
	needs_tracefs
	xrec --last 2s --when 'call:serve > 300ms' -o d/ -- ./server work 1600
	saved_once_by "call:serve > 300ms: serve took at least"
	same "$(value 'SELECT count(*) FROM calls WHERE end_time - call_time > 3e8')" 1
	same "$(value "SELECT symbol FROM samples_view, calls WHERE event IN ('cpu-clock', 'cycles') AND end_time - call_time > 3e8
		AND time BETWEEN call_time AND end_time GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")" rebuild_index
}

@test "a slow system call of that name, and of no other" {
	needs_tracefs
	xrec --last 2s --after 1s --when 'syscall:fsync>1us' --when 'syscall:*nanosleep>500ms' -o d/ -- ./server wait 1600
	saved_once_by "syscall:*nanosleep>500ms: clock_nanosleep took"
	between 1e9 "$(value 'SELECT max(duration) FROM syscalls')" 2e9
}

@test "a long wait, with its stack" {
	needs_root
	xrec --last 2s --after 1s --when 'wait:await_*>500ms' -o d/ -- ./server wait 1600
	saved_once_by "wait:await_*>500ms: await_disk took"
	holds "$(xrep waits d | sed -n 2,3p)" "await_disk < serve"
}

@test "a crash of any process, with its stack" {
	needs_tracefs
	xrec --last 1s --when crash -o d/ -- sh -c './server crash 500; sleep 1'
	saved_once_by "crash: follow in thread"
	holds "$(xconv d --event crash --to folded -o -)" ";main;serve;follow;"
}

@test "a crash of the command itself is seen without any privilege" {
	local as=()
	((EUID)) || as=(setpriv --inh-caps=-all --bounding-set=-all)
	run -139 "${as[@]}" xrec --last 1s --when crash -o d/ -- ./server crash 200
	saved_once_by "crash: "
}

@test "triggers that keep coming are saved at a limited rate" {
	run -0 xrec --last 1s --when 'wait>100us' -o d/ -- ./server none 1
	holds "$output" "too soon after a save"
	saved_once_by "wait>100us"
}

@test "SIGUSR2 does not wait for a save that the rate has put off" {
	xrec --last 9s --when 'wait>10ms' -o d/ -- sh -c 'until [ -e stop ]; do sleep 0.1; done' 2>said 3>&- &
	local recorder=$! signalled
	until grep -q saved said; do sleep 0.1; done
	sleep 2.5
	kill -USR2 $recorder
	signalled=$(date +%s%N)
	sleep 2
	touch stop
	wait $recorder
	same "$(value "SELECT count(*) FROM traces WHERE abs(recording_end + wall_offset - $signalled) < 1e9")" 1
}

@test "a condition that cannot be met is refused" {
	refused() {
		run -125 xrec --last 1s --when "$2" -- true
		holds "$output" "$1"
	}
	refused "in quotes" wait
	refused "is not call, syscall, wait or crash" 'sycall>1ms'
	refused "is not a duration" 'wait>50'
	refused "must be longer" 'wait>2s'
	refused "does not say what to time" 'call>1ms'
}
