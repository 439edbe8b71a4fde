#!/usr/bin/env bats
# A recording survives whatever happens to the recorder, its output and its target.

load recording

has_all_faults() {
	xconv -f trace.xtr -o trace.db 2>/dev/null || (($? == 3)) || return
	[[ $(samples_in touch_pages) == "$1" ]]
}

is_gone_or_told() {
	! kill "-$1" "$2" 2>/dev/null
}

@test "a growing trace can be read, and kill -9 takes under two seconds of it, and no names" {
	in_background xrec "${FAULTS[@]}" -g -- ./puppet touch:40 await:more touch:60 say:touched await:go say:survived
	local recorder=$!
	eventually has_all_faults 40
	rm puppet
	# These come just after a flush, and so have the longest wait.
	touch more
	reached touched
	in_background sh -c "sleep 2; kill -KILL $recorder" >/dev/null 2>&1
	TIMEOUT_S=5 eventually has_all_faults 100
	kill -KILL $! $recorder || true
	ends_with 137 $recorder
	load_trace 3
	same "$(samples_in touch_pages)|$(ask "SELECT complete FROM traces")" "100|0"
	touch go
	reached survived
}

@test "the last samples do not wait for the kernel to close the events" {
	workload endless_close.c -shared -fPIC
	LD_PRELOAD=$PWD/endless_close ASAN_OPTIONS=verify_asan_link_order=0 \
		in_background xrec "${FAULTS[@]}" -- ./puppet await:go touch:9
	eventually has_all_faults 0
	touch go
	eventually has_all_faults 9
}

@test "a second signal ends the wait for lines, in a complete trace" {
	workload endless_dwarf.c -shared -fPIC
	LD_PRELOAD=$PWD/endless_dwarf ASAN_OPTIONS=verify_asan_link_order=0 \
		in_background xrec "${FAULTS[@]}" -- ./puppet touch:9 say:ready await:go 2>messages
	reached ready
	eventually is_gone_or_told TERM $!
	ends_with 143 $!
	holds "$(cat messages)" "lacks lines"
	rm puppet
	load_trace
	same "$(samples_in touch_pages "line IS NULL")|$(ask "SELECT complete FROM traces")" "9|1"
}

# outlives_failure MESSAGE PID: xrec says so at once, and returns when its command has run to the end.
outlives_failure() {
	eventually grep -q "$1" messages
	kill -0 "$2"
	touch go
	ends_with 125 "$2"
	[[ -e finished ]]
}

@test "on a full disk the command runs on" {
	in_background xrec -o /dev/full -- ./puppet await:go say:finished 2>messages
	outlives_failure "No space left" $!
}

@test "on a closed pipe the command runs on" {
	mkfifo pipe
	in_background xrec "${FAULTS[@]}" -o pipe -- ./puppet await:closed touch:9 await:go say:finished 2>messages
	head -c 1 pipe >/dev/null
	touch closed
	outlives_failure "Broken pipe" $!
}

@test "at a file size limit the command runs on, and what was written is readable" {
	in_background prlimit --fsize=16000 xrec "${FAULTS[@]}" -- \
		./puppet touch:9 await:more touch:40000 await:go say:finished 2>messages
	reached trace.xtr
	eventually has_all_faults 9
	touch more
	outlives_failure "File too large" $!
	load_trace 3
	between 9 "$(samples_in touch_pages)" 40009
}

# stalled STEP...: the recorder is stopped while the puppet writes 2,000 times, and then takes the steps.
stalled() {
	in_background xrec -m 4 -e "$(watched_variable)" -- \
		./puppet say:ready await:go write:2000 say:written "$@"
	reached ready
	reached trace.xtr
	freeze $!
	touch go
	reached written
	kill -CONT $!
}

@test "samples kept and samples lost add up" {
	needs_breakpoints
	stalled await:more write:10
	tell USR2 $!
	touch more
	ends_with 0 $!
	load_trace
	between 1000 "$(losses)" 2000
	same $(($(records SAMPLE) + $(losses))) 2010
}

