#!/usr/bin/env bats
# top, threads, info, mem and branches on traces whose answers are known.

load ../support/common
load reports

@test "top weighs shares by period, counts recursion once and keeps events apart" {
	busy_trace trace.xtr
	same "$(pick symbol,self_percent,total_percent,self_samples top --event cpu-clock)" \
		"[libz] 50 50 3, read 22.2222 22.2222 4, main 16.6667 100 1, parse 11.1111 33.3333 2, emit 0 50 0"
	same "$(pick event,symbol,self_period top -n 1)" "cpu-clock [libz] 9000000, faults emit 14"
	same "$(pick symbol top --total -n 1)" "main, main"
	run -0 xrep top
	same "${lines[0]}" "cpu-clock: 10 samples, 18.0 ms"
	holds "$output" $'\n\nfaults: 3 samples, 21 events\n'
}

@test "top adds up by binary, name, thread, process and CPU" {
	busy_trace trace.xtr
	by() { pick "$2" top --event cpu-clock --by "$1"; }
	same "$(by dso dso,self_samples,total_samples)" "libz 3 3, app 3 10, libc 4 4"
	same "$(by comm comm,self_samples)" "worker 3, app 6, tool 1"
	same "$(by thread pid,tid,comm,self_samples)" "10 11 worker 3, 10 10 app 6, 20 20 tool 1"
	same "$(by process pid,comm,self_samples)" "10 app 9, 20 tool 1"
	same "$(by cpu cpu,self_samples)" "1 4, 0 6"
	same "$(pick symbol,total_samples top --by line --total --event cpu-clock -n 4)" \
		"main 10, [libz] 3, emit 3, parse 6"
}

@test "a database's totals by line and CPU follow a filter, and add up with a trace's" {
	busy_trace trace.xtr
	xconv trace.xtr -o trace.db
	same "$(pick cpu,self_samples top --by cpu --event cpu-clock --comm worker trace.db)" "1 3"
	same "$(pick cpu,self_samples top --by cpu --event cpu-clock trace.db trace.xtr)" "1 8, 0 12"
	same "$(pick symbol,total_samples top --by line --total --event cpu-clock -n 4 trace.db trace.xtr)" \
		"main 20, [libz] 6, emit 6, parse 12"
}

@test "a binary that a stack enters twice counts once" {
	trace trace.xtr '3 main|qsort@libc|compare|strcmp@libc'
	same "$(pick dso,total_percent top --by dso)" "libc 100, app 100"
}

@test "a group's events stand side by side" {
	trace trace.xtr '3 main|a' '1 main|b' member=faults period=2 '1 main|b'
	run -0 xrep top
	same "$(printf '%s\n' "${lines[@]:2}")" "cpu-clock   faults  symbol  dso
   25.00%  100.00%  b       app
   75.00%    0.00%  a       app
    0.00%    0.00%  main    app"
}

@test "threads draws the process tree with names over time and CPU time" {
	busy_trace trace.xtr
	same "$(pick tid,depth,names,cpu_time_ns,samples threads)" \
		"10 0 app 6000000 6, 11 1 app → worker 9000000 3, 20 1 app → tool 3000000 1"
	run -0 xrep threads
	holds "${lines[2]}" "├ app → worker"
	trace cycles.xtr event=cycles '5 main'
	same "$(pick cpu_time_ns threads cycles.xtr)" 10000000
}

@test "info gives the share of named frames, and the cause and remedy of the rest" {
	trace trace.xtr '3 main|@libz' '1 main|work'
	run -0 xrep info
	holds "$output" "62.50% of all frames, 25.00% of innermost frames"
	holds "$output" "37.50%  stripped  /libz"
	holds "$output" "stripped: install its debug package"
	same "$(xrep info --format json | jq -c '[.traces[0].samples, .unnamed[0].frames]')" "[4,3]"
}

@test "info blames the binary at which stacks are cut" {
	trace trace.xtr '3 main' "1 deep@libr$(printf '|f%.0s' {1..126})"
	run -0 xrep info
	holds "$output" "25.00% truncated"
	holds "$output" "25.00%  depth limit  /libr"
}

@test "mem and branches read further fields, and say how to record them" {
	needs python3
	"$ROOT/tests/support/make-odd-trace" fields >odd.data
	same "$(pick operation,level,samples mem --by level odd.data)" "load L1 1, store remote RAM 1"
	same "$(pick address mem --by cacheline odd.data)" "0x0, 0x600000"
	same "$(pick from_address,branches,mispredicted_percent branches --by address --mispredicted odd.data)" \
		"0x401010 1 100, 0x10 1 0"
	trace trace.xtr '1 main'
	run -0 xrep branches
	holds "$output" "record with -b"
}

@test "the totals of a perf.data are those of perf report" {
	needs_perf
	workload split.c -fno-omit-frame-pointer
	perf record -q -N -B -e cpu-clock:u -F 2000 -g -o perf.data ./split 1
	from_perf() {
		perf report -i perf.data --stdio -q --no-inline -g none --sort sym "$@" 2>/dev/null
	}
	for function in heavy light; do
		same "$(xrep top --no-inline --format json perf.data |
			jq ".[] | select(.symbol == \"$function\") | .self_samples, .self_period" | xargs)" \
			"$(from_perf --no-children -n --show-total-period | awk "\$NF == \"$function\" { print \$2, \$3 }")"
		same "$(xrep top --no-inline perf.data | awk "\$4 == \"$function\" { print \$2, \$1 }")" \
			"$(from_perf --children | awk "\$NF == \"$function\" { print \$1, \$2 }")"
	done
}

@test "threads does not add up unlike events" {
	busy_trace trace.xtr
	same "$(pick tid,samples,event threads)" "10 6 cpu-clock, 11 3 cpu-clock, 20 1 cpu-clock"
	holds "$(xrep threads 2>&1)" "the samples are those of cpu-clock"
	holds "$(pick tid,samples threads --event faults)" "20 3"
}
