load ../support/common
load questions

# Both print, for the first attr that is opened, the fields that an event's text decides.
FIELDS='type config config1 config2 bp_type precise_ip exclude_user exclude_kernel exclude_hv exclude_idle exclude_host pinned exclusive'

normal_form() {
	local -A got
	local name value
	while read -r name value _; do
		got[${name:-none}]=$value
	done
	for name in $FIELDS "$@"; do
		printf '%s=%d ' "$name" "${got[$name]-0}"
	done
}

perfs_attr() {
	perf record -vv -o perf.data -e "$1" true 2>&1 |
		sed -E '/^sys_perf_event_open/q; /^  /!d; s/\{ .*(config.) \}/\1/; s/\{ sample_period.*\}/rate/' |
		normal_form "${@:2}"
}

our_attr() {
	xrec --dry-run -e "$1" -- true |
		sed -E '/^  open/q; s/bp_addr/config1/; s/bp_len/config2/; s/sample_(period|freq)/rate/
			/^  flags/ { s/.* //; s/\||$/ 1\n/g }' |
		normal_form "${@:2}"
}

@test "events mean what they mean to perf, on hardware that this machine may lack" {
	needs_root
	needs_perf
	"$ROOT/tests/support/make-machine" .
	export SYSFS_PATH=$PWD/sys
	for event in cycles:upp branch-misses:kI instructions:GD dTLB-store-misses:he r1a8:u \
		'{ref-cycles:k,branches}:u' cpu/event=0x1c0,umask=2,cmask=3,edge/p cpu/mem-loads,cmask=1/; do
		same "$event: $(our_attr "$event")" "$event: $(perfs_attr "$event")"
	done
	same "$(our_attr cycles/period=5000/ rate)" "$(perfs_attr cycles/period=5000/ rate)"
}

@test "--dry-run shows each attr's pid, CPUs and leader, on hybrid and offline CPUs" {
	"$ROOT/tests/support/make-machine" . hybrid
	SYSFS_PATH=$PWD/sys run -0 xrec --dry-run -e '{cycles,instructions}:S' -- touch ran
	same "$(grep -E '^[a-z]|open' <<<"$output" | tr -s ' \n' ' ')" "\
cpu_atom/cycles/ open pid COMMAND cpu 2,4 leader none \
cpu_atom/instructions/ open pid COMMAND cpu 2,4 leader cpu_atom/cycles/ \
cpu_core/cycles/ open pid COMMAND cpu 0-1 leader none \
cpu_core/instructions/ open pid COMMAND cpu 0-1 leader cpu_core/cycles/ \
dummy open pid COMMAND cpu 0-2,4 leader none "
	[[ ! -e ran && ! -e trace.xtr ]]

	SYSFS_PATH=$PWD/sys run -0 xrec --dry-run --stat -e energy-pkg,cs -p $$
	holds "$output" "pid -1  cpu 0  leader none"
	holds "$output" "pid $$  cpu -1  leader none"
}

@test "--list shows what the machine offers, and takes a glob" {
	"$ROOT/tests/support/make-machine" .
	same "$(SYSFS_PATH=$PWD/sys xrec --list 'power/*' | tr -s ' ')" "power/energy-pkg/ pmu"
	holds "$(xrec --list software)" "(or faults)"
	run -125 xrec --list no-such-thing
}

@test "without counters, mem-loads is not taken for a misspelling" {
	mkdir -p sys/bus/event_source/devices sys/devices/system/cpu
	cp /sys/devices/system/cpu/online sys/devices/system/cpu
	SYSFS_PATH=$PWD/sys run -125 xrec -e mem-loads:P -- true
	holds "$output" "no PMU with that event"
	holds "$output" "no hardware counters"
}

@test "a misspelt tracepoint gets the nearest names" {
	needs_tracefs
	run -125 xrec -e sched:sched_swich -- true
	holds "$output" "did you mean 'sched:sched_switch'"
}

@test "without tracefs, it says how to mount it" {
	needs_tracefs
	unshare -m true || skip "needs a mount namespace"
	run -125 unshare -m sh -c 'umount -a -l -t tracefs,debugfs; xrec -e sched:sched_switch -- true'
	holds "$output" "sudo mount -t tracefs"
}

@test "N writes to a watched variable give N samples" {
	needs_recording
	workload asker.c -no-pie
	run xrec -e "mem:0x$(nm asker | awk '$3 == "watched" { print $1 }')/8:w:u" -- ./asker
	[[ $output != *"cannot open"* ]] || skip "needs hardware breakpoints"
	same "$(ask 'SELECT symbol, count(*) FROM samples_view GROUP BY 1')" main,1000
}

@test "tracepoints take globs and filters, and their formats travel with the trace" {
	needs_tracefs
	workload asker.c
	xrec -e 'raw_syscalls:*xit' --filter 'ret == -9' -- ./asker
	same "$(ask 'SELECT event, count(*) FROM samples_view GROUP BY 1')" raw_syscalls:sys_exit,3
	holds "$(xconv trace.xtr --to perf-script -o -)" "-9"
}
