#!/usr/bin/env bats
# --rotate and --last, and reading what they leave.

load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload steady_faults.c
}

setup() {
	needs_recording
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR/steady_faults" .
}

FAULTS=(-e page-faults:u -c 1 -g)
TOUCHES="SELECT count(*) FROM samples_view WHERE symbol = 'touch'"

value() {
	xrep sql --format csv "$@" 2>/dev/null | tail -n +2
}

# sum_over_files QUERY FILE...
sum_over_files() {
	local file
	for file in "${@:2}"; do value "$1" "$file"; done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

stacks_of_touch() {
	xconv "$@" --to folded -o - | grep ';touch '
}

@test "the pieces add up to the unrotated recording, one by one and as a folder" {
	xrec "${FAULTS[@]}" -o whole.xtr -- ./steady_faults 1000
	xrec "${FAULTS[@]}" --rotate 200ms -o d/ -- ./steady_faults 1000
	between 5 "$(find d -name '*.xtr' | wc -l)" 100
	same "$(sum_over_files "$TOUCHES" d/*)" 1000
	same "$(stacks_of_touch d)" "$(stacks_of_touch whole.xtr)"
	same "$(stacks_of_touch d/*)" "$(stacks_of_touch whole.xtr)"
	run -0 xrep check d/*
	xconv d -o d.db
	xconv d -o d.xtr
	for input in d d.db d.xtr; do
		same "$(value 'SELECT (SELECT count(*) FROM traces), count(*), sum(late_records) FROM threads, traces' $input)" 1,2,0
		same "$(value "$TOUCHES" $input)" 1000
	done
}

@test "the last piece does not get the CPU time of earlier pieces' short processes" {
	# shellcheck disable=SC2016
	xrec --sampler perf --rotate 300ms -o d/ -- sh -c 'for i in $(seq 400); do /bin/true; done; sleep 0.7'
	local pieces=(d/*) used='SELECT total(used) FROM cpu_times'
	between 6e7 "$(value "$used" d)" 1e10
	between 0 "$(value "$used" "${pieces[-1]}")" 3e7
}

@test "a piece has its own names, lines and threads, with the program gone" {
	xrec "${FAULTS[@]}" --rotate 200ms -o d/ -- ./steady_faults 1000
	local pieces=(d/*)
	rm steady_faults
	mv "${pieces[2]}" alone.xtr
	same "$(value "SELECT DISTINCT comm, line FROM samples_view WHERE symbol = 'touch'" alone.xtr)" \
		"toucher,$(grep -n '= 1;' "$ROOT/tests/workloads/steady_faults.c" | cut -d: -f1)"
	same "$(stacks_of_touch alone.xtr | wc -l)" 1
}

@test "a wait is whole in the folder, and its parts add up in the pieces" {
	needs_root
	xrec --off-cpu --rotate 200ms -o d/ -- ./steady_faults 1000
	local joins="FROM waits WHERE stack_id IN (SELECT stack_id FROM stack_frames_view WHERE symbol = 'wait_for')"
	between 1e9 "$(value "SELECT max(duration) $joins" d)" 2e10
	same "$(sum_over_files "SELECT total(duration) $joins" d/*)" "$(value "SELECT sum(duration) $joins" d)"
}

@test "a missing piece is told of, and no wait crosses it" {
	xrec --off-cpu --rotate 200ms -o d/ -- ./steady_faults 1000
	local pieces=(d/*) middle
	cp -r d whole
	middle=$(value 'SELECT wall_offset + (recording_start + recording_end) / 2 FROM traces' "${pieces[3]}")
	rm "${pieces[3]}"
	run -3 xrep top d
	holds "$output" "the piece before it is missing"
	local covering="SELECT count(*) FROM waits, (SELECT wall_offset FROM traces) WHERE $middle - wall_offset BETWEEN start_time AND start_time + duration"
	same "$(value "$covering" d)" 0
	between 1 "$(value "$covering" whole)" 2
	same "$(value 'SELECT count(*) FROM threads' d) $(value 'SELECT count(*) FROM frames WHERE dso_id IS NULL AND address' d)" "2 0"
}

@test "--keep deletes only xrec's own oldest files" {
	xrec --rotate 100ms -o d/ -- ./steady_faults 200
	local old=(d/*) like_ours=d/2001-01-01T00-00-00.000Z-00000000-1.xtr
	cp "${old[0]}" d/precious.xtr
	echo notes >$like_ours
	xrec "${FAULTS[@]}" --rotate 100ms --keep 20kB -o d/ -- ./steady_faults 1500
	[[ -e d/precious.xtr && -e $like_ours && ! -e ${old[0]} ]]
	rm d/precious.xtr $like_ours
	between 10000 "$(cat d/* | wc -c)" 20000
	run -0 xrep check d
}

@test "--keep takes a file from before the clock was set back for the oldest" {
	local ahead=d/2200-01-01T00-00-00.000Z-00000000-1.xtr
	xrec --rotate 1m -o d/ -- true
	mv d/*.xtr $ahead
	truncate -s 1M $ahead
	xrec "${FAULTS[@]}" --rotate 100ms --keep 1M -o d/ -- ./steady_faults 300
	[[ ! -e $ahead ]]
	same "$(value "$TOUCHES" d)" 300
}

@test "times of the wall follow a clock that is set, or a machine that sleeps" {
	workload clock_step.c -shared -fPIC
	local mode tomorrow
	for mode in --rotate --last; do
		tomorrow=$(($(date +%s) + 86400))
		LD_PRELOAD=$PWD/clock_step ASAN_OPTIONS=verify_asan_link_order=0 \
			xrec "${FAULTS[@]}" $mode 1m -o d/ -- sh -c 'sleep 0.3; touch stepped; sleep 0.6; ./steady_faults 100'
		same "$(value "$TOUCHES" d --time "@$tomorrow,@$((tomorrow + 60))")" 100
		run -0 xrep check d
		rm -r d stepped
	done
}

@test "the last moments of a folder are not those of each recording in it" {
	xrec "${FAULTS[@]}" --rotate 200ms -o d/ -- ./steady_faults 50
	xrec "${FAULTS[@]}" --rotate 200ms -o d/ -- sh -c 'sleep 2.5; ./steady_faults 20'
	same "$(value "$TOUCHES" d) $(value "$TOUCHES" d --time -1s) $(value "$TOUCHES" d --time -1h)" "70 20 70"
}

@test "each piece has counts of its own, and they add up" {
	xrec --stat -e page-faults:u --rotate 200ms -o d/ -- ./steady_faults 1000
	local pieces=(d/*) faults='SELECT total(value) FROM counters'
	between 1000 "$(sum_over_files "$faults" d)" 1200
	same "$(sum_over_files "$faults" d/*)" "$(sum_over_files "$faults" d)"
	between 1 "$(sum_over_files "$faults" "${pieces[@]:1:3}")" 900
}

@test "kill -9 costs at most the last two seconds, of one piece" {
	xrec "${FAULTS[@]}" --rotate 1500ms -o d/ -- ./steady_faults 2500 2500 3>&- &
	local recorder=$!
	until [[ -e ./done ]]; do sleep 0.1; done
	sleep 2
	kill -9 $recorder
	wait $recorder || true
	same "$(value "$TOUCHES" d)" 2500
	same "$(for file in d/*; do xrep check "$file" >/dev/null 2>&1 || echo cut; done)" cut
}

@test "a folder that is being written is sound, until its recorder is killed" {
	xrec "${FAULTS[@]}" --rotate 1h -o d/ -- sh -c './steady_faults 20; until [ -e stop ]; do sleep 0.1; done' 3>&- &
	local recorder=$! tries live
	for ((tries = 0; tries < 300; tries++)); do
		[[ $(value "$TOUCHES" d) != 20 ]] || break
		sleep 0.1
	done
	run xrep top d
	live="$status $output"
	kill -9 $recorder
	wait $recorder || true
	touch stop
	holds "$live" touch
	holds "$live" "still being recorded"
	same "${live%% *}" 0
	run -3 xrep top d
}

@test "pieces are read up to the first that is still being written" {
	workload locked_run.c
	xrec "${FAULTS[@]}" --rotate 200ms -o d/ -- ./steady_faults 1000
	local pieces=(d/*) wanted
	truncate -s -1 "${pieces[1]}"
	wanted=$(sum_over_files "$TOUCHES" "${pieces[@]:0:2}")
	run -0 --separate-stderr ./locked_run "${pieces[1]}" xrep sql --format csv "$TOUCHES" d
	same "${lines[1]}" "$wanted"
	run -0 ./locked_run "${pieces[1]}" xconv d -o d.db
	run -3 ./locked_run "${pieces[-1]}" xrep top d
}

@test "a full disk costs the end of one piece, and the command runs on" {
	mkdir disk
	unshare -m mount -t tmpfs none disk 2>/dev/null || skip "a small disk needs the right to mount"
	run -125 unshare -m sh -c "mount -t tmpfs -o size=24k none disk
		xrec ${FAULTS[*]} --rotate 200ms -o disk/ -- ./steady_faults 2500; status=\$?; cp -r disk d; exit \$status"
	holds "$output" "No space left"
	[[ -e ./done ]]
	local pieces=(d/*)
	between 4 ${#pieces[@]} 8
	run -0 xrep check "${pieces[@]:0:${#pieces[@]}-2}"
	between "$(sum_over_files "$TOUCHES" "${pieces[@]:0:${#pieces[@]}-2}")" "$(value "$TOUCHES" d)" 2499
}

@test "the flight recorder saves its last moments at SIGUSR2, and goes on" {
	xrec "${FAULTS[@]}" --last 1s -o d/ -- ./steady_faults 4000 2>said 3>&- &
	local recorder=$! file
	sleep 2
	same "$(ls d)" ""
	kill -USR2 $recorder
	sleep 1
	kill -USR2 $recorder
	wait $recorder
	same "$(grep -c 'saved d/.*: SIGUSR2' said) $(find d -type f | wc -l)" "2 2"
	for file in d/*; do
		between 1e9 "$(value 'SELECT recording_end - recording_start FROM traces' "$file")" 1.3e9
		between 100 "$(value "$TOUCHES" "$file")" 1300
		same "$(stacks_of_touch "$file" | wc -l)" 1
	done
}

@test "saves that overlap count each sample once in their folder" {
	xrec "${FAULTS[@]}" --last 1m -o d/ -- ./steady_faults 300 60000 2>said 3>&- &
	local recorder=$! saves
	until [[ -e ./done ]]; do sleep 0.1; done
	for saves in 1 2; do
		kill -USR2 $recorder
		until (($(grep -c saved said) == saves)); do sleep 0.1; done
	done
	kill $recorder
	wait $recorder || true
	same "$(sum_over_files "$TOUCHES" d/*) $(value "$TOUCHES" d)" "600 300"
	xconv --append d -o all.db
	same "$(value "$TOUCHES" all.db)" 300
}

@test "signals that fall together save once, with what follows" {
	xrec "${FAULTS[@]}" --last 500ms --after 1s -o d/ -- sh -c ': >started; exec ./steady_faults 3000' 3>&- &
	local recorder=$!
	until [[ -e started ]]; do sleep 0.1; done
	sleep 1
	kill -USR2 $recorder
	sleep 0.2
	kill -USR2 $recorder
	wait $recorder
	between 1.5e9 "$(value 'SELECT sum(recording_end - recording_start) FROM traces' d)" 1.8e9
}

@test "with no trigger the end saves, within the bound on memory" {
	xrec "${FAULTS[@]}" --last 1h -o all/ -- ./steady_faults 300
	same "$(value "$TOUCHES" all)" 300
	run -0 xrec "${FAULTS[@]}" --last 1h --memory 20K -o some/ -- ./steady_faults 3000
	holds "$output" "give a larger --memory"
	between 1 "$(value "$TOUCHES" some)" 2900
}

@test "options that make no sense are refused before the command runs" {
	refused() {
		run -125 xrec "${@:2}" -- touch ran
		holds "$output" "$1"
		[[ ! -e ran ]]
	}
	touch file
	refused "not both" --rotate 1m --last 1m
	refused "--keep goes with" --keep 1G
	refused "must name a folder" --rotate 1m -o t.xtr
	refused "cannot write into file" --rotate 1m -o file
	refused "is not a duration" --rotate 1G
}
