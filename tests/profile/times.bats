#!/usr/bin/env bats
# --time and --around take times as people have them, and a folder opens only the pieces that they meet.

load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" && can_record || return 0
	workload steady_faults.c
	xrec -e page-faults:u -c 1 -g --rotate 300ms -o d/ -- ./steady_faults 1500
	xconv d -o t.xtr
	xconv d -o t.db
}

setup() {
	needs_recording
	cd "$BATS_TEST_TMPDIR" && cp -a "$BATS_FILE_TMPDIR"/{d,t.xtr,t.db} .
	export TZ=XYZ-5:30
	# The 700th and the 900th sample, in nanoseconds since the epoch.
	read -r FROM TO < <(sqlite3 t.db "SELECT group_concat(time + wall_offset, ' ') FROM samples, traces WHERE samples.id IN (700, 900)")
}

count() {
	xrep sql --format csv 'SELECT count(*) FROM samples' "$@" | tail -1
}

# spelled NS FORMAT [OPTION]
spelled() {
	LC_ALL=C date "${@:3}" -d "@${1:0:-9}.${1: -9}" "+$2"
}

@test "each spelling of the wall clock selects the same samples, by every route" {
	local format input
	for format in %FT%T.%N '%F %T,%N' %FT%T.%N%:z '%F %T.%N %z' '%F %T,%N%z' '%F %T.%N %z %Z' %Ft%T.%N \
		%Y%m%dT%H%M%S.%N %T.%N @%s.%N \
		'%b %e %T.%N' '[%d/%b/%Y:%T.%N %z]' '%d %b %Y %T.%N' '%Y/%m/%d %T.%N' \
		'%F %T.%N %Z' '%a %b %e %T.%N %Z %Y' '[%a %b %d %T.%N %Y]' '%a %b %e %T.%N %Y %z' '%d-%b-%Y %T.%N'; do
		same "$format $(count t.xtr --time "$(spelled "$FROM" "$format"),$(spelled "$TO" "$format")")" "$format 201"
	done
	for input in d t.xtr t.db; do
		for format in %FT%T.%NZ '%F %T.%N UTC' %T.%NZ; do
			same "$(count $input --time "$(spelled "$FROM" "$format" -u),$(spelled "$TO" "$format" -u)")" 201
		done
	done
	xconv t.xtr --time "$(spelled "$FROM" %T.%N),$(spelled "$TO" %T.%N)" -o part.xtr
	same "$(count part.xtr)" 201
}

@test "a time may end at its minute or hour, but then has no fraction" {
	local format
	for format in %FT%HZ %Y%m%dT%H%MZ; do
		same "$(count t.xtr --time "$(spelled $((FROM - 60000000000)) $format -u),")" "$(count t.xtr)"
		same "$(count t.xtr --time "$(spelled $((FROM + 7200000000000)) $format -u),")" 0
	done
	run -2 xrep top t.xtr --around 17:58.5
}

@test "a zone's name tells apart the hour that comes twice, and another zone's is refused" {
	export TZ=CET-1CEST,M3.5.0,M10.5.0/3
	sqlite3 t.db "UPDATE traces SET wall_offset = wall_offset - $FROM + $(date -d 2026-10-25T00:30Z +%s%N)"
	same "$(count t.db --around '2026-10-25 02:30:00 CEST,1ns')" 1
	same "$(count t.db --around '2026-10-25 02:30:00 CET,1ns')" 0
	sqlite3 t.db 'UPDATE traces SET wall_offset = wall_offset + 3600000000000'
	same "$(count t.db --around 'Sun Oct 25 02:30:00 CET 2026,1ns')" 1
	run -2 xrep top t.db --around '2026-10-25 02:30:00 CST'
	holds "$output" "as an offset"
}

@test "wall_time is such a time" {
	same "$(sqlite3 t.db 'SELECT wall_time FROM samples_view WHERE id = 700')" "$(spelled "$FROM" %FT%T.%6NZ -u)"
}

@test "a time may count from either end, and --around has a width" {
	local input
	truth() {
		sqlite3 t.db "SELECT count(*) FROM samples, traces WHERE $1"
	}
	for input in d t.xtr t.db; do
		same "$(count $input --time -500ms)" "$(truth 'time >= recording_end - 500000000')"
		same "$(count $input --time -1s,-0.5s)" "$(truth 'recording_end - time BETWEEN 500000000 AND 1000000000')"
		same "$(count $input --time +1s,+1200ms)" "$(truth 'time - origin BETWEEN 1000000000 AND 1200000000')"
		same "$(count $input --around "$(spelled "$FROM" '%F %T,%N'),100ms")" "$(truth "abs(time + wall_offset - $FROM) <= 50000000")"
	done
}

@test "a recording that was appended piece by piece has one start and one end" {
	local range
	printf '%s\n' d/* | tac | xargs -n 1 xconv -o history.db --append
	for range in -400ms +100ms,+200ms -1s,-500ms; do
		same "$range $(count history.db --time $range)" "$range $(count d --time $range)"
	done
}

@test "a window opens only the files that meet it" {
	local pieces=(d/*)
	echo damaged | tee "${pieces[0]}" >"${pieces[-1]}"
	run -0 xrep top d --time "$(spelled "$FROM" %T.%N),$(spelled "$TO" %T.%N)"
	holds "$output" "201 samples"
}

@test "-1s passes over an earlier recording in a copy of the folder too" {
	workload steady_faults.c
	xrec -e page-faults:u -c 1 --rotate 300ms -o new/ -- ./steady_faults 1500
	mkdir both
	cp d/* new/* both
	same "$(count both --time -500ms)" "$(count new --time -500ms)"
}

@test "an empty selection gives the trace's range" {
	local input started
	started=$(sqlite3 t.db 'SELECT started_at FROM traces')
	for input in d t.xtr t.db; do
		holds "$(xrep top $input --time 2001-01-01,2001-01-02 2>&1)" "from $started to "
		holds "$(xconv $input --around @5 --to folded -o - 2>&1)" "from $started to "
	done
}

@test "what is no time is refused" {
	local time
	for time in 25:00 2027-02-30 yesterday 17:58:45Q '17:58:45 2027' 2027-01-02,2027-01-01 -1s,-2s; do
		run -2 xrep top t.xtr --time "$time"
	done
}
