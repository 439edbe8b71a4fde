#!/usr/bin/env bats
# Each record type and sample field in SQL and JSON, from made-up traces of both byte orders.

load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for kind in records fields tracepoints; do
		for order in little big; do
			"$ROOT/tests/support/make-odd-trace" $kind $order >$kind-$order.data
			xconv --keep-stacks $kind-$order.data -o $kind-$order.db
		done
	done
}

# gives KIND QUERY ROW...
gives() {
	for order in little big; do
		same "$(sqlite3 -nullvalue - "$BATS_FILE_TMPDIR/$1-$order.db" "$2")" "$(printf '%s\n' "${@:3}")"
	done
}

@test "switches, throttling and READ records name their threads and events" {
	gives records "SELECT time, cpu, tid, out, preempted, other_pid, other_tid
		FROM context_switches JOIN threads ON threads.id = thread_id" \
		'2000000000|1|101|1|1|-|-' '3000000000|1|200|0|0|100|101'
	gives records "SELECT throttled, name, stream_id FROM throttles JOIN events ON events.id = event_id" \
		'1|second|9' '0|second|9'
	gives records "SELECT tid, sample_id, event_id, value, enabled_ns, running_ns, lost
		FROM read_values JOIN threads ON threads.id = thread_id" '101|-|1|500|30|20|3'
}

@test "namespaces, cgroups and changes to the kernel's code are decoded" {
	gives records "SELECT DISTINCT tid FROM namespaces JOIN threads ON threads.id = thread_id" 200
	gives records "SELECT kind, device, inode FROM namespaces WHERE id IN (1, 7, 8)" \
		'net|0|1' 'cgroup|12|13' '7|14|15'
	gives records "SELECT cgroup, replace(path, char(27), 'ESC') FROM cgroups" '77|/a ESC[31m\xff'
	gives records "SELECT printf('%x', address), size, kind, unregistered, name FROM ksymbols" \
		'ffffffffc0001000|64|bpf|0|bpf_prog_hello'
	gives records "SELECT kind, program, hex(tag) FROM bpf_events" 'load|42|0001020304050607'
	gives records "SELECT hex(old_bytes), hex(new_bytes) FROM text_pokes" '90|EBFE'
}

@test "hardware trace is kept with the records around it" {
	gives records "SELECT tid FROM itrace_starts JOIN threads ON threads.id = thread_id" 101
	gives records "SELECT ring_offset, size, truncated, overwritten, partial, collided, format
		FROM aux_updates" '4096|128|1|0|1|0|1'
	gives records "SELECT event_id, hardware_id FROM aux_hardware_ids" '1|16'
	gives records "SELECT cpu, thread_id, ring_offset, reference, ring, bytes FROM aux_payloads" \
		'1|-|4096|2748|1|hardware'
}

@test "a record of a new type, or too short for its own, is kept as bytes" {
	gives records "SELECT type, misc, iif(type = 60, bytes, length(bytes)) FROM unknown_records" \
		'60|2|new type' '20|0|48'
}

@test "branches have their names and flags" {
	gives fields "SELECT position, from_ip, from_dso, to_symbol FROM branches_view" \
		'0|4198416|app|bpf_prog_hello' '1|16|-|-'
	gives fields "SELECT sample_id, mispredicted, cycles, type, in_transaction, aborted, speculation,
		privilege, counters FROM branches" \
		'3|1|300|call|0|0|correct path|kernel|7' '3|0|-|data fault|1|1|-|-|8'
}

@test "memory accesses have their mapping, weights and source in words" {
	gives fields "SELECT address, mapping, mapping_start, physical_address, page_size, weight, weight2,
		weight3 FROM memory_accesses" '6291472|[heap]|6291456|36864|4096|1|2|3' '16|-|-|-|-|0|0|0'
	gives fields "SELECT operation, level, hit, hops, snoop, tlb, locked, blocked FROM memory_accesses" \
		'load|L1|1|-|none|L1 hit|0|-' 'store|remote RAM|-|socket|hit modified|L2 miss, walker|1|data'
}

