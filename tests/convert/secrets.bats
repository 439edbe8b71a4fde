#!/usr/bin/env bats
# What a program's memory, its arguments and the user's folders must stay out of.

load ../record/recording

# The puppet puts the word on its stack backwards, so that its command line does not have it.
record_secret() {
	xrec "${FAULTS[@]}" -g --keep-stacks -o kept.xtr -- ./puppet secret:drowssap
	xconv kept.xtr -o kept.data
	grep -qa password kept.data
}

stacks() {
	xconv "$1" --to folded -o - | grep ';main;'
}

# text_of FILE: the file, and whatever is compressed in it.
text_of() {
	python3 - "$1" <<-'END'
		import base64, re, sys, zlib
		data = open(sys.argv[1], "rb").read()
		sys.stdout.buffer.write(data)
		packed = re.findall(rb"[A-Za-z0-9+/=]{100,}", data)
		for blob in [data] + [base64.b64decode(text + b"==") for text in packed if len(text) % 4 == 0]:
		    for header in (47, -15):
		        try:
		            sys.stdout.buffer.write(zlib.decompress(blob, header))
		        except zlib.error:
		            pass
	END
}

names_no_folder() {
	text_of "$1" >text
	grep -qa 'cut.xtr is incomplete' text
	same "$(grep -ac 'my client' text)" 0
}

@test "an archive has the same stacks, and their memory only with --keep-stacks" {
	record_secret
	for input in kept.data kept.xtr; do
		run -0 xconv -f $input -o shared.xtr
		[[ $output != *--keep-stacks* ]]
		xconv -f shared.xtr -o back.data
		same "$(grep -ac password back.data)" 0
		same "$(stacks shared.xtr)" "$(stacks kept.xtr)"
	done
	xconv kept.data --keep-stacks -o whole.xtr
	xconv whole.xtr -o whole.data
	same "$(grep -ao password whole.data | wc -l)" "$(grep -ao password kept.data | wc -l)"
}

@test "xconv names --keep-stacks when it drops memory that it could not unwind" {
	record_secret
	rm puppet
	run -0 xconv kept.data -o shared.xtr
	holds "$output" "--keep-stacks keeps it"
	run -0 xconv kept.data --keep-stacks -o whole.xtr
	[[ $output != *--keep-stacks* ]]
	cp "$BATS_RUN_TMPDIR/puppet" .
	same "$(stacks whole.xtr)" "$(stacks kept.xtr)"
}

@test "a perf.data copy says that it holds stack memory, which --drop-stacks removes" {
	record_secret
	run -0 xconv kept.data -o copy.data
	holds "$output" "raw stack memory"
	run -0 xconv kept.data --drop-stacks -o chains.data
	[[ $output != *"raw stack memory"* ]]
	same "$(grep -ac password chains.data)" 0
	same "$(stacks chains.data)" "$(stacks kept.xtr)"
	run -2 xconv kept.data --drop-stacks --keep-stacks -o both.xtr
}

@test "a database and JSON have the registers of stack copies only with --keep-stacks" {
	record_secret
	xconv kept.data --keep-stacks -o kept.db
	same "$(sqlite3 kept.db 'SELECT count(*) FROM stack_registers')" "$(sqlite3 kept.db 'SELECT count(*) FROM samples')"
	for input in kept.data kept.db; do
		xconv -f $input -o trace.db
		same "$(ask 'SELECT (SELECT count(*) FROM stack_registers) + (SELECT count(*) FROM registers)')" 0
		same "$(xconv $input --to json -o - | jq -c .stack_registers)" "[]"
	done
}

@test "what is made to be sent has the program's name, and its arguments only with --with-command" {
	xrec "${FAULTS[@]}" -- ./puppet touch:5 say:swordfish
	for format in html svg firefox pprof trace-event; do
		xconv trace.xtr --to $format -o plain.out
		xconv trace.xtr --to $format --with-command -o full.out
		text_of plain.out >plain.text
		same "$format $(grep -ac swordfish plain.text)" "$format 0"
		grep -qa puppet plain.text
		text_of full.out >full.text
		grep -qa say:swordfish full.text
	done
}

@test "its caveats name an input without its folder" {
	mkdir "my client"
	xrec "${FAULTS[@]}" -- ./puppet touch:5
	head -c -1 trace.xtr >"my client/cut.xtr"
	run -3 xconv "my client/cut.xtr" -o trace.db
	holds "$output" "my client/cut.xtr is incomplete"
	for route in "html,my client/cut.xtr" "svg,$PWD/my client/cut.xtr" firefox,trace.db pprof,trace.db; do
		run -3 xconv "${route#*,}" --to "${route%%,*}" -o sent.out
		names_no_folder sent.out
	done
	run -3 xrep diff "my client/cut.xtr" trace.db -o diff.html
	names_no_folder diff.html
}
