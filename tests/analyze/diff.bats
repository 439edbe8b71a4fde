#!/usr/bin/env bats
# diff.

load ../support/common
load reports

# runs NAME COUNT...: NAME1.xtr and so on, each with that many samples of main.
runs() {
	local count number=0
	for count in "${@:2}"; do
		trace "$1$((++number)).xtr" "$count main"
	done
}

# altered NAME SQL WORD...: NAME.db, of that trace and with what stacks_trace cannot write.
altered() {
	trace "$1.xtr" "${@:3}"
	xconv "$1.xtr" -o "$1.db"
	sqlite3 "$1.db" "$2"
}

# waiting NAME CPU_MS WAIT_MS: NAME.db, with samples and one wait.
waiting() {
	altered "$1" "UPDATE events SET kind = 'waits', unit = 'nanoseconds', type = NULL WHERE id = 2" \
		"$2 main" event=off-cpu period=$(($3 * 1000000)) '1 main|nap'
}

@test "diff matches by name across binaries, and marks what noise explains" {
	trace old.xtr '400 main@v1|sort@v1' '100 main@v1|hash@v1' '60 main@v1|gone@v1'
	trace new.xtr '410 main@v2|sort@v2' '200 main@v2|hash@v2' '3 main@v2|fresh@v2'
	same "$(pick symbol,difference,change,noise diff old.xtr new.xtr)" \
		"hash 100000000 100 0, gone -60000000 -100 0, sort 10000000 2.5 1, fresh 3000000 null 1"
	run -0 xrep diff old.xtr new.xtr
	same "${lines[0]}" "cpu-clock: 560 ms → 613 ms, +9.46% (within noise)"
	same "${lines[2]}" " 100 ms   200 ms      100 ms  +100.00%         +17.86%  more     hash"
}

@test "the same work at another sampling rate is no change" {
	trace old.xtr '1000 main'
	trace new.xtr period=4000000 '255 main'
	same "$(pick change,noise diff old.xtr new.xtr)" "2 1"
}

@test "an event that was counted in full has no noise" {
	trace old.xtr event=faults period=1 '10 main'
	trace new.xtr event=faults period=1 '11 main'
	same "$(pick difference,noise diff old.xtr new.xtr)" "1 0"
}

@test "--total counts a name once in a stack, even across binaries" {
	trace old.xtr '5 main|read|read@libc'
	trace new.xtr '9 main|read|read@libc'
	same "$(pick symbol,before_samples,after_samples diff --total old.xtr new.xtr)" "main 5 9, read 5 9"
}

@test "--fail-over fails on real growth alone" {
	trace old.xtr '700 main|a' '300 main|b'
	trace slower.xtr '700 main|a' '500 main|b'
	trace noisy.xtr '720 main|a' '320 main|b'
	run -4 xrep diff old.xtr slower.xtr --fail-over 10
	holds "$output" "cpu-clock grew by 20.00%, which is over 10%"
	holds "$output" "the variation between runs is unknown"
	xrep diff old.xtr slower.xtr --fail-over 25
	run -0 xrep diff old.xtr noisy.xtr --fail-over 1
	holds "$output" "grew by 4.00%, but noise could explain that"
	trace faster.xtr '100 main|a'
	xrep diff old.xtr faster.xtr --fail-over 0
}

@test "a rename, or a move between functions, is no regression" {
	trace old.xtr '700 main|a' '300 main|b'
	trace renamed.xtr '700 main|c' '300 main|b'
	trace moved.xtr '500 main|a' '500 main|b'
	xrep diff old.xtr renamed.xtr --fail-over 0
	xrep diff old.xtr moved.xtr --fail-over 0 --total
}

@test "--fail-over sees growth that is spread over many functions" {
	trace old.xtr "10 f"{1..100}
	trace new.xtr "13 f"{1..100}
	run -4 xrep diff old.xtr new.xtr --fail-over 10
	holds "$output" "cpu-clock grew by 30.00%"
}

@test "several runs give Student's interval, and the change that could have been seen" {
	runs old 98 99 100 101 102
	runs new 108 109 110 111 112
	# The standard error is 1 ms. With 8 degrees of freedom, t is 2.306 at 97.5% and 1.397 at 90%.
	run -4 xrep diff --before old?.xtr --after new?.xtr --fail-over 5
	same "${lines[0]}" "cpu-clock: 100 ms → 110 ms, +10.00%"
	same "${lines[1]}" "5 and 5 runs: interval +7.69% to +12.31%, smallest detectable change 3.70%"
	[[ $output != *unknown* ]]
	same "$(pick symbol,before_samples,before_period,difference_low,difference_high,detectable \
		diff --after new?.xtr --before old?.xtr)" \
		"null 500 100000000 7693996 12306004 3702819, main 500 100000000 7693996 12306004 3702819"
}

@test "what varies as much between runs is no regression, though sampling could not explain it" {
	runs old 800 1000 1200
	runs new 1400 950 1100
	run -4 xrep diff old2.xtr new1.xtr --fail-over 5
	run -0 xrep diff --before old?.xtr --after new?.xtr --fail-over 5
	holds "${lines[0]}" "+15.00% (within noise)"
	xrep diff --before old?.xtr --after new1.xtr --fail-over 5
}

@test "runs that agree by luck do not make a change of one sample" {
	trace old.xtr '100 main'
	trace new.xtr '100 main' '1 main|rare'
	cp old.xtr old2.xtr
	cp new.xtr new2.xtr
	same "$(pick symbol,noise diff --before old*.xtr --after new*.xtr)" "null 1, rare 1, main 1"
}

