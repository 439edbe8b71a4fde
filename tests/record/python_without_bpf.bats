#!/usr/bin/env bats
# Without BPF, a thread of xrec takes the CPU from Python's at each sample. The program must not notice.
# shellcheck disable=SC2119,SC2154

load recording

export XREC_SAMPLER=perf
PYTHON=${PYTHON:-/usr/bin/python3}
OBSERVANT=("$PYTHON" observant.py)

setup() {
	needs_recording
	needs "$PYTHON"
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_RUN_TMPDIR/puppet" "$ROOT/tests/workloads/observant.py" .
}

needs_attaching() {
	local scope=/proc/sys/kernel/yama/ptrace_scope
	((EUID == 0)) || [[ ! -e $scope || $(<$scope) == 0 ]] || skip "needs the right to trace a sibling"
}

has_readers() {
	grep -qsx xrec-python "/proc/$1/task/"*/comm
}

# samples_under FUNCTION
samples_under() {
	ask "SELECT count(*) FROM samples WHERE stack_id IN
		(SELECT stack_id FROM stack_frames_view WHERE symbol = '$1' AND dso = '[python]')"
}

# Starts a Python that runs until the file go exists, and sets `target`.
start_target() {
	needs_attaching
	in_background "${OBSERVANT[@]}" watch >watched
	watcher=$!
	reached ready
	eventually test -s watched
	target=$(<watched)
}

# Its parent has seen nothing but a good exit.
target_ends_well() {
	touch go
	ends_with 0 "$watcher"
	same "$(tail -1 watched)" 0
}

@test "no signal of ours is handled, pending or waited for, and a thread that blocks all is sampled" {
	same "$(xrec -- "${OBSERVANT[@]}" signals)" "True set() None"
	load_trace
	between 40 "$(samples_under blocked)" 200
}

@test "an ignored signal neither fails a wait nor changes its timeout" {
	same "$(xrec -- "${OBSERVANT[@]}" interruptions)" "0 True 1"
}

@test "an ignored signal cuts no write short, and unbuffered output is no obstacle" {
	same "$(PYTHONUNBUFFERED=1 xrec -- "${OBSERVANT[@]}" flood | { reached signalled && wc -c; })" 1000000
	load_trace
	between 40 "$(samples_under flood)" 2000
}

@test "the program runs on while xrec is stopped and after it is killed, and two can record it" {
	start_target
	in_background xrec -p "$target" -o first.xtr
	local first=$!
	eventually has_readers $first
	kill -STOP $first
	xrec -p "$target" --duration 0.3
	kill -KILL $first
	ends_with 137 $first
	target_ends_well
	load_trace
	between 20 "$(samples_under spin)" 400
}

@test "a group of events has them, and so has a Python under a debugger" {
	needs strace
	xrec -e '{cpu-clock,page-faults}' -- strace -o /dev/null -e none "${OBSERVANT[@]}" blocked
	load_trace
	between 20 "$(samples_under blocked)" 400
}

@test "threads are told apart by their stacks where the C library is not glibc" {
	xrec -- "${OBSERVANT[@]}" like_musl
	load_trace
	for function in first second third; do
		between 40 "$(samples_under "like_musl.<locals>.$function")" 130
	done
	same "$(ask "SELECT count(DISTINCT thread_id) FROM samples JOIN stack_frames_view USING (stack_id)
		WHERE symbol GLOB '*>.[fst]*' AND symbol GLOB 'like_musl*' GROUP BY symbol" | xargs)" "1 1 1"
}

@test "a native stack that is deeper than the kernel's copy is whole" {
	xrec -- "${OBSERVANT[@]}" deep
	load_trace
	between 40 "$(ask "SELECT count(*) FROM samples WHERE stack_id IN (SELECT stack_id FROM stack_frames_view
		GROUP BY 1 HAVING sum(symbol = 'deep') = 301 AND sum(symbol = '_start'))")" 200
}

@test "a program of higher priority gets native frames, loses no samples, and one line says so" {
	needs_root
	(($(nproc) > 1)) && chrt -f 1 true || skip "needs real-time scheduling and a CPU to spare"
	xrec -m 8M -- "${OBSERVANT[@]}" hog 2>said
	grep "% of Python's samples have native frames only" said
	grep ' 0 lost' said
	load_trace
	between 0 "$(samples_under blocked)" 30
}

@test "a daemon that forks twice has them" {
	xrec -- "${OBSERVANT[@]}" daemon
	load_trace
	between 20 "$(samples_under blocked)" 200
}

@test "a Python that is executed by another is followed anew" {
	for how in execute execute_in_thread; do
		xrec -- "${OBSERVANT[@]}" $how "${OBSERVANT[@]}" signals
		load_trace
		between 40 "$(samples_under blocked)" 200
	done
}

@test "a process that closes its memory keeps whole native stacks" {
	as_nobody
	cp "$ROOT/tests/workloads/observant.py" .
	"${NOBODY[@]}" ./xrec -- "${OBSERVANT[@]}" secretive 2>said
	grep 'no Python frames: they need root' said
	load_trace
	between 120 "$(ask "SELECT count(*) FROM samples WHERE stack_id IN
		(SELECT stack_id FROM stack_frames_view WHERE symbol = 'Py_BytesMain')")" 1000
}

@test "threads that were asleep before the recording have their Python frames" {
	needs_root
	in_background "${OBSERVANT[@]}" sleepers
	local sleeper=$!
	reached ready
	eventually grep -q '^State:\s*S' "/proc/$sleeper/status"
	for sampler in perf auto; do
		XREC_SAMPLER=$sampler xrec -p $sleeper --off-cpu --duration 0.1
		load_trace
		same "$(ask "SELECT DISTINCT symbol FROM stack_frames_view WHERE dso = '[python]'
			AND symbol IN ('doze', 'sleepers') ORDER BY 1" | xargs)" "doze sleepers"
	done
}
