#!/usr/bin/env bats
# List options, as people type them.

load ../support/common
load ../analyze/reports

tids() {
	pick tid top --by thread "$@"
}

@test "spaces and spare commas in a list lose no item" {
	trace trace.xtr comm=a '3 f' tid=11 comm=b cpu=1 '2 f' tid=12 comm=c cpu=2 '1 f' event=faults '1 g'
	for list in 'a,b' 'a, b' ' a ,b ' 'a,b,' ',a,,b, ' $'a,\n\tb\r' $'a\nb\n'; do
		same "$(tids --comm "$list")" "10, 11"
	done
	for list in '10, 11' '10 11' '10,11,' $'10\n11\n' ' 10-11 '; do
		same "$(tids --tid "$list")" "10, 11"
	done
	same "$(tids --cpu '0, 1,')" "10, 11"
	same "$(tids --time ' +0.003 , +0.004 ')" 11
	same "$(pick event top --event ' faults , cpu-clock,')" "cpu-clock, faults"
	xconv trace.xtr --comm 'a, b,' -o part.xtr
	same "$(tids part.xtr)" "10, 11"
}

@test "a name may hold commas and spaces, even in a list" {
	trace trace.xtr event=cpu/a=1,b=2/ 'comm=Web Content' '5 f' tid=11 'comm=x, y' '4 f' tid=12 comm=x '3 f' \
		tid=13 'comm= z' '2 f' event=faults '1 g'
	same "$(tids --comm 'Web Content, x, y')" "10, 11, 12"
	same "$(tids --comm 'x[,] y')" 11
	same "$(tids --comm ' z' --event 'cpu/a=1,b=2/')" 13
	same "$(pick event top --event 'faults, cpu/a=1,b=2/')" "cpu/a=1,b=2/, faults"
}

@test "a list of nothing, or with an unknown event, is wrong usage" {
	trace trace.xtr '1 f'
	run -2 xrep top --comm ''
	run -2 xrep top --pid ' , '
	run -2 xrep top --event ,
	run -2 xrep top --event 'cpu-clock, clock'
	holds "$output" "no event is named 'clock'"
}

@test "xrec reads lists in the same way" {
	needs_recording
	same "$(xrec --dry-run -e ' cpu-clock:u , {page-faults:u, cs:u,},' --call-graph 'dwarf, 512' true)" \
		"$(xrec --dry-run -e 'cpu-clock:u,{page-faults:u,cs:u}' --call-graph dwarf,512 true)"
	run -125 xrec --dry-run -G ' , ' true
	holds "$output" "no cgroup is named"
	run -125 xrec --dry-run -C '0, ' -G ', /no/such ,' true
	[[ $output == *"/no/such:"* || $output == *"no cgroup file system"* ]]
}