@test "each run's functions are its own, whatever their order" {
	trace old1.xtr '10 main|a' '30 main|b'
	trace old2.xtr '50 main|b' '20 main|a|a'
	trace new.xtr '7 main|c' '40 main|b'
	same "$(pick symbol,before_period,after_period diff --total --before old?.xtr --after new.xtr)" \
		"null 55000000 47000000, a 15000000 0, main 55000000 47000000, c 0 7000000, b 40000000 40000000"
}

@test "waits are noisy, and count beside the CPU time" {
	waiting a 100 400
	waiting b 100 600
	waiting c 100 900
	xrep diff a.db b.db --fail-over 5
	run -4 xrep diff a.db c.db --fail-over 5
	xrep diff --before a.db c.db --after b.db c.db --fail-over 5
	waiting brief 1000 1
	waiting trebled 1000 3
	xrep diff brief.db trebled.db --fail-over 5
}

@test "growth in unsampled time is a regression" {
	local times="INSERT INTO program_times (trace_id, used, sampled, short_processes) VALUES"
	altered old "$times (1, 1000000000, 100000000, 0)" '100 main'
	altered new "$times (1, 1500000000, 100000000, 0)" '100 main'
	altered sampled "$times (1, 101000000, 100000000, 0)" '100 main'
	run -4 xrep diff old.db new.db --fail-over 5
	holds "$output" "CPU time grew by 50.00%"
	same "$(pick symbol,difference diff old.db new.db)" "main 0, [unsampled] 500000000, [sampled] 0"
	same "$(pick symbol diff sampled.db sampled.db)" main
	xrep diff old.xtr new.db --fail-over 5
	altered user "$times (1, 1000000000, 100000000, 0); UPDATE events SET user_only = 1" '100 main'
	run -4 xrep diff user.db new.db --fail-over 5
	[[ $output != *"[unsampled]"* ]]
}

@test "beside a trace of user space only, the kernel is left out" {
	altered both "UPDATE dsos SET kind = 'kernel' WHERE name = 'linux'" \
		'100 main|work' '300 main|work|read@linux' '50 main|work|read@linux|@'
	for name in cpu-clock cpu-clock:u; do
		altered "user$name" "UPDATE events SET user_only = 1, label = '$name'" '102 main|work'
		run -0 xrep diff "user$name.db" both.db --fail-over 0
		holds "$output" "$name in user space: 102 ms → 100 ms"
		holds "$output" "is compared in user space only"
		same "$(pick symbol,before_samples diff --total both.db "user$name.db")" "main 100, work 100"
	done
	holds "$(xrep diff both.db both.db)" "cpu-clock: 450 ms"
}

@test "in a database of schema 1, an event's name tells that it is of user space" {
	for name in cycles:u cycles:upp cpu/event=1/u; do
		cat "$ROOT/testdata/v1/wordfreq.db" >old.db
		sqlite3 old.db "UPDATE events SET name = '$name' WHERE id = 1"
		rm -f new.db
		altered new "UPDATE events SET user_only = 1, name = '$name', label = '$name'" '570 main'
		run -0 xrep diff old.db new.db --event "$name" --fail-over 5
		holds "$output" "$name: 568 ms → 570 ms"
		holds "$output" "wordfreq.xtr has samples of user space only"
	done
	for name in cycles:uk cpu/event=1/ irq:irq_wakeup; do
		sqlite3 old.db "UPDATE events SET name = '$name' WHERE id = 1"
		same "$(pick user_only sql 'SELECT user_only FROM events WHERE id = 1' old.db)" null
	done
}

@test "an empty or incomparable recording is an error" {
	trace full.xtr '100 main'
	trace empty.xtr
	trace failed.xtr '1 main'
	trace more.xtr '100 main' event=faults '100 main'
	run -1 xrep diff full.xtr empty.xtr
	holds "$output" "empty.xtr has no samples"
	run -1 xrep diff --before empty.xtr full.xtr --after full.xtr
	run -1 xrep diff full.xtr failed.xtr --fail-over 5
	holds "$output" "failed.xtr has too few samples"
	run -1 xrep diff full.xtr more.xtr --fail-over 5
	holds "$output" "did not record the same events"
	xrep diff full.xtr more.xtr --fail-over 5 --event cpu-clock
}

@test "every input belongs to one side" {
	trace a.xtr '5 main'
	run -2 xrep diff --before a.xtr a.xtr
	run -2 xrep diff --before a.xtr --after a.xtr --total stray.xtr
	holds "$output" "stray.xtr follows neither"
	run -2 xrep diff a.xtr a.xtr a.xtr
}

@test "unlike events are not compared" {
	trace old.xtr '5 main'
	trace new.xtr event=cycles '5 main'
	run -1 xrep diff old.xtr new.xtr
	holds "$output" "only new.xtr recorded cycles"
	run -2 xrep diff old.xtr
}

@test "the page holds both sides, and is no more readable than they are" {
	trace old.xtr '5 main|dropped'
	trace new.xtr '5 main|added'
	chmod 600 new.xtr
	xrep diff old.xtr new.xtr -o diff.html
	holds "$(head -c 20 diff.html)" "html"
	same "$(stat -c %a diff.html)" 600
	run -2 xrep diff old.xtr new.xtr -o new.xtr
}
