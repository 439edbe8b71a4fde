-- # Further fields of samples

-- Branch stacks (`-b`): the branches taken just before a sample.
CREATE TABLE branches (
	id INTEGER PRIMARY KEY,
	sample_id INTEGER NOT NULL REFERENCES samples, -- [sample] The sample.
	position INTEGER NOT NULL, -- 0 for the latest branch.
	from_ip INTEGER NOT NULL, -- [hex] The run-time address of the branch.
	to_ip INTEGER NOT NULL, -- [hex] That of its target.
	from_stack_id INTEGER REFERENCES stacks, -- Names `from_ip`: its frame is the innermost function there.
	to_stack_id INTEGER REFERENCES stacks, -- Names `to_ip` likewise.
	mispredicted INTEGER, -- 1 or 0; NULL if the CPU does not tell.
	cycles INTEGER, -- Since the branch before it.
	type TEXT, -- Such as `conditional`, `call`, `indirect call` or `return`.
	in_transaction INTEGER NOT NULL, -- 1 inside a hardware transaction, else 0.
	aborted INTEGER NOT NULL, -- 1 if it is a transaction's abort, else 0.
	speculation TEXT, -- `wrong path`, `not speculative` or `correct path`.
	privilege TEXT, -- Of the target: `user`, `kernel` or `hypervisor`.
	counters INTEGER -- [hex] The packed counts of the group's events at this branch.
);

-- Data addresses, weights and data sources (`-d`, `-W`, `--phys-data`, `--data-page-size`). Where several words apply, they are joined by `, `.
CREATE TABLE memory_accesses (
	id INTEGER PRIMARY KEY,
	sample_id INTEGER NOT NULL REFERENCES samples, -- [sample] The sample.
	address INTEGER, -- [hex] The run-time address of the data; NULL if the event gave none.
	mapping TEXT, -- What was mapped there: a file's path, or such as `[heap]`, `[stack]` or `//anon`.
	mapping_start INTEGER, -- [hex] Where that mapping began.
	physical_address INTEGER, -- [hex] Of the data.
	page_size INTEGER, -- Of the data's page, in bytes.
	weight INTEGER, -- The cost of the access, usually its latency in cycles.
	weight2 INTEGER, -- A second cost, usually the instruction's latency in cycles.
	weight3 INTEGER, -- A third, such as the cycles until it retired.
	data_src INTEGER, -- [hex] The kernel's `perf_mem_data_src`, which the next columns spell out.
	operation TEXT, -- `load`, `store`, `prefetch` or `execute`.
	level TEXT, -- Where the data was looked for, such as `L1`, `LFB`, `L3`, `RAM` or `remote RAM`.
	hit INTEGER, -- 1 if it was found there, 0 if it was not.
	hops TEXT, -- How far away that is: `core`, `node`, `socket` or `board`.
	snoop TEXT, -- `none`, `hit`, `miss`, `hit modified`, `forward` or `peer`.
	tlb TEXT, -- Such as `L1 hit`, `L1 or L2 hit`, `L2 miss, walker` or `fault`.
	locked INTEGER, -- 1 for a locked access, else 0.
	blocked TEXT -- What kept a load from being forwarded: `data` or `address`.
);

-- Sampled registers (`--user-regs`, `--intr-regs`), but for those that came with a stack copy.
CREATE TABLE registers (
	id INTEGER PRIMARY KEY,
	sample_id INTEGER NOT NULL REFERENCES samples, -- [sample] The sample.
	context TEXT NOT NULL, -- `user` as user code last had it, or `interrupt` as at the event itself.
	name TEXT NOT NULL, -- As perf spells it in lower case, such as `ax`, `sp` or `x29`; the bit's number if it has no name.
	value INTEGER NOT NULL -- [hex] What it held.
);

-- The user registers that came with a stack copy. A row for each would be most of a database.
CREATE TABLE stack_registers (
	id INTEGER PRIMARY KEY,
	sample_id INTEGER NOT NULL REFERENCES samples, -- [sample] The sample.
	registers TEXT NOT NULL -- [json] A JSON object of hex strings, as in `json_extract(registers, '$.sp')`.
);

