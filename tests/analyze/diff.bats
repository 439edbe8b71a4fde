#!/usr/bin/env bats
# diff.

load ../support/common
load reports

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
	trace shifted.xtr '500 main|a' '500 main|b'
	trace noisy.xtr '720 main|a' '320 main|b'
	run -1 xrep diff old.xtr shifted.xtr --fail-over 10
	holds "$output" "b grew by 20.00% of the earlier cpu-clock, which is over 10%"
	xrep diff old.xtr shifted.xtr --fail-over 25
	xrep diff old.xtr noisy.xtr --fail-over 1
	trace faster.xtr '100 main|a'
	xrep diff old.xtr faster.xtr --fail-over 0
}

@test "--fail-over sees growth that is spread over many functions" {
	trace old.xtr "10 f"{1..100}
	trace new.xtr "13 f"{1..100}
	run -1 xrep diff old.xtr new.xtr --fail-over 10
	holds "$output" "the whole grew by 30.00%"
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
