#!/usr/bin/env bats
# Reports and outputs on the frames of Python, Java and JavaScript.

load ../support/common
load reports

APP=$ROOT/testdata/python/app.xtr

# samples_under FUNCTION: those of the clock whose innermost Python frame it is, by perf-script's text.
samples_under() {
	xconv "$APP" --event cpu-clock --to perf-script -o - | awk -v name="$1" '
		/cpu-clock:/ { seen = 0 }
		$3 == "([python])" && !seen++ && $2 == name { count++ }
		END { print count }'
}

@test "top leads with the language's functions, charged with the native code beneath, by every route" {
	xconv "$APP" -o app.db
	xconv "$APP" --event cpu-clock -o selected.xtr
	xconv app.db --event cpu-clock -o again.db
	for input in "$APP" app.db selected.xtr again.db; do
		same "$(pick symbol,own_samples top --event cpu-clock -n 3 "$input")" \
			"Parser.parse $(samples_under Parser.parse), checksum $(samples_under checksum), main@store/app.py $(samples_under main)"
	done
	same "$(pick symbol,line,own_samples,self_samples top --by line --event cpu-clock -n 1 "$APP")" \
		"checksum 17 $(samples_under checksum) 0"
	run -0 xrep top --event cpu-clock -n 1 "$APP"
	same "$(awk '/%|own|self/ { print $1 ~ /%/ ? $4 : $1 }' <<<"$output" | xargs)" "own Parser.parse self crc32_z"
}

@test "a language that is in few samples comes second, and native code has no own share" {
	trace native.xtr '9000 main|crunch'
	same "$(pick symbol,own_samples top --event cpu-clock -n 1 native.xtr "$APP")" "crunch null"
}

@test "top says on a terminal how much of the samples lacks the language" {
	local ours
	ours=$(pick self_samples top --by comm --event cpu-clock "$APP")
	xconv "$APP" --event cpu-clock -o app.db
	run -0 on_terminal 100 top app.db
	[[ $output != *"no frame of the language"* ]]
	sqlite3 app.db "UPDATE events SET samples = 2 * $ours, period = 2 * period"
	run -0 on_terminal 100 top app.db
	between 50 "$(sed -n 's/% of the samples have no frame of the language//p' <<<"$output")" 55
}

@test "a short name finds a function, and a file picks one of a name" {
	same "$(pick symbol callers parse "$APP")" "main@demo/app.py"
	same "$(pick symbol callers main@store/app.py "$APP")" "main@demo/app.py"
	same "$(pick symbol callers main@app.py --event cpu-clock "$APP")" "<module>@app.py, main@demo/app.py"
	run -2 xrep callers py "$APP"
	holds "$(xconv "$APP" --event cpu-clock --to folded -o -)" ";<module>;main;main"
}

@test "annotate gives lines, and no instructions" {
	xconv "$APP" -o app.db
	sqlite3 app.db "UPDATE frames SET file = '$ROOT/testdata/python/app.py' WHERE file GLOB '*/demo/app.py'"
	xrep annotate parse --trust-source --format json app.db >parse.json 2>notes.txt
	same "$(jq -c '[.lines[-1].source, .instructions]' parse.json)" '["            total += i % 7",[]]'
	same "$(<notes.txt)" ""
}

@test "waits names the language's callers, and of the JDK's only the one that was called" {
	same "$(pick call,callers waits "$APP")" "clock_nanosleep nap < main@demo/app.py < <module>@app.py"
	xconv "$APP" -o app.db
	sqlite3 app.db "UPDATE dsos SET name = '[java]' WHERE kind = 'runtime';
		UPDATE symbols SET label = NULL, name = CASE name WHEN 'nap' THEN 'jdk.Unsafe.park'
			WHEN 'main' THEN 'java.Lock.lock' WHEN '<module>' THEN 'App.run' ELSE name END"
	same "$(pick callers waits app.db)" "java.Lock.lock < App.run"
	sqlite3 app.db "UPDATE symbols SET name = 'java.Thread.run' WHERE name = 'App.run'"
	same "$(pick callers waits app.db)" "jdk.Unsafe.park < java.Lock.lock < java.Thread.run"
}

@test "diff matches a function that moved, and charges it with the native code beneath" {
	xconv "$APP" --event cpu-clock -o moved.db
	sqlite3 moved.db "UPDATE frames SET file = '/elsewhere' || file;
		UPDATE symbols SET address = address + 1, label = label || '.moved'"
	local own
	own=$(samples_under checksum)
	holds "$(pick symbol,before_samples,after_samples diff --event cpu-clock "$APP" moved.db)" "checksum $own $own"
}

@test "no output for other tools shows a frame's number as an address" {
	for format in perf-script perf-json jsonl firefox trace-event folded svg; do
		xconv "$APP" --event cpu-clock --to $format -o "out.$format"
		same "$format $(grep -cE '7e70[0-9a-f]{12}' "out.$format")" "$format 0"
		grep -q Parser.parse "out.$format"
	done
	xconv "$APP" --to perf-db -o perf.db
	same "$(sqlite3 perf.db "SELECT count(*), sum(sym_start) FROM symbols WHERE name = 'Parser.parse';
		SELECT count(*) FROM samples WHERE ip >> 48 = 0x7e70" | xargs)" "1|0 0"
	run -0 xconv "$APP" -o app.data
	holds "$output" "cannot name Python or Java frames"
}

@test "a JavaScript function is one row whatever its tier" {
	needs_recording
	command -v node >/dev/null || skip "needs node"
	echo 'function spin(n) { let sum = 0; while (n--) sum += n % 7; return sum; }
		for (let i = 0; i < 3000; i++) spin(20000);
		console.log(process.pid);' >spin.js
	rm "/tmp/perf-$(xrec -F 4000 -- node --perf-basic-prof --interpreted-frames-native-stack spin.js).map"
	same "$(pick name sql "SELECT name FROM symbols WHERE name GLOB '*spin *'")" "JS:spin $PWD/spin.js:1:14"
	holds "$(pick symbol callers spin)" "JS: $PWD/spin.js:1:1"
}
