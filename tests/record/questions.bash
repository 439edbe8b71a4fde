# shellcheck shell=bash
# What the tests of the recording modes share.

# ask SQL: the answer from trace.xtr, as CSV without its heading, rows joined by spaces.
ask() {
	xrep sql --format csv "$@" | tail -n +2 | tr -d '\r' | paste -sd ' '
}

# report NAME SQL [OPTION...]: queries the report's own rows, as the table `report`.
report() {
	xrep "$1" --format csv "${@:3}" >report.csv
	sqlite3 -list -separator , :memory: '.import --csv report.csv report' "$2" | paste -sd ' '
}

needs_uprobes() {
	needs_tracefs
	[[ -w /sys/kernel/tracing/uprobe_events && $(uname -m) == x86_64 ]] || skip "needs uprobes on x86-64"
}

# sampled_by bpf|perf
sampled_by() {
	same "$(ask 'SELECT sampler FROM traces')" "$1"
}

# deep_stacks FUNCTION [OPTION...]: the distinct stacks of tests/workloads/deep_stacks.c down to that
# function, each as the name of its thread's function if it is whole, and otherwise as it is.
deep_stacks() {
	local fifty
	fifty=$(printf 'descend;%.0s' {1..50})
	xconv trace.xtr --to folded -o - "${@:2}" | sed -En "s/^[^;]*;(.*;$1)[; ].*/\1/p" |
		sed -E "/^\[truncated\]/! s/.*;(in_main|in_thread);${fifty}skip_pages;$fifty$1\$/\1/" | sort -u | paste -sd ' '
}
