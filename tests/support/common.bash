# shellcheck shell=bash
# What every bats file loads. Each test runs in an empty folder of its own.

bats_require_minimum_version 1.5.0

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# needs PROGRAM...: skips the test unless all are installed.
needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "needs $program"
	done
}

needs_root() {
	((EUID == 0)) || skip "needs root"
}

# Debian and Ubuntu forbid ordinary users all of perf_event_open.
can_record() {
	((EUID == 0 || $(cat /proc/sys/kernel/perf_event_paranoid) <= 2))
}

needs_recording() {
	can_record || skip "needs root, or kernel.perf_event_paranoid at 2 or less"
}

needs_perf() {
	needs_recording
	perf version >/dev/null 2>&1 || skip "needs perf"
}

needs_tracefs() {
	needs_root
	[[ -d /sys/kernel/tracing/events ]] || skip "needs tracefs on /sys/kernel/tracing"
}

needs_bpf() {
	needs_root
	local said
	said=$(xrec --sampler bpf -o /dev/null true 2>&1) || skip "needs BPF: ${said%%$'\n'*}"
}

# workload SOURCE [FLAG...]: builds tests/workloads/SOURCE here, under its name less the extension.
workload() {
	local compiler=gcc
	[[ $1 != *.cc ]] || compiler=g++
	$compiler -O2 -g -pthread -o "$(basename "${1%.*}")" "$ROOT/tests/workloads/$1" "${@:2}"
}

# same GOT WANTED
same() {
	[[ $1 == "$2" ]] || { printf 'got:    %s\nwanted: %s\n' "$1" "$2" >&2 && return 1; }
}

# holds TEXT PART
holds() {
	[[ $1 == *"$2"* ]] || { printf 'got:    %s\nwanted: ...%s...\n' "$1" "$2" >&2 && return 1; }
}

# between LOW NUMBER HIGH
between() {
	awk -v low="$1" -v n="$2" -v high="$3" 'BEGIN { exit !(n != "" && low <= n + 0 && n + 0 <= high) }' ||
		{ echo "$2 is not between $1 and $3" >&2 && return 1; }
}

# known_trace [ROUNDS]: prints the trace that tests/tools/make_trace.c describes.
known_trace() {
	"$BUILD/tests/tools/make_trace" known "$@"
}

is_sanitized() {
	ldd "$BUILD/bin/xconv" | grep -qE 'lib[at]san'
}
