load ../support/common
load questions

setup_file() {
	((EUID == 0)) || return 0
	cd "$BATS_FILE_TMPDIR" || return
	workload waiter.c
	xrec --off-cpu -- ./waiter
}

recorded() {
	needs_root
	cp "$BATS_FILE_TMPDIR"/{waiter,trace.xtr} .
}

teardown() {
	[[ ! ${stuck-} ]] || kill "$stuck"
}

# blocked_in FUNCTION [OR_FUNCTION]: in milliseconds.
blocked_in() {
	ask "SELECT sum(duration) / 1e6 FROM waits WHERE NOT preempted
		AND EXISTS (SELECT 1 FROM stack_frames_view v
			WHERE v.stack_id = waits.stack_id AND symbol IN ('$1', '${2-$1}'))"
}

@test "a sleep and a wait for a lock both show, with their stacks" {
	recorded
	between 295 "$(blocked_in nap)" 3000
	between 50 "$(blocked_in take_lock)" 3000
	same "$(report waits "SELECT DISTINCT call FROM report WHERE comm = 'patient' AND blocked_ns + 0 > 5e7
		AND (callers GLOB 'nap < waiter*' OR callers GLOB 'take_lock < waiter*') ORDER BY 1")" \
		"pthread_mutex_lock usleep"
}

@test "off-cpu is an event like any other, weighed in nanoseconds, and samples stay in order" {
	recorded
	same "$(ask "SELECT period = (SELECT sum(duration) FROM waits WHERE NOT preempted)
		FROM events WHERE name = 'off-cpu'")" 1
	same "$(ask 'SELECT count(*) FROM samples a JOIN samples b ON b.id = a.id + 1 AND b.time < a.time')" 0
	xconv trace.xtr --event off-cpu -o waits.xtr
	xconv waits.xtr -o waits.folded
	between 295e6 "$(awk '/;nap;/ { sum += $NF } END { print sum }' waits.folded)" 3e9
}

@test "--time cuts a wait to fit, and keeps its stack" {
	recorded
	start=$(ask "SELECT start_time FROM waits JOIN stack_frames_view USING (stack_id)
		WHERE symbol = 'nap' ORDER BY duration DESC LIMIT 1")
	seconds() { printf '%d.%09d' $(($1 / 10 ** 9)) $(($1 % 10 ** 9)); }
	same "$(ask "SELECT total_period FROM functions_view WHERE event = 'off-cpu' AND symbol = 'nap'" \
		--time "$(seconds $((start + 100000000))),$(seconds $((start + 150000000)))")" 50000000
}

@test "running, runnable and blocked time add up to a thread's life" {
	recorded
	same "$(ask "SELECT running + runnable + blocked - (end_time - start_time)
		FROM thread_times JOIN threads ON threads.id = thread_id WHERE name = 'patient'")" 0
	between 345e6 "$(report sched "SELECT blocked_ns FROM report WHERE comm = 'patient'")" 6e9
}

@test "wakeups tell how much of a wait was for a CPU" {
	needs_tracefs
	recorded
	[[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' ]] || skip "needs the first pid namespace"
	same "$(ask "SELECT runnable BETWEEN 1 AND duration - 29e7 FROM waits
		JOIN stack_frames_view USING (stack_id) WHERE symbol = 'nap' ORDER BY duration DESC LIMIT 1")" 1
}

@test "a deadlock shows, even one that began before the recording" {
	recorded
	mkfifo said
	./waiter for-ever >said 3>&- &
	stuck=$!
	read -r <said
	xrec --off-cpu -p $stuck --duration 0.1
	between 90e6 "$(report waits "SELECT blocked_ns FROM report WHERE CAST(unfinished AS INTEGER) = 1 AND comm = 'patient'")" 9e9
	# Where the C library keeps frame pointers, the stack of a sleeper stops inside it.
	between 90 "$(blocked_in take_lock '[truncated]')" 9000
	# It has no chain of frame pointers, so it is unwound in that mode too.
	xrec --off-cpu --call-graph fp -p $stuck --duration 0.1 -o fp.xtr
	same "$(xconv fp.xtr --event off-cpu --to folded -o - | sed 's/ [0-9]*$//' | sort)" \
		"$(xconv trace.xtr --event off-cpu --to folded -o - | sed 's/ [0-9]*$//' | sort)"
}

@test "an ordinary user gets waits without stacks, and is told" {
	recorded
	needs setpriv
	[[ $(cat /proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "needs kernel.perf_event_paranoid at 2"
	# No capabilities is as good as another user, and needs no files of that user's.
	run -0 setpriv --bounding-set=-all --inh-caps=-all xrec --off-cpu -- sleep 0.1
	holds "$output" "waits will have no stacks"
	between 95e6 "$(ask "SELECT sum(period) FROM samples_view WHERE event = 'off-cpu' AND stack_id IS NULL")" 9e9
	run -125 setpriv --bounding-set=-all --inh-caps=-all xrec --last 1s --when 'wait:main>50ms' -o d/ -- true
	holds "$output" "could never fire"
}

@test "the wakeups are those of the recorded threads, and do not name a waker that is not one" {
	needs_tracefs
	[[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' ]] || skip "needs the first pid namespace"
	mkfifo bell
	cp "$(command -v bash)" stranger
	cp "$(command -v bash)" target
	xrec --off-cpu -- ./target -c 'touch started; read -r <bell' 3>&- &
	stuck=$!
	until [[ -e started ]]; do sleep 0.01; done
	# It is newer than the target, so the kernel's filter lets its wakeups pass.
	./stranger -c 'echo $$ >pid; sleep 0.05; sleep 0.05; echo >bell'
	wait $stuck
	stuck=
	xconv trace.xtr -o trace.data
	same "$(grep -ac stranger trace.data)" 0
	xrep dump >dump.txt
	same "$(grep -cE "(pid|tid)=$(<pid)\b" dump.txt)" 0
	same "$(ask "SELECT runnable < duration - 5e7 FROM waits ORDER BY duration DESC LIMIT 1")" 1
}
