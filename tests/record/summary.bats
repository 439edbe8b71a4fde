#!/usr/bin/env bats
# xrec's last line.

load recording

# counts_as_readers_do OPTION...
counts_as_readers_do() {
	run -0 xrec "$@" -- ./requests
	holds "${lines[-1]//,/}" "xrec: $(xrep sql --format csv 'SELECT count(*) FROM samples' | tail -1) samples"
}

@test "a wait, a system call and a timed call are one sample each" {
	needs_tracefs
	workload requests.c
	counts_as_readers_do --calls ./requests:outer,inner
	holds "${lines[-1]}" "xrec: 42 samples"
	counts_as_readers_do --syscalls
	counts_as_readers_do --off-cpu
	counts_as_readers_do -e raw_syscalls:sys_enter,raw_syscalls:sys_exit
}
