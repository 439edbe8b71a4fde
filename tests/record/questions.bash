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
