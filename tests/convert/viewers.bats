#!/usr/bin/env bats

load ../support/common
load ../analyze/reports
load viewers/scripted

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	scripted_trace shop.data
	scripted_trace crowd.data 70000 3000
	export SHOP=$PWD/shop.data CROWD=$PWD/crowd.data
}

# stacks_of FORMAT XCONV_ARGUMENT...: reads the output strictly, by the format's published rules.
stacks_of() {
	xconv --to "$@" -o out.json 2>/dev/null
	jq -Sc -f "$BATS_TEST_DIRNAME/viewers/$1.jq" out.json
}

pprof() {
	go tool pprof -unit ms "$@" 2>&1 | tr -s ' '
}

@test "svg is well-formed, and its boxes are as wide as their shares" {
	run -0 --separate-stderr xconv "$SHOP" -o shop.svg
	holds "${stderr:?}" cpu-clock
	run -0 python3 - <<-'END'
		import xml.etree.ElementTree as tree
		svg = tree.parse("shop.svg").getroot()
		for box in svg.findall("{*}g"):
		    print(box.findtext("{*}title"), round(float(box.find("{*}rect").get("width")) / 11.76))
		print(*(line.text for line in svg.findall("{*}text")), sep="\n")
	END
	holds "$output" "all (1,250 samples, 100.00%) 100"
	holds "$output" "checksum (600 samples, 48.00%) 48"
	holds "$output" "${HOSTILE/$'\n'/\\x0a} (250 samples, 20.00%) 20"
	holds "$output" "lost 7 samples or other records"
}

@test "pprof reads every event, with lines, inlines, labels and the mapping" {
	needs go
	xconv "$SHOP" -o shop.pb.gz
	run -0 pprof -top -lines shop.pb.gz
	holds "$output" $'File: scripted\nBuild ID: abcdef01'
	holds "$output" "lost 7 samples or other records"
	holds "$output" "of 1250ms total"
	local source=$ROOT/tests/workloads/scripted.c
	holds "$output" "600ms 48.00% checksum $source:$(grep -n 'the hottest line' "$source" | cut -d : -f 1) (inline)"
	holds "$output" "250ms 20.00% $HOSTILE"
	holds "$(pprof -top -tagfocus 'tid=^101$' shop.pb.gz)" "accounting for 250ms"
	holds "$(pprof -top -tagfocus thread=shop shop.pb.gz)" "accounting for 1000ms"
	holds "$(pprof -top -unit minimum -sample_index 2 shop.pb.gz)" "of 40 total"
	holds "$(pprof -top -unit minimum -sample_index 3 shop.pb.gz)" "of 200 total"
}

@test "pprof adds up an event over traces, each at its own rate" {
	needs go
	xconv "$SHOP" "$SHOP" -o twice.pb.gz
	holds "$(pprof -top twice.pb.gz)" "of 2500ms total"
	trace fast.xtr period=1000000 '30 fast'
	trace slow.xtr period=9000000 '10 slow'
	xconv fast.xtr slow.xtr -o rates.pb.gz
	holds "$(pprof -top rates.pb.gz)" "90ms 75.00% slow"
}

@test "firefox has every sample on its stack" {
	same "$(stacks_of firefox "$SHOP")" "$(scripted_stacks)"
	same "$(jq -r '.threads[] | select(.tid == 101).name' out.json)" "$HOSTILE"
	same "$(jq -c '[.threads[].samples.timeDeltas | add] | sort' out.json)" "[249,999]"
	same "$(jq '.shared.frameTable.inlineDepth | add' out.json)" 1
	same "$(stacks_of firefox "$SHOP" --event page-faults)" '{"main;store":40}'
}

@test "trace-event gives each stack its time, in slices that nest" {
	same "$(stacks_of trace-event "$SHOP")" "$(scripted_stacks)"
	same "$(jq -r '.traceEvents[] | select(.name == "thread_name" and .tid == 101).args.name' out.json)" "$HOSTILE"
	same "$(jq '[.traceEvents[] | select(.ph == "X")] | length' out.json)" 10
	same "$(stacks_of trace-event "$SHOP" --event page-faults | jq -c 'map_values(round)')" '{"main;store":40}'
}

@test "waits off the CPU weigh their length" {
	needs_recording
	xrec --off-cpu -- sleep 0.05
	local ms
	ms=$(xconv trace.xtr --event off-cpu --to jsonl -o - | jq -s '[.[].period / 1e6] | add')
	between 10 "$ms" 1e6
	xconv trace.xtr --event off-cpu --to firefox -o firefox.json
	between -0.01 "$(jq "[.threads[].samples.weight[]] | add - $ms" firefox.json)" 0.01
	holds "$(xconv trace.xtr --event off-cpu --to svg -o -)" "all ($(printf %.3f "$ms") ms, 100.00%)"
}

@test "threads that share a tid stay apart" {
	for format in firefox trace-event; do
		same "$(stacks_of $format "$SHOP" "$SHOP")" "$(scripted_stacks | jq -c 'map_values(2 * .)')"
		same "$(jq '[(.threads // .traceEvents)[].tid] | unique | length' out.json)" 4
	done
}

@test "an event that was recorded twice gives each thread once" {
	needs_recording
	workload split.c
	xrec -e cpu-clock -e cpu-clock -- ./split 1
	xconv trace.xtr --to firefox -o firefox.json
	same "$(jq '.threads | length' firefox.json)" 1
}

@test "samples are regrouped across batches and thousands of threads" {
	for format in firefox trace-event; do
		same "$(stacks_of $format "$CROWD" | jq -c '[.[]] | sort')" "[400,3250,70000]"
	done
}

@test "a selection of no samples gives valid files" {
	same "$(stacks_of firefox "$SHOP" --tid 1)" "{}"
	same "$(stacks_of trace-event "$SHOP" --tid 1)" "{}"
	xconv "$SHOP" --tid 1 -o none.svg
	holds "$(<none.svg)" "all (0 samples"
	xconv "$SHOP" --tid 1 -o none.pb.gz
	gzip -t none.pb.gz
}

@test "a full temporary folder is an error that leaves no output" {
	run -1 bash -c "trap '' XFSZ; ulimit -f 500; xconv '$CROWD' -o crowd.html"
	holds "$output" "temporary file"
	[[ ! -e crowd.html ]]
}
