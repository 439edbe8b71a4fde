#!/usr/bin/env bats
# Hardware counters, on machines that tests/workloads/made_up_pmu.c stands in for.

load recording

# on MACHINE COMMAND...
on() {
	local mock=$BATS_FILE_TMPDIR/made_up_pmu pmus=sys/bus/event_source/devices
	[[ -e $mock ]] || (cd "$BATS_FILE_TMPDIR" && workload made_up_pmu.c -shared -fPIC -w -ldl)
	mkdir -p sys/devices/system/cpu
	if [[ $1 == @(hybrid|old-arm|apple) ]]; then
		echo 0-1 >sys/devices/system/cpu/online
		mkdir -p $pmus/cpu_{core,atom}
		echo 4 >$pmus/cpu_core/type && echo 0 >$pmus/cpu_core/cpus
		echo 10 >$pmus/cpu_atom/type && echo 1 >$pmus/cpu_atom/cpus
	else
		cp /sys/devices/system/cpu/online sys/devices/system/cpu
		mkdir -p $pmus/cpu/{events,caps}
		echo 4 >$pmus/cpu/type
		echo config=0x1cd >$pmus/cpu/events/mem-loads
		echo config=0x8203 >$pmus/cpu/events/mem-loads-aux
	fi
	PMU=$1 SYSFS_PATH=$PWD/sys LD_PRELOAD=$mock ASAN_OPTIONS=verify_asan_link_order=0 "${@:2}"
}

needs_two_cpus() {
	{ taskset -c 0 true && taskset -c 1 true; } || skip "needs CPUs 0 and 1"
}

ON_BOTH_KINDS=(-- taskset -c 0 ./puppet touch:2000 pin:1 touch:3000)

touches_by_event() {
	load_trace
	ask "SELECT name, count(*) FROM samples_view JOIN events ON events.id = event_id
		WHERE symbol = 'touch_pages' GROUP BY 1" | xargs
}

# counted EVENT COLUMN [OPTION...]
counted() {
	xrep counters --format csv "${@:3}" >report.csv
	sqlite3 :memory: '.import --csv report.csv report' "SELECT $2 FROM report WHERE event = '$1'"
}

@test "the default is cycles on each kind of core, however the PMU wants to be asked" {
	needs_two_cpus
	for machine in hybrid old-arm apple; do
		on $machine xrec -c 1 "${ON_BOTH_KINDS[@]}"
		same "$(touches_by_event)" "cpu_atom/cycles/|3000 cpu_core/cycles/|2000"
		holds "$(on $machine xrec --list hardware)" instructions
	done
}

@test "a lowered rate is noted once, and not for each kind of core" {
	needs_two_cpus
	echo 250 >perf_event_max_sample_rate
	run -0 on hybrid xrec -- true
	same "$(grep -c 'sampling at 250 Hz' <<<"$output")" 1
}

@test "a kind of core that lacks an event is left out, and the rest of its group is not" {
	needs_two_cpus
	for events in branch-misses,cycles '{branch-misses,cycles}' '{cycles,branch-misses}'; do
		run -0 on hybrid xrec -c 1 -e "$events" "${ON_BOTH_KINDS[@]}"
		holds "$output" "leaving out cpu_atom/branch-misses/, as"
		same "$(touches_by_event)" "cpu_atom/cycles/|3000 cpu_core/branch-misses/|2000 cpu_core/cycles/|2000"
	done
	run -0 on hybrid xrec -c 1 -e '{branch-misses,cycles}:S' "${ON_BOTH_KINDS[@]}"
	holds "$output" "leaving out cpu_atom/branch-misses/ and its group"
}

@test "an event that none of the chosen cores has is an error" {
	needs_two_cpus
	for options in "-e bus-cycles" "-e cpu_atom/branch-misses/,cpu_core/branch-misses/" "-C 1 -e branch-misses"; do
		# shellcheck disable=SC2086
		run -125 on hybrid xrec $options -p $$ --duration 0.01
		holds "$output" "does not offer the event"
	done
}

