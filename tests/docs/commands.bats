#!/usr/bin/env bats
# The blocks marked `sh` in the manual. Those of a page run in order, in a folder that starts with
# ./demo and its trace.xtr. A block that uses sudo or an optional tool is left out where it cannot run.

load ../support/common

OPTIONAL_TOOLS=(go jq perf sqlite3)

# lack_of BLOCK: prints what it needs and does not have.
lack_of() {
	local tool
	if grep -qw sudo "$1" && [[ $EUID != 0 || ! -d /sys/kernel/tracing/events ]]; then
		echo "root and tracefs"
	fi
	! grep -q -e --calls "$1" || [[ $(uname -m) == x86_64 && -e /sys/kernel/tracing/uprobe_events ]] ||
		echo "uprobes on x86-64"
	! grep -q syscalls:sys_enter_ "$1" || [[ -d /sys/kernel/tracing/events/syscalls ]] ||
		echo "tracepoints for each system call"
	for tool in "${OPTIONAL_TOOLS[@]}"; do
		! grep -qE "(^|\| )$tool " "$1" || command -v "$tool" >/dev/null || echo "$tool"
	done
}

run_page() {
	local page=${1##*/} block lack
	mkdir "$page" "$page.blocks"
	awk -v to="$page.blocks" '/^```/ { file = $0 == "```sh" ? sprintf("%s/line-%04d", to, NR) : ""; next }
		file { print >file }' "$1"
	cp demo trace.xtr "$page"
	for block in "$PWD/$page.blocks"/*; do
		lack=$(lack_of "$block")
		if [[ $lack ]]; then
			echo "# 1 block of $page is skipped: it needs $lack" >&3
		elif ! (cd "$page" && bash -euo pipefail -c "sudo() { \"\$@\"; }; $(<"$block")") >"$block.log" 2>&1; then
			echo "$page, ${block##*/}:" && cat "$block" && tail -5 "$block.log" && return 1
		fi
	done
}

@test "the commands that the manual shows all work" {
	needs_recording
	workload demo.c
	xrec -- ./demo
	local page pages job jobs=() failed=0
	mapfile -t pages < <(grep -lx '```sh' "$ROOT"/README.md "$ROOT"/docs/*.md)
	between 10 ${#pages[@]} 99
	# Side by side, since closing a tracepoint or a probe is mostly a wait.
	for page in "${pages[@]}"; do
		run_page "$page" &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job" || failed=1
	done
	same $failed 0
}
