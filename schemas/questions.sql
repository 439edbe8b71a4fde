-- # Waits, counters and calls

-- Each time that a thread was off its CPU (`--off-cpu`, or any trace with switch records). `--time` cuts waits to fit.
CREATE TABLE waits (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER NOT NULL REFERENCES threads, -- [thread] The thread.
	start_time INTEGER NOT NULL, -- [time] When it left the CPU, in ns.
	duration INTEGER NOT NULL, -- [duration] Until it ran again, or for as long as it could be followed, in ns.
	preempted INTEGER NOT NULL, -- 1 if it could have gone on running, 0 if it blocked.
	stack_id INTEGER REFERENCES stacks, -- Where it stopped; NULL if that was not recorded.
	runnable INTEGER, -- [tail] The last part of `duration`, in which it lacked only a CPU; NULL if its waking was not recorded.
	finished INTEGER NOT NULL, -- 0 if it was still waiting when the recording ended, paused or lost records, else 1.
	comm_id INTEGER REFERENCES comms, -- [comm] The thread's name at the start.
	cpu INTEGER, -- [cpu] The CPU that it left.
	event_id INTEGER REFERENCES events -- [event] `off-cpu`, if the trace has that.
);

-- Each time that a thread was on a CPU under one name, from the same records. `--time` cuts runs to fit.
CREATE TABLE runs (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER NOT NULL REFERENCES threads, -- [thread] The thread.
	start_time INTEGER NOT NULL, -- [time] In ns.
	duration INTEGER NOT NULL, -- [duration] In ns.
	starting INTEGER NOT NULL, -- 1 for the time in which a new thread only waited for its first CPU, else 0.
	comm_id INTEGER REFERENCES comms, -- [comm] The thread's name.
	cpu INTEGER, -- [cpu] Where it ran.
	event_id INTEGER REFERENCES events -- [event] `off-cpu`, if the trace has that.
);

-- How each thread spent its time: the sums of `waits` and `runs`.
CREATE TABLE thread_times (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER NOT NULL REFERENCES threads, -- The thread.
	running INTEGER NOT NULL, -- On a CPU, in ns.
	runnable INTEGER NOT NULL, -- Waiting for a CPU, in ns. Unless wakings were recorded, only after it started or was preempted.
	blocked INTEGER NOT NULL, -- Waiting for anything else, in ns.
	blocks INTEGER NOT NULL, -- How often it blocked.
	preemptions INTEGER NOT NULL, -- How often it was preempted.
	longest_runnable INTEGER NOT NULL -- Its longest wait for a CPU, in ns.
);

-- The CPU time that processes really used while xrec sampled a command, `-p` or `-t`, a few times a second. Rows add up.
CREATE TABLE cpu_times (
	id INTEGER PRIMARY KEY,
	time INTEGER, -- [time] When it was read, in ns. NULL in the last row, which has all that no other has.
	thread_id INTEGER REFERENCES threads, -- [thread] The main thread, or with `-t` the thread; NULL in the last row.
	comm_id INTEGER REFERENCES comms, -- [comm] Its name then.
	event_id INTEGER NOT NULL REFERENCES events, -- [event] What sampled it.
	used INTEGER, -- Since the row before, as the kernel counted it, in ns. NULL for a process that ended before it was read.
	sampled INTEGER -- How much of that its samples stand for, in ns; NULL likewise. Cycles are taken at their mean rate.
);

-- What was counted in each interval (`--stat`, or `perf stat record`). Rows add up.
CREATE TABLE counters (
	id INTEGER PRIMARY KEY,
	time INTEGER, -- [time] The end of the interval, in ns; counted from the start in a file of perf's.
	event_id INTEGER NOT NULL REFERENCES events, -- [event] What was counted.
	cpu INTEGER, -- [cpu] The CPU, if CPUs were counted.
	thread_id INTEGER REFERENCES threads, -- [thread] The thread, if threads were. It stands for those that it started too.
	value INTEGER NOT NULL, -- The count, unscaled.
	enabled INTEGER, -- How long the event was meant to count, in ns.
	running INTEGER, -- How long it had a counter, in ns. `value * enabled / running` estimates the whole.
	duration INTEGER, -- The length of the interval, in ns.
	scale REAL NOT NULL, -- Multiply a count by this to get `unit`.
	unit TEXT NOT NULL -- `nanoseconds`, `events`, or the PMU's own, such as `Joules`.
);

-- Each system call (`--syscalls`, or any trace of both `raw_syscalls` events), in order of return. One that overlaps `--time` counts whole.
CREATE TABLE syscalls (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER NOT NULL REFERENCES threads, -- [thread] The caller.
	name TEXT NOT NULL, -- Such as `openat`; `syscall_N` if the name is not known.
	start_time INTEGER, -- [time] When it began, in ns.
	duration INTEGER, -- In ns; NULL if it was not seen to return.
	result INTEGER, -- What it returned: minus the error's number if it failed. NULL likewise.
	error TEXT, -- Such as `ENOENT`; NULL unless it failed.
	number INTEGER NOT NULL, -- The call's number in the caller's architecture.
	arg0 INTEGER, -- [hex] The first argument. Those that a call does not take are meaningless.
	arg1 INTEGER, -- [hex] The second.
	arg2 INTEGER, -- [hex] The third.
	arg3 INTEGER, -- [hex] The fourth.
	arg4 INTEGER, -- [hex] The fifth.
	arg5 INTEGER, -- [hex] The sixth.
	stack_id INTEGER REFERENCES stacks, -- Where it was made: a whole stack with `-g`.
	end_time INTEGER, -- [end] When it returned, or else until when it is known to have been under way, in ns.
	comm_id INTEGER REFERENCES comms, -- [comm] The caller's name at the start.
	cpu INTEGER, -- [cpu] Where it began.
	event_id INTEGER REFERENCES events -- [event] `syscalls`, or else the tracepoint of its entry.
);

-- Each call of a probed function (`--calls`), in order of entry. One that overlaps `--time` counts whole.
CREATE TABLE calls (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER NOT NULL REFERENCES threads, -- [thread] The caller.
	symbol_id INTEGER REFERENCES symbols, -- The function.
	call_time INTEGER, -- [time] When it was entered, in ns.
	return_time INTEGER, -- When it was left, in ns; NULL if it was not seen to, as when it threw.
	parent_id INTEGER REFERENCES calls, -- [parent] The innermost probed call around it.
	tail_call INTEGER NOT NULL, -- 1 if it ended by jumping to another function, whose time is not included.
	end_time INTEGER, -- [end] `return_time`, or else until when it is known to have been under way, in ns.
	comm_id INTEGER REFERENCES comms, -- [comm] The caller's name at the start.
	cpu INTEGER, -- [cpu] Where it was entered.
	event_id INTEGER REFERENCES events, -- [event] `calls`.
	sample_id INTEGER REFERENCES samples -- [sample] The sample that stands for it, and has its stack.
);
