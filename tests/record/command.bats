#!/usr/bin/env bats
# xrec with a command: what the command sees, exit statuses, and where the trace goes.

load recording

@test "time split 70 to 30 measures so, with whole stacks" {
	workload split.c
	run -0 xrec -F 2000 -- ./split 3
	[[ ${lines[-1]} =~ ^xrec:\ [0-9,]+\ samples,\ 0\ lost,\ .*B\ to\ trace.xtr\;\ next:\ xrep\ top$ ]]
	load_trace
	between 0.62 "$(ask "SELECT 1.0 * sum(total_period * (symbol = 'heavy')) / sum(total_period)
		FROM functions_view WHERE symbol IN ('heavy', 'light')")" 0.78
	same "$(ask "SELECT DISTINCT f.symbol FROM samples_view s JOIN stack_frames_view f USING (stack_id)
		WHERE s.symbol = 'heavy' AND f.depth = 0")" _start
	same "$(ask "SELECT count(*) FROM samples a JOIN samples b ON b.id = a.id + 1 WHERE b.time < a.time")" 0
}

@test "every page fault is counted, in threads and children too" {
	xrec "${FAULTS[@]}" -- sh -c './puppet touch:1000; ./puppet threads:4 release'
	load_trace
	same "$(samples_in touch_pages)" 1012
	same "$(callers_of touch_pages)" touch_pages
	same "$(ask "SELECT complete, hostname, arch, kernel FROM traces")" "1|$(uname -n)|$(uname -m)|$(uname -r)"
}

@test "an ordinary user gets user space, and is told so in one line" {
	as_nobody
	needs_paranoid_2
	run -0 "${NOBODY[@]}" ./xrec -e cpu-clock,page-faults/period=1/ -- ./puppet touch:100 burn:50
	same "$(grep -c 'user space only' <<<"$output")" 1
	load_trace
	same "$(samples_in touch_pages "event LIKE 'page-faults%'")" 100
	between 10 "$(samples_in burn)" 1000
}

@test "an ordinary user is told the smallest remedy" {
	as_nobody
	needs_paranoid_2
	run -125 "${NOBODY[@]}" ./xrec -a -- true
	holds "$output" "sysctl kernel.perf_event_paranoid=0"
	run -125 "${NOBODY[@]}" ./xrec -e cpu-clock:k -- true
	holds "$output" "sysctl kernel.perf_event_paranoid=1"
	in_background ./puppet await:never
	run -125 "${NOBODY[@]}" ./xrec -p $!
	holds "$output" "is another user's"
	same "$(ls -A)" $'puppet\nxrec'
}

@test "little locked memory gives smaller rings, and still whole stacks" {
	as_nobody
	needs_paranoid_2
	run -0 prlimit --memlock=65536 "${NOBODY[@]}" ./xrec -- ./puppet burn:30
	[[ $output != *"bytes of each stack"* ]]
	load_trace
	between 5 "$(samples_in burn)" 1000
}

@test "the command keeps its input, output, descriptors, signals and limits" {
	! ldd "$BUILD/bin/xrec" | grep -q libtsan || skip "ThreadSanitizer takes a signal before main"
	local look='cat; ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; cat /proc/self/limits; nice'
	local setting=(prlimit --nofile=500: env --ignore-signal=PIPE --block-signal=USR1)
	"${setting[@]}" bash -c "$look" <<<hello >alone
	"${setting[@]}" xrec bash -c "$look" <<<hello >recorded
	diff alone recorded
	same "$("${setting[@]}" xrec grep ^SigBlk /proc/self/status)" "$("${setting[@]}" grep ^SigBlk /proc/self/status)"
}

@test "closed standard descriptors do not spoil the trace" {
	xrec -m 1 "${FAULTS[@]}" -g -- ./puppet touch:1 <&- >&- 2>&-
	load_trace
}

@test "the exit status is the command's" {
	run -7 env --ignore-signal=CHLD xrec sh -c 'exit 7'
	# shellcheck disable=SC2016
	run -139 xrec "${FAULTS[@]}" sh -c './puppet touch:5; kill -SEGV $$'
	load_trace
	same "$(samples_in touch_pages)" 5
}

