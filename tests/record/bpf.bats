#!/usr/bin/env bats
# What the BPF sampler promises beyond perf events, and that the two agree on the rest.
# shellcheck disable=SC2016,SC2119,SC2120,SC2154

load recording
load questions

export XREC_SAMPLER=bpf

setup() {
	needs_bpf
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_RUN_TMPDIR/puppet" .
}

needs_hooks() {
	needs_tracefs
	[[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' ]] || skip "needs the first pid namespace"
}

# narrow_workload SOURCE
narrow_workload() {
	{ gcc -m32 -xc -o probe - <<<'int main(void) {}' && ./probe; } || skip "needs gcc -m32"
	workload "$1" -m32 -idirafter /usr/include/x86_64-linux-gnu
}

# both_ways FUNCTION: it prints the same, and not nothing, whichever sampler its xrec uses.
both_ways() {
	local sampler
	for sampler in perf bpf; do
		XREC_SAMPLER=$sampler "$1" >$sampler.txt
		sampled_by $sampler
	done
	[[ -s bpf.txt ]]
	diff perf.txt bpf.txt
}

has_whole_deep_stacks() {
	xrec -F 499 ./deep_stacks burn 60
	sampled_by bpf
	same "$(deep_stacks burn)" "in_main in_thread"
	xrec "${FAULTS[@]}" -g -m 64M ./deep_stacks touch 3
	same "$(deep_stacks touch)" "in_main in_thread"
	needs_hooks
	xrec --off-cpu ./deep_stacks nap 20
	same "$(deep_stacks nap --event off-cpu)" "in_main in_thread"
}

calls_of_asker() {
	xrec --syscalls ./asker
	same "$(ask "SELECT count(*), count(duration), count(DISTINCT result) FROM syscalls WHERE name = 'getppid'")" 1000,1000,1
	same "$(ask "SELECT count(*), arg0, result FROM syscalls WHERE name = 'dup'")" 3,4242,-9
	ask "SELECT name, number, error, duration IS NULL FROM syscalls ORDER BY start_time" | tr ' ' '\n'
}

@test "400 KB stacks of samples and waits are whole in any thread, across untouched pages" {
	workload deep_stacks.c
	has_whole_deep_stacks
}

@test "so are a 32-bit program's" {
	narrow_workload deep_stacks.c
	has_whole_deep_stacks
}

@test "system calls are the same both ways" {
	needs_hooks
	workload asker.c
	both_ways calls_of_asker
}

@test "so are a 32-bit program's calls" {
	needs_hooks
	narrow_workload asker.c
	both_ways calls_of_asker
}

@test "a system call has all six arguments, in a table and as perf reads it" {
	needs_hooks
	needs_perf
	gcc -xc -o six - <<<'long syscall(long, ...); int main(void) { syscall(999, 1L, -2L, 3L << 40, 4L, 5L, 6L); }'
	record_six() {
		xrec --syscalls ./six
		same "$(ask 'SELECT arg0, arg1, arg2, arg3, arg4, arg5, error FROM syscalls WHERE number = 999')" \
			"1,-2,$((3 << 40)),4,5,6,ENOSYS"
		xconv -f trace.xtr --to perf -o perf.data
		perf script -F comm,event,trace | grep 'NR 999'
	}
	both_ways record_six
	holds "$(<bpf.txt)" "NR 999 (1, fffffffffffffffe, 30000000000, 4, 5, 6)"
	holds "$(<bpf.txt)" "NR 999 = -38"
}

@test "waits are the same both ways, in a table and as perf reads them" {
	needs_hooks
	needs_perf
	workload known_stacks.c
	record_nap() {
		xrec --off-cpu ./known_stacks nap
		same "$(ask "SELECT count(*), finished, runnable < duration - 19e7 FROM waits WHERE NOT preempted
			AND stack_id IN (SELECT stack_id FROM stack_frames_view WHERE symbol = 'nap')")" 1,1,1
		xconv trace.xtr --event off-cpu --to folded -o - | grep -o '.*;nap;.*nanosleep;' | sed -E 's/;[^;]*_\[k\].*//'
		xconv -f trace.xtr --to perf -o perf.data
		perf script --no-inline -F comm,ip,sym | awk '$2 == "nap" || $2 == "main" { print $2 }' | sort -u
		perf script -G | grep -o 'wakeups: comm=known_stacks' | sort -u
	}
	both_ways record_nap
	same "$(tail -3 bpf.txt | xargs)" "main nap wakeups: comm=known_stacks"
}

@test "tasks that are shorter than a period are sampled, for as long as rusage says that they ran" {
	workload short_tasks.c
	local script truth
	for script in './short_tasks request' 'for i in {1..600}; do /bin/true; done'; do
		xrec -e cpu-clock -F 2999 -- bash -c "$script; times >usage"
		truth=$(tr -s 'ms ' '\n' <usage | awk 'NF { sum += ++n % 2 ? 60 * $1 : $1 } END { print sum * 1e9 }')
		between 0.8 "$(ask "SELECT total(period) / $truth FROM samples")" 1.2
	done
}

@test "nothing of a busy stranger is in the trace, even if it is being recorded too" {
	needs_hooks
	needs_perf
	cp "$(command -v bash)" stranger
	cp "$(command -v bash)" target
	mkfifo bell
	local recorder ours
	for recorder in "" "xrec --off-cpu --syscalls -o other.xtr" "perf record -N --no-bpf-event -o other.data"; do
		rm -f started trace.xtr
		in_background xrec --off-cpu --syscalls -F 4999 -- ./target -c 'echo $$ >pid; : >started; read -r <bell'
		ours=$!
		reached started
		$recorder ./stranger -c 'for ((i = 0; i < 30000; i++)); do :; done; echo >bell'
		ends_with 0 $ours
		between 1 "$(ask 'SELECT count(*) FROM waits WHERE runnable < duration')" 100
		xrep dump >dump.txt
		same "$(grep -c stranger dump.txt)" 0
		same "$(grep -oE '[ _][pt]id=[1-9][0-9]*' dump.txt | cut -d = -f 2 | sort -u | grep -vx $ours)" "$(<pid)"
	done
}

@test "a pause and --delay hold for clocks, waits and system calls" {
	needs_hooks
	in_background xrec -D -1 --off-cpu --syscalls -- ./puppet rename:before burn:30 flood:1 say:a await:A \
		rename:during burn:30 flood:20 say:b await:B rename:paused burn:30 flood:300 rename:during say:c await:C \
		rename:resumed burn:30 flood:4000
	local step
	for step in a:USR2 b:USR1 c:USR2; do
		reached "${step%:*}"
		tell "${step#*:}" $!
		step=${step%:*}
		touch "${step^}"
	done
	ends_with 0 $!
	same "$(ask "SELECT count(*) FROM syscalls WHERE name = 'munmap' AND arg1 = 1")" 4020
	same "$(ask "SELECT DISTINCT comm FROM samples_view WHERE symbol = 'burn' ORDER BY 1")" "during resumed"
	same "$(ask "SELECT count(*) FROM samples_view WHERE comm = 'paused'")" 0

	xrec -D 100 --syscalls -- sh -c './puppet flood:1; sleep 0.6; ./puppet flood:20'
	between 20 "$(ask "SELECT count(*) FROM syscalls WHERE name = 'munmap' AND arg1 = 1")" 21
	between 0.09e9 "$(ask "SELECT (SELECT min(start_time) FROM syscalls) - min(time) FROM comms WHERE time")" 60e9
}

@test "-p follows the threads that were there, and those that come later" {
	needs_hooks
	in_background ./puppet threads:2 say:ready await:go threads:1 flood:20 burn:50 release
	local pid=$!
	reached ready
	attach xrec --off-cpu --syscalls -p $pid
	sampled_by bpf
	same "$(ask "SELECT count(*) FROM syscalls WHERE name = 'munmap' AND arg1 = 1")" 20
	same "$(ask "SELECT count(DISTINCT thread_id) FROM syscalls WHERE name = 'exit'")" 3
	between 35e6 "$(ask "SELECT sum(total_period) FROM functions_view WHERE symbol = 'burn'
		AND event NOT IN ('off-cpu', 'syscalls') AND event GLOB '*clock*'")" 1e9
}


@test "messages that find no room are counted exactly" {
	needs_hooks
	gcc -O2 -static -xc -o caller - <<<'int getppid(void), kill(int, int);
		int main(void) { kill(getppid(), 19); for (int i = 0; i < 20000; i++) getppid(); kill(getppid(), 18); }'
	messages() {
		ask "SELECT (SELECT total(count) FROM record_counts WHERE type = 'SAMPLE') + total(count) FROM losses"
	}
	xrec --syscalls -m 16M ./caller
	same "$(ask 'SELECT count(*) FROM losses')" 0
	local all
	all=$(messages)
	xrec --syscalls -m 64K ./caller
	between 1 "$(ask 'SELECT sum(count) FROM losses')" "$all"
	same "$(messages)" "$all"
}

@test "no wait or call crosses a loss" {
	needs_hooks
	# It stops xrec for 3,000 sleeps. Each sleep has its own number.
	gcc -O2 -xc -o sleeper - <<<'int getppid(void), kill(int, int); long syscall(long, ...);
		#include <sys/syscall.h>
		static void nap(long number, long us) { syscall(SYS_nanosleep, (long[]){ 0, us * 1000 }, 0, number); }
		int main(void) { kill(getppid(), 19); for (int i = 0; i < 3000; i++) nap(i, 1);
			kill(getppid(), 18); for (int i = 3000; i < 3100; i++) nap(i, 3000); }'
	xrec --syscalls --off-cpu -F 1 -m 64K taskset -c "$(awk '{ print $39 }' /proc/self/stat)" ./sleeper
	local naps="FROM syscalls WHERE name = 'nanosleep'" before after
	before=$(ask "SELECT max(start_time) $naps AND arg2 < 2000")
	after=$(ask "SELECT min(start_time) $naps AND arg2 >= 2000")
	between 1 "$(ask "SELECT count(*) $naps AND arg2 < 2000")" 1000
	same "$(ask "SELECT count(duration) $naps AND arg2 = 3099")" 1
	# Thousands of sleeps lie between the two, so no true one covers the middle half.
	local quarter="($after - $before) / 4"
	local crosses="start_time < $before + $quarter AND start_time + duration > $after - $quarter"
	same "$(ask "SELECT count(*) FROM syscalls WHERE $crosses") $(ask "SELECT count(*) FROM waits WHERE $crosses")" "0 0"
}

@test "a library and a program that are deleted at once are still named" {
	workload touching_library.c -shared -fPIC -DNAME=in_library -o gone.so
	gcc -xc -o loader - <<<'void *dlopen(char *, int), *dlsym(void *, char *); int unlink(char *), usleep(unsigned);
		int main(void) { void *library = dlopen("./gone.so", 2); unlink("gone.so");
			((void (*)(long))dlsym(library, "entry"))(7); usleep(500000); }'
	xrec "${FAULTS[@]}" -g -- sh -c './loader; cp puppet brief; ./brief touch:9 burn:5; rm brief'
	sampled_by bpf
	same "$(samples_in in_library) $(samples_in touch_pages)" "7 9"
}

@test "a recorder that is killed leaves no program in the kernel" {
	needs_hooks
	needs bpftool
	in_background xrec --off-cpu --syscalls ./puppet say:ready await:go
	reached ready
	local id ids
	ids=$(awk '$1 == "prog_id:" { print $2 }' /proc/$!/fdinfo/* | sort -u)
	between 5 "$(wc -w <<<"$ids")" 20
	is_gone() { ! bpftool prog show id "$1"; }
	for id in $ids; do bpftool prog show id "$id"; done
	kill -KILL $!
	ends_with 137 $!
	for id in $ids; do eventually is_gone "$id"; done
	touch go
}
