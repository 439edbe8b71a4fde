#!/usr/bin/env bats
# Every option of xrec has its effect, or is said to have none.

load recording

# rate OPTION...: that of the default event, or nothing if it is not sampled.
rate() {
	xrec --dry-run "$@" true | awk '/^[^ ]/ { usual = /^(cpu-clock|cycles|[a-z0-9_]+\/cycles\/)$/ }
		usual && /sample_(freq|period)/ { print $1, $2; exit }'
}

@test "--off-cpu keeps the usual sampling beside any mode, and -F, -c and -d ask for it" {
	needs_tracefs
	local mode modes=(--syscalls --stat '--stat --syscalls')
	[[ ! -w /sys/kernel/tracing/uprobe_events ]] || modes+=('--calls ./puppet:main')
	# shellcheck disable=SC2086
	for mode in "${modes[@]}"; do
		same "$(rate $mode)" ""
		same "$(rate $mode --off-cpu)" "sample_freq 999"
		same "$(rate $mode -F 50)" "sample_freq 50"
		same "$(rate $mode -c 70000)" "sample_period 70000"
		same "$(rate $mode -d)" "sample_freq 999"
	done
	same "$(rate --syscalls -g)" ""
	same "$(rate --stat -e page-faults --off-cpu)" "sample_freq 999"
	same "$(rate -e page-faults --off-cpu)" ""
}

@test "time on the CPU, waits and system calls are in one trace" {
	needs_tracefs
	xrec --off-cpu --syscalls -- sh -c './puppet burn:50; sleep 0.01'
	load_trace
	between 10 "$(samples_in burn "event IN ('cycles', 'cpu-clock')")" 1000
	same "$(ask "SELECT count(*) FROM syscalls WHERE name = 'clock_nanosleep'")" 1
}

@test "an option that no event can use is named" {
	local usage
	for usage in '-F 9 -e cpu-clock/period=99999/|-F' '-c 9 -e cpu-clock/freq=9/|-c' \
		'--call-graph fp -e cpu-clock/call-graph=no/|--call-graph' '-g --call-graph none|-g' \
		'--keep-stacks --call-graph fp|--keep-stacks' '--stat --all-cgroups|--all-cgroups' \
		'-e page-faults/period=1,stack-size=64/|a term of' \
		'-e {cpu-clock,page-faults/period=5/}:S|a term of'; do
		read -ra words <<<"${usage%|*}"
		run -0 xrec --dry-run "${words[@]}" true
		same "$(grep -c 'has no effect' <<<"$output")" 1
		holds "$output" "xrec: ${usage#*|} "
	done
	run -0 xrec --dry-run -F 9 -g --call-graph dwarf --keep-stacks --all-cgroups --off-cpu true
	[[ $output != *"no effect"* ]]
}

@test "each -G counts" {
	run -125 xrec --dry-run -G /no/first -G / true
	holds "$output" /no/first
}
