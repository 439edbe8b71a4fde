#!/usr/bin/env bats
# What the unwinder does with the help of the kernel, or of a living process.

load ../../support/common

# share PATTERN: the percentage of t.xtr's samples whose folded stack matches.
share() {
	xconv t.xtr --no-inline --to folded -o - |
		PATTERN=$1 awk '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { n += $NF } END { print 100 * n / all }'
}

# The reason why most of t.xtr's stacks end, and whether they are truncated.
commonest_end() {
	rm -f t.db
	xconv t.xtr -o t.db
	sqlite3 t.db 'SELECT reason, truncated FROM stack_ends ORDER BY samples DESC LIMIT 1'
}

@test "the kernel's chain continues a stack beyond the copy, where frame pointers prove it" {
	needs_recording
	local descents
	descents=$(printf 'descend;%.0s' {0..60})
	workload brief_work.c -DDEPTH=60 -fno-omit-frame-pointer
	xrec --sampler perf -o t.xtr -- ./brief_work 60 2>/dev/null
	between 80 "$(share ";main;${descents}work")" 100
}

@test "without frame pointers such a stack is joined to what is read from the thread" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	local keep
	workload brief_work.c -DDEPTH=100 -fomit-frame-pointer
	for keep in "" --keep-stacks; do
		run -0 xrec --sampler perf $keep -o t.xtr -- ./brief_work 800
		[[ $output != *truncated* ]]
		between 80 "$(share "^brief_work;_start;.*;main;$(printf 'descend;%.0s' {0..100})work")" 100
		same "$(commonest_end)" "joined to root|0"
	done
}

@test "so is a sample in a frame that is larger than the copy" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	workload large_frame.c -fomit-frame-pointer
	xrec --sampler perf -o t.xtr -- ./large_frame 2>/dev/null
	between 20 "$(share ';_start;.*;main;large ')" 70
	between 20 "$(share ';_start;.*;main;large;helper ')" 70
}

@test "a stack stays cut, with its reason, under callers that take turns" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	local turns
	workload deep_twins.c -fomit-frame-pointer
	for turns in "100 100" "20000 20000" "20000 2000"; do
		# shellcheck disable=SC2086
		xrec --sampler perf -o t.xtr -- ./deep_twins $turns 500 2>/dev/null
		between 40 "$(share '^deep_twins;\[truncated\];(descend;)+work')" 100
		between 0 "$(share ';left;.*for_right|;right;.*for_left')" 0.5
		same "$(commonest_end)" "end of stack copy|1"
	done
}

@test "a caller that was gone before the first read is not taken for its successor" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	workload deep_twins.c -fomit-frame-pointer
	xrec --sampler perf -o t.xtr -- ./deep_twins 10000 800000 400 2>/dev/null
	between 0.5 "$(share 'for_left')" 5
	same "$(share ';right;.*for_left')" 0
}

@test "generated code keeps its callers in prologues and epilogues" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	workload generated_calls.c
	rm "$(xrec -o t.xtr -- ./generated_calls 700 2>/dev/null)"
	between 95 "$(share '^[^;]+;_start;.*;main;outer[; ]')" 100
}

@test "a generated function without a frame keeps its caller" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	workload generated_frameless.c
	rm "$(xrec -o t.xtr -- ./generated_frameless 2>/dev/null)"
	between 20 "$(share ';_start;.*;main;outer;middle ')" 80
	between 20 "$(share ';_start;.*;main;outer;middle;inner ')" 80
	between 0 "$(share ';main;middle')" 1
}

@test "assembly that aligns its stack without CFI, or whose CFI ignores its frame, has its callers" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	workload aligned_stacks.c -fno-omit-frame-pointer
	xrec -o t.xtr -- ./aligned_stacks 2>/dev/null
	for routine in in_register in_rbp in_frame in_frame_without_pops wrong_cfi; do
		between 14 "$(share "^[^;]+;_start;.*;main;drive;${routine}[; ]")" 26
	done
}

@test "samples in exec and exit are not taken for broken stacks" {
	needs_root
	xrec -F 10000 -o t.xtr -- bash -c 'for i in {1..100}; do /bin/true; done' 2>/dev/null
	between 0 "$(share 'truncated')" 5
}

