WITH {whole},
t AS ({totals})
SELECT whole.event,
  {sums},
  {all_keys} AS key,
  {all_names}{own_sums}
FROM t
JOIN events ON events.id = t.event_id
JOIN whole ON whole.event = events.label
{joins}
GROUP BY whole.id, key
ORDER BY whole.id, {own_order}{order}, {all_ties};

-- {sums} if callees = known
round(sum(t.self_period) / one_percent, 4) AS self_percent,
  round(sum(t.total_period) / one_percent, 4) AS total_percent,
  sum(t.self_samples) AS self_samples, sum(t.self_period) AS self_period,
  sum(t.total_samples) AS total_samples, sum(t.total_period) AS total_period
-- {sums}
round(sum(t.period) / one_percent, 4) AS self_percent,
  sum(t.samples) AS self_samples, sum(t.period) AS self_period

-- {own_sums} if own = known
-- They are NULL for native code.
,
  round(sum(t.own_period) / one_percent, 4) AS own_percent,
  sum(t.own_samples) AS own_samples, sum(t.own_period) AS own_period
-- {own_sums}

-- {own_order} if own = known
-- A language's functions lead, unless they are in under a tenth of the event.
(sum(t.own_period) IS NULL) = (total(sum(t.own_period)) OVER (PARTITION BY whole.id) >= 10 * one_percent),
  {own_key}
-- {own_order}

-- {own_key} if sort = self
own_period DESC,
-- {own_key}

-- {order} if callees = unknown
self_period DESC
-- {order} if sort = total
total_period DESC, self_period DESC
-- {order} if sort = self
self_period DESC, total_period DESC

-- {ties} if by = symbol
-- Keys are made of row ids, which depend on the route that the data took.
symbol, dso, dsos.path, dsos.build_id
-- {ties} if by = dso
dso, dsos.path, dsos.build_id
-- {ties} if by = line
t.file, t.line, symbol, dsos.path, dsos.build_id
-- {ties} if by = thread
threads.pid, threads.tid, threads.name, threads.start_time
-- {ties} if by = process
processes.pid, processes.name, processes.start_time
-- {ties} if by = cpu
t.cpu
-- {ties} if by = comm
comms.comm
-- {ties} if by = core
events.name
-- {ties} if by = host
traces.hostname
-- {ties} if by = cgroup
comms.cgroup
-- {ties} if by = label:KEY
{label_table}.value

-- {totals} if source = symbols
SELECT * FROM symbol_totals
-- {totals} if source = functions
SELECT * FROM function_totals
-- {totals} if source = dsos
SELECT * FROM dso_totals
-- {totals} if source = lines
SELECT line_totals.*, dso_id, symbol_id, file, line
  FROM line_totals LEFT JOIN frames ON frames.id = frame_id
-- {totals} if source = comms
SELECT event_id, comm_id, sum(samples) AS samples, sum(period) AS period
  FROM stack_totals GROUP BY comm_id, event_id
-- {totals} if source = cpus
SELECT * FROM cpu_totals
-- {totals} if source = events
SELECT id AS event_id, samples, period FROM events WHERE samples
-- {totals} if source = stacks
SELECT event_id, comm_id, samples, period, dso_id, symbol_id, file, line
  FROM stack_totals {leaf_tables}
-- {totals} if source = samples
SELECT event_id, comm_id, cpu, samples, period, dso_id, symbol_id, file, line
  FROM (SELECT event_id, comm_id, cpu, stack_id, count(*) AS samples, sum(period) AS period
    FROM samples GROUP BY 1, 2, 3, 4)
  {leaf_tables}

-- {leaf_tables}
LEFT JOIN stacks ON stacks.id = stack_id LEFT JOIN frames ON frames.id = frame_id

-- {dso_tables}
LEFT JOIN dsos ON dsos.id = t.dso_id
-- {symbol_tables}
LEFT JOIN symbols ON symbols.id = t.symbol_id
{dso_tables}
-- {thread_tables}
LEFT JOIN comms ON comms.id = t.comm_id
LEFT JOIN threads ON threads.id = comms.thread_id
-- {process_tables}
{thread_tables}
LEFT JOIN processes ON processes.id = threads.process_id
-- {trace_tables} if by = host
LEFT JOIN traces ON traces.id = events.trace_id
-- {trace_tables} if by = label:KEY
LEFT JOIN (SELECT trace_id, value FROM labels WHERE key = {label}) AS {label_table}
  ON {label_table}.trace_id = events.trace_id

-- {key} if by = symbol
-- A key tells rows apart, and the names say what a row is.
printf('%d:%d', t.dso_id, t.symbol_id)
-- {names} if by = symbol
{function_label} AS symbol, dsos.name AS dso

-- {key} if by = dso
printf('%d', t.dso_id)
-- {names} if by = dso
coalesce(dsos.name, '[unknown]') AS dso

-- {key} if by = line
printf('%d:%d:%d:%Q', t.dso_id, t.symbol_id, t.line, t.file)
-- {names} if by = line
t.file, t.line, {function_label} AS symbol

-- {key} if by = comm
quote(comms.comm)
-- {names} if by = comm
comms.comm AS {comm_column}

-- {key} if by = thread
printf('%d', threads.id)
-- {names} if by = thread
threads.pid, threads.tid, threads.name AS comm

-- {key} if by = process
printf('%d', processes.id)
-- {names} if by = process
processes.pid, processes.name AS comm

-- {key} if by = cpu
printf('%s', t.cpu)
-- {names} if by = cpu
t.cpu

-- {key} if by = core
quote(events.name)
-- {names} if by = core
events.name AS core

-- {key} if by = host
quote(traces.hostname)
-- {names} if by = host
traces.hostname AS host

-- {key} if by = cgroup
quote(comms.cgroup)
-- {names} if by = cgroup
comms.cgroup

-- {key} if by = label:KEY
quote({label_table}.value)
-- {names} if by = label:KEY
{label_table}.value AS {label_column}
