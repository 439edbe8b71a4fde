#!/usr/bin/env bats
# xconv --append

load ../support/common

V1=$ROOT/testdata/v1
FAULTS=(-e page-faults:u -c 1 -g)
TOUCHES="SELECT count(*), count(DISTINCT time) FROM samples_view WHERE symbol = 'touch'"

value() {
	xrep sql --format csv "$@" 2>/dev/null | tail -n +2
}

# same_as_at_once TRACE...: appends them one by one, and compares reports and views.
same_as_at_once() {
	local trace report
	mkdir one all
	for trace; do xconv --append "$trace" -o one/fleet.db; done
	xconv "$@" -o all/fleet.db
	for report in info top 'top --by line' 'top --by dso' 'top --by thread' 'top --by cpu' tree \
		threads waits sched syscalls counters; do
		# shellcheck disable=SC2086
		diff <(cd one && xrep $report fleet.db 2>&1) <(cd all && xrep $report fleet.db 2>&1)
	done
	# Every row is the same, but for which of its frames stands for a line.
	diff <(sqlite3 one/fleet.db .dump | grep ^INSERT | grep -v 'INTO line_totals' | sort) \
		<(sqlite3 all/fleet.db .dump | grep ^INSERT | grep -v 'INTO line_totals' | sort)
	same "$(sqlite3 one/fleet.db 'PRAGMA integrity_check; PRAGMA foreign_key_check')" ok
}

@test "an appended database gives what one made at once does" {
	needs sqlite3
	needs_recording
	workload steady_faults.c
	xrec "${FAULTS[@]}" -o a.xtr -- ./steady_faults 100
	xrec "${FAULTS[@]}" --label role=b -o b.xtr -- ./steady_faults 50
	xrec --stat -e page-faults:u -o c.xtr -- ./steady_faults 10
	known_trace >known.xtr
	same_as_at_once "$V1/naps.xtr" a.xtr b.xtr known.xtr c.xtr "$V1/wordfreq.xtr"
	same "$(value "$TOUCHES" one/fleet.db)" 150,150
}

@test "a selection need match only some of the inputs" {
	"$BUILD/tests/tools/stacks_trace" host=web1 '2 main' >a.xtr
	"$BUILD/tests/tools/stacks_trace" host=web2 event=faults '3 main' >b.xtr
	local counts='SELECT host, count(*) FROM samples_view GROUP BY 1'
	xconv --append a.xtr b.xtr --host web2 -o host.db
	xconv --append a.xtr b.xtr --host web2 -o host.db
	xconv --append a.xtr b.xtr --event faults -o event.db
	same "$(value "$counts" host.db) $(value "$counts" event.db)" "web2,3 web2,3"
	run -2 xconv --append a.xtr b.xtr --host web3 -o none.db
	holds "$output" "no trace matches"
	run -2 xconv --append a.xtr b.xtr --event fault -o none.db
	holds "$output" "no event is named"
	[[ ! -e none.db ]]
}

@test "tracepoints of several traces share their tables" {
	needs sqlite3
	needs_tracefs
	xrec -e sched:sched_process_exec -o a.xtr -- true
	xrec -e sched:sched_process_exec,sched:sched_process_exit -o b.xtr -- sh -c 'exec true'
	same_as_at_once a.xtr b.xtr

	sqlite3 one/fleet.db 'ALTER TABLE tp_sched_sched_process_exit ADD COLUMN of_another_kernel'
	xrec -e sched:sched_process_exit -o c.xtr -- true
	xconv --append c.xtr -o one/fleet.db
	same "$(value 'SELECT comm FROM tp_sched_sched_process_exit_2' one/fleet.db)" true
}

