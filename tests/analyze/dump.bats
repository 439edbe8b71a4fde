#!/usr/bin/env bats

load ../support/common

# dump KIND [OPTION...]
dump() {
	"$ROOT/tests/support/make-odd-trace" "$1" | xrep dump "${@:2}" -
}

@test "every record has a line with its decoded fields" {
	run -0 dump records
	holds "$output" '1.000000000 COMM cpu=1 pid=200 tid=200 comm=other exec=0'
	holds "$output" 'MMAP cpu=1 pid=100 tid=100 start=0x400000 size=0x2000 file_offset=0x0 access=r-xp path="/no/such dir/app"'
	holds "$output" 'THROTTLE cpu=1 pid=100 tid=100 throttled=1 event=second stream_id=9'
	holds "$output" $'kind=net device=0 inode=1\n    and: kind=uts device=2 inode=3\n'
	holds "$output" 'UNKNOWN cpu=1 pid=100 tid=100 type=60 misc=0x2 bytes=6e65772074797065'
	holds "$output" 'LOST cpu=1 pid=100 tid=100 event=second count=5'
	"$ROOT/tests/support/make-odd-trace" records | xconv - --keep-stacks -o records.db
	same "$(grep -cv '^ ' <<<"$output")" "$(sqlite3 records.db 'SELECT sum(count) FROM record_counts')"
}

@test "a sample's fields follow it" {
	run -0 dump fields
	holds "$output" 'SAMPLE cpu=1 pid=100 tid=100 event=memory mode=user ip=0x401000 period=1 id=1
    memory_accesses: address=0x600010 physical_address=0x9000'
	holds "$output" '    branches: position=0 from_ip=0x401010 to_ip=0xffffffffc0001004 mispredicted=1'
	holds "$output" '    stack_registers: registers={"sp":"0x7000","r8":"0x8"}
    registers: context=interrupt name=40 value=0x28'
	holds "$output" '    read_values: event=member value=7 enabled_ns=60 running_ns=40'
	holds "$(dump tracepoints)" '    raw: id=-5 order=7 pid=-2 where=0xc0001000 comm=full'
	holds "$(dump chains)" '    chain: kernel 0xffffffffc0001004 user 0x401000 0x401234'
}

@test "no control character reaches the terminal" {
	holds "$(dump records)" 'path="/a \x1b[31m\xff"'
	holds "$(dump tracepoints)" 'path=/\x0a\xff'
}

@test "the selection applies to records of every type, and -n stops early" {
	same "$(dump records --pid 200 | grep -v '^ ' | cut -d' ' -f2 | xargs)" 'COMM SWITCH_CPU_WIDE NAMESPACES SAMPLE'
	same "$(dump records --time 4,5 | cut -d' ' -f2 | xargs)" 'THROTTLE UNTHROTTLE'
	"$ROOT/tests/support/make-odd-trace" records >records.data
	same "$(xrep dump -n 3 records.data | wc -l)" 3
}

@test "a cut trace is dumped as far as it goes" {
	"$ROOT/tests/support/make-odd-trace" records >records.data
	head -c -8 records.data >cut.data
	run -3 xrep dump cut.data
	holds "$output" LOST
}

@test "a database gives the rows that came of the records, in time order" {
	"$ROOT/tests/support/make-odd-trace" records | xconv - --keep-stacks -o records.db
	run -0 --separate-stderr xrep dump records.db
	holds "$output" 'UNKNOWN cpu=1 pid=100 tid=100 type=60 '
	holds "$output" '1.000000000 COMM pid=200 tid=200 comm=other exec=0'
	holds "$output" 'path=/a \x1b[31m\xff'
	holds "$output" '2.000000000 SAMPLE cpu=1 pid=100 tid=100 event=first ip=0x401000 period=1 dso=app'
	holds "$output" 'TEXT_POKE cpu=1 pid=100 tid=100 address=0xffffffffc0001000 old_bytes=90 new_bytes=ebfe'
	sort -c -s -n -k1,1 <<<"$output"
	same "$(xrep dump --pid 200 records.db | grep SAMPLE | cut -d' ' -f1)" 16.000000000
}
