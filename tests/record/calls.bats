load ../support/common
load questions

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	workload awkward.S
}

setup() {
	needs_uprobes
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/awkward" .
}

teardown() {
	[[ ! ${sleeper-} ]] || kill "$sleeper"
}

# calls_of FUNCTION COLUMNS
calls_of() {
	ask "SELECT $2 FROM calls JOIN symbols ON symbols.id = symbol_id WHERE name = '$1'"
}

has_probes() {
	grep -q "^p:xtr_$1/" /sys/kernel/tracing/uprobe_events
}

@test "recursion nests, and a probed function can still throw, fork and start threads" {
	mkdir 'a folder'
	workload callee.cc
	mv callee 'a folder'
	run -0 --separate-stderr xrec --calls 'a folder/callee:descend,leaf,tail,choose,risky::*[hw]er,spawn,slow' -- 'a folder/callee'
	same "$output" "$('a folder/callee')"

	same "$(ask 'SELECT count(*), count(child.return_time), sum(child.parent_id IS child.id - 1),
			sum(parent.call_time < child.call_time AND child.return_time < parent.return_time)
		FROM calls child LEFT JOIN calls parent ON parent.id = child.parent_id
		WHERE child.symbol_id = (SELECT symbol_id FROM calls WHERE id = 1)')" 200,200,199,199
	same "$(calls_of risky::thrower 'count(*), count(return_time), count(DISTINCT parent_id)')" 6,3,6
	same "$(calls_of risky::catcher 'count(*), count(return_time), count(parent_id), sum(tail_call)')" 6,6,0,0
	same "$(calls_of choose 'count(*), count(return_time), sum(tail_call)')" 6,6,0
	same "$(calls_of tail 'count(return_time), tail_call')" 1,1
	same "$(calls_of leaf 'count(return_time), count(DISTINCT thread_id), count(parent_id)')" 6,3,3
	same "$(ask 'SELECT count(*) FROM calls WHERE parent_id IN (SELECT id FROM calls WHERE return_time IS NULL)')" 0

	between 3e7 "$(report calls "SELECT p50_ns FROM report WHERE symbol = 'slow'")" 9e9
	same "$(report calls "SELECT calls, total_ns = max_ns FROM report WHERE symbol = 'descend'")" 200,1
	same "$(report calls "SELECT calls, unfinished FROM report WHERE symbol = 'risky::thrower'")" 6,3
}

# Each call's function and its parent's.
parents() {
	xrep sql --format csv "SELECT group_concat(name || '<' || ifnull((SELECT name FROM calls p
		JOIN symbols s ON s.id = p.symbol_id WHERE p.id = c.parent_id), ''), ' ') AS pairs
		FROM calls c JOIN symbols ON symbols.id = symbol_id" "$@" | tail -n 1
}

@test "a call that longjmp left is not the parent of later ones, and its time counts once" {
	local checks
	for checks in 0 2; do
		workload escapes.c -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=$checks
		xrec -o t.xtr --calls ./escapes:catcher,middle,jumper,bystander -- ./escapes
		same "$(parents t.xtr)" \
			"catcher< middle<catcher jumper<middle bystander<middle jumper<middle bystander<catcher"
		same "$(xrep sql --format csv 'SELECT count(*), sum(period) =
			(SELECT return_time - call_time FROM calls WHERE id = 1) AS whole FROM samples' t.xtr |
			tail -n 1)" 6,1
	done
	same "$(xrep sql --format csv 'SELECT count(*) FROM calls WHERE return_time IS NULL
		AND end_time - call_time >= 2e7' t.xtr | tail -n 1)" 3
	xconv --comm escapes t.xtr -o saved.xtr
	same "$(parents saved.xtr)" "$(parents t.xtr)"
}

@test "nor is one that a Rust panic left" {
	needs rustc
	rustc -O "$ROOT/tests/workloads/panics.rs"
	xrec -o t.xtr --calls ./panics:panics::thrower,panics::bystander -- ./panics
	same "$(parents t.xtr)" "panics::thrower< panics::bystander<"
}

@test "loops to the entry, indirect jumps and unprobeable instructions are told apart from calls" {
	run -42 xrec --calls './awkward: loops_to_entry, starts_locked,,indirect ,empty,' -- ./awkward
	same "$(ask 'SELECT name, parent_id, tail_call FROM calls JOIN symbols ON symbols.id = symbol_id
		WHERE return_time NOT NULL')" \
		"loops_to_entry,,0 starts_locked,,0 indirect,,1 empty,3,0 empty,,0 empty,,0"
}

@test "the entry's probe moves to an instruction that is emulated, unless other code leads there" {
	run -42 xrec --calls './awkward:entered_*' -- ./awkward
	same "$(ask 'SELECT name FROM calls JOIN symbols ON symbols.id = symbol_id
		WHERE return_time NOT NULL')" "entered_at_start entered_from_near entered_from_far"
	# Each function starts at the same offset in its page as in the file.
	local start
	start=$(nm awkward | awk '$3 == "entered_at_start" { print $1 }')
	same "$(ask "SELECT ip % 4096 FROM samples ORDER BY time LIMIT 1")" $(((0x$start + 3) % 4096))
}

@test "a loop through a jump table is one call" {
	run -42 xrec --calls ./awkward:loops_by_table -- ./awkward
	same "$(calls_of loops_by_table 'count(*), count(return_time)')" 1,1
}

@test "what cannot be decoded with certainty is refused, and the command is not run" {
	refused() {
		run -125 xrec --calls "$1" -- touch ran
		holds "$output" "$2"
	}
	refused ./awkward:reads_own_bytes "may keep data among its code"
	refused ./awkward:hides_data "nothing leads to what may be data"
	refused ./awkward:overlaps "jumps into an instruction"
	refused ./awkward:undecodable "no known instruction"
	refused ./awkward:unsized "does not say how much code"
	refused ./awkward:empty,emtpy "did you mean 'empty'"
	refused libc:strlen "only chooses among versions"
	refused empty "does not say which binary"
	[[ ! -e ran && ! -e trace.xtr ]]
}

@test "no probe outlives xrec, and the next run removes what kill -9 left" {
	mkfifo said
	xrec --calls ./awkward:empty -o killed.xtr -- sh -c 'echo $$; exec sleep 60' >said 3>&- &
	recorder=$!
	read -r sleeper <said
	xrec -- true
	has_probes $recorder
	kill -9 $recorder
	wait $recorder || true

	xrec --calls ./awkward:empty -- true 3>&- &
	wait $!
	run ! has_probes $!
	run ! has_probes $recorder
}
