#!/usr/bin/env bats
# Rows are named and ordered by what they say, since row ids depend on the route that data took.

load ../support/common
load reports

# Threads 30, 20 and 10 have ids in that order, and functions z and a likewise.
make_database() {
	needs sqlite3
	trace trace.xtr pid=30 '1 z' pid=20 '1 a'
	xconv trace.xtr -o trace.db
	sqlite3 trace.db "UPDATE processes SET parent_id = NULL, start_time = NULL, pid = 40 - 10 * id;
		UPDATE threads SET pid = 40 - 10 * process_id, tid = 40 - 10 * process_id; $1"
}

@test "threads and calls that tie are in the order of their pids and names" {
	make_database "INSERT INTO thread_times (thread_id, running, runnable, blocked, blocks, preemptions, longest_runnable)
			SELECT id, 5, 0, 0, 0, 0, 0 FROM threads;
		UPDATE symbols SET name = iif(id = (SELECT min(id) FROM symbols), 'z', 'a');
		INSERT INTO calls (thread_id, symbol_id, call_time, return_time, tail_call)
			SELECT 1, id, 10 * id, 10 * id + 5, 0 FROM symbols"
	same "$(pick tid threads trace.db)" "10, 20, 30"
	same "$(pick tid sched trace.db)" "10, 20, 30"
	same "$(pick symbol calls trace.db)" "a, z"
}

@test "a recursive call's time counts once, whichever row comes first" {
	make_database "INSERT INTO calls (thread_id, symbol_id, call_time, return_time, end_time, tail_call)
		VALUES (1, 1, 20, 30, 30, 0), (1, 1, 10, 50, 50, 0)"
	same "$(pick calls,total_ns calls trace.db)" "2 40"
}

@test "a wait has the name that its thread had then" {
	needs sqlite3
	trace trace.xtr '1 main' comm=later '1 main'
	xconv trace.xtr -o trace.db
	sqlite3 trace.db "INSERT INTO waits (thread_id, comm_id, start_time, duration, preempted, finished)
		SELECT thread_id, id, time, iif(comm = 'app', 7, 3), 0, 1 FROM comms WHERE comm IN ('app', 'later')"
	same "$(pick comm,blocked_ns waits trace.db)" "app 7, later 3"
}

@test "rows of top that tie are in the order of what they say" {
	trace trace.xtr pid=30 cpu=10 '1 z@libz' pid=20 cpu=9 '1 a@liba'
	same "$(pick symbol top)" "a, z"
	same "$(pick symbol top --total)" "a, z"
	same "$(pick symbol top --by line)" "a, z"
	same "$(pick dso top --by dso)" "liba, libz"
	same "$(pick tid top --by thread)" "20, 30"
	same "$(pick pid top --by process)" "20, 30"
	same "$(pick cpu top --by cpu)" "9, 10"
}
