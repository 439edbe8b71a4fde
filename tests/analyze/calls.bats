#!/usr/bin/env bats
# tree, callers, callees and annotate.

load ../support/common
load reports

recursive_trace() {
	trace trace.xtr '4 main|walk|walk|walk|leaf' '2 main|walk|visit|walk|visit' '1 main|walk' '3 main|leaf'
}

@test "the tree runs from the top down, the hottest branch first" {
	recursive_trace
	same "$(pick depth,symbol,total_samples,self_samples tree)" \
		"0 main 10 0, 1 walk 7 1, 2 walk 4 0, 3 walk 4 0, 4 leaf 4 4, 2 visit 2 0, 3 walk 2 0, 4 visit 2 2, 1 leaf 3 3"
	same "$(pick symbol tree --min 35 --depth 3)" "main, walk, walk"
	same "$(xrep tree --depth 4 | tail -n +3)" "100.00%   0.00%  main       app
 70.00%  10.00%  ├ walk     app
 40.00%   0.00%  │ ├ walk   app
 40.00%   0.00%  │ │ walk   app
 20.00%   0.00%  │ └ visit  app
 20.00%   0.00%  │   walk   app
 30.00%  30.00%  └ leaf     app"
}

@test "the reversed tree starts at the functions that samples fell in" {
	recursive_trace
	same "$(pick depth,symbol,total_samples tree --reverse --depth 2)" \
		"0 leaf 7, 1 walk 4, 1 main 3, 0 visit 2, 1 walk 2, 0 walk 1, 1 main 1"
	same "$(pick symbol tree --reverse --min 35)" "leaf, walk, walk, walk, main"
}

@test "a path that is small in each input still shows if it adds up" {
	trace a.xtr '3 main|x' '7 main|a'
	trace b.xtr '3 main|x' '7 main|b'
	same "$(pick symbol,total_samples tree --min 20 a.xtr b.xtr)" "main 20, a 7, b 7, x 6"
}

@test "a call counts once in a sample, however often it recurs" {
	recursive_trace
	same "$(pick symbol,samples callers walk)" "main 7, walk 4, visit 2"
	same "$(pick symbol,samples callees walk)" "leaf 4, walk 4, visit 2"
	same "$(pick symbol,samples callers visit)" "walk 2"
	same "$(pick symbol,total_percent callers leaf)" "walk 40, main 30"
	run -0 xrep callers main
	holds "$output" "no stack shows a caller"
}

@test "a very deep stack is shown, and stays narrow" {
	trace trace.xtr "2 main$(printf '|f|g%.0s' {1..3000})"
	same "$(xrep tree | wc -L)" "$(xrep tree --depth 3 | wc -L)"
	same "$(pick symbol,samples callers f)" "g 2, main 2"
}

@test "a function is found without its scope, by a cut name, or as unnamed code" {
	trace trace.xtr '2 main|ns::Pool<int, x<y> >::take<long>' '1 other|take_all|@libz'
	same "$(pick symbol callers take)" main
	same "$(pick symbol callers 'ns::Pool<…>::take<…>')" main
	same "$(pick symbol callers 'take*')" "main, other"
	same "$(pick symbol callers '[libz]')" take_all
}

@test "a name that matches nothing gets the nearest names" {
	recursive_trace
	for report in callers callees annotate; do
		run -2 xrep $report wlak
		holds "$output" "did you mean 'walk'?"
	done
	run -2 xrep callers "x' OR 1 --"
	holds "$output" "no sample has a function named"
}

@test "totals agree across reports and with the folded format" {
	busy_trace trace.xtr
	sum() { xrep "${@:2}" --event cpu-clock --format json | jq "map($1) | add"; }
	same "$(xconv trace.xtr --to folded -o - 2>/dev/null | awk '{ n += $NF } END { print n }')" 10
	for by in symbol dso comm thread process line cpu; do
		same "$(sum .self_period top --by $by)" 18000000
	done
	same "$(sum .self_period tree --min 0)" 18000000
	same "$(sum 'select(.depth == 0).total_period' tree --reverse --min 0)" 18000000
	same "$(sum .cpu_time_ns threads)" 18000000
	same "$(sum .period callees main)" 15000000
	same "$(sum .before_period diff trace.xtr trace.xtr)" 18000000
}

@test "annotate shows source and instructions, but never those of another build" {
	needs_recording
	workload split.c
	xrec -e cpu-clock:u -- ./split 1
	xrep annotate heavy --format json >found.json
	holds "$(jq -r '.lines | max_by(.self_samples).source' found.json)" "BURN_MS(70)"
	same "$(jq '[.instructions[].samples] | add' found.json)" \
		"$(xrep top --no-inline --format json | jq '.[] | select(.symbol == "heavy").self_samples')"
	same "$(jq '[.instructions[] | select(.instruction == null)] | length' found.json)" 0
	holds "$(xrep annotate main)" "heavy();"

	workload split.c -O0
	run -0 --separate-stderr xrep annotate heavy --format json
	same "$(jq -c '[.instructions[].instruction] | unique' <<<"$output")" "[null]"
	# shellcheck disable=SC2154
	holds "$stderr" "another build"
}

@test "a run of unnamed frames is one node, under which small paths add up" {
	trace trace.xtr '4 main|@libz|@libz' '1 main|@libz|copy' '1 main|@libz|@libz|@libz|copy' '4 main|f|f'
	same "$(pick symbol,total_samples,self_samples tree --min 15)" "main 10 0, [libz] 6 4, copy 2 2, f 4 0, f 4 4"
	run -2 xrep callers libz
	holds "$output" "did you mean '[libz]'"
}

@test "paths add up under a run of unnamed frames whose inner part is small" {
	trace trace.xtr '1 main|@libz|copy' '1 main|@libz|@libz|copy' '1 main|@libz|@libz|@libz' '17 main'
	xconv trace.xtr -o trace.db
	for input in trace.xtr trace.db; do
		same "$(pick symbol,total_samples,self_samples tree --min 10 $input)" "main 20 17, [libz] 3 1, copy 2 2"
		same "$(pick symbol,total_samples,self_samples tree --min 11 $input)" "main 20 17, [libz] 3 1"
	done
}

@test "a path that is small on each kind of core adds up in tree, callers and diff" {
	trace trace.xtr event=cpu_core/cycles/ '1 main|x|y' '9 main|a' event=cpu_atom/cycles/ '2 main|x|y' '8 main|b'
	same "$(pick symbol,total_samples tree --min 15)" "main 20, a 9, b 8, x 3, y 3"
	same "$(pick symbol,samples callers y)" "x 3"
	same "$(pick symbol,before_samples diff trace.xtr trace.xtr)" "a 9, b 8, y 3"
}

@test "a path of exactly --min is followed to its end, in both directions" {
	trace trace.xtr period=1 '7 main|x|y' '93 main'
	same "$(pick symbol tree --min 7)" "main, x, y"
	same "$(pick symbol tree --min 7 --reverse)" "main, y, x, main"
}
