-- # Samples, tasks and code

-- The inputs that went into this database.
CREATE TABLE traces (
	id INTEGER PRIMARY KEY,
	path TEXT NOT NULL, -- The input's name as it was given.
	hostname TEXT, -- The recorded machine.
	arch TEXT, -- Its architecture, as `uname -m` has it.
	kernel TEXT, -- Its kernel, as `uname -r` has it.
	command TEXT, -- The recorder's command line, quoted for a shell.
	started_at TEXT, -- When recording began, in UTC, such as `2026-03-01T12:00:00.000Z`.
	complete INTEGER NOT NULL, -- 0 if the input was cut short or damaged, else 1.
	damage TEXT, -- What is missing; NULL if complete.
	recorder TEXT, -- The program that made the recording, with its version.
	cpu_count INTEGER, -- CPUs of the recorded machine.
	first_time INTEGER, -- Time of the first selected sample, in ns.
	last_time INTEGER, -- Time of the last selected sample, in ns.
	wall_offset INTEGER, -- Add it to a time to get ns since the Unix epoch.
	origin INTEGER, -- Time of the first sample or count, selected or not, in ns. `--time +N` counts from it.
	gaps INTEGER, -- How often records of names and mappings went missing.
	late_records INTEGER, -- Records that came after one with a later time.
	blind_time INTEGER, -- For how long records were being lost, in ns. No wait or call is followed through that time.
	recording_start INTEGER, -- When recording began, or else the time of the first record, in ns. `--time` cuts it to fit.
	recording_end INTEGER, -- Time of the last record, in ns, likewise.
	sampler TEXT, -- How xrec took the samples: `bpf` or `perf`, as for `--sampler`.
	saved_by TEXT, -- What made the flight recorder save it; NULL for any other trace.
	recording TEXT -- The same for all pieces, saves and copies of one run of xrec; NULL if the input has no such id.
);

-- What `xrec --label KEY=VALUE` said of each input. An input has each key once.
CREATE TABLE labels (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	key TEXT NOT NULL, -- What precedes the first `=`.
	value TEXT NOT NULL -- What follows it.
);

-- What was sampled or counted, in file order.
CREATE TABLE events (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- Its input.
	name TEXT NOT NULL, -- In perf's syntax, such as `cycles:u`.
	unit TEXT NOT NULL, -- What its periods count: `nanoseconds`, `events`, or the PMU's own unit.
	type INTEGER, -- `perf_event_attr.type`; NULL for an event derived from others.
	config INTEGER, -- `perf_event_attr.config`; NULL likewise.
	leader_id INTEGER REFERENCES events, -- Its group's leader, which names itself; NULL outside a group.
	group_name TEXT, -- Its group's name, if that has one.
	samples INTEGER NOT NULL, -- Its rows in `samples`.
	period INTEGER NOT NULL, -- The sum of their periods, in `unit`.
	frequency INTEGER, -- The samples a second that were asked for; NULL if a period was.
	label TEXT NOT NULL, -- What reports and views call it: its name, but `cycles` for both `cpu_core/cycles/` and `cpu_atom/cycles/`.
	kind TEXT NOT NULL, -- `sampled`; `waits` or `calls` if each sample stands for one; `helper` if it only serves to derive another.
	user_only INTEGER -- 1 if it leaves out the kernel, else 0; NULL if that is not known.
);

-- A reused pid is a new row; an exec is not.
CREATE TABLE processes (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- Its input.
	pid INTEGER, -- As the recorder's pid namespace saw it.
	parent_id INTEGER REFERENCES processes, -- What forked it; NULL if that was not seen.
	name TEXT, -- The last name of its main thread.
	start_time INTEGER, -- When it was forked, in ns; NULL if before the recording.
	end_time INTEGER -- When its last thread exited, in ns; NULL if after the recording.
);

