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

@test "large debug information, which is shared out among threads, gives the same frames" {
	needs_recording
	# The first unit stays with the thread that deals them out.
	echo 'void first(void) {}' >first.c
	gcc -O2 -g -o split first.c "$ROOT/tests/workloads/split.c"
	xrec -- ./split 1
	xconv trace.xtr -o trace.data
	local frames="SELECT symbol, file, line, inlined, count(*) FROM samples
		JOIN stack_frames_view USING (stack_id) WHERE dso = 'split' GROUP BY 1, 2, 3, 4"
	# Its size decides, and zeros after the last unit add to that.
	objcopy --dump-section .debug_info=info split
	truncate -s 40M info
	mkdir debug
	objcopy --only-keep-debug split small.debug
	objcopy --update-section .debug_info=info small.debug debug/split.debug
	mv split gone
	xconv trace.data -o trace.db --debug-dir debug
	holds "$(sqlite3 trace.db "$frames")" /split.c
	xconv trace.xtr -o stored.db
	same "$(sqlite3 trace.db "$frames")" "$(sqlite3 stored.db "$frames")"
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
