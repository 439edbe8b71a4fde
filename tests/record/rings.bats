#!/usr/bin/env bats
# The sizes of rings, and what they mean for stacks.

load recording

# with_cpus COUNT LOCKABLE_KB COMMAND...
with_cpus() {
	[[ -e many_cpus ]] || workload many_cpus.c -shared -fPIC -w -ldl
	mkdir -p sys/devices/system/cpu
	echo "0-$(($1 - 1))" >sys/devices/system/cpu/online
	XREC_SAMPLER=perf SYSFS_PATH=$PWD/sys LD_PRELOAD=$PWD/many_cpus ASAN_OPTIONS=verify_asan_link_order=0 LOCKABLE_KB=$2 "${@:3}"
}

# The faults of touch-deep are under 24 KB of stack.
has_whole_deep_stacks() {
	load_trace
	[[ $(callers_of touch_pages) == _start*" main touch_deep touch_pages" ]]
}

@test "a deep stack is whole at any rate" {
	for rate in 1 99 20000; do
		run -0 xrec -e cpu-clock -F $rate -e page-faults/period=200/ -g -- ./puppet touch-deep:600
		has_whole_deep_stacks
		run -0 xrec -F $rate -- true
		[[ $output != *"copying only"* ]]
	done
}

@test "a deep stack is whole on any number of CPUs, with what an ordinary user may lock" {
	needs_root
	for cpus in 16 128 500; do
		run -0 with_cpus $cpus $((cpus * 516 + 8192)) \
			xrec -e page-faults/period=200/ -g -- ./puppet touch-deep:600
		has_whole_deep_stacks
	done
}

@test "an ordinary user's rings take nearly all that may be locked" {
	needs_root
	with_cpus 16 16448 xrec -- true
	between 15900 "$(cat locked_kb)" 16448
}

@test "root locks little on many CPUs" {
	needs_root
	with_cpus 128 9999999 xrec "${FAULTS[@]}" -g -- true
	between 65536 "$(cat locked_kb)" $((150 * 1024))
}

@test "a ring too small for two samples shrinks the stack copy, and names the cause" {
	run -0 xrec -m 32K -- ./puppet burn:20
	holds "$output" "copying only 15872 bytes of each stack, to fit rings of 32 KB; give a larger -m"
	load_trace
	holds "$(callers_of burn)" "main burn"
	run -0 with_cpus 4 256 xrec -- true
	holds "$output" "to fit rings of 32 KB; raise 'ulimit -l'"
}

@test "losses blame locked memory only if that held the rings back" {
	local flood=("${FAULTS[@]}" -g -- sh -c "kill -STOP \$PPID; ./puppet touch:200; kill -CONT \$PPID")
	run -0 xrec -m 128K "${flood[@]}"
	holds "$output" "(-F, -c), give a larger -m, or"
	run -0 with_cpus 4 1024 xrec "${flood[@]}"
	holds "$output" "(-F, -c), raise 'ulimit -l', or"
}

@test "losses of system calls get no advice on rates or stacks" {
	needs_tracefs
	run -0 xrec --syscalls -m 16K -- sh -c "kill -STOP \$PPID; dd if=/dev/zero of=/dev/null count=20000; kill -CONT \$PPID"
	same "$(grep 'to lose less' <<<"$output")" "xrec: to lose less, give a larger -m"
}
