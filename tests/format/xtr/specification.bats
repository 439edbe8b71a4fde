#!/usr/bin/env bats
# docs/format.md says enough: a reader that was written from it alone agrees with ours.

load ../../support/common

# assert_agreed FILE: the order of records counts, and that of names does not.
assert_agreed() {
	"$BUILD/tests/tools/print_trace" "$1" >ours
	"$BATS_TEST_DIRNAME/second_reader.py" <"$1" >theirs
	diff <(grep -a ^record ours) <(grep -a ^record theirs)
	diff <(sort ours) <(sort theirs)
}

@test "records of random kinds, in either byte order" {
	needs python3
	for seed in 1 2 3 4; do
		"$BUILD/tests/tools/make_trace" random $seed >random.xtr
		assert_agreed random.xtr
	done
}

@test "a recording, with its functions, inlines and lines" {
	needs python3
	needs_recording
	xrec -F 10000 -e '{cpu-clock,page-faults}:S' -o trace.xtr -- "$BUILD/tests/tools/make_trace" known 3000 >known.xtr
	assert_agreed trace.xtr
	grep -q '^function .* main' theirs
	grep -q '^source .*\.c:[1-9]' theirs
}

@test "the worked example" {
	sed -nE 's/^(([0-9a-f]{2} )*[0-9a-f]{2})(  .*)?$/\1/p' "$ROOT/docs/format.md" |
		tr -d ' \n' | tr a-f A-F | basenc -d --base16 >example.xtr
	xconv example.xtr -o example.db
	same "$(sqlite3 example.db 'SELECT time, event, ip FROM samples_view' | xargs)" \
		"100|cpu-clock|4096 110|cpu-clock|4096"
}
