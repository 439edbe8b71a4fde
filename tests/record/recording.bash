# shellcheck shell=bash disable=SC2034,SC2119,SC2120
# What the tests of xrec share. They count the page faults of tests/workloads/puppet.c, which are
# exact however busy the machine is.

load ../support/common

FAULTS=(-e page-faults -c 1)

setup_file() {
	cd "$BATS_RUN_TMPDIR" || return
	[[ -e puppet ]] || workload puppet.c -no-pie -ldl
}

setup() {
	needs_recording
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_RUN_TMPDIR/puppet" .
}

teardown() {
	local pid
	for pid in $(jobs -p); do
		[[ " ${started[*]-} " != *" $pid "* ]] || kill -KILL "$pid"
	done
	[[ ! ${leftover-} ]] || rm -rf "$leftover"
}

# in_background COMMAND...: $! is then its pid. It does not outlive the test.
in_background() {
	"$@" 3>&- &
	started+=($!)
}

# eventually COMMAND...: waits for it to succeed.
eventually() {
	local deadline=$((SECONDS + ${TIMEOUT_S:-30}))
	until "$@"; do
		((SECONDS < deadline)) || { echo "gave up on: $*" >&2 && return 1; }
		sleep 0.01
	done
}

# reached FILE: waits for it to exist. xrec makes its trace once it is recording.
reached() {
	eventually test -e "$1"
}

# ends_with STATUS PID
ends_with() {
	local status=0
	wait "$2" || status=$?
	same "$status" "$1"
}

took_signals() {
	grep -q '^ShdPnd:\s*0*$' "/proc/$1/status"
}

# tell SIGNAL PID: returns once xrec has acted on it, which it has by the time it takes another.
tell() {
	for _ in 1 2 3; do
		kill "-$1" "$2"
		eventually took_signals "$2"
	done
}

is_stopped() {
	grep -q '^State:\s*T' "/proc/$1/status"
}

freeze() {
	kill -STOP "$1"
	eventually is_stopped "$1"
}

# as_nobody: moves to a folder that the user nobody can use, with copies of xrec and puppet, and sets
# NOBODY to the words that run a command as that user.
as_nobody() {
	needs_root
	needs setpriv
	leftover=$(mktemp -d /tmp/xtr-test-XXXXXX)
	chmod 777 "$leftover"
	cp puppet "$(command -v xrec)" "$leftover"
	cd "$leftover" || return
	NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

needs_paranoid_2() {
	(($(cat /proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid at 2"
}

# load_trace [STATUS [TRACE]]: converts it for `ask`, and expects that exit status.
load_trace() {
	local status=0
	xconv -f "${2-trace.xtr}" -o trace.db || status=$?
	same "$status" "${1-0}"
}

ask() {
	sqlite3 trace.db "$1"
}

# samples_in FUNCTION [CONDITION]
samples_in() {
	ask "SELECT count(*) FROM samples_view WHERE symbol = '$1' AND ${2-1}"
}

callers_of() {
	ask "SELECT DISTINCT f.symbol FROM samples_view s JOIN stack_frames_view f USING (stack_id)
		WHERE s.symbol = '$1' AND NOT f.inlined ORDER BY f.depth" | xargs
}

records() {
	ask "SELECT total(count) FROM record_counts WHERE type = '$1'" | cut -d. -f1
}

losses() {
	ask "SELECT coalesce(sum(count), 0) FROM losses"
}

# attach COMMAND...: records until the puppet, which awaits the file go, has ended.
attach() {
	in_background "$@"
	reached trace.xtr
	touch go
	ends_with 0 $!
	load_trace
}

# The event for writes to the puppet's variable.
watched_variable() {
	echo "mem:0x$(nm puppet | awk '$3 == "watched" { print $1 }')/8:w:u"
}

needs_breakpoints() {
	xrec -e "$(watched_variable)" -o /dev/null true || skip "needs hardware breakpoints"
}
