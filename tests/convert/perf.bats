#!/usr/bin/env bats
# Recordings by the installed perf: read sample by sample as it reads them, and written back.

load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	workload split.c -fno-omit-frame-pointer -DBURN_US_PER_MS=200L
}

setup() {
	needs_perf
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	# Two processes at once, so that several rings fill. The first process itself does the most.
	WORK=(sh -c "ls -lR /usr/include/linux >/dev/null & exec '$BATS_FILE_TMPDIR/split' 1")
}

record() {
	perf record -q -N --no-bpf-event --user-callchains -F 4000 "$@" -- "${WORK[@]}"
}

# Lines of "TID SECONDS PERIOD EVENT IP".
their_samples() {
	perf script -i "$1" --ns -G -F tid,time,period,event,ip |
		awk '{ sub(/:$/, "", $2); sub(/:$/, "", $4); print $1, $2, $3, $4, $5 }' | sort
}

our_samples() {
	sqlite3 -separator ' ' "$1" "
		SELECT tid, printf('%d.%09d', time / 1000000000, time % 1000000000), period, event,
			printf('%x', ip)
		FROM samples_view" | sort
}

assert_read() {
	xconv "$1" -f -o out.db
	their_samples "$1" >theirs
	[[ -s theirs ]]
	our_samples out.db | diff theirs -
	same "$(sqlite3 out.db 'SELECT count(*) FROM samples a JOIN samples b ON b.id = a.id + 1
		WHERE b.time < a.time')" 0
}

# Sorted, since perf itself may let a late record slip out of order.
script() {
	perf script --no-inline --ns --show-task-events --show-mmap-events --show-switch-events "$@" |
		sort
}

# assert_copied FILE [OPTION...]: the options are for perf script.
assert_copied() {
	xconv "$1" --keep-stacks -o copy.xtr
	xconv copy.xtr -o copy.data
	script -i "$@" >original
	[[ -s original ]]
	script -i copy.data "${@:2}" | diff original -
}

@test "a plain recording, and a selection from it, which keeps its names" {
	record -e cpu-clock:u -o in.data
	assert_read in.data
	assert_copied in.data
	xconv copy.xtr --to perf -o - | script -i - | diff original -

	xconv in.data --comm split -o part.data
	same "$(perf script -i part.data -F comm | sort -u | xargs)" split
	holds "$(perf script -i part.data -F ip,sym)" heavy
}

@test "call chains and build ids" {
	record -e cpu-clock:u -g -o in.data
	assert_read in.data
	assert_copied in.data
	holds "$(perf buildid-list -i copy.data)" "$(perf buildid-list -i in.data | grep /split)"
}

@test "stack copies" {
	record -e cpu-clock:u --call-graph dwarf,1024 -F 1000 -o in.data
	assert_read in.data
	assert_copied in.data
}

@test "compressed records" {
	record -e cpu-clock:u -g -z -o in.data
	assert_read in.data
	assert_copied in.data
}

@test "a pipe, saved and on standard input" {
	record -e cpu-clock:u,page-faults:u -o - >in.data
	assert_read in.data
	assert_copied in.data
	xconv - -o piped.db < <(cat in.data)
	our_samples piped.db | diff theirs -
}

@test "a folder of compressed rings" {
	record -e cpu-clock:u --threads -z -o folder
	assert_read folder
	assert_copied folder

	run -1 xconv folder/data -o part.db
	holds "$output" "give the folder"
	rm folder/data.*
	run -3 xconv folder -o part.db
	holds "$output" "data.N"
}

@test "leader sampling" {
	record -e '{cpu-clock:u,page-faults:u}:S' -o in.data --per-thread -T
	assert_read in.data
	assert_copied in.data
	same "$(perf evlist -g -i copy.data)" "$(perf evlist -g -i in.data)"
}

@test "data addresses and switches" {
	record -e page-faults:u -d --switch-events -o in.data
	assert_read in.data
	assert_copied in.data
}

@test "tracepoints, also with their formats cut off" {
	needs_tracefs
	perf record -q -N --no-bpf-event -e sched:sched_switch,sched:sched_process_exec -o in.data \
		sleep 0.01
	assert_read in.data
	assert_copied in.data
	xconv copy.xtr --to perf -o - | script -i - | diff original -

	head -c "$(od -An -tu8 -j40 -N16 in.data | awk '{ print $1 + $2 }')" in.data >cut.data
	run -3 xconv cut.data -f -o copy.data
	same "$(perf script -i copy.data -F tid,time)" "$(perf script -i in.data -F tid,time)"
}

@test "the counts of perf stat" {
	perf stat record -e task-clock:u,page-faults:u -o in.data true 2>/dev/null
	xconv in.data --keep-stacks -o copy.xtr
	xconv copy.xtr -o copy.data
	perf stat -x, report -i in.data 2>original || skip "needs a perf that reads its own stat files"
	holds "$(cat original)" msec,task-clock
	perf stat -x, report -i copy.data 2>&1 | diff original -
}

@test "the file of a killed perf gives its samples" {
	# Its own command kills it, once records are in the file.
	# shellcheck disable=SC2016
	run -137 perf record -q -N --no-bpf-event -e cpu-clock:u --call-graph dwarf,512 -m 8 \
		--user-callchains -o in.data -- \
		sh -c 'until [ $(wc -c <in.data) -gt 99000 ]; do "$0" 1; done; kill -9 $PPID' \
		"$BATS_FILE_TMPDIR/split"
	run -3 xconv in.data -o out.db
	holds "$output" "never finished"
	run -3 xconv in.data -o mended.data
	their_samples mended.data | diff - <(our_samples out.db)

	lsattr -v "$BATS_FILE_TMPDIR/split" || skip "naming needs inodes that have generations"
	run -3 xconv in.data -o out.folded
	holds "$(cat out.folded)" "main;heavy"
}

@test "a full disk is an error" {
	known_trace 100 | xconv - -o in.data
	run -1 xconv in.data --to perf -o /dev/full
	holds "$output" "No space left"
	run -1 bash -c 'ulimit -f 1 && xconv in.data -o copy.data'
	holds "$output" "File too large"
	same "$(ls -A)" in.data
}

@test "perf reads a recording by xrec" {
	xrec -o trace.xtr -- "$BATS_FILE_TMPDIR/split" 1
	xconv trace.xtr -o copy.data
	xconv trace.xtr -o out.db
	their_samples copy.data | diff - <(our_samples out.db)
	holds "$(perf script -i copy.data --no-inline -F ip,sym | awk '{ print $2 }' | xargs)" "heavy main"
	holds "$(perf report -i copy.data --header-only)" "hostname : $(uname -n)"
}

@test "a folder's saved kallsyms name the kernel" {
	needs_root
	mkdir -p folder/kcore_dir
	perf record -q -N --no-bpf-event -e cpu-clock:k -F 5000 -o folder/data -- \
		dd if=/dev/zero of=/dev/null count=50000 status=none
	sed -E 's/ ([tT]) / \1 saved_/; s/saved_(_s?text)$/\1/' /proc/kallsyms >folder/kcore_dir/kallsyms
	xconv folder -o copy.xtr
	xconv copy.xtr -o out.folded
	holds "$(cat out.folded)" ";saved_"
}
