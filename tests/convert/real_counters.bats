#!/usr/bin/env bats
# What only real hardware, or a perf with BPF, records.

load ../support/common

odd() {
	"$ROOT/tests/support/make-odd-trace" "$@" >t.data
	xconv t.data -f -o t.xtr 2>/dev/null && xconv t.data -f -o t.db 2>/dev/null
}

rows() {
	xrep "$@" --format csv 2>/dev/null | tail -n +2 | paste -sd ' '
}

@test "both kinds of core are one event, but their raw codes are not" {
	odd hybrid
	for input in t.data t.xtr t.db; do
		same "$(rows sql 'SELECT event, count(*), sum(period) FROM samples_view GROUP BY 1' $input)" \
			'cpu_atom/event=0x3c/,1,1 cpu_core/event=0x3c/,1,1 cycles:u,10,1000'
		same "$(rows top --event cycles --by comm $input)" 'cycles:u,90,2,900,app cycles:u,10,8,100,other'
	done
	same "$(xconv t.data --event cycles --to jsonl -o - | jq -r .event | uniq)" cycles:u
	same "$(xconv t.data --event cycles --to firefox -o - | jq -c '[.threads[].samples.length]')" '[2,8]'
}

@test "the kinds of core are told apart on request" {
	odd hybrid
	for input in t.data t.db; do
		same "$(rows top --event cycles --by core $input)" \
			'cycles:u,70,9,700,cpu_core/cycles/u cycles:u,30,1,300,cpu_atom/cycles/u'
		same "$(rows top --event cpu_atom/cycles/ --by comm $input)" 'cpu_atom/cycles/u,100,1,300,app'
	done
}

@test "folded and firefox weigh samples by period, and firefox has their true interval" {
	odd hybrid
	same "$(xconv t.data --to folded -o - | paste -sd ' ')" 'app;[app] 9 other;[unknown] 1'
	xconv t.data --to firefox -o t.json
	same "$(jq -c '[.threads[].samples.weight | add * 100 | round], .meta.interval + 0' t.json | paste -sd ' ')" \
		'[900,100] 2000'
}

@test "every reader says that the kernel throttled the sampling" {
	odd hybrid
	for input in t.data t.xtr t.db; do
		holds "$(xrep top $input 2>&1)" 'was throttled by the kernel 1 time,'
	done
	holds "$(xconv t.data --to folded -o - 2>&1)" 'was throttled by the kernel'
	holds "$(xconv t.data --to firefox -o - 2>/dev/null)" 'was throttled by the kernel'
}

@test "the CPU's record of calls is the user stack, and a full one is marked" {
	for order in little big; do
		odd lbr $order
		for input in t.data t.xtr; do
			same "$(rows sql "WITH RECURSIVE up (sample, id) AS (SELECT id, stack_id FROM samples WHERE id < 3
				UNION ALL SELECT sample, parent_id FROM up JOIN stacks USING (id))
				SELECT printf('%d:%x', sample, address) FROM up JOIN stacks USING (id)
				JOIN frames ON frames.id = frame_id ORDER BY sample, depth" $input)" \
				'1:1200 1:1100 1:1010 2:1100 2:1020 2:ffffffffc0001000'
			same "$(rows sql 'SELECT reason, samples FROM stack_ends WHERE truncated' $input)" 'depth limit,1'
		done
	done
}

@test "recent perf's off-CPU samples have the task, the period and the stack of their raw data" {
	for order in little big; do
		odd off-cpu $order
		for input in t.data t.xtr t.db; do
			same "$(rows sql 'SELECT pid, tid, comm, period, dso FROM samples_view' $input)" \
				'100,101,app,800000000,app 100,101,app,5000000,app'
		done
		same "$(xconv t.xtr --to folded -o -)" 'app;[app];[app] 805000000'
	done
}