-- A reused tid is a new row.
CREATE TABLE threads (
	id INTEGER PRIMARY KEY,
	process_id INTEGER NOT NULL REFERENCES processes, -- Its process.
	pid INTEGER, -- That process's pid.
	tid INTEGER NOT NULL, -- Equal to `pid` for the main thread.
	name TEXT NOT NULL, -- Its last name; `:TID` if it never had one.
	start_time INTEGER, -- When it was created, in ns; NULL if before the recording.
	end_time INTEGER, -- When it exited, in ns; NULL if after the recording.
	samples INTEGER NOT NULL -- Its rows in `samples`, of all events.
);

-- Each name that a thread had, and each cgroup that its samples found it in under that name.
CREATE TABLE comms (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER NOT NULL REFERENCES threads, -- The thread.
	comm TEXT NOT NULL, -- The name: `:TID` while unknown, and `swapper` for the idle task.
	time INTEGER, -- From when it held, in ns; NULL if from before the recording.
	exec INTEGER NOT NULL, -- 1 if it came from an exec, else 0.
	cgroup TEXT -- The cgroup's path (`xrec --all-cgroups`); NULL until a sample tells it.
);

-- Binaries, and whatever else code or data was mapped from.
CREATE TABLE dsos (
	id INTEGER PRIMARY KEY,
	path TEXT NOT NULL, -- As its process saw it, or such as `[kernel.kallsyms]`, `[vdso]` or `[python]`.
	name TEXT NOT NULL, -- The last part of the path; `[NAME]` for a kernel module.
	build_id TEXT, -- In lower-case hex.
	names TEXT, -- What it gave: `lines`, `functions`, `stripped`, `unreadable`, `another build` or `not found`; NULL if no stack passes through it.
	debug_error TEXT, -- Why symbols or debug information that it has could not be read; NULL if all that was needed could.
	kind TEXT NOT NULL -- `file`, `vdso`, `kernel`, `module`, `kernel code` (such as a BPF program), `jit`, `anonymous`, or `runtime` for all the functions of a language: `[python]` or `[java]`.
);

-- Mappings as they were made. A later one hides what it overlaps, and an exec ends them all. A forked process has rows for those it inherited if it was sampled before any exec, until a trace has 1,048,576 such rows.
CREATE TABLE maps (
	id INTEGER PRIMARY KEY,
	process_id INTEGER REFERENCES processes, -- NULL for the kernel.
	dso_id INTEGER NOT NULL REFERENCES dsos, -- What is mapped.
	start INTEGER NOT NULL, -- [hex] The first run-time address.
	size INTEGER NOT NULL, -- In bytes.
	file_offset INTEGER NOT NULL, -- [hex] Where `start` is in the file.
	time INTEGER -- When it was made or inherited, in ns; NULL if before the recording.
);

-- Functions that appear in a stack, inlined or not.
CREATE TABLE symbols (
	id INTEGER PRIMARY KEY,
	dso_id INTEGER REFERENCES dsos, -- Its binary; NULL for `[truncated]`.
	name TEXT NOT NULL, -- Demangled, without parameters, hash or a suffix such as `.cold`.
	linkage_name TEXT, -- The mangled name; NULL if it is the same.
	address INTEGER, -- [hex] Where it starts, as in `frames.address`; NULL if only seen inlined.
	size INTEGER, -- In bytes; NULL likewise, and 0 in a `runtime`.
	label TEXT -- What reports call it if its binary has another of that name, such as `f(int)` or `f@a.c`; else NULL.
);