-- The rarer fields, for the samples of events that record any of them.
CREATE TABLE sample_details (
	id INTEGER PRIMARY KEY,
	sample_id INTEGER NOT NULL REFERENCES samples, -- [sample] The sample.
	cgroup INTEGER, -- The kernel's id of the thread's cgroup, as in `cgroups.cgroup`.
	cgroup_path TEXT, -- That cgroup's path.
	code_page_size INTEGER, -- Of the instruction's page, in bytes.
	transaction_bits INTEGER, -- [hex] Why a hardware transaction ended, which the next two columns spell out.
	transaction_flags TEXT, -- In words, such as `transaction, synchronous, conflict`.
	abort_code INTEGER, -- What the program gave when it aborted that transaction.
	branch_index INTEGER, -- The hardware's index of the latest branch.
	stream_id INTEGER, -- The kernel's id of the inherited copy of the event.
	stack_copy_size INTEGER -- Bytes of user stack that were copied. The bytes stay in the trace.
);

-- Bytes that samples carry and that no other table decodes.
CREATE TABLE sample_payloads (
	id INTEGER PRIMARY KEY,
	sample_id INTEGER NOT NULL REFERENCES samples, -- [sample] The sample.
	kind TEXT NOT NULL, -- `raw`, or `aux` for a piece of hardware trace.
	bytes BLOB NOT NULL -- As recorded.
);

-- Every branch, with the innermost function at either end. The labels are those of `symbols`.
CREATE VIEW branches_view (id, sample_id, position, from_ip, from_symbol, from_dso, from_file, from_line, to_ip, to_symbol, to_dso, to_file, to_line, mispredicted, cycles, type, from_label, to_label) AS
SELECT branches.id, sample_id, position,
	from_ip, from_symbol.name, from_dso.name, from_frame.file, from_frame.line,
	to_ip, to_symbol.name, to_dso.name, to_frame.file, to_frame.line,
	mispredicted, cycles, type, from_symbol.label, to_symbol.label
FROM branches
LEFT JOIN stacks AS from_stack ON from_stack.id = from_stack_id
LEFT JOIN frames AS from_frame ON from_frame.id = from_stack.frame_id
LEFT JOIN symbols AS from_symbol ON from_symbol.id = from_frame.symbol_id
LEFT JOIN dsos AS from_dso ON from_dso.id = from_frame.dso_id
LEFT JOIN stacks AS to_stack ON to_stack.id = to_stack_id
LEFT JOIN frames AS to_frame ON to_frame.id = to_stack.frame_id
LEFT JOIN symbols AS to_symbol ON to_symbol.id = to_frame.symbol_id
LEFT JOIN dsos AS to_dso ON to_dso.id = to_frame.dso_id;

-- # Other records

-- A thread went onto a CPU or off it (`--switch-events`).
CREATE TABLE context_switches (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads, -- [thread] The thread.
	out INTEGER NOT NULL, -- 1 if it left the CPU, 0 if it came onto it.
	preempted INTEGER NOT NULL, -- 1 if it left though it could still run, else 0.
	other_pid INTEGER, -- The process that came after it or went before it; NULL unless whole CPUs were recorded.
	other_tid INTEGER -- That process's thread.
);

-- The kernel stopped an event that fired too often, or let it go on.
CREATE TABLE throttles (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads, -- [thread] What was running.
	throttled INTEGER NOT NULL, -- 1 if it was stopped, 0 if it goes on.
	event_id INTEGER REFERENCES events, -- [event] The event.
	stream_id INTEGER NOT NULL -- The kernel's id of the inherited copy of the event.
);

-- Running totals of counters, as samples (`:S`) and READ records (`-s`) carry them.
CREATE TABLE read_values (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads, -- [thread] The thread.
	sample_id INTEGER REFERENCES samples, -- [sample] The sample whose period is how far the counter moved; NULL for a READ record.
	event_id INTEGER REFERENCES events, -- [event] What was counted.
	value INTEGER NOT NULL, -- The count so far, unscaled, of one CPU or one thread.
	enabled_ns INTEGER, -- How long the event has been enabled.
	running_ns INTEGER, -- How long it has been counting.
	lost INTEGER -- Its samples lost so far.
);

-- The namespaces that a thread is in from this time on (`--namespaces`), one row for each.
CREATE TABLE namespaces (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads, -- [thread] The thread.
	kind TEXT NOT NULL, -- `net`, `uts`, `ipc`, `pid`, `user`, `mnt` or `cgroup`; a number for a newer kind.
	device INTEGER NOT NULL, -- With `inode`, the namespace's identity.
	inode INTEGER NOT NULL -- As the links in /proc/PID/ns show it.
);

