#!/usr/bin/env bats
# Recording where the usual file systems, clocks or libraries are not.

load recording

# without FOLDER COMMAND...: runs it with the folder empty.
without() {
	# shellcheck disable=SC2016
	unshare --map-root-user --mount sh -ec 'mount -t tmpfs tmpfs "$0"; exec "$@"' "$@"
}

needs_namespaces() {
	without /sys true || skip "needs user namespaces"
}

@test "without /sys, every CPU is recorded" {
	needs_namespaces
	local cpu
	cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
	without /sys xrec "${FAULTS[@]}" -- taskset -c "$cpu" ./puppet touch:50
	load_trace
	same "$(samples_in touch_pages)" 50
	same "$(without /sys xrec --dry-run true)" "$(unshare --map-root-user xrec --dry-run true)"
}

@test "without /proc, xrec names the cause, and readers still find binaries" {
	needs_namespaces
	! is_sanitized || skip "sanitizers need /proc"
	run -125 without /proc xrec -- touch ran
	holds "$output" "/proc is not mounted"
	[[ ! -e ran ]]
	run -125 without /proc xrec -p $$
	holds "$output" "/proc is not mounted"
	run -125 unshare --map-root-user --pid --fork xrec -p 1
	holds "$output" "/proc belongs to another pid namespace"

	mkdir full && mv puppet full && strip -o puppet full/puppet
	xrec "${FAULTS[@]}" -- ./puppet touch:50
	holds "$(without /proc xconv trace.xtr --debug-dir full --to folded -o -)" ";touch_pages 50"
}

@test "in a time namespace, samples have their wall-clock times" {
	local shifted=(unshare --map-root-user --time --fork --monotonic 86400 --boottime 172800)
	"${shifted[@]}" true || skip "needs time namespaces"
	local clock before after
	for clock in monotonic monotonic_raw boottime; do
		before=$(date +%s%N)
		"${shifted[@]}" xrec -k $clock "${FAULTS[@]}" -- ./puppet touch:50
		after=$(date +%s%N)
		load_trace
		same "$(samples_in touch_pages "time + (SELECT wall_offset FROM traces) BETWEEN $before AND $after")" 50
	done
}

@test "in perf.data, no FORK hands an attached process its parent's maps" {
	in_background ./puppet threads:2 say:ready await:go release
	local pid=$!
	reached ready
	attach xrec "${FAULTS[@]}" -p $pid
	xconv trace.xtr --to perf -o perf.data
	load_trace 0 perf.data
	same "$(records FORK) $(samples_in touch_pages "comm GLOB 'worker-*' AND pid = $pid")" "2 6"
}

@test "readers hold no code that starts a process or loads BPF" {
	local program
	holds "$(nm "$BUILD/bin/xrec")" symbol_query_create
	for program in bin/xconv bin/xrep lib/libxtr.so.0; do
		run -1 grep -E ' (symbol_query_create|compat_vdso_copy)$' <(nm "$BUILD/$program")
	done
}

@test "a 32-bit program is unwound through its own vDSO" {
	needs_root
	gcc -m32 -xc -o app - <<<'int usleep(unsigned); int main(void) { return usleep(50000); }' &&
		./app || skip "needs gcc -m32"
	xrec -e context-switches -c 1 -g -- ./app
	xconv trace.xtr --to folded -o - | grep -E '^app;_start;.*;main;usleep;.*;__kernel_vsyscall;'
}

@test "the static xrec unwinds code that has no tables, and says which library it lacks" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	! is_sanitized || skip "sanitizers cannot be linked statically"
	needs musl-gcc
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="$(realpath --relative-to="$ROOT" "$BUILD")" \
		"$(realpath --relative-to="$ROOT" "$BUILD")/static/xrec"
	musl-gcc -O2 -static -o app "$ROOT/tests/workloads/brief_work.c"
	"$BUILD/static/xrec" -- ./app 30
	xconv trace.xtr --to folded -o - | grep -E '^app;_start;.*;main;descend;work '
	run -125 "$BUILD/static/xrec" -e INST_RETIRED -- true
	holds "$output" libpfm
	holds "$("$BUILD/static/xrec" --list software 2>&1)" libpfm
}