-- A function at an address. An address in inlined code has a row for each function around it.
CREATE TABLE frames (
	id INTEGER PRIMARY KEY,
	dso_id INTEGER REFERENCES dsos, -- Its binary; NULL if nothing was mapped there.
	address INTEGER, -- [hex] An offset in a file, else a run-time address; in a `runtime`, only [a number for the line](format.md#frames-of-runtimes). A caller's is its return address less one. NULL for `[truncated]`.
	symbol_id INTEGER REFERENCES symbols, -- NULL if it has no name.
	file TEXT, -- The source file.
	line INTEGER, -- The line in it: of the address, or of the call to the inlined function below.
	inlined INTEGER NOT NULL, -- 1 if the function was inlined into its caller, else 0.
	code_offset INTEGER, -- Bytes from the start of the real function, or of its clone, to `address`; NULL if it has no name or is in a `runtime`.
	in_kernel INTEGER NOT NULL, -- 1 if it ran in a kernel, else 0.
	is_return INTEGER NOT NULL -- 1 if `address` is a return address less one, else 0.
);

-- All stacks as one prefix tree. A stack is named by its leaf. A parent's id may exceed its child's.
CREATE TABLE stacks (
	id INTEGER PRIMARY KEY,
	parent_id INTEGER REFERENCES stacks, -- The caller; NULL for the outermost frame.
	frame_id INTEGER NOT NULL REFERENCES frames, -- The frame.
	depth INTEGER NOT NULL -- 0 for the outermost frame.
);

-- Ids follow time within a trace, but for a wait or call whose end became known later.
CREATE TABLE samples (
	id INTEGER PRIMARY KEY,
	time INTEGER, -- In ns on the trace's clock.
	cpu INTEGER, -- Where it ran.
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	thread_id INTEGER REFERENCES threads, -- What ran.
	comm_id INTEGER REFERENCES comms, -- That thread's name at this moment.
	period INTEGER NOT NULL, -- How much of the event it stands for, in `events.unit`.
	ip INTEGER, -- [hex] The run-time address of the instruction; negative in the kernel. If the leaf is in a `runtime`, it is that frame's number.
	stack_id INTEGER REFERENCES stacks -- Its leaf, which is at `ip`.
);

-- # Totals

-- The samples that end at each stack.
CREATE TABLE stack_totals (
	id INTEGER PRIMARY KEY,
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	comm_id INTEGER REFERENCES comms, -- The thread and its name.
	stack_id INTEGER REFERENCES stacks, -- The leaf.
	samples INTEGER NOT NULL, -- How many.
	period INTEGER NOT NULL, -- The sum of their periods, in `events.unit`.
	stack_end INTEGER -- Why the stack ends where it does, as [format.md](format.md#call-chains) numbers the reasons.
);

-- The samples in and under each function. A binary's unnamed code counts as one function.
CREATE TABLE function_totals (
	id INTEGER PRIMARY KEY,
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	comm_id INTEGER REFERENCES comms, -- The thread and its name.
	dso_id INTEGER REFERENCES dsos, -- The function's binary.
	symbol_id INTEGER REFERENCES symbols, -- The function; NULL for unnamed code.
	self_samples INTEGER NOT NULL, -- Samples whose innermost frame it is.
	self_period INTEGER NOT NULL, -- The sum of their periods, in `events.unit`.
	total_samples INTEGER NOT NULL, -- Samples whose stack holds it, however many times.
	total_period INTEGER NOT NULL -- The sum of their periods.
);

-- The same over all threads, which is far fewer rows where there are many.
CREATE TABLE symbol_totals (
	id INTEGER PRIMARY KEY,
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	dso_id INTEGER REFERENCES dsos, -- The function's binary.
	symbol_id INTEGER REFERENCES symbols, -- The function; NULL for unnamed code.
	self_samples INTEGER NOT NULL, -- Samples whose innermost frame it is.
	self_period INTEGER NOT NULL, -- The sum of their periods, in `events.unit`.
	total_samples INTEGER NOT NULL, -- Samples whose stack holds it, however many times.
	total_period INTEGER NOT NULL, -- The sum of their periods.
	own_samples INTEGER, -- Samples whose innermost Python or Java frame it is, whatever native code ran beneath; NULL for native code.
	own_period INTEGER -- The sum of their periods.
);

-- The samples in and under each binary, over all threads.
CREATE TABLE dso_totals (
	id INTEGER PRIMARY KEY,
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	dso_id INTEGER REFERENCES dsos, -- The binary; NULL for code in none.
	self_samples INTEGER NOT NULL, -- Samples whose innermost frame is in it.
	self_period INTEGER NOT NULL, -- The sum of their periods, in `events.unit`.
	total_samples INTEGER NOT NULL, -- Samples whose stack holds it, however many times.
	total_period INTEGER NOT NULL -- The sum of their periods.
);

-- The samples in and under each line of a function, over all threads.
CREATE TABLE line_totals (
	id INTEGER PRIMARY KEY,
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	frame_id INTEGER REFERENCES frames, -- One of the frames with that function, file and line.
	self_samples INTEGER NOT NULL, -- Samples whose innermost frame is at it.
	self_period INTEGER NOT NULL, -- The sum of their periods, in `events.unit`.
	total_samples INTEGER NOT NULL, -- Samples whose stack holds it, however many times.
	total_period INTEGER NOT NULL, -- The sum of their periods.
	own_samples INTEGER, -- Samples whose innermost Python or Java frame is at it, whatever native code ran beneath; NULL for native code.
	own_period INTEGER -- The sum of their periods.
);

-- The samples on each CPU.
CREATE TABLE cpu_totals (
	id INTEGER PRIMARY KEY,
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	cpu INTEGER, -- NULL if it was not recorded.
	samples INTEGER NOT NULL, -- How many there were.
	period INTEGER NOT NULL -- The sum of their periods, in `events.unit`.
);

-- Stacks merged by function, over all threads. A parent's id is less than its child's.
CREATE TABLE call_tree (
	id INTEGER PRIMARY KEY,
	event_id INTEGER NOT NULL REFERENCES events, -- What was sampled.
	parent_id INTEGER REFERENCES call_tree, -- The caller; NULL for an outermost function.
	dso_id INTEGER REFERENCES dsos, -- The function's binary.
	symbol_id INTEGER REFERENCES symbols, -- The function; NULL for unnamed code.
	depth INTEGER NOT NULL, -- 0 for an outermost function.
	reentered INTEGER NOT NULL, -- 1 if the same function is among its callers, else 0.
	self_samples INTEGER NOT NULL, -- Samples that end here.
	self_period INTEGER NOT NULL, -- The sum of their periods, in `events.unit`.
	total_samples INTEGER NOT NULL, -- Samples that end here or below.
	total_period INTEGER NOT NULL -- The sum of their periods.
);

-- # How good the recording is

-- Why stacks end where they do.
CREATE TABLE stack_ends (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	reason TEXT NOT NULL, -- `root`, `joined to root` (beyond its copy, by reads that all agreed), `no user stack`, `as recorded` (the kernel's own chain, or none), or why unwinding stopped.
	truncated INTEGER NOT NULL, -- 1 if such a stack starts with `[truncated]`, else 0.
	dso_id INTEGER REFERENCES dsos, -- The binary of a truncated stack's outermost known frame.
	samples INTEGER NOT NULL -- How many.
);

-- The sums of `cpu_times` for the processes of each name.
CREATE TABLE program_times (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	name TEXT, -- NULL for the time of short processes, and the last moments of others.
	used INTEGER NOT NULL, -- In ns.
	sampled INTEGER NOT NULL, -- In ns.
	short_processes INTEGER NOT NULL -- How many ended before their time was read.
);

-- Records that the kernel or the recorder dropped, each counted once.
CREATE TABLE losses (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	time INTEGER, -- When the loss was reported, in ns.
	cpu INTEGER, -- Whose ring overflowed.
	count INTEGER NOT NULL -- How many.
);

-- The records that were read, selected or not.
CREATE TABLE record_counts (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	type TEXT NOT NULL, -- Such as `MMAP2` or `SAMPLE`; the number, for a type that has no name.
	count INTEGER NOT NULL -- How many.
);