@test "a command that leaves a daemon behind ends the recording" {
	run -3 xrec sh -c 'setsid ./puppet await:go say:gone >/dev/null 2>&1 3>&- & exit 3'
	load_trace
	touch go
	reached gone
}

@test "a start that fails leaves the earlier traces alone" {
	echo new >trace.xtr
	echo old >trace.xtr.old
	run -127 xrec ./missing
	holds "$output" "cannot run ./missing"
	run -126 xrec ./trace.xtr
	run -125 xrec -e software/config=9999/ true
	holds "$output" "xrec --list"
	run -125 xrec -o missing/trace.xtr ./puppet say:ran
	same "$(cat trace.xtr trace.xtr.old)" $'new\nold'
	same "$(ls -A)" $'puppet\ntrace.xtr\ntrace.xtr.old'
}

@test "wrong usage is explained" {
	local usage
	for usage in '|nothing to record' '-F 0 true|between' '-F 9 -c 9 true|not both' '-m 3Q true|not a size' \
		'--call-graph elf true|dwarf, fp' '-k never true|monotonic' '-p 2147483647|no process' \
		'-a -p 1|do not go with' '-C 60000 true|no such CPU' '-G /no/such true|cgroup'; do
		# shellcheck disable=SC2086
		run -125 xrec ${usage%|*}
		holds "$output" "${usage#*|}"
	done
}

@test "an earlier trace becomes NAME.old, and a new one is private" {
	echo earlier >"it's mine.xtr"
	run -0 xrec -o "it's mine.xtr" true
	holds "$output" "next: xrep top 'it'\\''s mine.xtr'"
	same "$(cat "it's mine.xtr.old")" earlier
	same "$(stat -c %a "it's mine.xtr")" 600
}

@test "a trace can go down a pipe, which the command's output keeps out of" {
	xrec "${FAULTS[@]}" -o - -- sh -c 'echo hello; ./puppet touch:9' 2>messages | load_trace 0 -
	same "$(samples_in touch_pages)" 9
	same "$(head -1 messages)" hello
}

@test "Ctrl-C at a terminal ends in a complete trace" {
	needs script
	{ reached ready && printf '\003'; } |
		SHELL=/bin/sh env --default-signal=INT script -qec \
			"exec xrec ${FAULTS[*]} ./puppet touch:9 say:ready await:never" /dev/null >screen ||
		same $? 130
	holds "$(tail -1 screen)" "next: xrep top"
	load_trace
	same "$(samples_in touch_pages)" 9
}

@test "a signal to xrec alone is passed on, and the trace is complete" {
	local signal
	for signal in INT TERM HUP; do
		in_background env --default-signal xrec "${FAULTS[@]}" ./puppet touch:9 say:$signal await:never
		reached $signal
		kill -$signal $!
		ends_with $((128 + $(kill -l $signal))) $!
		load_trace
		same "$(samples_in touch_pages)" 9
	done
}

@test "under nohup a hangup changes nothing, and SIGINT still stops a background job" {
	in_background env --ignore-signal=HUP,INT xrec "${FAULTS[@]}" ./puppet await:go touch:9 say:ready await:never
	reached trace.xtr
	tell HUP $!
	touch go
	reached ready
	kill -INT $!
	ends_with 143 $!
	load_trace
	same "$(samples_in touch_pages)" 9
}

@test "a trace that could not take its name is refused before the command runs" {
	mkdir trace.xtr.old
	touch trace.xtr
	local name
	for name in trace.xtr "" missing/ "$(printf %0300d 0)"; do
		run -125 xrec -o "$name" -- touch ran
		[[ ! -e ran ]]
	done
}

@test "so is one in place of another user's in a folder like /tmp" {
	as_nobody
	chmod +t .
	touch trace.xtr
	run -125 "${NOBODY[@]}" ./xrec -- touch ran
	holds "$output" "-o FILE"
	[[ ! -e ran ]]
}
