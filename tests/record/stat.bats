load ../support/common
load questions

@test "--stat counts the usual events, and takes no samples" {
	needs_recording
	run -0 xrec --stat -- sh -c 'ls / >/dev/null; ls / >/dev/null'
	holds "$output" "xrep counters"
	same "$(ask 'SELECT count(*) FROM samples')" 0
	between 100 "$(report counters "SELECT count FROM report WHERE event = 'page-faults'")" 5000
	between 0.0001 "$(report counters "SELECT ratio FROM report WHERE meaning = 'CPUs'")" 2
}

@test "intervals add up to the exact count" {
	needs_tracefs
	workload asker.c
	xrec --stat -I 10 -e raw_syscalls:sys_exit --filter 'ret == -9' -- sh -c './asker; ./asker'
	same "$(ask 'SELECT sum(value), count(*) > 1 FROM counters')" 6,1
	same "$(report counters 'SELECT sum(count), count(*) > 1 FROM report' --by time)" 6,1
}

@test "whole CPUs are counted one by one" {
	needs_root
	xrec --stat -a -e cpu-clock -- sleep 0.02
	same "$(ask 'SELECT count(DISTINCT cpu), count(thread_id), min(value) > 1e7 FROM counters')" \
		"$(getconf _NPROCESSORS_ONLN),0,1"
}

@test "a group's sampled totals agree with a final read of its counters" {
	needs_root
	xrec --stat -e '{page-faults,minor-faults}:S' -c 1 -- ls /
	read -r sampled counted < <(ask "SELECT period FROM events WHERE name = 'page-faults'
		UNION ALL SELECT sum(value) FROM counters WHERE event_id = 1")
	between 30 "$counted" 5000
	same "$sampled" "$counted"
	# A fault is known to be minor only after its sample, so each CPU's last one is not seen.
	between 0 "$(ask "SELECT sum(value) - period FROM counters JOIN events ON events.id = event_id
		WHERE name = 'minor-faults'")" "$(getconf _NPROCESSORS_ONLN)"
}

@test "perf stat's files give the counts that perf gave" {
	needs_perf
	for interval in "" "-I 20"; do
		# shellcheck disable=SC2086
		perf stat $interval -e page-faults:u record -o stat.data -- sh -c 'sleep 0.05; ls /' 2>said
		# Not `perf stat report`, which in 6.12 adds each interval to the next.
		same "$(report counters 'SELECT count FROM report' stat.data)" \
			"$(awk '/page-faults/ { gsub(/,/, ""); sum += $(/^ *[0-9]+\.[0-9]+ / ? 2 : 1) } END { print sum }' said)"
	done
}

@test "perf stat's files say which CPU was counted" {
	needs_root
	needs_perf
	cpu=$(sed 's/.*[-,]//' /sys/devices/system/cpu/online)
	perf stat -C "$cpu" -e cpu-clock record -o stat.data -- true
	same "$(report counters 'SELECT cpu, event FROM report' --by cpu stat.data)" "$cpu,cpu-clock"
}

@test "the report scales for multiplexing and gives ratios" {
	needs_recording
	xrec --stat -e task-clock -- true
	xconv trace.xtr -o trace.db
	sqlite3 trace.db "DELETE FROM counters; DELETE FROM events;
		INSERT INTO events (id, trace_id, name, unit, type, config, samples, period, label, kind) SELECT *, column3, 'sampled' FROM (VALUES
			(1, 1, 'cycles', 'events', 0, 0, 0, 0), (2, 1, 'instructions:u', 'events', 0, 1, 0, 0),
			(3, 1, 'instructions', 'events', 0, 1, 0, 0), (4, 1, 'LLC-loads', 'events', 3, 2, 0, 0),
			(5, 1, 'LLC-load-misses', 'events', 3, 0x10002, 0, 0), (6, 1, 'branches', 'events', 0, 4, 0, 0));
		INSERT INTO counters (event_id, value, enabled, running, duration, scale, unit) SELECT *, 2e9, 1, 'events' FROM (VALUES
			(1, 300, 100, 25), (2, 1, 100, 100), (3, 400, 100, 50),
			(4, 80, 100, 100), (5, 20, 100, 100), (6, 0, 100, 0))"
	same "$(report counters "SELECT count, per_second + 0.0, ratio + 0.0, meaning, counted_percent + 0.0 FROM report
		WHERE event IN ('cycles', 'LLC-load-misses', 'branches')" trace.db)" \
		"1200,600.0,1.5,cycles per instruction,25.0 20,10.0,25.0,% of accesses,100.0 ,0.0,0.0,,0.0"
}
