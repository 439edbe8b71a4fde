#!/usr/bin/env bats
# What other programs and signals can do to a recording, and that xrec tells the truth about it.
# shellcheck disable=SC2016,SC2154

load recording

# has_faults COUNT [TRACE]: it is whole, and has them all.
has_faults() {
	load_trace 0 "${2-trace.xtr}"
	same "$(samples_in touch_pages)" "$1"
}

# meanwhile SCRIPT: records 9 faults, the script once the trace has some bytes, and 5 more faults.
meanwhile() {
	xrec "${FAULTS[@]}" -o "${OUTPUT-trace.xtr}" -- sh -c "./puppet touch:9
		until [ -s ${OUTPUT-trace.xtr} ]; do sleep 0.01; done; $1; ./puppet touch:5"
}

@test "a name that is being recorded to is refused to xrec and xconv" {
	xrec -o other.xtr true
	in_background xrec "${FAULTS[@]}" ./puppet touch:9 await:go
	reached trace.xtr
	ln -s . here
	local name
	for name in trace.xtr here/trace.xtr; do
		run -125 xrec -o $name touch ran
		holds "$output" "another xrec is recording to $name"
		run -1 xconv -f other.xtr -o $name
		holds "$output" "still writing $name"
	done
	touch go
	ends_with 0 $!
	same "$(ls -A)" $'go\nhere\nother.xtr\npuppet\ntrace.xtr'
	has_faults 9
}

@test "of recorders that start together, one records and the others run nothing" {
	local count winners=()
	for count in {1..6}; do
		in_background sh -c "xrec ${FAULTS[*]} ./puppet touch:$count say:ran$count await:go; echo \$? >status$count"
	done
	five_ended() { (($(cat status* 2>/dev/null | wc -l) == 5)); }
	eventually five_ended
	touch go
	wait "${started[@]}"
	same "$(sort status* | xargs)" "0 125 125 125 125 125"
	winners=(ran*)
	same "${#winners[@]}" 1
	has_faults "${winners[0]#ran}"
}

@test "a recorder that was killed holds no name" {
	in_background xrec ./puppet await:go
	reached trace.xtr
	kill -KILL $!
	ends_with 137 $!
	xrec "${FAULTS[@]}" ./puppet touch:9 say:go
	has_faults 9
}

@test "a trace that is deleted, moved or emptied is written again" {
	local harm
	for harm in 'rm trace.xtr' 'mv trace.xtr moved' ': >trace.xtr'; do
		run -0 meanwhile "$harm"
		holds "$output" "written again"
		has_faults 14
		rm trace.xtr
	done
	mkdir out
	OUTPUT=out/t.xtr meanwhile 'rm -r out; mkdir out'
	has_faults 14 out/t.xtr
}

@test "a trace whose name is taken is saved under another, and the taker's file is left alone" {
	local harm
	for harm in 'echo mine >new; mv new trace.xtr' 'echo mine >trace.xtr' 'echo mine 1<>trace.xtr'; do
		run -125 meanwhile "$harm"
		holds "$output" "the trace is in $(echo trace-*.xtr)"
		has_faults 14 trace-*.xtr
		same "$(head -1 trace.xtr)" mine
		rm trace*.xtr
	done
}

@test "a trace whose folder is removed, or whose standard output is emptied, is saved in TMPDIR" {
	mkdir out scratch
	TMPDIR=$PWD/scratch OUTPUT=out/t.xtr run -125 meanwhile 'rm -r out'
	has_faults 14 "${output##* }"
	TMPDIR=$PWD/scratch run -125 sh -c "xrec ${FAULTS[*]} -o - -- sh -c \
		'./puppet touch:9; until [ -s t.xtr ]; do sleep 0.01; done; : >t.xtr' >t.xtr"
	has_faults 9 "${output##* }"
}

# ending_of SCRIPT SIGNAL: how xrec ends, as Python says it, when the signal goes to its whole group.
ending_of() {
	python3 - "$@" <<-'END'
		import os, signal, subprocess, sys, time
		xrec = subprocess.Popen(["env", "--default-signal", "xrec", "sh", "-c", sys.argv[1]], start_new_session=True)
		while xrec.poll() is None and not os.path.exists("ready"):
		    time.sleep(0.01)
		if sys.argv[2]:
		    os.killpg(xrec.pid, getattr(signal, sys.argv[2]))
		print(xrec.wait())
		os.remove("ready")
	END
}