@test "--stat adds the kinds of core up, and scales neither to the other's time" {
	needs_two_cpus
	for machine in old-arm apple hybrid; do
		on $machine xrec --stat "${ON_BOTH_KINDS[@]}"
		total=$(counted page-faults count)
		between 5000 "$total" 6000
		same "$(counted cycles 'count, ratio + 0, counted_percent + 0')" "$total|1|100"
	done
	on_atom=$(counted cpu_atom/cycles/ count --event cpu_core,cpu_atom)
	between 3000 "$on_atom" 3300
	same "$(counted cpu_core/branch-misses/ count --event cpu_core)" $((total - on_atom))
	same "$(counted branch-misses count)" $((total - on_atom))

	on hybrid xrec --stat -e '{cycles,page-faults},instructions,instructions' "${ON_BOTH_KINDS[@]}"
	total=$(counted page-faults count)
	same "$(counted cycles count) $(counted instructions count | xargs)" "$total $total $total"
}

@test "perf stat's counts on two kinds of core are not scaled to each other's time" {
	"$ROOT/tests/support/make-odd-trace" hybrid-stat >stat.data
	same "$(counted cycles count stat.data) $(counted instructions count stat.data)" "1000 4000"
	same "$(counted cpu_atom/cycles/ count --event cpu_atom stat.data)" 100
}

@test ":P falls back on AMD, and :p says to use it" {
	on amd xrec -c 1 -e cycles:P -- ./puppet touch:20
	same "$(touches_by_event)" "cycles:P|20"
	run -125 on amd xrec -e cycles:p -- true
	holds "$output" "try :P"
}

@test "a clock that counters cannot use is named as the cause" {
	run -125 on intel xrec -k realtime -- true
	holds "$output" "only software events, such as cpu-clock, can use that clock"
	on intel xrec -k realtime -e cpu-clock -- true
	needs_tracefs
	run -125 xrec -k boottime -e sched:sched_switch -- true
	holds "$output" "can use that clock"
}

@test "mem-loads is told its leader, and that advice works" {
	run -125 on intel xrec -d -e mem-loads:P -- true
	advice=${output##*-e \'}
	on intel xrec -d -c 1 -e "${advice%\'}" -- ./puppet touch:20
	same "$(touches_by_event)" "mem-loads|20"
}

@test "at paranoid 3, CAP_PERFMON is not given as enough" {
	echo 3 >perf_event_paranoid
	PARANOID=1 run -125 on intel xrec -- true
	holds "$output" "CAP_PERFMON is not enough"
}

@test "the trace knows how deep the kernel's chains go" {
	echo 40 >perf_event_max_stack
	on intel xrec "${FAULTS[@]}" --call-graph fp -- ./puppet touch:20
	xconv trace.xtr -o trace.data
	same "$(python3 -c 'import struct
data = open("trace.data", "rb").read()
print(*struct.unpack_from("H", data, struct.unpack_from("Q", data, 24)[0] + 108))')" 40
}

@test "--call-graph lbr asks for user calls, and stores how many the CPU holds" {
	run -0 on intel xrec --dry-run --call-graph lbr -- true
	holds "$output" "USER|CALL_STACK|NO_FLAGS|NO_CYCLES"
	[[ $output != *"pid -1"* ]] # a CPU's event would lose the calls at each context switch
	run -0 on intel xrec --dry-run --call-graph lbr -e cycles:k -- true
	[[ $output == *CALLCHAIN* && $output != *BRANCH_STACK* ]]
	for depth in 2 3; do
		echo $depth >sys/bus/event_source/devices/cpu/caps/branches
		on intel xrec -c 1 -e cycles:u --call-graph lbr -- ./puppet touch:20
		load_trace
		same "$(ask 'SELECT DISTINCT truncated FROM stack_ends')" $((depth == 2))
	done
}
