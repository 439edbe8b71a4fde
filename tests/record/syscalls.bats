load ../support/common
load questions

@test "each system call is a row, with its arguments, result and duration" {
	needs_tracefs
	workload asker.c
	xrec --syscalls -g -m 8M --call-graph fp -- ./asker
	same "$(ask "SELECT count(*), count(duration), count(DISTINCT result), count(stack_id)
		FROM syscalls WHERE name = 'getppid'")" 1000,1000,1,1000
	same "$(ask "SELECT count(*), arg0, result, error FROM syscalls WHERE name = 'dup'")" 3,4242,-9,EBADF
	same "$(ask 'SELECT name FROM syscalls WHERE duration IS NULL')" exit_group

	same "$(report syscalls "SELECT calls, errors, error_names FROM report WHERE name = 'dup'")" "3,3,EBADF 3"
	between 5e7 "$(report syscalls "SELECT p50_ns FROM report WHERE name GLOB '*nanosleep'")" 9e9
	same "$(report syscalls "SELECT p50_ns, p99_ns, max_ns FROM report WHERE name = 'getppid'" | tr , ' ')" \
		"$(ask "SELECT duration FROM (SELECT duration, row_number() OVER (ORDER BY duration) AS rank
			FROM syscalls WHERE name = 'getppid') WHERE rank IN (500, 990, 1000)")"
}

@test "a 32-bit program's calls have its own architecture's names" {
	needs_tracefs
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	# shellcheck disable=SC2016
	echo '.globl _start; _start: mov $64, %eax; int $0x80; mov $1, %eax; xor %ebx, %ebx; int $0x80' |
		gcc -m32 -nostdlib -static -x assembler -o narrow -
	./narrow || skip "needs a kernel that runs 32-bit programs"
	xrec --syscalls -- ./narrow
	same "$(ask 'SELECT name FROM syscalls')" "getppid exit"
}

@test "a call that never returned counts in the total for as long as it was under way" {
	needs_tracefs
	xrec --syscalls --calls libc:clock_nanosleep -- sh -c 'sleep 9 & sleep 0.3; kill -KILL $!; wait'
	for report in syscalls calls; do
		total=$(xrep $report --format csv | grep clock_nanosleep | grep -oE '[0-9]+' | sed -n 2p)
		same "$total" "$(ask "SELECT sum(period) FROM samples_view WHERE event = '$report' AND symbol = 'clock_nanosleep'")"
	done
}