@test "they add up when the loss comes at the very end" {
	needs_breakpoints
	printf '6.0\n%s\n' "$(uname -r)" | sort -CV || skip "needs Linux 6.0"
	stalled
	ends_with 0 $!
	load_trace
	between 1000 "$(losses)" 2000
	same $(($(records SAMPLE) + $(losses))) 2000
}

@test "after lost side-band records, threads have names and no address has a stale one" {
	workload touching_library.c -shared -fPIC -DNAME=in_old -o old.so
	workload touching_library.c -shared -fPIC -DNAME=in_new -o new.so
	in_background xrec "${FAULTS[@]}" -- ./puppet pin load:./old.so call:10 say:ready await:go flood:8000 \
		load:./new.so threads:2 rename:renamed call:200 say:flooded await:more call:3000 release
	reached ready
	reached trace.xtr
	freeze $!
	touch go
	reached flooded
	kill -CONT $!
	tell USR2 $!
	touch more
	ends_with 0 $!
	load_trace
	between 1 "$(losses)" 9000
	same "$(samples_in in_old)" 10
	same "$(samples_in in_new "comm = 'renamed'")" 3000
	same "$(samples_in touch_pages "comm GLOB 'worker-*'")" 6
}

@test "while the output is stuck, the rings are still drained and stacks are shortened" {
	mkfifo pipe
	exec 7<>pipe
	local filler
	filler=$(LC_ALL=C dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>&1 | awk '/bytes/ { print $1 }')
	local steps=() round
	for round in {1..12}; do
		steps+=(touch-deep:150 "say:did$round" "await:do$round")
	done
	in_background xrec "${FAULTS[@]}" -g -m 8M -o pipe -- ./puppet "${steps[@]}" 2>messages 7>&-
	for round in {1..12}; do
		reached "did$round"
		tell USR2 $!
		touch "do$round"
	done
	exec 8<pipe 7>&-
	tail -c +$((filler + 1)) <&8 >trace.xtr
	ends_with 0 $!
	! grep -q 'can be locked' messages || skip "needs 8 MB of locked memory for each CPU"
	holds "$(cat messages)" "stacks that were cut short to keep up"
	load_trace
	same "$(samples_in touch_pages)|$(losses)" "1800|0"
}

@test "root does not hang on a FIFO in place of a binary or a perf map" {
	as_nobody
	in_background "${NOBODY[@]}" ./puppet say:ready await:go touch:9 stray
	local pid=$!
	reached ready
	rm puppet
	rm -f /tmp/perf-$pid.map # of an earlier process with its pid
	"${NOBODY[@]}" mkfifo puppet "puppet (deleted)" /tmp/perf-$pid.map
	attach xrec "${FAULTS[@]}" -g -p $pid
	rm /tmp/perf-$pid.map
	same "$(samples_in touch_pages)" 9
}

@test "root does not follow a link in place of a perf map" {
	as_nobody
	in_background "${NOBODY[@]}" ./puppet say:ready await:go stray
	local pid=$!
	reached ready
	(umask 077 && echo "1000 7fffffffe000 for_root_alone" >private)
	rm -f /tmp/perf-$pid.map # of an earlier process with its pid
	"${NOBODY[@]}" ln -s "$PWD/private" /tmp/perf-$pid.map
	attach xrec "${FAULTS[@]}" -g -p $pid
	rm /tmp/perf-$pid.map
	between 1 "$(ask "SELECT count(*) FROM samples_view WHERE dso = '[jit]'")" 100
	same "$(ask "SELECT count(*) FROM symbols WHERE name = 'for_root_alone'")" 0
}

@test "a malformed binary, or one that is cut short meanwhile, only lacks names" {
	xrec "${FAULTS[@]}" -g -- sh -c 'cp puppet cut; ./cut touch:9 stray:junk; truncate -s 5000 cut; ./puppet touch:20'
	load_trace
	same "$(ask "SELECT count(*), count(symbol) FROM samples_view WHERE dso = 'junk'")" "1|0"
	same "$(samples_in touch_pages "dso = 'puppet'")" 20
}
