#!/usr/bin/env bats
# Names from end to end: found while recording, stored, and read back without their files.

load ../../support/common

# The names of the JIT code in trace.xtr, in the order in which it first ran.
jit_names() {
	xconv trace.xtr -o trace.db
	sqlite3 trace.db "SELECT coalesce(symbol, '?') FROM samples_view WHERE dso = '[jit]'
		GROUP BY symbol ORDER BY min(time)" | xargs
}

@test "a jitdump tells apart two functions at one address" {
	needs_recording
	[[ $(uname -m) == @(x86_64|aarch64) ]] || skip "needs code that runs when it is copied"
	workload jit_twice.c
	rm "$(xrec -- ./jit_twice dump)"
	same "$(jit_names)" "early late lasting"
}

@test "a perf map leaves an address that was reused unnamed" {
	needs_recording
	[[ $(uname -m) == @(x86_64|aarch64) ]] || skip "needs code that runs when it is copied"
	workload jit_twice.c
	rm "$(xrec -- ./jit_twice map)"
	same "$(jit_names)" "? lasting"
}

@test "a stripped program that is gone is named later from its debug file, for good" {
	needs_recording
	workload split.c
	mkdir debug
	objcopy --only-keep-debug split debug/split.debug
	strip split
	xrec -- ./split
	rm split
	xconv trace.xtr -o named.xtr --debug-dir debug
	rm -r debug
	xconv named.xtr -o named.db
	same "$(sqlite3 named.db "SELECT DISTINCT symbol FROM samples_view
		WHERE symbol = 'heavy' AND line > 0")" heavy
}
