#!/usr/bin/env bats
# tests/run itself.

load ../support/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >fake <<-'END'
		#!/bin/sh
		echo "ok 1 passes"
		echo "ok 2 as bats writes it # skip needs $TEST_VARIANT"
		echo "not ok 3 # SKIP as_cmocka_writes_it"
	END
	chmod +x fake
	printf '%s\n' '# A comment, and an empty line.' '' 'skip needs luck$' '^./fake@.*as_cmocka' >allowed
}

@test "with a list of skips, one that is not on it fails" {
	ALLOWED_SKIPS='' run -0 "$ROOT/tests/run" . ./fake@time
	same "${lines[-1]}" "1 passed, 0 failed, 2 skipped"
	ALLOWED_SKIPS=allowed run -0 "$ROOT/tests/run" . ./fake@luck
	same "${lines[-1]}" "1 passed, 0 failed, 2 skipped"
	ALLOWED_SKIPS=allowed run -1 "$ROOT/tests/run" . ./fake@time
	same "${lines[-1]}" "1 passed, 1 failed, 1 skipped"
	holds "$output" "needs time"
}
