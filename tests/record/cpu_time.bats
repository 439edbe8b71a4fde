#!/usr/bin/env bats
# The CPU time that tasks use is sampled, or else accounted for. BPF leaves little: see bpf.bats.

load ../support/common

export XREC_SAMPLER=perf

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload short_tasks.c
}

setup() {
	needs_recording
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR/short_tasks" .
}

value() {
	xrep sql --format csv "$@" 2>/dev/null | tail -1
}

# accounted SCRIPT: records a shell, and holds the trace to the rusage that the shell itself reports.
accounted() {
	xrec -e cpu-clock -o t.xtr -- bash -c "$1; times >usage" 2>said
	local truth
	truth=$(tr -s 'ms ' '\n' <usage | awk 'NF { sum += ++n % 2 ? 60 * $1 : $1 } END { print sum * 1e9 }')
	between 0.97 "$(value "SELECT ((SELECT total(period) FROM samples) + total(used - sampled)) / $truth FROM program_times" t.xtr)" 1.03
}

@test "a shell loop" {
	accounted 'for i in {1..600}; do /bin/true; done'
	holds "$(<said)" "of CPU time is unsampled"
	holds "$(xrep top t.xtr 2>&1)" "short processes: "
	holds "$(xrep info t.xtr 2>&1)" " true"
	xconv t.xtr -o t.db
	xconv t.db -o t.svg
	holds "$(<t.svg)" unsampled
}

@test "info gives the CPU time of a whole recording, and no part of it as that of a selection" {
	needs jq
	xrec -e cpu-clock -o t.xtr -- bash -c 'for i in {1..50}; do /bin/true; done'
	cpu_time() {
		xrep info --format json t.xtr "$@" | jq '.traces[0].cpu_time_ns'
	}
	same "$(cpu_time)" "$(value 'SELECT sum(used) FROM cpu_times' t.xtr)"
	same "$(cpu_time --time +0,+100) $(cpu_time --comm true)" "null null"
}

@test "a build" {
	accounted "for i in {1..6}; do gcc -O2 -c $ROOT/tests/workloads/short_tasks.c -o \$i.o & done; wait"
}

@test "a pool of threads, of which all but a little is sampled" {
	accounted './short_tasks pool'
	between 0.8 "$(value 'SELECT total(sampled) / sum(used) FROM program_times' t.xtr)" 1.5
}

@test "a thread for each request" {
	accounted './short_tasks request'
	holds "$(<said)" " in short_tasks"
}

@test "short processes that nobody waits for" {
	xrec -e cpu-clock -o t.xtr -- ./short_tasks unwaited 2>said
	between 2.5e8 "$(value 'SELECT sum(used) FROM program_times' t.xtr)" 3e9
	holds "$(<said)" "short processes: "
}

@test "a process that was attached to" {
	bash -c 'sleep 0.3; exec ./short_tasks request' &
	xrec -e cpu-clock -p $! -o t.xtr
	between 1e8 "$(value 'SELECT sum(used - sampled) FROM program_times' t.xtr)" 2e9
}

@test "a thread that starts short ones keeps its own samples, however deep in the tree" {
	xrec -e cpu-clock -o t.xtr -- sh -c './short_tasks spawn; true'
	total="SELECT total_period FROM functions_view WHERE symbol"
	between 0.75 "$(value "SELECT 1.0 * ($total = 'between_threads') / ($total = 'after_threads')" t.xtr)" 1.33
}

@test "a trace of user space says so, and its threads have their whole time" {
	xrec -e cpu-clock:u -o t.xtr -- dd if=/dev/zero of=/dev/null bs=1M count=8000
	xconv t.xtr -o t.db
	for input in t.xtr t.db; do
		holds "$(xrep top $input 2>&1)" "user space only"
		used=$(value 'SELECT sum(used) FROM program_times' $input)
		between 0.9 "$(xrep threads --format json $input 2>/dev/null | jq ".[0].cpu_time_ns / $used")" 1.1
	done
}

@test "in a selection, which cannot cut the kernel's figures, a thread has the time of its samples" {
	needs jq
	xrec -e cpu-clock:u -o t.xtr -- dd if=/dev/zero of=/dev/null bs=16k count=400000
	local only=(--time "+0,+100" t.xtr)
	(($(value 'SELECT sum(used - sampled) FROM cpu_times' "${only[@]}") > 0))
	same "$(xrep threads --format json "${only[@]}" | jq 'map(.cpu_time_ns // 0) | add')" \
		"$(value 'SELECT coalesce(sum(period), 0) FROM samples' "${only[@]}")"
}

@test "info has the whole duration, and counts samples as xrec does" {
	needs jq
	xrec --off-cpu -e '{cpu-clock,page-faults}:S' -o t.xtr -- sh -c './short_tasks pool; sleep 0.3' 2>said
	xrep info --format json t.xtr >info.json
	holds "$(tr -d , <said)" "xrec: $(jq '.traces[0].samples' info.json) samples"
	xrec -o idle.xtr -- sleep 0.4
	between 4e8 "$(xrep info --format json idle.xtr | jq '.traces[0].duration_ns')" 3e9
}

@test "info does not call the stacks of waits whole when there are none" {
	needs_root
	needs jq
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs kernel.perf_event_paranoid at 2"
	setpriv --reuid=65534 --regid=65534 --clear-groups "$BUILD/bin/xrec" --off-cpu -o - -- sleep 0.05 >t.xtr
	same "$(xrep info --event off-cpu --format json t.xtr | jq '.quality[0].absent_stacks_percent')" 100
}

@test "a filter that picks short processes does not pass them off as fully sampled" {
	xrec -e cpu-clock -o t.xtr -- bash -c 'for i in {1..60}; do /bin/true; done'
	local short
	short=$(value "SELECT short_processes FROM program_times WHERE name = 'true'" t.xtr)
	between 30 "$short" 60
	run -0 xrep info --comm true t.xtr
	holds "$output" "the CPU time of $short short processes is unknown"
	[[ $output != *"CPU time  0 ns"* && $(xrep top t.xtr 2>&1) != *"is unknown"* ]]
}
