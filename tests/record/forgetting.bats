#!/usr/bin/env bats
# The recorder lets go of code that is gone, and names it all the same.

load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload churn.c
}

setup() {
	needs_recording
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR/churn" .
}

teardown() {
	[[ ! -f perf-maps ]] || xargs rm -f <perf-maps
}

FAULTS=(-e page-faults:u -c 1)

value() {
	xrep sql --format csv "$@" 2>/dev/null | tail -n +2
}

@test "deleted binaries and ended processes' perf maps are closed, and keep their names" {
	# shellcheck disable=SC2016
	xrec "${FAULTS[@]}" -o t.xtr -- bash -c '
		held() { find /proc/$PPID/fd -lname "*/copy-*" -o -lname "*/perf-*.map" | wc -l; }
		./churn 20 binaries forks
		for _ in {1..300}; do (($(held))) && sleep 0.1 || break; done
		held >held
		grep -c /copy- /proc/$PPID/maps >>held
		./churn 20 binaries'
	same "$(xargs <held)" "0 0"
	same "$(value "SELECT count(*), count(DISTINCT dso) FROM samples_view WHERE symbol = 'in_copy'" t.xtr)" 40,20
	same "$(value "SELECT count(DISTINCT symbol) FROM samples_view WHERE symbol LIKE 'forked_%'" t.xtr)" 20
}

@test "a file without a build id that is forgotten and then rewritten does not get its old names" {
	for name in first second; do
		cc -O2 -Wl,--build-id=none -Din_copy=$name -o $name "$BATS_TEST_DIRNAME/../workloads/churn.c"
	done
	# Overwriting it makes the recorder let go, and the inode stays the same.
	# shellcheck disable=SC2016
	xrec "${FAULTS[@]}" -o t.xtr -- bash -c '
		cp first program && ./program && cp second program
		for _ in {1..300}; do [[ $(find /proc/$PPID/fd -lname "*/program") ]] && sleep 0.1 || break; done
		./program && ./program'
	same "$(value "SELECT symbol, count(*) FROM samples_view WHERE symbol IN ('first', 'second') GROUP BY 1" t.xtr | xargs)" "first,1 second,2"
}

@test "a process whose EXIT was lost is left out of later pieces" {
	cat >lose.sh <<-'END'
		sleep 60 &
		sleep 0.3
		kill -STOP $PPID
		cpu=$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
		taskset -cp "$cpu" $! >/dev/null
		taskset -c "$cpu" ./churn 30 maps
		kill $!
		wait
		kill -CONT $PPID
		echo $! >ended
		exec sleep 5
	END
	xrec --rotate 500ms -o d/ -- bash lose.sh
	pieces=(d/*)
	same "$(value "SELECT count(*), count(end_time) FROM threads WHERE tid = $(<ended)" "${pieces[0]}")" 1,0
	same "$(value "SELECT count(*) FROM threads WHERE tid = $(<ended)" "${pieces[-1]}")" 0
}

@test "a perf map that is too large to hold names new code and old, in every piece" {
	xrec "${FAULTS[@]}" --rotate 500ms -o d/ -- ./churn 80 jit
	expected=$(for round in {0..79}; do echo "made_${round}_0" "made_$((round / 2))_1"; done | xargs)
	same "$(value "SELECT symbol FROM samples_view WHERE symbol LIKE 'made_%' ORDER BY time" d | xargs)" "$expected"
}

@test "unmapped code is left out of later pieces, and mapped code is not" {
	xrec "${FAULTS[@]}" --rotate 500ms -o d/ -- ./churn 60 maps jit
	same "$(value "SELECT count(*) FROM samples_view WHERE symbol LIKE 'made_%'" d)" 120
	pieces=(d/*)
	# Of 30,000. The last piece has those of its own rounds, and those since the last check.
	between 1 "$(value "SELECT count(*) FROM maps" "${pieces[-1]}")" 20000
}
