#!/usr/bin/env bats

load ../support/common
load ../analyze/reports
load viewers/scripted

@test "the page works in Chromium, by pointer and by keyboard" {
	needs chromium node
	scripted_trace shop.data
	scripted_trace slower.data 900
	scripted_trace crowd.data 600 3000
	head -c 50001 shop.data >cut.data
	xconv shop.data -o shop.html
	xconv crowd.data -o crowd.html
	xconv shop.data --tid 1 -o empty.html
	run -3 xconv cut.data -o cut.html
	trace fast.xtr period=1000000 '30 fast'
	trace slow.xtr period=9000000 '10 slow'
	xconv fast.xtr slow.xtr -o rates.html
	head -c -200 shop.html >half.html
	xrep diff shop.data slower.data -o diff.html
	node "$BATS_TEST_DIRNAME/viewers/page_test.mjs"
}

@test "no name from a trace is in the page's markup, and the page may load nothing" {
	scripted_trace shop.data
	xconv shop.data -o shop.html
	run -1 grep -E '<b>|checksum|https?:' shop.html
	holds "$(grep Content-Security-Policy shop.html)" "default-src 'none'; script-src 'sha256-"
}
