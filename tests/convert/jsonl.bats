#!/usr/bin/env bats
# jsonl holds what a recording is about.

load ../support/common
load ../record/questions

# lines FILTER: what jq makes of all lines of trace.xtr, which its database must give too.
lines() {
	xconv trace.xtr -f -o trace.db
	xconv trace.xtr -o trace.jsonl
	xconv trace.db --to jsonl -o - | cmp - trace.jsonl >&2 && jq -sc "$1" trace.jsonl
}

@test "the fields of a tracepoint" {
	needs_tracefs
	xrec -e sched:sched_process_exec,raw_syscalls:sys_enter -- /bin/sh -c 'exit 7' || true
	same "$(lines '[.[] | select(.event == "sched:sched_process_exec") | .fields.filename, .fields.pid == .pid]')" '["/bin/sh",true]'
	same "$(lines '[.[].fields.args // empty] | last | first')" 7
}

@test "the names, durations and results of system calls" {
	needs_tracefs
	xrec --syscalls -- sh -c 'rmdir missing; sleep 0.02'
	same "$(lines '[.[] | select(.comm == "rmdir" and (.name == "rmdir" or .name == "unlinkat")) | .result, .error]')" '[-2,"ENOENT"]'
	between 20e6 "$(lines '.[] | select(.name == "clock_nanosleep").duration')" 10e9
	same "$(lines '[.[] | select(.name)] | length')" "$(ask 'SELECT count(*) FROM syscalls')"
	xconv trace.xtr --comm sleep --time +0.001, -o part.jsonl
	xconv trace.db --comm sleep --time +0.001, --to jsonl -o - | cmp - part.jsonl
}

@test "the durations of waits" {
	needs_recording
	xrec --off-cpu -- sleep 0.02
	between 20e6 "$(lines '[.[] | select(.event == "off-cpu").duration] | max')" 10e9
}

@test "the durations of timed calls, with their callees" {
	needs_uprobes
	workload questions.c
	xrec --calls ./questions:main,parse -- ./questions
	same "$(lines '.[] | select(.event == "calls" and .symbol == "main").duration')" \
		"$(ask "SELECT return_time - call_time FROM calls JOIN symbols ON symbols.id = symbol_id WHERE name = 'main'")"
}

@test "counts" {
	needs_recording
	xrec --stat -I 10 -e page-faults:u -- sleep 0.03
	faults=$(ask 'SELECT sum(value) FROM counters')
	between 10 "$faults" 1e6
	same "$(lines '[([.[].value] | add), ([.[] | .event, .unit, .period] | unique)]')" "[$faults,[null,\"events\",\"page-faults:u\"]]"
}
