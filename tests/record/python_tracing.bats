#!/usr/bin/env bats
# Without BPF, Python's threads are stopped at each sample. The program must not notice.
# shellcheck disable=SC2119,SC2154

load recording

export XREC_SAMPLER=perf
PYTHON=${PYTHON:-/usr/bin/python3}
TRACED=("$PYTHON" traced.py)

setup() {
	needs_recording
	needs "$PYTHON"
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_RUN_TMPDIR/puppet" "$ROOT/tests/workloads/traced.py" .
}

needs_attaching() {
	local scope=/proc/sys/kernel/yama/ptrace_scope
	((EUID == 0)) || [[ ! -e $scope || $(<$scope) == 0 ]] || skip "needs the right to trace a sibling"
}

is_traced() {
	grep -q '^TracerPid:\s*[1-9]' "/proc/$1/status"
}

is_free() {
	grep -q '^TracerPid:\s*0' "/proc/$1/status"
}

# samples_under FUNCTION
samples_under() {
	ask "SELECT count(*) FROM samples WHERE stack_id IN
		(SELECT stack_id FROM stack_frames_view WHERE symbol = '$1' AND dso = '[python]')"
}

# Starts a Python that runs until the file go exists, and sets `target`.
start_target() {
	needs_attaching
	in_background "${TRACED[@]}" watch >watched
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
	same "$(xrec -- "${TRACED[@]}" signals)" "True set() None"
	load_trace
	between 40 "$(samples_under blocked)" 200
}

@test "an ignored signal neither fails a wait nor changes its timeout" {
	same "$(xrec -- "${TRACED[@]}" interruptions)" "0 True 1"
}

# floods_whole PYTHON_COMMAND...: the pipe is read only after the signals.
floods_whole() {
	for threads in 0 2; do
		rm -f signalled
		same "$(xrec -- "$@" traced.py flood $threads 2>said | { reached signalled && wc -c; })" 1000000
	done
}

@test "an ignored signal loses no output, buffered or not" {
	floods_whole "$PYTHON" -u
	same "$(grep -c 'no Python frames: .*unbuffered' said)" 1
	floods_whole env PYTHONUNBUFFERED=1 "$PYTHON"
	floods_whole "$PYTHON"
	load_trace
	between 40 "$(samples_under flood)" 2000
}

# tracing_of VALUE OPTION...: prints what becomes of a Python with that PYTHONUNBUFFERED, and
# checks that it is traced if and only if its output is buffered.
tracing_of() {
	cat >tell.py <<-'END'
		import sys, time
		time.sleep(0.15)
		is_free = "TracerPid:\t0" in open("/proc/self/status").read()
		assert is_free == sys.stdout.write_through
		print("free" if is_free else "traced")
	END
	PYTHONUNBUFFERED=$1 xrec -- "$PYTHON" "${@:2}"
}

@test "options and the environment mean unbuffered output just where they do to Python" {
	same "$(tracing_of '' -Bu tell.py)" free
	same "$(tracing_of '' -W ignore --check-hash-based-pycs never -Xutf8 -u tell.py)" free
	same "$(tracing_of yes tell.py)" free
	same "$(tracing_of '' -Xutf8 tell.py -u)" traced
	same "$(tracing_of '' -mtell -u)" traced
	same "$(tracing_of 0 tell.py)" traced
	same "$(tracing_of 1 -E tell.py)" traced
}

@test "unbuffered output is noticed in a process that has overwritten its arguments" {
	needs_attaching
	in_background "$PYTHON" -u traced.py retitle
	local python=$!
	reached ready
	xrec -p $python --duration 0.2 2>said
	touch go
	ends_with 0 $python
	grep 'no Python frames: .*unbuffered' said
}

@test "a parent sees its child stop, stay stopped, continue and exit" {
	local stop
	stop=$(kill -l STOP)
	same "$(xrec -- "${TRACED[@]}" job_control)" "$stop True $stop 0 7"
}

@test "a traced command's status is xrec's" {
	run -42 xrec -- "${TRACED[@]}" end 42
	run -137 xrec -- "${TRACED[@]}" end -9
	run -143 xrec -- "${TRACED[@]}" end -15
}