@test "xrec dies of a signal that it got only if its command did, so Ctrl-C ends a shell's loop" {
	needs python3
	same "$(ending_of 'exec ./puppet say:ready await:never' SIGINT)" -2
	load_trace
	same "$(ending_of 'exec ./puppet say:ready await:never' SIGTERM)" -15
	same "$(ending_of 'trap "exit 130" INT; ./puppet say:ready await:never' SIGINT)" 130
	same "$(ending_of 'touch ready; kill -INT $$' '')" 130
}

full_pipe() {
	mkfifo pipe
	exec 7<>pipe
	dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>/dev/null || true
}

@test "so does a Ctrl-C that comes too late for the command" {
	needs script
	full_pipe
	is_finishing() { [[ -s pid && ! -e /proc/$(cat pid) ]]; }
	{
		eventually is_finishing
		printf '\003'
		eventually grep -qF '^C' screen
		exec 8<pipe 7>&-
		cat <&8 >/dev/null
	} | {
		exec 7>&-
		SHELL=/bin/sh env --default-signal=INT script -qfec \
			"exec xrec -o pipe sh -c 'echo \$\$ >pid'" /dev/null >screen
	} &
	exec 7>&-
	ends_with 130 $!
	holds "$(cat screen)" "B to pipe"
}

@test "a second SIGTERM ends an xrec whose pipe is full" {
	full_pipe
	in_background xrec -o pipe ./puppet say:ready await:never 2>messages 7>&-
	reached ready
	kill -TERM $!
	eventually took_signals $!
	sleep 0.4
	kill -TERM $!
	ends_with 125 $!
	holds "$(cat messages)" "nothing is reading pipe"
}

@test "a name that xconv would take for another format is refused, with the commands that give it" {
	local ending endings
	endings=$(xconv --help | sed '1,/^Formats/d' | cut -c 15-37 | grep -oE '\.[a-z0-9.]+' | grep -v xtr)
	holds "$endings" .data
	for ending in $endings .JSON.gz; do
		run -125 xrec -o "x$ending" touch ran
		holds "$output" "record with -o x.xtr, then run: xconv x.xtr -o x$ending"
	done
	run -125 xrec -o x.xtr.gz touch ran
	same "$(ls -A)" puppet
	xrec "${FAULTS[@]}" -o x.data.1 ./puppet touch:9
	has_faults 9 x.data.1
}

@test "xconv does not replace a recording that was made while it worked" {
	known_trace 20000 >long.xtr
	# shellcheck disable=SC2046
	in_background xconv $(yes long.xtr | head -n 5) --to jsonl -o trace.xtr
	eventually compgen -G '.xtr-*'
	freeze $!
	[[ ! -e trace.xtr ]] || skip "xconv ended too soon"
	xrec "${FAULTS[@]}" ./puppet touch:9
	kill -CONT $!
	ends_with 1 $!
	has_faults 9
}

@test "a set-user-ID program that the kernel hides is named" {
	as_nobody
	cp puppet other-user
	chown 65533 other-user
	chmod u+s other-user
	run -0 xrec "${FAULTS[@]}" -- sh -c './other-user touch:100; ./puppet touch:9'
	load_trace
	(($(samples_in touch_pages) == 9)) || skip "needs a file system that honours set-user-ID"
	holds "$output" "nothing was recorded of other-user, or"
	run -0 xrec --stat -- sh -c './other-user; ./other-user; ./other-user'
	holds "$output" "of other-user and 2 more"
	run -0 xrec -- sh -c './puppet; exec ./puppet'
	[[ $output != *"nothing was recorded"* ]]
}

@test "a CPU that comes online during the recording is named" {
	mkdir -p sys/devices/system/cpu
	echo 0 >sys/devices/system/cpu/online
	SYSFS_PATH=$PWD/sys run -0 xrec sh -c 'echo 0-2 >sys/devices/system/cpu/online'
	holds "$output" "were not sampled: 1-2"
}
