#!/usr/bin/env bats
# Hosts, labels and cgroups as keys and as filters, on traces whose answers are known.

load ../support/common
load reports

# Each host has a process 10. On web1, it moves to another cgroup, and then takes another name.
fleet() {
	trace a.xtr host=web1 label=env=prod label=build=7 cgroup=/shop '4 main|parse' \
		cgroup=/shop/batch '2 main|emit' comm=later '1 main|emit' pid=20 cpu=1 cgroup=/shopping '8 main|parse'
	trace b.xtr host=web2 label=env=test "label=it's \"x\"={a}=b" cgroup=/shop '3 main|parse' '5 main|read@libc'
	trace c.xtr host=db1 '6 main|sort@libdb'
	xconv a.xtr b.xtr c.xtr -o fleet.db
}

# both EXPECTED COLUMNS ARGUMENT...: the traces give it, and so does their database.
both() {
	same "$(pick "${@:2}" a.xtr b.xtr c.xtr)" "$1"
	same "$(pick "${@:2}" fleet.db)" "$1"
}

@test "top adds up by host, label and cgroup, alone and with other keys" {
	fleet
	both "web1 15, web2 8, db1 6" host,self_samples top --by host
	both "prod 15, test 8, null 6" label:env,self_samples top --by label:env
	both "prod 7 15, test null 8, null null 6" label:env,label:build,self_samples top --by label:env,label:build
	both "/shop 12, /shopping 8, null 6, /shop/batch 3" cgroup,self_samples top --by cgroup
	both "web1 main 0 15, web1 parse 12 12, web2 main 0 8" host,symbol,self_samples,total_samples \
		top --by host,function --total -n 3
	both "/shop main 12, /shopping parse 8, /shopping main 8, /shop parse 7" cgroup,symbol,total_samples \
		top --by cgroup,symbol --total -n 4
	both "/shopping app 8, /shop app 7, null libdb 6, /shop libc 5, /shop/batch app 3" cgroup,dso,self_samples \
		top --by cgroup,dso
	both "1 parse web1 8, 0 sort db1 6" cpu,symbol,host,self_samples top --by cpu,symbol -n 2
	same "$(pick pid,comm,thread_name,self_samples top --by process,comm a.xtr)" \
		"20 later later 8, 10 later app 6, 10 later later 1"
	holds "$(xrep top --by "label:it's \"x\"" b.xtr)" "{a}=b"
	same "$(pick host top --by host a.xtr)" web1
}

@test "a view has the functions of each host" {
	fleet
	both "web1 12, web2 3" host,self_samples sql "SELECT * FROM host_functions_view WHERE symbol = 'parse' ORDER BY 1"
}

@test "diff compares by keys, in one run a side or several" {
	fleet
	trace a2.xtr host=web1 label=env=prod cgroup=/shop '104 main|parse' '1 main|emit'
	xconv a2.xtr b.xtr -o later.db
	local sides=before_samples,after_samples
	same "$(pick host,$sides diff --by host fleet.db later.db)" "web1 15 105, db1 6 0, web2 8 8"
	same "$(pick label:env,cgroup,symbol,$sides diff --by label:env,cgroup,function fleet.db later.db -n 3)" \
		"prod /shop parse 4 104, prod /shopping parse 8 0, null null sort 6 0"
	same "$(pick dso,$sides diff --by dso --before fleet.db --after later.db)" \
		"null 29 113, app 18 108, libdb 6 0, libc 5 5"
	same "$(xrep diff --by function a.xtr a2.xtr)" "$(xrep diff a.xtr a2.xtr)"
	holds "$(xrep diff --by comm a.xtr a2.xtr | xargs)" "more app"
	run -2 xrep diff --by thread a.xtr a2.xtr
	run -2 xrep diff --by host --total a.xtr a2.xtr
	run -2 xrep diff --by host a.xtr a2.xtr -o out.html
}

