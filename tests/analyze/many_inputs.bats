#!/usr/bin/env bats
# Many recordings at once: their caveats, and which of them make a run of diff.

load ../support/common
load reports

# recorded NAME SAMPLES USED_MS [SQL]: NAME.db, with a sample a millisecond and that much CPU time.
recorded() {
	trace "$1.xtr" "$2 main"
	xconv "$1.xtr" -o "$1.db"
	sqlite3 "$1.db" "INSERT INTO program_times (trace_id, used, sampled, short_processes)
		VALUES (1, $3 * 1000000, $2 * 1000000, 0); ${4-}"
}

@test "a caveat that many inputs share is told once, of the worst" {
	for n in 1 2 3 4; do
		recorded "run$n" 100 $((n == 3 ? 400 : 200)) "UPDATE events SET user_only = 1"
	done
	xrep diff --before run[12].db --after run[34].db 2>notes >/dev/null
	same "$(wc -l <notes)" 2
	holds "$(head -1 notes)" "run1.xtr has samples of user space only, and none of the kernel (one of 4 such inputs)"
	holds "$(tail -1 notes)" "run3.xtr: 75% of 400 ms of CPU time is unsampled"
	holds "$(tail -1 notes)" "(the worst of 4 such inputs)"
	same "$(xrep top run?.db 2>&1 >/dev/null)" "$(cat notes)"
	same "$(xconv run?.db -o all.folded 2>&1)" "$(sed s/^xrep/xconv/ notes)"
	same "$(xrep diff run1.db run3.db 2>&1 | grep -c 'is unsampled')" 2
}

@test "dropped samples are not blamed on short tasks" {
	recorded lossy 100 130 "INSERT INTO losses (trace_id, count) VALUES (1, 30)"
	run -0 xrep top lossy.db
	same "${output##*): }" "samples that were dropped need a lower -F"
}

@test "each recording in a database is a run of its side" {
	recorded old1 98 200
	recorded old2 100 204
	recorded old3 102 208
	recorded new1 119 240
	recorded new2 121 244
	xconv old?.db -o before.db
	xconv new?.db -o after.db
	local apart
	apart=$(xrep diff --before old?.db --after new?.db)
	holds "$apart" "cpu-clock: 100 ms → 120 ms"
	holds "$apart" "CPU time: 204 ms → 242 ms"
	same "$(xrep diff --before before.db --after after.db)" "$apart"
	same "$(xrep diff --before before.db --after new?.db)" "$apart"
	run -4 xrep diff --before before.db --after after.db --fail-over 5 --comm '*'
	run -0 xrep diff before.db after.db
	holds "$output" "cpu-clock: 300 ms → 240 ms"
	holds "$output" "the 3 recordings in before.db are added up"
}

@test "the gate does not take lost samples for a gain, nor for a regression" {
	recorded whole 1000 1000
	recorded lossy 700 1300 "INSERT INTO losses (trace_id, count) VALUES (1, 600)"
	recorded slight 995 1000 "INSERT INTO losses (trace_id, count) VALUES (1, 5)"
	recorded cut 500 500 "UPDATE traces SET complete = 0, damage = 'cut short'"
	run -1 xrep diff whole.db lossy.db --fail-over 5 --comm '*'
	holds "$output" "lossy.db lost too many samples to judge"
	run -1 xrep diff cut.db whole.db --fail-over 5
	holds "$output" "cut.db cannot be judged"
	xrep diff whole.db slight.db --fail-over 5
	xrep diff whole.db lossy.db
}

@test "a file that two patterns match is not two runs" {
	trace a.xtr '5 main'
	trace b.xtr '6 main'
	run -2 xrep diff --before a.xtr --after b.xtr ./b.xtr
	holds "$output" "./b.xtr is given twice"
	xrep diff --before a.xtr b.xtr --after a.xtr b.xtr
}