@test "functions of one name are told apart when they come in different appends" {
	needs sqlite3
	needs_recording
	local name
	for name in a b; do
		echo "static char pages[1 << 16];
			static __attribute__((noipa)) void helper(void) { ((volatile char *)pages)[1 << 15] = 1; }
			void $name(void) { helper(); }" >$name.c
	done
	echo 'void a(void), b(void); int main(int n, char **words) { n > 1 ? b() : a(); }' >main.c
	gcc -O1 -g -o twins a.c b.c main.c
	xrec "${FAULTS[@]}" -o a.xtr -- ./twins
	xrec "${FAULTS[@]}" -o b.xtr -- ./twins b
	same_as_at_once a.xtr b.xtr
	same "$(value "SELECT label FROM symbols WHERE name = 'helper'" one/fleet.db | xargs)" \
		"helper@a.c helper@b.c"
}

@test "a trace is added once, under any name, and two traces of one name are both added" {
	needs_recording
	xrec "${FAULTS[@]}" -o t.xtr -- true
	xconv t.xtr "$V1/naps.xtr" -o fleet.db
	xconv t.xtr -o copy.xtr
	cp "$V1/naps.xtr" other.xtr
	run -0 xconv --append t.xtr copy.xtr other.xtr -o fleet.db
	holds "$output" "nothing new"
	xrec "${FAULTS[@]}" -o t.xtr -- true
	xconv --append t.xtr t.xtr -o fleet.db
	same "$(value 'SELECT count(*) FROM traces' fleet.db)" 3
}

@test "perf.data is added once" {
	needs_perf
	perf record -q -e page-faults:u -c 1 -o a.data true
	perf record -q -e page-faults:u -c 1 -o b.data true
	xconv --append a.data b.data a.data -o fleet.db
	xconv --append b.data -o fleet.db
	same "$(value 'SELECT path FROM traces' fleet.db | xargs)" "a.data b.data"
}

