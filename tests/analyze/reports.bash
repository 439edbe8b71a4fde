# shellcheck shell=bash
# What the tests of reports share.

# trace FILE WORD...: writes the trace that tests/tools/stacks_trace.c makes of the words.
trace() {
	"$BUILD/tests/tools/stacks_trace" "${@:2}" >"$1"
}

# pick COLUMN,... ARGUMENT...: runs xrep, and prints those columns of each row on one line.
# It is called often, and sqlite3 starts ten times as fast as jq.
pick() {
	local column cells="" rows=$BATS_TEST_TMPDIR/picked.json
	xrep "${@:2}" --format json >"$rows" || return
	for column in ${1//,/ }; do
		cells+="${cells:+ || ' ' || }coalesce(json_extract(value, '\$.$column'), 'null')"
	done
	sqlite3 :memory: "SELECT group_concat($cells, ', ') FROM json_each(CAST(readfile('$rows') AS TEXT))"
}

# on_terminal COLUMNS ARGUMENT...: runs xrep on a pseudo-terminal of that width.
on_terminal() {
	TERM=xterm script -qec "stty cols $1; xrep ${*:2}" /dev/null | tr -d '\r'
}

# A trace with two processes, three threads, two CPUs, two events, recursion and unnamed code.
busy_trace() {
	trace "$1" '4 main|parse|parse|read@libc' '2 main|parse' tid=11 comm=worker cpu=1 \
		period=3000000 '3 main|emit|@libz' pid=20 comm=tool '1 main' \
		event=faults period=7 '2 main|emit' cpu=0 '1 main|parse'
}