@test "registers, cgroups, transactions, payloads and counters follow their sample" {
	gives fields "SELECT sample_id, context, name, value FROM registers" '4|interrupt|40|40'
	gives fields "SELECT sample_id, json_extract(registers, '$.sp'), json_extract(registers, '$.r8')
		FROM stack_registers" '4|0x7000|0x8'
	gives fields "SELECT sample_id, cgroup, substr(cgroup_path, 1, 2), code_page_size,
		transaction_flags, abort_code, branch_index, stack_copy_size FROM sample_details" \
		'3|-|-|-|-|-|5|-' '4|77|/a|2097152|transaction, synchronous, conflict|9|-|8'
	gives fields "SELECT sample_id, kind, bytes FROM sample_payloads ORDER BY kind" \
		'4|aux|snapshot' '4|raw|ibs!'
	gives fields "SELECT r.event_id, value, period, enabled_ns, running_ns
		FROM read_values AS r JOIN samples ON samples.id = sample_id" \
		'4|1000|1000|30|20' '5|7|7|30|20' '4|2500|1500|60|40'
}

@test "a tracepoint's fields are typed columns, and NULL beyond the sample's end" {
	gives tracepoints 'SELECT sample_id, id, "order", pid, "where", comm, hex(address), pair,
		hex(path), note, longs, rest FROM tp_odd_one_kinds' \
		'1|-5|7|-2|3221229568|full|0A000001|[-1,2]|2F0A5C786666|rel|[1,2]|end' \
		'2|-5|7|-2|3221229568|full|0A000001|[-1,2]||-|-|-'
	gives tracepoints "SELECT sample_id, bytes FROM sample_payloads" '5|just'
}

@test "hostile and clashing names become distinct identifiers" {
	gives tracepoints "SELECT name FROM sqlite_schema WHERE name GLOB 'tp_*'" \
		tp_odd_one_kinds tp_odd_one_x_____ tp_odd_one_KINDS_2
	gives tracepoints "SELECT sample_id, sample_id_2, a, A_2, a_2_2 FROM tp_odd_one_x_____" '3|1|2|3|4'
}

@test "several inputs share a tracepoint's table, which xrep reads from traces and databases" {
	xconv "$BATS_FILE_TMPDIR"/tracepoints-*.data -o both.db
	query="SELECT group_concat(sample_id, ' ') AS ids FROM tp_odd_one_kinds"
	holds "$(xrep sql "$query" both.db)" '1 2 6 7'
	holds "$(xrep sql "$query" "$BATS_FILE_TMPDIR"/tracepoints-*.data)" '1 2 6 7'
}

@test "side tables honour the selection, but for what describes the machine" {
	counts="SELECT count(*) FROM context_switches UNION ALL SELECT count(*) FROM throttles
		UNION ALL SELECT count(*) FROM namespaces UNION ALL SELECT count(*) FROM ksymbols"
	for choice in '--pid 200:1 0 8 1' '--comm app:1 2 0 1' '--event first:2 0 8 1' '--cpu 0:0 0 0 1'; do
		# shellcheck disable=SC2086 # an option and its value
		xconv "$BATS_FILE_TMPDIR/records-little.data" ${choice%:*} -f -o some.db
		same "$(sqlite3 some.db "$counts" | xargs)" "${choice#*:}"
	done
	xconv "$BATS_FILE_TMPDIR/tracepoints-little.data" --pid 200 -f -o some.db
	same "$(sqlite3 some.db "SELECT sample_id, tid FROM tp_odd_one_kinds
		JOIN samples_view ON samples_view.id = sample_id")" '1|200'
}

@test "JSON has the same tables, and fits its schema" {
	xconv "$BATS_FILE_TMPDIR"/{tracepoints,records,fields}-big.data -o all.json
	same "$(jq -c '.tp_odd_one_kinds[0] | [.sample_id, .id, .where, .address, .pair]' all.json)" \
		'[1,-5,"0xc0001000","0a000001",[-1,2]]'
	same "$(jq -c '[.text_pokes[0].new_bytes, .branches[0].to_ip]' all.json)" '["ebfe","0xffffffffc0001004"]'
	/usr/bin/python3 -m jsonschema -i all.json "$ROOT/schemas/profile.schema.json"
}

@test "a damaged tracepoint format costs only its own table" {
	LC_ALL=C sed 's/offset:4;\tsize:1;\tsigned:0;$/offset:4;\tsize:?;\tsigned:0;/' \
		"$BATS_FILE_TMPDIR/tracepoints-little.data" >damaged.data
	run -3 xconv damaged.data -o damaged.db
	holds "$output" 'a tracepoint format of odd-one: a field is malformed'
	same "$(sqlite3 damaged.db 'SELECT count(*) FROM tp_odd_one_kinds; SELECT count(*) FROM sample_payloads' | xargs)" '2 3'
}
