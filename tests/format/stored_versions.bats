#!/usr/bin/env bats
# What earlier releases stored still reads the same.

load ../support/common

@test "a version 1 trace gives its samples and stacks" {
	cd "$ROOT/testdata/v1"
	xrep sql --format csv - wordfreq.xtr <samples.sql | diff - samples.csv
	xconv wordfreq.xtr --event cpu-clock --to folded -o - | diff - wordfreq.folded
}

@test "a version 1 database gives the same samples and reports as its trace" {
	cd "$ROOT/testdata/v1"
	xrep sql --format csv - wordfreq.db <samples.sql | diff - samples.csv
	for report in top tree threads mem "top --time +0.1,+0.2"; do
		# shellcheck disable=SC2086
		same "$(xrep $report wordfreq.db)" "$(xrep $report wordfreq.xtr)"
	done
	holds "$(xrep top wordfreq.db)" find_entry
}