@test "diff by keys leaves out the kernel if one side lacks it, and has no rows of CPU time" {
	local side
	for side in old new; do
		trace $side.xtr host=web1 '5 main' "$([[ $side == old ]] && echo '4 main|read@kernel' || echo '2 main')"
		xconv $side.xtr -o $side.db
		sqlite3 $side.db "UPDATE dsos SET kind = 'kernel' WHERE name = 'kernel'; UPDATE events SET user_only = '$side' = 'new';
			INSERT INTO program_times (trace_id, used, sampled, short_processes) VALUES (1, 9e8, 9e6, 0)"
	done
	same "$(pick host,before_samples,after_samples diff --by host old.db new.db)" "web1 5 7"
	same "$(pick host,before_samples,after_samples diff --by host old.db old.db)" "web1 9 9"
}

# In each trace one thread waited, made calls and was counted. Two of them are of web1.
busy_fleet() {
	fleet
	mv fleet.db busy.db
	sqlite3 -bail busy.db "UPDATE traces SET hostname = 'web1' WHERE id = 3;
		CREATE TEMP TABLE firsts AS SELECT trace_id AS n, event_id, thread_id, comm_id, stack_id, min(samples.id) AS sample_id
			FROM samples JOIN events ON events.id = event_id GROUP BY 1;
		INSERT INTO waits (thread_id, comm_id, start_time, duration, preempted, finished)
			SELECT thread_id, comm_id, 1, 10 * n, 0, 1 FROM firsts;
		INSERT INTO syscalls (thread_id, comm_id, number, name, start_time, end_time, duration, error)
			SELECT thread_id, comm_id, 0, 'read', 1, 1 + 10 * n, 10 * n, iif(n = 3, 'EIO', NULL) FROM firsts;
		INSERT INTO calls (thread_id, comm_id, tail_call, symbol_id, call_time, return_time, end_time)
			SELECT thread_id, comm_id, 0, 1, 1, 1 + 10 * n, 1 + 10 * n FROM firsts;
		INSERT INTO counters (time, event_id, value, enabled, running, duration, scale, unit)
			SELECT 1e9, event_id, 10 * n, 1e9, 1e9, 1e9, 1, 'events' FROM firsts;
		INSERT INTO memory_accesses (sample_id, address, mapping) SELECT sample_id, 4096, '[heap]' FROM firsts;
		INSERT INTO branches (sample_id, position, from_ip, to_ip, in_transaction, aborted)
			SELECT sample_id, 0, 1, 2, 0, 0 FROM firsts"
}

@test "the other reports split their rows by host, label and cgroup" {
	busy_fleet
	same "$(pick host,blocked_ns waits --by host busy.db)" "web1 40, web2 20"
	same "$(pick cgroup,label:env,blocked_ns waits --by cgroup,label:env busy.db)" "null null 30, /shop test 20, /shop prod 10"
	same "$(pick host,calls,max_ns,errors syscalls --by host busy.db)" "web1 2 30 1, web2 1 20 0"
	same "$(pick cgroup,calls,p50_ns,error_names syscalls --by cgroup busy.db)" "null 1 30 EIO 1, /shop 2 10 null"
	same "$(pick label:env,total_ns calls --by label:env busy.db)" "null 30, test 20, prod 10"
	same "$(pick host,count counters busy.db)" "web1 10, web2 20, web1 30"
	same "$(pick host,count,per_second counters --by host busy.db)" "web1 40 20, web2 20 20"
	same "$(pick label:build,count counters --by label:build busy.db)" "7 10, null 50"
	same "$(pick mapping,cgroup,samples mem --by mapping,cgroup busy.db)" "[heap] /shop 2, [heap] null 1"
	same "$(pick host,samples mem --by host,page busy.db)" "web1 2, web2 1"
	same "$(pick host,branches branches --by address,host busy.db)" "web1 2, web2 1"
	run -2 xrep mem --by page,level busy.db
	run -2 xrep counters --by cgroup busy.db
}

