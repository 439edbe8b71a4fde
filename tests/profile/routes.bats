#!/usr/bin/env bats
# Every table gives the same rows under every filter, by every route.
# shellcheck disable=SC2016

load ../support/common

compare() {
	"$BATS_TEST_DIRNAME/compare-routes" "$@" >>filled
}

value() {
	xrep sql --format csv "$@" | tail -1
}

@test "from a trace, its database, a saved selection and merged inputs" {
	needs python3
	needs_tracefs
	workload requests.c
	xrec --off-cpu --syscalls --calls ./requests:outer,inner -e cpu-clock -e sched:sched_process_fork \
		--label role=test -o all.xtr -- ./requests
	child=$(value "SELECT min(pid) FROM threads WHERE name = 'child'" all.xtr)
	worker=$(value "SELECT min(tid) FROM threads WHERE tid != pid" all.xtr)
	compare all.xtr '' '--time +0.012,+0.033' '--time ,+0.02' '--time +0.04,' "--pid $child" "--tid $worker" \
		'--comm odd' '--comm sleep' '--cpu 0' '--event off-cpu' '--event cpu-clock' '--event calls,syscalls' \
		'--no-inline' '--comm even,child --cpu 1 --time +0.01,+0.05'

	xrec --stat -I 10 -e task-clock,page-faults -o counts.xtr -- ./requests
	compare counts.xtr '--time +0.015,+0.045' '--event page-faults'

	for kind in fields records tracepoints; do
		"$ROOT/tests/support/make-odd-trace" $kind >$kind.data
		compare $kind.data '' '--pid 100' '--tid 200' '--comm app' '--cpu 1' '--time 4,6'
	done

	xrep sql --format csv "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'tp_*'" all.xtr |
		tail -n +2 | sort >tables
	same "$(sort -u filled | comm -23 tables -)" ""
}

@test "across a loss" {
	needs python3
	needs_tracefs
	workload requests.c
	xrec --off-cpu --syscalls --call-graph dwarf -m 32 -o lossy.xtr -- \
		sh -c 'sleep 0.02; kill -STOP $PPID; ./requests; kill -CONT $PPID; sleep 0.3; ./requests'
	(($(value 'SELECT blind_time FROM traces' lossy.xtr) > 0))
	compare lossy.xtr '--comm sh' '--comm odd' '--time +0.03,+0.5' '--cpu 1'
}