@test "frame-pointer stacks have the caller of a leaf, a prologue and an epilogue, and no stack copy" {
	needs_recording
	workload short_calls.c -fno-omit-frame-pointer -momit-leaf-frame-pointer
	xrec --call-graph fp --keep-stacks -F 5000 -o t.xtr -- ./short_calls 40000000 2>/dev/null
	between 5 "$(share ';main;outer;middle;leaf ')" 100
	same "$(share ';(outer|middle|leaf) ')" "$(share ';main;outer(;middle(;leaf)?)? ')"
	same "$(share ';main;main')" 0
	xconv t.xtr -o t.db
	same "$(sqlite3 t.db 'SELECT count(*) FROM stack_registers')" 0
}

@test "a chain that the kernel cut stays marked when it gains a caller" {
	needs_recording
	workload short_calls.c -fno-omit-frame-pointer -momit-leaf-frame-pointer
	xrec -e cpu-clock:u --call-graph fp,2 -F 5000 -o t.xtr -- ./short_calls 40000000 2>/dev/null
	between 5 "$(share 'leaf ')" 100
	same "$(share 'leaf ')" "$(share ';\[truncated\];outer;middle;leaf ')"
	xconv t.xtr --to perf -o copy.data
	same "$(xconv copy.data --to folded -o -)" "$(xconv t.xtr --to folded -o -)"
}

@test "a fault on a new stack page has its own reason, and the advice for it works" {
	needs_recording
	workload new_stack_pages.c -fomit-frame-pointer
	xrec --sampler perf -e page-faults:u -c 1 --call-graph dwarf -o t.xtr -- ./new_stack_pages 2>/dev/null
	xconv t.xtr -o t.db
	between 2 "$(sqlite3 t.db "SELECT sum(samples) FROM stack_ends WHERE reason = 'stack page not present'")" 100
	same "$(sqlite3 t.db "SELECT count(*) FROM stack_ends WHERE reason = 'end of stack copy'")" 0
	holds "$(xrep info t.xtr)" minor-faults
	xrec --sampler perf -e minor-faults:u -c 1 --call-graph dwarf -o t.xtr -- ./new_stack_pages 2>/dev/null
	between 1 "$(share ';main;(grow;)*grow ')" 100
	same "$(share 'grow ')" "$(share ';main;(grow;)*grow ')"
}

@test "stripped Go has each caller once, at every instruction" {
	needs_recording
	needs go
	go build -ldflags='-s -w' "$ROOT/tests/workloads/nested.go"
	export GODEBUG=asyncpreemptoff=1
	local path='runtime.main;main.main;main.outer;main.wide'
	xrec -F 5000 -o t.xtr -- ./nested 2>/dev/null
	between 2 "$(share 'main.leaf ')" 100
	same "$(share 'main.wide')" "$(share "$path( |;[^m]|;main.middle)")"
	xrec --call-graph fp -F 5000 -o t.xtr -- ./nested 2>/dev/null
	between 2 "$(share 'main.leaf ')" 100
	same "$(share 'main.(middle|leaf) ')" "$(share "$path;main.middle(;main.leaf)? ")"
	same "$(share 'main.wide;main.wide')" 0
}

@test "Go that is called back from C has the callers on both stacks" {
	needs_recording
	needs go
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	CGO_ENABLED=1 go build "$ROOT/tests/workloads/callback.go"
	xrec -o t.xtr -- ./callback 2>/dev/null
	between 80 "$(share '^callback;runtime.goexit.*;main.main;.*;c_outer;backInGo;.*;main.spin')" 100
}

@test "a frame-pointer stack has every level of a recursion whose last has no frame" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	workload frameless_recursion.c -fno-omit-frame-pointer
	xrec --call-graph fp -o t.xtr -- ./frameless_recursion 2>/dev/null
	same "$(xconv t.xtr --to folded -o - | grep -oP ';main\K(;recurse)+(?= )')" \
		";recurse;recurse;recurse;recurse;recurse"
}
