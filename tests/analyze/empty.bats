#!/usr/bin/env bats
# An empty report advises another recording only if that would help.

load ../support/common
load reports

@test "the advice is given where the input was not recorded for the report" {
	trace trace.xtr '1 main'
	for report in syscalls calls waits sched counters mem branches; do
		holds "$(xrep $report 2>&1)" "; record with"
	done
	for report in mem branches; do
		[[ $(xrep $report --comm other 2>&1) != *"record with"* ]]
	done
}

@test "filters that leave nothing do not call for another recording" {
	needs_recording
	xrec --stat -o counters.xtr -- true
	xrec --off-cpu -o waits.xtr -- sleep 0.01
	for report in "counters counters.xtr" "waits waits.xtr" "sched waits.xtr"; do
		# shellcheck disable=SC2086
		run -0 xrep $report --comm other
		[[ $output != *"record with"* ]]
		holds "$output" "the filters may have left everything out"
	done
}

@test "a process that sleeps throughout makes no system call" {
	needs_tracefs
	sleep 30 3>&- &
	until [[ $(</proc/$!/comm) == sleep && $(</proc/$!/stat) == *") S "* ]]; do sleep 0.01; done
	xrec --syscalls -p $! --duration 0.05
	kill $!
	same "$(xrep syscalls 2>&1)" "xrep: no system call was seen to begin"
}