-- Cgroups that existed or were made (`--all-cgroups`). No selection leaves any out.
CREATE TABLE cgroups (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	time INTEGER, -- In ns.
	cpu INTEGER, -- Where it happened.
	thread_id INTEGER REFERENCES threads, -- What was running.
	cgroup INTEGER NOT NULL, -- The kernel's id for it.
	path TEXT NOT NULL -- From the root of the hierarchy.
);

-- Code that the kernel made or dropped at run time. No selection leaves any out.
CREATE TABLE ksymbols (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	time INTEGER, -- In ns.
	cpu INTEGER, -- Where it happened.
	thread_id INTEGER REFERENCES threads, -- What was running.
	address INTEGER NOT NULL, -- [hex] Where it starts.
	size INTEGER NOT NULL, -- In bytes.
	kind TEXT NOT NULL, -- `bpf`, `out of line` or `unknown`.
	unregistered INTEGER NOT NULL, -- 1 if it was dropped, 0 if it was made.
	name TEXT NOT NULL -- Its symbol.
);

-- BPF programs that were loaded or unloaded. No selection leaves any out.
CREATE TABLE bpf_events (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	time INTEGER, -- In ns.
	cpu INTEGER, -- Where it happened.
	thread_id INTEGER REFERENCES threads, -- What was running.
	kind TEXT NOT NULL, -- `load`, `unload` or `unknown`.
	flags INTEGER NOT NULL, -- As recorded; none is defined yet.
	program INTEGER NOT NULL, -- The kernel's id for the program.
	tag BLOB NOT NULL -- The hash of its instructions, which its symbol's name also holds.
);

-- Changes that the kernel made to its own code. No selection leaves any out.
CREATE TABLE text_pokes (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	time INTEGER, -- In ns.
	cpu INTEGER, -- Where it happened.
	thread_id INTEGER REFERENCES threads, -- What was running.
	address INTEGER NOT NULL, -- [hex] Where.
	old_bytes BLOB NOT NULL, -- What was there.
	new_bytes BLOB NOT NULL -- What took its place.
);

-- Hardware tracing began for a thread.
CREATE TABLE itrace_starts (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads -- [thread] The thread.
);

-- Hardware trace, such as Intel PT or Arm ETM, arrived in an AUX ring.
CREATE TABLE aux_updates (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads, -- [thread] What was running.
	ring_offset INTEGER NOT NULL, -- Where it starts, in bytes since the ring's first.
	size INTEGER NOT NULL, -- In bytes.
	truncated INTEGER NOT NULL, -- 1 if the ring was too full for all of it, else 0.
	overwritten INTEGER NOT NULL, -- 1 if it is a snapshot of a ring that overwrites itself, else 0.
	partial INTEGER NOT NULL, -- 1 if it has gaps, else 0.
	collided INTEGER NOT NULL, -- 1 if a sample collided with another, else 0.
	format INTEGER NOT NULL -- The PMU's own number for the trace's format.
);

-- The ids by which hardware trace refers to events or CPUs.
CREATE TABLE aux_hardware_ids (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads, -- [thread] What was running.
	event_id INTEGER REFERENCES events, -- [event] The event.
	hardware_id INTEGER NOT NULL -- [hex] Its meaning is the PMU's own.
);

-- The hardware trace itself, not decoded. A piece spans times and threads, so no selection leaves any out.
CREATE TABLE aux_payloads (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- The input.
	time INTEGER, -- In ns.
	cpu INTEGER, -- Where it happened.
	thread_id INTEGER REFERENCES threads, -- The traced thread; NULL if a whole CPU was traced.
	ring_offset INTEGER NOT NULL, -- Where it starts, as in `aux_updates`.
	reference INTEGER NOT NULL, -- [hex] The recorder's mark for it, usually a reading of the CPU's clock.
	ring INTEGER NOT NULL, -- Which of the recorder's AUX rings it came from.
	bytes BLOB NOT NULL -- As recorded.
);

-- Kernel records of types that are newer than this program, or too short for their type.
CREATE TABLE unknown_records (
	id INTEGER PRIMARY KEY,
	trace_id INTEGER NOT NULL REFERENCES traces, -- [trace] The input.
	time INTEGER, -- [time] In ns.
	cpu INTEGER, -- [cpu] Where it happened.
	thread_id INTEGER REFERENCES threads, -- [thread] What was running.
	type INTEGER NOT NULL, -- The number in its header.
	misc INTEGER NOT NULL, -- [hex] The flags in its header.
	bytes BLOB NOT NULL -- Its body, in the recorded machine's byte order.
);