@test "a folder may be appended while it grows, and its pieces in any order" {
	needs_recording
	workload steady_faults.c
	mkdir d
	xrec "${FAULTS[@]}" --off-cpu --rotate 200ms -o d/ -- ./steady_faults 1500 3>&- &
	local recorder=$! waited='SELECT sum(duration) FROM waits'
	sleep 0.6
	xconv --append d -o live.db
	sleep 0.4
	xconv --append d -o live.db
	wait $recorder
	xconv --append d -o live.db

	local pieces=(d/*) size
	run -3 xconv --append "${pieces[3]}" "${pieces[1]}" -o mixed.db
	holds "$output" "${pieces[3]}: the piece before it is missing"
	xconv --append "${pieces[1]}" -o late.db
	run -3 xconv --append "${pieces[3]}" -o late.db
	xconv --append "${pieces[4]}" -o late.db
	cp "${pieces[5]}" renamed.xtr
	xconv --append renamed.xtr -o mixed.db
	xconv --append d -o mixed.db
	xconv d -o joined.xtr
	for db in live.db mixed.db; do
		same "$(value "$TOUCHES" $db) $(value "$waited" $db)" "1500,1500 $(value "$waited" d)"
		size=$(value 'SELECT count(*) FROM traces' $db)
		xconv --append d joined.xtr -o $db
		same "$(value 'SELECT count(*) FROM traces' $db)" "$size"
	done

	xconv --append "${pieces[2]}" joined.xtr -o around.db
	same "$(value "$TOUCHES" around.db)" 1500,1500
}

@test "of saves that overlap, each sample is added once" {
	needs_recording
	workload steady_faults.c
	xrec "${FAULTS[@]}" --last 1s -o d/ -- ./steady_faults 2000 3>&- &
	local recorder=$!
	sleep 1.2
	kill -USR2 $recorder
	sleep 0.4
	kill -USR2 $recorder
	wait $recorder
	local saves=(d/*) all distinct
	IFS=, read -r all distinct < <(value "$TOUCHES" "${saves[@]}")
	((all > distinct))
	xconv --append d -o forward.db
	xconv --append "${saves[1]}" -o backward.db
	xconv --append d -o backward.db
	same "$(value "$TOUCHES" forward.db) $(value "$TOUCHES" backward.db)" \
		"$distinct,$distinct $distinct,$distinct"
}

@test "an append that is killed at any write leaves the database as it was" {
	needs sqlite3
	! is_sanitized || skip "a sanitizer must be the first library"
	workload killed_at_write.c -shared -fPIC
	xconv "$V1/naps.xtr" -o before.db
	local wanted at torn=0
	wanted=$(xconv before.db --to json -o - | cksum)
	for ((at = 1; ; at += 5)); do
		cp before.db fleet.db
		KILL_AT=$at LD_PRELOAD=$PWD/killed_at_write run xconv --append "$V1/wordfreq.xtr" -o fleet.db
		((status)) || break
		same "$status $(xconv fleet.db --to json -o - | cksum)" "137 $wanted"
		cmp -s before.db fleet.db || { ((++torn)) && cp fleet.db torn.db && cp fleet.db-journal torn.db-journal; }
		same "$(sqlite3 fleet.db 'PRAGMA integrity_check')" ok
		cmp before.db fleet.db
		rm -f fleet.db-journal
	done
	((torn))
	xconv --append "$V1/wordfreq.xtr" -o torn.db
	same "$(xconv torn.db --to json -o - | cksum)" "$(xconv fleet.db --to json -o - | cksum)"
}

@test "an append that fails adds nothing, and makes no database" {
	known_trace >known.xtr
	echo text >bad.xtr
	xconv "$V1/naps.xtr" -o fleet.db
	cp fleet.db before.db
	run -1 xconv --append known.xtr bad.xtr -o fleet.db
	cmp fleet.db before.db
	run -1 xconv --append known.xtr bad.xtr -o new.db
	same "$(shopt -s dotglob && echo *)" "bad.xtr before.db fleet.db known.xtr"
}

@test "appends at the same time all arrive, in a database no more readable than they are" {
	known_trace >known.xtr
	cp "$V1/naps.xtr" "$V1/wordfreq.xtr" .
	chmod 600 ./*.xtr
	printf '%s\n' ./*.xtr ./*.xtr | xargs -P 6 -n 1 xconv -o fleet.db --append
	same "$(value 'SELECT count(*) FROM traces' fleet.db) $(stat -c %a fleet.db)" "3 600"
}

@test "a database of schema 1 is refused with the step to take, which works" {
	cp "$V1/naps.db" old.db
	run -1 xconv --append "$V1/wordfreq.xtr" -o old.db
	holds "$output" "xconv old.db -o new.db"
	cmp old.db "$V1/naps.db"
	xconv old.db -o new.db
	xconv --append "$V1/naps.xtr" "$V1/wordfreq.xtr" -o new.db
	same "$(value 'SELECT count(*) FROM traces' new.db)" 2
}

@test "what is not our database is refused and left alone" {
	needs sqlite3
	echo notes >text.db
	cp "$V1/naps.xtr" trace.db
	sqlite3 other.db 'CREATE TABLE traces (a)'
	local sums file
	sums=$(cksum ./*)
	for file in text.db trace.db other.db; do
		run -1 xconv --append "$V1/wordfreq.xtr" -o $file
		holds "$output" "cannot append to $file"
	done
	same "$(cksum ./*)" "$sums"
}

@test "wrong uses are named, and the advice on an existing database is to append" {
	known_trace >known.xtr
	xconv known.xtr -o fleet.db
	run -1 xconv known.xtr -o fleet.db
	holds "$output" "--append adds"
	run -2 xconv --append -f known.xtr -o fleet.db
	run -2 xconv --append known.xtr -o fleet.json
	run -2 xconv --append known.xtr -o fleet.db --time +1,
	run -2 xconv --append known.xtr --to sqlite -o -
	run -2 xconv --append - -o fleet.db <known.xtr
	run -2 xconv --append fleet.db -o fleet.db
}

@test "counts add up when their pieces come last first" {
	needs_recording
	workload steady_faults.c
	xrec --stat -e page-faults:u --rotate 200ms -o d/ -- ./steady_faults 700
	printf '%s\n' d/* | tac | xargs -n 1 xconv -o fleet.db --append
	same "$(value 'SELECT sum(value) FROM counters' fleet.db)" "$(value 'SELECT sum(value) FROM counters' d)"
}