@test "a setuid program gains its privilege" {
	as_nobody
	cp "$ROOT/tests/workloads/traced.py" "$(command -v id)" .
	chmod 4755 id
	[[ $("${NOBODY[@]}" ./id -u) == 0 ]] || skip "needs a file system that honours setuid"
	same "$("${NOBODY[@]}" ./xrec -- "${TRACED[@]}" execute ./id -u)" 0

	cp "$(command -v cat)" .
	chmod 4755 cat
	echo "#!$PWD/cat /proc/self/status" >script
	chmod 755 script
	"${NOBODY[@]}" ./xrec -- "${TRACED[@]}" execute ./script | grep '^Uid:\s*65534\s*0\s'

	# A child that load holds up for long is traced after all.
	chmod 4111 id
	between 15 "$("${NOBODY[@]}" ./xrec -- "${TRACED[@]}" spawn ./id -u | grep -cx 0)" 20
}

@test "an exec goes through while the process's threads are being seized" {
	needs_attaching
	in_background "${TRACED[@]}" execute_while_seized "$(command -v touch)" executed
	local python=$!
	reached ready
	timeout -s KILL 20 xrec -p $python
	reached executed
}

@test "a Python that is executed by another is traced anew" {
	for how in execute execute_in_thread; do
		xrec -- "${TRACED[@]}" $how "${TRACED[@]}" signals
		load_trace
		between 40 "$(samples_under blocked)" 200
	done
}

@test "no time counts twice" {
	used_ms=$(xrec -- "${TRACED[@]}" account)
	load_trace
	between $((used_ms * 6 / 10)) "$(ask 'SELECT count(*) FROM samples')" $((used_ms * 13 / 10))
}

@test "the program runs on if xrec is killed, even in the middle of a sample" {
	start_target
	for signal in KILL STOP STOP; do
		in_background xrec -p "$target"
		eventually is_traced "$target"
		sleep 0.05
		kill "-$signal" $!
		[[ $signal == KILL ]] || { eventually grep -q '^State:\s*t' "/proc/$target/status" && kill -KILL $!; }
		ends_with 137 $!
	done
	target_ends_well
}

@test "nothing is traced before the start, during a pause, while xrec is suspended or after the end" {
	start_target
	set -m # an orphaned process group is not suspended
	in_background xrec -p "$target" --delay -1
	set +m
	local recorder=$!
	reached trace.xtr
	is_free "$target"
	for _ in 1 2 3; do
		tell USR2 $recorder
		eventually is_traced "$target"
		tell USR1 $recorder
		is_free "$target"
	done
	tell USR2 $recorder
	eventually is_traced "$target"
	kill -TSTP $recorder
	eventually is_stopped $recorder
	is_free "$target"
	kill -CONT $recorder
	eventually is_traced "$target"
	kill -TERM $recorder
	eventually is_free "$target"
	target_ends_well
}

@test "a process that has a tracer keeps native frames, and one line says why" {
	start_target
	in_background xrec -p "$target" -o first.xtr
	eventually is_traced "$target"
	xrec -p "$target" --duration 0.2 2>said
	same "$(grep -c 'no Python frames: a debugger or another tracer' said)" 1
	target_ends_well
	load_trace
	between 10 "$(ask 'SELECT count(*) FROM samples')" 300
	same "$(samples_under spin)" 0
}

@test "a process that closes its memory keeps whole native stacks" {
	as_nobody
	cp "$ROOT/tests/workloads/traced.py" .
	"${NOBODY[@]}" ./xrec -- "${TRACED[@]}" secretive 2>said
	grep 'no Python frames: only root' said
	load_trace
	between 120 "$(ask "SELECT count(*) FROM samples WHERE stack_id IN
		(SELECT stack_id FROM stack_frames_view WHERE symbol = 'Py_BytesMain')")" 1000
}

@test "one line says that a group gets no Python frames" {
	xrec -e '{cpu-clock,page-faults}' -- "$PYTHON" -c 'import time; time.sleep(0.3)' 2>said
	same "$(grep -c 'Python gets native frames only.*a group' said)" 1
}

@test "--no-runtimes traces nothing" {
	local script='import time; time.sleep(0.2); print(open("/proc/self/status").read())'
	xrec --no-runtimes -- "$PYTHON" -c "$script" | grep '^TracerPid:\s*0$'
}

@test "threads that were asleep before the recording have their Python frames" {
	needs_root
	in_background "${TRACED[@]}" sleepers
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
