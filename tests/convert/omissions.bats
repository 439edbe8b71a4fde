#!/usr/bin/env bats
# No output is empty, lacks what its input is about, or misweighs it, without saying so.

load ../support/common
load ../analyze/reports

OF_SAMPLES=(folded html svg pprof firefox trace-event perf-script perf-json perf-db)

notes() {
	xconv "${@:2}" --to "$1" -f -o out 2>&1
}

@test "an output without samples says so" {
	trace none.xtr
	trace one.xtr '1 main'
	for format in jsonl "${OF_SAMPLES[@]}"; do
		holds "$(notes "$format" none.xtr)" "there are no samples"
		[[ $(notes "$format" one.xtr) != *"no samples"* ]]
	done
}

@test "so does one that has no place for counters" {
	needs_recording
	xrec --stat -o counters.xtr -- true
	xconv counters.xtr -o counters.db
	xrec -e page-faults:u -c 1 -o samples.xtr -- true
	for format in "${OF_SAMPLES[@]}"; do
		holds "$(notes "$format" counters.xtr)" "$format has no place for counters"
		holds "$(notes "$format" counters.db)" "$format has no place for counters"
		[[ $(notes "$format" samples.xtr) != *counters* ]]
	done
	same "$(notes jsonl counters.xtr)$(notes sqlite counters.xtr)" ""
}

@test "merged inputs are weighed by their rates" {
	trace fast.xtr period=100000 '30 fast'
	trace slow.xtr period=900000 '10 slow'
	merged() {
		xconv fast.xtr slow.xtr --to "$1" -o -
	}
	same "$(merged folded | xargs)" "app;fast 10 app;slow 30"
	same "$(merged svg | sed -nE 's/.*<title>(fast|slow) .* ([0-9]+)(\.0+)?%.*/\1 \2/p' | sort | xargs)" "fast 25 slow 75"
	same "$(merged firefox | jq -c '[.threads[].samples.weight | add | round] | sort')" "[10,30]"
	same "$(merged trace-event | jq -Sc -f "$BATS_TEST_DIRNAME/viewers/trace-event.jq")" '{"fast":3,"slow":9}'
	same "$(merged jsonl | jq -sc 'group_by(.symbol) | map(map(.period) | add)')" "[3000000,9000000]"
	same "$(pick symbol,self_percent top fast.xtr slow.xtr)" "slow 75, fast 25"
}
