WITH {whole},
t AS ({totals})
SELECT whole.event,
  {sums},
  {key} AS key,
  {names}{own_sums}
FROM {tables}
JOIN events ON events.id = t.event_id
JOIN whole ON whole.event = events.label
GROUP BY whole.id, key
ORDER BY whole.id, {own_order}{order}, {ties};

-- {sums} if callees = known
round(sum(t.self_period) / one_percent, 4) AS self_percent,
  round(sum(t.total_period) / one_percent, 4) AS total_percent,
  sum(t.self_samples) AS self_samples, sum(t.self_period) AS self_period,
  sum(t.total_samples) AS total_samples, sum(t.total_period) AS total_period
-- {sums}
round(sum(t.period) / one_percent, 4) AS self_percent,
  sum(t.samples) AS self_samples, sum(t.period) AS self_period

-- {own_sums} if by = symbol line
-- They are NULL for native code.
,
  round(sum(t.own_period) / one_percent, 4) AS own_percent,
  sum(t.own_samples) AS own_samples, sum(t.own_period) AS own_period
-- {own_sums}

-- {own_order} if by = symbol line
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
-- {ties} if by = comm core
key

-- {totals} if by = symbol
SELECT * FROM symbol_totals
-- {totals} if by = dso
SELECT * FROM dso_totals
-- {totals} if by = line
SELECT line_totals.*, dso_id, symbol_id, file, line
  FROM line_totals LEFT JOIN frames ON frames.id = frame_id
-- {totals} if by = comm thread process
SELECT event_id, comm_id, sum(samples) AS samples, sum(period) AS period
  FROM stack_totals GROUP BY comm_id, event_id
-- {totals} if by = cpu core
SELECT * FROM cpu_totals

-- {tables} if by = symbol line
t
LEFT JOIN symbols ON symbols.id = t.symbol_id
LEFT JOIN dsos ON dsos.id = t.dso_id
-- {tables} if by = dso
t
LEFT JOIN dsos ON dsos.id = t.dso_id
-- {tables} if by = comm thread
{with_threads}
-- {tables} if by = process
{with_threads}
LEFT JOIN processes ON processes.id = threads.process_id
-- {tables} if by = cpu core
t

-- {with_threads}
t
LEFT JOIN comms ON comms.id = t.comm_id
LEFT JOIN threads ON threads.id = comms.thread_id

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
printf('%d:%d:%d:%s', t.dso_id, t.symbol_id, t.line, t.file)
-- {names} if by = line
t.file, t.line, {function_label} AS symbol

-- {key} if by = comm
comms.comm
-- {names} if by = comm
comms.comm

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
events.name
-- {names} if by = core
events.name AS core
