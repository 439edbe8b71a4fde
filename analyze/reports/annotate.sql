WITH {whole},
{wanted},
-- Each line with every stack under it. UNION counts a stack once under recursion.
under (file, line, id) AS (
  SELECT file, line, stacks.id FROM stacks JOIN frames ON frames.id = frame_id
  WHERE coalesce(symbol_id, -dso_id, 0) IN wanted
  UNION
  SELECT file, line, stacks.id FROM under JOIN stacks ON parent_id = under.id),
lines AS (
  SELECT event_id, under.file, under.line, samples, period,
    coalesce(symbol_id, -dso_id, 0) IN wanted
    AND (frames.file, frames.line) IS (under.file, under.line) AS is_self
  FROM under JOIN stack_totals ON stack_id = under.id
  JOIN stacks ON stacks.id = under.id JOIN frames ON frames.id = frame_id)
SELECT whole.event, round(sum(lines.period) / one_percent, 4) AS total_percent,
  round(sum(lines.period * is_self) / one_percent, 4) AS self_percent,
  sum(lines.samples) AS total_samples, sum(lines.samples * is_self) AS self_samples,
  file, line
FROM lines JOIN events ON events.id = event_id JOIN whole ON whole.event = events.label
GROUP BY whole.id, file, line ORDER BY whole.id, file, line;

WITH {whole},
{wanted},
-- Its code includes what was inlined into it. A runtime's function has no instructions.
code AS (
  SELECT dso_id, address FROM frames
  WHERE coalesce(symbol_id, -dso_id, 0) IN wanted
    AND dso_id NOT IN (SELECT id FROM dsos WHERE kind = 'runtime') GROUP BY 1, 2),
hits AS (
  SELECT event_id, frame_id, sum(samples) AS samples, sum(period) AS period
  FROM stack_totals CROSS JOIN stacks ON stacks.id = stack_id
  WHERE frame_id IN (
    SELECT id FROM frames WHERE (dso_id, address) IN (SELECT dso_id, address FROM code))
  GROUP BY 1, 2)
SELECT whole.event,
  round(100.0 * sum(hits.period) / sum(sum(hits.period)) OVER (PARTITION BY whole.id), 4)
    AS share_percent,
  sum(hits.samples) AS samples, code.address AS file_offset, file, line,
  iif(inlined, {function_label}, NULL) AS inlined, dsos.path, dsos.build_id, code_offset
FROM hits CROSS JOIN frames ON frames.id = frame_id
CROSS JOIN code ON code.dso_id = frames.dso_id AND code.address = frames.address
JOIN dsos ON dsos.id = code.dso_id LEFT JOIN symbols ON symbols.id = frames.symbol_id
JOIN events ON events.id = event_id JOIN whole ON whole.event = events.label
GROUP BY whole.id, code.dso_id, code.address ORDER BY whole.id, code.dso_id, code.address;

WITH {wanted}
-- What each source file was compiled into.
SELECT DISTINCT file, dsos.path, dsos.build_id,
  (SELECT round(1e3 * 86400 * (julianday(min(started_at)) - 2440587.5)) FROM traces) AS recorded_ms
FROM frames JOIN dsos ON dsos.id = dso_id
WHERE coalesce(symbol_id, -dso_id, 0) IN wanted AND file NOT NULL ORDER BY 2, 3, 1;
