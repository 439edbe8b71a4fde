#!/usr/bin/env bats
# How results are shown, the sql report, and the command line.
# shellcheck disable=SC2154

load ../support/common
load reports

HOSTILE=$'</script><b>"x\';\n=1+1'

@test "a hostile name stays text in a table, in CSV and in JSON" {
	trace trace.xtr "comm=$HOSTILE" "3 main|$HOSTILE" '2 main|=cmd()' $'1 main|\e[2J\xc2\x9b1m'
	holds "$(xrep top)" '</script><b>"x'\'';\x0a=1+1'
	same "$(xrep top --format json | jq -r '.[0].symbol')" "$HOSTILE"
	same "$(pick symbol callers "$HOSTILE")" main
	same "$(xrep top --format csv | cut -d, -f8 | sed -n 2,4p)" \
		'"</script><b>""x'\'';\x0a=1+1"'$'\n'"'=cmd()"$'\n''\x1b[2J\xc2\x9b1m'
	for report in top tree threads "callees main" "diff trace.xtr trace.xtr"; do
		for format in table csv json; do
			# shellcheck disable=SC2086
			xrep $report --format $format
		done
	done >all
	xrep callers $'\e[2K' 2>>all || true
	run -1 grep -aE $'\e|\xc2\x9b|^=' all
}

@test "a table fits its terminal, with bars and colour, and is never cut elsewhere" {
	needs script
	long="ns::$(printf 'VeryLong%.0s' {1..20})<int, char>::run"
	trace trace.xtr "5 main|$long" '2 main|日本語の関数' "1 f"{1..30}
	NO_COLOR=1 on_terminal 80 top >plain
	between 70 "$(LC_ALL=C.UTF-8 wc -L <plain)" 80
	holds "$(<plain)" "13.51% ██████ "
	holds "$(<plain)" "<…>::run"
	holds "$(<plain)" "… and 8 more"
	same "$(grep 'app$' plain | while read -r line; do LC_ALL=C.UTF-8 wc -L <<<"${line#*%}"; done | sort -u | wc -l)" 1
	run -1 grep $'\e' plain
	holds "$(NO_COLOR='' on_terminal 80 top)" $'\e[1m'

	run -0 xrep top
	holds "$output" "$long"
	same "${#lines[@]}" 35
	[[ $output != *█* && $output != *$'\e'* ]]
}

@test "on a terminal, top points out unnamed code, and its bar goes with the order" {
	needs script
	trace trace.xtr '3 main|@libz' '1 main'
	run -0 on_terminal 60 top --total
	holds "$output" $'75% is in code without names, shown as [FILE]; \'xrep info\'\nsays why'
	holds "$(NO_COLOR=1 on_terminal 80 top --total)" "25.00%  100.00% █"
}

@test "a narrow terminal loses a lesser column before it loses the names" {
	needs script
	trace trace.xtr '3 a_function_with_a_long_name'
	holds "$(on_terminal 100 diff trace.xtr trace.xtr)" difference
	run -0 on_terminal 80 diff trace.xtr trace.xtr
	holds "$output" a_function_with_a_long_name
	[[ $output != *difference* ]]
}

@test "every report's query runs as it is in the sqlite3 shell" {
	needs sqlite3
	busy_trace trace.xtr
	xconv trace.xtr -o trace.db
	for report in "top --by "{symbol,dso,comm,thread,process,line,cpu,core}{," --total"} tree "callers parse" \
		"callees main" "annotate main" threads diff info; do
		# shellcheck disable=SC2086
		[[ -n $(xrep $report --show-sql | sqlite3 -bail trace.db) ]]
	done
	for report in "mem --by "{access,level,symbol,mapping,page,cacheline} waits sched syscalls calls \
		"branches --by "{symbol,line,address}{," --mispredicted"} "counters --by "{event,time,cpu,thread}; do
		# shellcheck disable=SC2086
		xrep $report --show-sql >query.sql
		sqlite3 -bail trace.db <query.sql
	done
	same "$(xrep callers parse --show-sql | sqlite3 -json trace.db | jq -c 'map(.samples)')" \
		"$(xrep callers parse --format json | jq -c 'map(.samples)')"
}

@test "a query comes from an argument, a file or standard input" {
	busy_trace trace.xtr
	printf '\xef\xbb\xbf-- count\r\nSELECT count(*) AS n\r\nFROM samples -- no newline' >"a b.sql"
	same "$(pick n sql 'SELECT count(*) AS n FROM samples')" 13
	same "$(pick n sql "a b.sql")" 13
	same "$(pick n sql <"a b.sql")" 13
	same "$(pick n sql - trace.xtr trace.xtr <"a b.sql")" 26
	same "$(pick n sql trace.xtr <"a b.sql")" 13
	run -2 xrep sql - - </dev/null
	run -2 xrep sql ' -- nothing'
	run -1 xrep sql missing.sql
}

@test "every table that a query needs is loaded" {
	busy_trace trace.xtr
	same "$(pick n sql 'SELECT count(*) AS n FROM stack_totals JOIN samples USING (stack_id, comm_id, event_id)')" 13
	same "$(pick n sql "SELECT count(*) AS n FROM samples_view WHERE symbol = 'read'")" 4
	same "$(pick n sql 'CREATE TEMP VIEW v AS SELECT * FROM functions_view; SELECT sum(self_samples) AS n FROM v')" 13
	same "$(pick n sql ';; SELECT count(*) AS n FROM threads;;')" 3
}

@test "values of every kind, and long results, keep their form" {
	trace trace.xtr '1 main'
	query="SELECT -1 AS i, 0.1 AS r, 1e999 AS big, '' AS t, NULL AS n, x'00ff' AS b"
	same "$(xrep sql "$query" --format csv)" $'i,r,big,t,n,b\n-1,0.1,inf,"",,00ff'
	same "$(xrep sql "$query" --format json | jq -c .)" '[{"i":-1,"r":0.1,"big":null,"t":"","n":null,"b":"00ff"}]'
	same "$(xrep sql 'SELECT 1 WHERE 0' --format json | jq -c .)" "[]"
	endless='WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n'
	same "$(xrep sql "$endless LIMIT 40000" --format json | jq length)" 40000
	same "$(xrep sql "$endless" -n 20001 | wc -l)" 20002
	same "$(xrep sql "$endless" --format csv | head -2)" $'i\n1'
}

@test "a wrong query is explained, and changes nothing" {
	trace trace.xtr '1 main'
	run -1 xrep sql 'SELECT * FROM smaples'
	holds "$output" "did you mean 'samples'"
	run -1 xrep sql 'SELECT perod FROM samples'
	holds "$output" "did you mean 'period'"
	run -2 xrep sql $'SELECT \'\xc2\xa0\' FROM samples\nLIMIT\xc2\xa01'
	holds "$output" "line 2 of the query has a no-break space"
	run -1 xrep sql 'DELETE FROM samples'
	holds "$output" "read-only"
}

@test "wrong usage is status 2, and a failure is status 1" {
	run -2 xrep
	run -2 xrep tpo
	holds "$output" "did you mean 'top'?"
	run -2 xrep top --by nothing
	run -2 xrep callers
	run -1 xrep top
	holds "$output" "trace.xtr: No such file"
	trace trace.xtr '1 main'
	run -2 xrep trace.xtr
	holds "$output" "as in 'xrep top trace.xtr'"
	run -1 bash -c 'xrep top >/dev/full'
	run -0 xrep top --help
}

@test "every report says what its input lost or lacks" {
	trace whole.xtr '5 main|work' lost=1234
	head -c -1 whole.xtr >cut.xtr
	xconv cut.xtr -o cut.db || true
	for report in top tree "callers work" threads info "sql SELECT(1)" "diff whole.xtr" check; do
		# shellcheck disable=SC2086
		run -0 --separate-stderr xrep $report whole.xtr
		holds "$stderr" "whole.xtr lost 1,234 samples"
		# shellcheck disable=SC2086
		run -3 --separate-stderr xrep $report cut.db
		holds "$stderr" "cut.xtr is incomplete"
	done
	run -3 xrep top cut.xtr
	holds "$output" work
}

@test "a large trace goes to a scratch file, and a lack of room there names its remedy" {
	trace trace.xtr '1500000 main|work'
	same "$(pick n sql 'SELECT count(time) AS n FROM samples')" 1500000
	ulimit -f 1000
	run -1 xrep sql 'SELECT count(time) FROM samples'
	holds "$output" "cannot write a scratch database"
	holds "$output" "set TMPDIR"
}
