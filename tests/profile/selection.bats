#!/usr/bin/env bats
# A selection gives the same samples whether it is applied at once or saved as a trace first.

load ../support/common

samples() {
	xrep sql --format csv 'SELECT time, tid, comm, event, period FROM samples_view' "$@"
}

# assert_same_by_every_route INPUT OPTION...
assert_same_by_every_route() {
	samples "$@" >direct
	(($(wc -l <direct) > 1))
	for copy in part.xtr part.data part.db; do
		xconv "$@" -f -o $copy
		samples $copy | diff direct -
	done
}

@test "the counters that a leader samples" {
	needs python3
	"$ROOT/tests/format/make-large-trace" counters >in.data
	assert_same_by_every_route in.data --time +3,+5
	assert_same_by_every_route in.data --pid 2 --event page-faults
	assert_same_by_every_route in.data --comm :1
}

@test "a forked process keeps its parent's mappings, even past the limit on their rows" {
	needs python3
	"$ROOT/tests/format/make-large-trace" forks >in.data
	xconv in.data --pid 2,2199 -o part.xtr
	same "$(xrep sql --format csv 'SELECT pid, dso FROM samples_view' part.xtr | xargs)" "pid,dso 2,lib 2199,lib"
	run -1 xconv in.data --pid "$(seq -s , 1100 2199)" -o many.xtr
	holds "$output" "inherited too many mappings"
}

@test "a name that is not valid text" {
	known_trace >in.xtr
	assert_same_by_every_route in.xtr --comm '*xff'
}

@test "a thread does not seem to wait for a CPU from its start until it is selected" {
	needs_recording
	gcc -D_GNU_SOURCE -pthread -xc - -o renamer <<-'C'
		#include <pthread.h>
		#include <unistd.h>
		static void *nap(void *unused) { usleep(200000); return unused; }
		int main(void) {
			pthread_t thread;
			pthread_create(&thread, NULL, nap, NULL);
			usleep(100000);
			pthread_setname_np(thread, "renamed");
			return pthread_join(thread, NULL);
		}
	C
	xrec --off-cpu -o t.xtr -- ./renamer
	xconv t.xtr --comm renamed -o part.xtr
	same "$(xrep sched part.xtr)" "$(xrep sched --comm renamed t.xtr)"
}
