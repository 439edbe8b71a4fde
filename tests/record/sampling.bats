#!/usr/bin/env bats
# What goes in a sample.

load recording

@test "-g gives whole stacks to an event with a fixed period" {
	xrec "${FAULTS[@]}" -g -- ./puppet touch-deep:5
	load_trace
	[[ $(callers_of touch_pages) == _start*" main touch_deep touch_pages" ]]
}

@test "a copy that is too short gives a stack that says so, and none gives no stack" {
	xrec "${FAULTS[@]}" --call-graph dwarf,4096 -- ./puppet touch-deep:5
	load_trace
	same "$(callers_of touch_pages)" "[truncated] touch_deep touch_pages"
	xrec --call-graph none -- ./puppet burn:20
	load_trace
	same "$(callers_of burn)" burn
}

@test "a secret on the stack is in the trace only with --keep-stacks" {
	xrec "${FAULTS[@]}" -g -- ./puppet secret:drowssap
	xrec "${FAULTS[@]}" -g --keep-stacks -o kept.xtr -- ./puppet secret:drowssap
	xconv trace.xtr -o trace.data
	xconv kept.xtr -o kept.data
	xrep dump >trace.txt
	same "$(grep -l password trace.xtr trace.txt trace.data kept.data)" kept.data
	load_trace 0 kept.xtr
	holds "$(callers_of touch_pages)" "main keep_secret touch_pages"
}

@test "each write to a watched variable is a sample" {
	needs_breakpoints
	xrec -e "$(watched_variable)" -- ./puppet write:123
	load_trace
	same "$(records SAMPLE)|$(samples_in write_watched)" "123|123"
}

@test "the counts that a group's leader samples add up to the members' totals" {
	run -0 xrec -e '{page-faults/period=1/,minor-faults}:uS' -e minor-faults/period=1,name=alone/u -- \
		./puppet pin touch:500
	load_trace
	local alone
	alone=$(ask "SELECT count(*) FROM samples_view WHERE event = 'alone'")
	between 500 "$alone" 2000
	# A fault is counted as minor after its sample, so the last on each CPU is in none.
	between $((alone - $(nproc))) \
		"$(ask "SELECT sum(period) FROM samples_view WHERE event LIKE 'minor-faults%'")" "$alone"
	same "$(ask "SELECT count(*) FROM events WHERE leader_id = 1")" 2
}

@test "--filter keeps the tracepoint hits that match" {
	needs_tracefs
	xrec -e task:task_rename --filter 'newcomm == "wanted"' -- ./puppet rename:wanted rename:other rename:wanted
	load_trace
	same "$(records SAMPLE)" 2
	run -125 xrec -e task:task_rename --filter 'nothing == 1' -- true
	holds "$output" "nothing"
}

@test "-d, -W, --switch-events and -k are recorded" {
	xrec "${FAULTS[@]}" -d -W --switch-events -k realtime -- sh -c './puppet touch:7; sleep 0.01'
	load_trace
	between 2 "$(records SWITCH)" 10000
	between 0 $(($(date +%s) - $(ask "SELECT min(time) / 1000000000 FROM samples"))) 300
	same "$(ask "SELECT count(weight), count(DISTINCT address) FROM memory_accesses
		JOIN samples_view s ON s.id = sample_id WHERE s.symbol = 'touch_pages'")" "7|1"
}

@test "--namespaces records those of tasks old and new" {
	needs_root
	in_background ./puppet say:ready await:go threads:1 release
	reached ready
	in_background xrec --namespaces -p $!
	reached trace.xtr
	touch go
	ends_with 0 $!
	load_trace
	same "$(records NAMESPACES)" 2
}

@test "branches need hardware" {
	run -125 xrec -e cpu-clock -b true
	holds "$output" "branch stacks need a hardware event"
	run -125 xrec -e cpu-clock --call-graph lbr true
	holds "$output" "branch stacks need a hardware event"
}

@test "an old kernel gets what it knows, and the user is told the rest" {
	workload old_kernel.c -shared -fPIC -w -ldl
	LD_PRELOAD=$PWD/old_kernel ASAN_OPTIONS=verify_asan_link_order=0 \
		run -0 xrec --all-cgroups -e '{page-faults/period=1/,minor-faults}:S' -- ./puppet touch:40
	same "$(grep -o 'needs Linux.*' <<<"$output" | cut -d' ' -f3 | xargs)" "6.12 6.0 5.7 5.12 5.7"
	load_trace
	same "$(samples_in touch_pages "event LIKE 'page-faults%'")" 40
}

@test "perf reads a converted trace, and names the kernel in it" {
	needs_perf
	needs_root
	xrec -e cpu-clock -F 5000 -- ./puppet touch:20000 burn:20
	xconv trace.xtr -o trace.data
	perf report -i trace.data --stdio --no-children --sort dso,sym -g none >top.txt
	grep -E 'puppet +\[\.\] burn' top.txt
	grep -E '\[k\] .*(fault|madvise)' top.txt
}

@test "an ordinary user is told of an event that cannot count" {
	needs_paranoid_2
	as_nobody
	run -0 "${NOBODY[@]}" ./xrec --stat -e page-faults,context-switches true
	same "$(grep -c 'stay at zero' <<<"$output")" 1
	holds "$output" "context-switches happens only in the kernel"
}

@test "an event that can only be counted says so" {
	[[ -e /sys/bus/event_source/devices/msr ]] || skip "needs the msr PMU"
	needs_root
	run -125 xrec -e msr/tsc/ true
	holds "$output" "--stat"
}