@test "every pair of keys counts each sample once" {
	fleet
	local keys=(symbol dso comm thread process line cpu core host cgroup label:env)
	for ((i = 0; i < ${#keys[@]}; i++)); do
		for other in "${keys[@]:i}"; do
			echo "SELECT sum(self_samples) FROM ($(xrep top --by "${keys[i]},$other" --show-sql | tr -d ';'));"
		done
	done >pairs.sql
	same "$(sqlite3 -bail fleet.db <pairs.sql | uniq -c | xargs)" "66 29"
}

@test "one pid on several hosts is several processes, and reports say which only then" {
	fleet
	both "10 web2 8, 20 web1 8, 10 web1 7, 10 db1 6" pid,host,self_samples top --by process
	both "web1 10 7 app → later, web1 20 8 later, web2 10 8 app, db1 10 6 app" host,pid,samples,names threads
	[[ $(xrep top --by process --format csv a.xtr) != *host* ]]
	[[ $(xrep threads --format csv a.xtr a.xtr) != *host* ]]
}

@test "--host and --label leave other traces out whole" {
	fleet
	both "web1 15, web2 8" hostname,samples sql 'SELECT hostname, samples FROM traces JOIN events ON traces.id = trace_id' --host 'web*'
	both "web2, db1" host top --by host --host db1,web2
	both "web1, web2" host top --by host --label env=prod --label env=test
	both web1 host top --by host --label 'env=*' --label build=7
	both "read 62.5, parse 37.5, main 0" symbol,self_percent top --label "it's \"x\"={a}=b"
	xconv fleet.db --host web2 -o part.db
	same "$(sqlite3 part.db 'SELECT DISTINCT host FROM samples_view; SELECT count(*) FROM labels;
		SELECT count(*) FROM processes; SELECT count(*) FROM maps; SELECT name FROM symbols ORDER BY 1;
		PRAGMA foreign_key_check' | xargs)" "web2 2 1 3 main parse read"
}

@test "--cgroup takes a cgroup and those below it" {
	fleet
	both "/shop 12, /shop/batch 3" cgroup,self_samples top --by cgroup --cgroup shop
	both "/shopping 8, /shop/batch 3" cgroup,self_samples top --by cgroup --cgroup '/*/batch/,/shopping'
	both "web1 15, web2 8" host,self_samples top --by host --cgroup /
	xconv a.xtr --cgroup shop/batch -o saved.xtr
	same "$(pick comm,cgroup,self_samples top --by comm,cgroup saved.xtr)" "app /shop/batch 2, later /shop/batch 1"
	run -0 xrep top --cgroup shop c.xtr
	holds "$output" "--all-cgroups"
}

@test "a trace, its database and a saved selection agree" {
	fleet
	"$BATS_TEST_DIRNAME/../profile/compare-routes" a.xtr '--host web1' '--label env=prod --pid 20' \
		'--cgroup shop' '--cgroup shop/batch --comm app' '--cgroup shopping --cpu 1' '--comm later' \
		'--cgroup shop --time 0.003,0.005'
}

@test "labels and cgroups are in info, JSON and JSON lines" {
	fleet
	holds "$(xrep info fleet.db)" "labels    env=prod, build=7"
	xconv a.xtr -o a.json
	same "$(jq -c '.labels | map([.key, .value])' a.json)" '[["env","prod"],["build","7"]]'
	xconv fleet.db -o fleet.jsonl
	same "$(jq -c '[.host, .labels.env, .cgroup]' fleet.jsonl | uniq | xargs)" \
		"[web1,prod,/shop] [web1,prod,/shop/batch] [web1,prod,/shopping] [web2,test,/shop] [db1,null,null]"
}

@test "a filter that takes no trace, and a malformed key or label, are refused" {
	fleet
	for command in "xrep top fleet.db" "xrep dump a.xtr" "xconv a.xtr -o out."{xtr,data,db,html,json}; do
		# shellcheck disable=SC2086
		run -2 $command --host web9
		holds "$output" "no trace matches --host 'web9'"
	done
	[[ ! $(compgen -G 'out.*') ]]
	run -2 xrep top --label env a.xtr
	holds "$output" "KEY=VALUE"
	run -2 xrep top --by host,label: a.xtr
	holds "$output" "label:KEY"
}
