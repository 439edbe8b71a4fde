#!/usr/bin/env bats
# JIT code has the names of the process that made it, across fork, exec and the reuse of a pid.

load ../../support/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_recording
	[[ $(uname -m) == @(x86_64|aarch64) ]] || skip "needs code that runs when it is copied"
	workload jit_twice.c
}

teardown() {
	[[ ! -f lists ]] || xargs rm -f <lists
}

ask() {
	xrep sql --format csv "$@" 2>/dev/null | tail -n +2 | xargs
}

# What each process ran, in order of time.
names() {
	ask "SELECT coalesce(symbol, '?') FROM samples_view WHERE dso = '[jit]'
		GROUP BY pid, symbol ORDER BY min(time)" "$@"
}

# saved_child TRACE: what the child ran, in a selection that is saved without its parent.
saved_child() {
	xconv "$1" -f -o child.xtr --pid "$(ask "SELECT pid FROM samples_view WHERE symbol = 'child' LIMIT 1" "$1")"
	xargs rm -f <lists
	names child.xtr
}

@test "a forked child's code has its own names, and what it inherits has its parent's" {
	local plot
	for plot in 'map fork' 'dump fork' 'dump share'; do
		# shellcheck disable=SC2086
		xrec -o t.xtr -- ./jit_twice $plot >lists
		xargs rm <lists
		same "$(names t.xtr)" "shared child shared parent"
		same "$(saved_child t.xtr)" "child shared"
	done
}

@test "the same holds for a perf.data" {
	needs_perf
	perf record -q -N -e cpu-clock -o t.data -- ./jit_twice map fork >lists
	same "$(names t.data)" "shared child shared parent"
	same "$(saved_child t.data)" "child shared"
}

@test "two programs of one process each keep their perf map" {
	local kind
	for kind in map append; do
		xrec -o t.xtr -- ./jit_twice $kind exec >lists
		xargs rm -f <lists
		same "$(names t.xtr)" "first second"
	done
}

@test "so do two processes with one pid" {
	needs_root
	local kind isolate=(unshare --mount --pid --fork --mount-proc)
	"${isolate[@]}" true || skip "needs namespaces"
	echo /tmp/perf-999.map >lists
	for kind in map append; do
		"${isolate[@]}" xrec -o t.xtr -- ./jit_twice $kind reuse >made
		[[ -s made ]] || skip "needs clone3"
		xargs rm <lists
		same "$(names t.xtr)" "first second"
	done
}

@test "also when xrec gets no turn until the second has the pid" {
	needs_root
	local isolate=(unshare --mount --pid --fork --mount-proc taskset -c 0)
	"${isolate[@]}" chrt -f 1 true || skip "needs real-time scheduling in a namespace"
	echo /tmp/perf-999.map >lists
	"${isolate[@]}" xrec -o t.xtr -- chrt -f 1 ./jit_twice map reuse >made
	[[ -s made ]] || skip "needs clone3"
	same "$(names t.xtr)" "first second"
}

@test "in a perf.data, a later program's perf map names nothing of an earlier one" {
	needs_perf
	perf record -q -N -k mono -e cpu-clock -o t.data -- ./jit_twice map exec >lists
	same "$(names t.data)" "? second"
}
