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

@test "stripped Go is named when the system's linker has merged its table into other data" {
	needs_recording
	needs go
	cp "$ROOT/tests/workloads/nested.go" .
	printf 'package main\nimport "C"\n' >cgo.go
	CC=gcc CGO_ENABLED=1 go build -buildmode=pie -ldflags='-s -w' -o merged nested.go cgo.go
	# As lld leaves it: the code's address, 24 bytes into the table, is only in a relocation.
	perl -0777 -pe 's/([\xf0\xf1]\xff{3}\0\0[\x01\x04]\x08.{16}).{8}/$1 . "\0" x 8/se or die' merged >relocated
	chmod +x relocated
	local program
	for program in merged relocated; do
		xrec -o $program.xtr -- ./$program
		holds "$(xconv $program.xtr --to folded -o -)" \
			";runtime.main;main.main;main.outer;main.wide;main.middle;main.leaf "
		rm $program
	done
}

@test "the advice on generated code is for the runtime that made it" {
	needs_recording
	[[ $(uname -m) == @(x86_64|aarch64) ]] || skip "needs code that runs when it is copied"
	workload jit_twice.c
	local program names stacks
	while IFS='|' read -r program names stacks; do
		cp jit_twice "$program"
		rm "$(xrec -o "$program.xtr" -- "./$program" map)"
		xconv "$program.xtr" -o "$program.db"
		sqlite3 "$program.db" "UPDATE stack_ends SET truncated = 1, reason = 'no unwind rule',
			dso_id = (SELECT id FROM dsos WHERE kind = 'jit')"
		xrep info "$program.db" >info.txt
		holds "$(<info.txt)" "$names"
		holds "$(<info.txt)" "$stacks"
		same "$(grep -c -e -fno-omit -e 'run node' info.txt)" 0
	done <<-EOF
		beam.smp|erl +JPperf true|erl +JPperf true
		libjvm.so|-XX:+DumpPerfMapAtExit|-XX:+PreserveFramePointer
		php8.2|opcache.jit_debug=0x10|the runtime must keep frame pointers
		other|write a perf map or a jitdump|the runtime must keep frame pointers
	EOF
}

@test "text that is replaced keeps its names and callers only if its bytes are the same" {
	needs_recording
	workload moved_text.c
	local kind
	for kind in anonymous memfd other; do
		xrec -o $kind.xtr -- ./moved_text $kind
		xconv $kind.xtr --to folded -o $kind.txt
	done
	holds "$(<anonymous.txt)" ";main;outer;leaf "
	holds "$(<memfd.txt)" ";main;outer;leaf "
	holds "$(<other.txt)" "[jit]"
	same "$(grep -c -e outer -e leaf other.txt)" 0
}

@test "a library's text may be replaced too, and code that only took its place is not named for it" {
	needs_recording
	gcc -O2 -g -shared -fPIC -o libmoved.so "$ROOT/tests/workloads/moved_text.c"
	gcc -o moved_text -L. -lmoved -Wl,-rpath,"$PWD"
	xrec -o moved.xtr -- ./moved_text anonymous
	holds "$(xconv moved.xtr --to folded -o -)" ";main;outer;leaf "
	xrec -o restored.xtr -- ./moved_text restored
	xconv restored.xtr --to folded -o restored.txt
	holds "$(<restored.txt)" "[jit]"
	same "$(grep -c -e outer -e leaf restored.txt)" 0
}

@test "a jitdump's times are right in a time namespace" {
	needs_recording
	[[ $(uname -m) == @(x86_64|aarch64) ]] || skip "needs code that runs when it is copied"
	unshare --map-root-user --time true || skip "needs time namespaces"
	workload jit_twice.c
	local seconds
	for seconds in 86400 -5; do
		rm -f trace.xtr trace.db
		rm "$(xrec -- unshare --map-root-user --time --fork --monotonic=$seconds ./jit_twice dump)"
		same "$(jit_names)" "early late lasting"
	done
}
