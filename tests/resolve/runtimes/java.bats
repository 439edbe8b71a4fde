#!/usr/bin/env bats
# HotSpot's frames, against stacks that are known in advance. JAVA_HOME names the JDK to try.

load ../../support/common

JDK=${JAVA_HOME:-$(dirname "$(dirname "$(realpath -m "$(command -v javac || echo javac)")")")}
SOURCE=$ROOT/tests/workloads/KnownFrames.java
FROM_ROOT=';JavaMain;.*;KnownFrames.main;.*'

setup_file() {
	[[ ! -x $JDK/bin/javac ]] || "$JDK/bin/javac" -d "$BATS_FILE_TMPDIR" "$SOURCE"
}

setup() {
	needs_recording
	needs "$JDK/bin/javac"
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/*.class .
}

teardown() {
	[[ -z ${jvm-} ]] || kill "$jvm"
	[[ -z ${public-} ]] || rm -r "$public"
}

# record [XREC_OPTION...] -- JAVA_ARGUMENT...
record() {
	local options=()
	while [[ $1 != -- ]]; do options+=("$1") && shift; done
	xrec -o t.xtr "${options[@]}" -- "$JDK/bin/java" "${@:2}"
}

# share PATTERN [AMONG [EXCEPT]]: the percentage that match, of the folded stacks that match AMONG.
share() {
	xconv t.xtr --to folded -o - 2>/dev/null | PATTERN=$1 AMONG=${2:-KnownFrames} EXCEPT=${3:-^$} awk '
		$0 ~ ENVIRON["EXCEPT"] { next }
		$0 ~ ENVIRON["AMONG"] { all += $NF; if ($0 ~ ENVIRON["PATTERN"]) n += $NF }
		END { print all ? 100 * n / all : -1 }'
}

has_true_shares() {
	between 60 "$(share "$FROM_ROOT;KnownFrames.shares;KnownFrames.heavy;KnownFrames.burn")" 85
	between 15 "$(share "$FROM_ROOT;KnownFrames.shares;KnownFrames.light;KnownFrames.burn")" 35
}

line_of() {
	grep -n "// $1\$" "$SOURCE" | cut -d: -f1
}

@test "interpreted, compiled and inlined methods have their names, files and lines" {
	local mode wanted
	wanted="shares:$(line_of 'the line of shares') heavy:$(line_of "heavy's line") burn:$(line_of "burn's line")"
	for mode in -Xint -XX:TieredStopAtLevel=1 -XX:-TieredCompilation; do
		record -- $mode KnownFrames shares
		has_true_shares
		same "$(xrep sql --format csv "
			SELECT group_concat(frame, ' ') FROM (
				SELECT substr(symbol, 13) || ':' || line AS frame FROM stack_frames_view
				WHERE dso = '[java]' AND file = 'KnownFrames.java' AND symbol != 'KnownFrames.main' AND stack_id = (
					SELECT stack_id FROM samples GROUP BY 1 ORDER BY count(*) DESC) ORDER BY depth)
			" t.xtr | tail -1)" "$wanted"
	done
}

@test "an inlined method that never ran is not given the time of the code before it" {
	record -- -Xbatch -XX:TieredStopAtLevel=1 -XX:CompileCommand=dontinline,java.lang.Long::toString KnownFrames untaken
	between 30 "$(share KnownFrames.divide)" 100
	between 0 "$(share KnownFrames.never)" 50
}

@test "annotate shows a method's source, or says where it looked" {
	record -- KnownFrames shares
	run -0 xrep annotate KnownFrames.burn t.xtr
	holds "$output" "KnownFrames.java is not under this folder"
	cp -p "$SOURCE" .
	run -0 xrep annotate KnownFrames.burn t.xtr
	holds "$output" "// burn's line"
	[[ $output != *"not under this folder"* ]]
}

@test "stacks are whole in prologues, epilogues, stubs and adapters" {
	local mode
	for mode in -Xint -Xmixed -XX:CompileCommand={dontinline,exclude},KnownFrames::fib; do
		record -- "$mode" KnownFrames calls
		# The JVM's start has a frame that may be larger than the copy of the stack.
		between 0 "$(share truncated '^java;' Threads::create_vm)" 2
		between 99 "$(share "$FROM_ROOT;KnownFrames.calls;" 'KnownFrames.(fib|lambda)')" 100
	done
	# A stub's time is its method's.
	same "$(xrep sql --format csv "SELECT sum(own_samples) FROM symbol_totals JOIN symbols ON symbols.id = symbol_id
		WHERE name NOT LIKE '%.%'" t.xtr | tail -1)" 0
}

@test "C stands between the methods that it joins" {
	gcc -O2 -shared -fPIC -I"$JDK"/include{,/linux} "$ROOT/tests/workloads/java_callback.c" -o libjava_callback.so
	record -- -Djava.library.path=. KnownFrames jni
	between 85 "$(share "$FROM_ROOT;KnownFrames.jni;KnownFrames.down;Java_KnownFrames_down;call_up;.*;KnownFrames.up;KnownFrames.burn")" 100
}

@test "code that was freed is not given the name of what took its place" {
	record -- -Xmx16m KnownFrames reuse
	same "$(share 'ping;.*Pong.apply|pong;.*Ping.apply')" 0
	between 30 "$(share 'ping;.*Ping|pong;.*Pong')" 100
}

@test "waits have their methods" {
	needs_root
	record --off-cpu -- KnownFrames waits
	xrep waits --format csv t.xtr >found
	holds "$(<found)" "LockSupport.parkNanos < KnownFrames.nap < KnownFrames.waits"
	run -1 grep call_stub found
}

@test "a stack that is deeper than the copy is joined" {
	record --call-graph dwarf,16384 --sampler perf -- -Xint KnownFrames deep
	between 50 "$(share "$FROM_ROOT;KnownFrames.deep;KnownFrames.descend;.*burn")" 100
}

@test "kept stacks and a perf map change nothing" {
	record --keep-stacks -- -XX:+{PreserveFramePointer,UnlockDiagnosticVMOptions,DumpPerfMapAtExit} KnownFrames shares
	rm -f "/tmp/perf-$(xrep sql --format csv 'SELECT min(pid) FROM processes WHERE pid > 0' t.xtr | tail -1).map"
	has_true_shares
	same "$(share 'void KnownFrames|burn;.jit')" 0
}

@test "root reads a running JVM of another user's" {
	needs_root
	public=$(mktemp -d)
	cp ./*.class "$public"
	chmod -R a+rX "$public"
	mkfifo ready
	env -C "$public" setpriv --reuid 65534 "$JDK/bin/java" -XX:-UsePerfData KnownFrames forever >ready 3>&- &
	jvm=$!
	read -r <ready
	xrec -o t.xtr -p "$jvm" -- sleep 0.8
	has_true_shares
}

@test "a version that we do not know gets native frames, and one line that says so" {
	echo 'void spin(void) { for (volatile int i = 0; i < 20000000; i++); }' | gcc -shared -fPIC -xc - -o libjvm.so
	printf '%s\n' '#include <string.h>
		#include <sys/mman.h>
		void spin(void);
		int main(void) {
			void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			memcpy(code, "\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8); // calls its argument
			((void (*)(void (*)(void)))code)(spin);
		}' | gcc -xc - -xnone ./libjvm.so -o future
	[[ $(uname -m) == x86_64 ]] || skip "the generated code is x86-64's"
	run -0 xrec -o t.xtr -- sh -c './future; ./future'
	same "$(grep -c 'libjvm.so gets native frames only' <<<"$output")" 1
	between 90 "$(share ';main;.*;spin' spin)" 100
}
