#!/usr/bin/env bats
# What `make install` leaves: the commands, their pages and completions, and the library.

load ../support/common

make_in_stage() {
	MAKEFLAGS='' make -s -C "$ROOT" "$1" BUILD="$(realpath --relative-to="$ROOT" "$BUILD")" \
		DESTDIR="$2" PREFIX=/opt/xtr >/dev/null
}

setup_file() {
	make_in_stage install "$BATS_FILE_TMPDIR"
}

setup() {
	cd "$BATS_TEST_TMPDIR" && known_trace >trace.xtr
	prefix=$BATS_FILE_TMPDIR/opt/xtr
	PATH=$prefix/bin:$PATH
	export LD_LIBRARY_PATH=$prefix/lib PKG_CONFIG_PATH=$prefix/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$BATS_FILE_TMPDIR
}

build_against_library() {
	! is_sanitized || skip "a sanitized library needs a sanitized program"
	# shellcheck disable=SC2046
	gcc -std=c99 -pedantic -Wall -Werror -o program "$1" $(pkg-config --cflags --libs xtr)
}

@test "uninstall removes every file that install made" {
	make_in_stage install "$PWD/a stage"
	make_in_stage uninstall "$PWD/a stage"
	same "$(find "a stage" ! -type d)" ""
}

@test "each command has its version, a help that opens with examples, and a page with all its options" {
	for command in xrec xconv xrep; do
		same "$($command --version)" "$command $(pkg-config --modversion xtr)"
		holds "$($command --help | sed -n 3p)" "  $command "
		between 10 "$($command --help | wc -l)" 80
		for option in $($command --help | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p'); do
			holds "$(sed 's/\\-/-/g' "$prefix/share/man/man1/$command.1")" "$option"
		done
	done
}

@test "bash completes reports, formats and options" {
	complete_line() {
		bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _xtr "$1" "${@: -1}" "${@: -2:1}"
			echo "${COMPREPLY[*]}"' "$prefix/share/bash-completion/completions/$1" "$@"
	}
	same "$(complete_line xrep calle)" "callers callees"
	same "$(complete_line xrep tree --rev)" "--reverse"
	same "$(complete_line xrep top --by host,c)" "host,comm host,cpu host,core host,cgroup"
	same "$(complete_line xconv --to perf-)" "perf-script perf-json perf-db"
	same "$(complete_line xrec --o)" "--off-cpu --output"
}

@test "zsh completes reports, formats and options" {
	needs zsh
	complete_line() {
		zsh -fc 'words=("$@") CURRENT=$# service=$1 PREFIX=$@[-1]; compset() { false }
			_describe() { print -l -- ${${(P)2}%%:*} }; complete() { source $1 }; complete $0' \
			"$prefix/share/zsh/site-functions/_xtr" "$@" | paste -sd " "
	}
	holds "$(complete_line xrep '')" "top tree callers"
	holds "$(complete_line xrep tree -)" "--reverse"
	holds "$(complete_line xrep top --by '')" "core host cgroup"
	holds "$(complete_line xconv --to '')" "sqlite json jsonl"
}

@test "the library exports what its header declares, and nothing else" {
	same "$(nm -D --defined-only "$prefix/lib/libxtr.so" | awk '$3 !~ /^__(odr_)?asan/ { print $3 }' | sort)" \
		"$(sed -n 's/^[a-z].*[ *]\(xtr_[a-z_]*\)(.*/\1/p' "$prefix/include/xtr.h" | sort)"
}

# The most samples are of another event, and the most time is in the fewest.
two_events() {
	"$BUILD/tests/tools/stacks_trace" event=cpu-clock event=faults period=50 '9 touch' \
		event=cpu-clock period=1 '4 quick' tid=11 comm=worker period=6 '1 slow'
}

@test "the C example runs against the installed library" {
	build_against_library "$prefix/share/doc/xtr/examples/hottest_thread.c"
	same "$(./program | xargs)" "app: 80 nanoseconds of cpu-clock work work main"
	two_events >two.xtr
	same "$(./program two.xtr | xargs)" "worker: 6 nanoseconds of cpu-clock slow"
	run -1 ./program missing.xtr
	holds "$output" "missing.xtr: cannot open"
	head -c -10 trace.xtr >cut.xtr
	run -1 ./program cut.xtr
	holds "$output" "cut short"
}

@test "the Python example runs against the installed library" {
	! is_sanitized || skip "a sanitized library needs a sanitized program"
	same "$(python3 "$prefix/share/doc/xtr/examples/hottest_functions.py" | xargs)" "cpu-clock 60.0% leaf 20.0% work 10.0% [unknown] 10.0% main"
	two_events >two.xtr
	same "$(python3 "$prefix/share/doc/xtr/examples/hottest_functions.py" two.xtr | xargs)" \
		"cpu-clock 60.0% slow 40.0% quick faults 100.0% touch"
}

@test "the library gives descriptors, records and tracepoint fields" {
	build_against_library "$ROOT/tests/workloads/library_user.c"
	same "$(./program trace.xtr)" "box cpu-clock nanoseconds 18 records, 10 samples; a trace is read by records or by samples, not both"
	mkdir folder && cp trace.xtr folder
	same "$(./program folder)" "$(./program trace.xtr)"
	needs_tracefs
	xrec -e sched:sched_process_exec -o exec.xtr -- /bin/true
	holds "$(./program exec.xtr)" "/bin/true by its own pid"
}
