WITH {whole}
SELECT whole.event,
  round(100.0 * count(*) / sum(count(*)) OVER (PARTITION BY whole.id), 4)
    AS share_percent,
  count(*) AS branches, round(100 * avg(mispredicted), 4) AS mispredicted_percent,
  round(avg(nullif(cycles, 0)), 2) AS mean_cycles,
  coalesce(from_label, from_symbol, '[' || trim(from_dso, '[]') || ']', '[unknown]') AS from_symbol,
  coalesce(to_label, to_symbol, '[' || trim(to_dso, '[]') || ']', '[unknown]') AS to_symbol,
  {places}{key_columns}
FROM branches_view AS branch
JOIN samples ON samples.id = branch.sample_id
JOIN events ON events.id = samples.event_id
JOIN whole ON whole.event = events.label
GROUP BY whole.id, {key}{key_names}
ORDER BY whole.id, {order}, {key}{key_names};

-- {key_trace}
events.trace_id
-- {key_comm}
samples.comm_id

-- {places} if by = symbol
from_dso, to_dso
-- {key} if by = symbol
6, 7, 8, 9

-- {places} if by = line
from_file, from_line, to_file, to_line
-- {key} if by = line
6, 7, 8, 9, 10, 11

-- {places} if by = address
from_ip AS from_address, to_ip AS to_address, branch.type
-- {key} if by = address
6, 7, 8, 9, 10

-- {order} if sort = mispredicted
sum(mispredicted) DESC, 3 DESC
-- {order} if sort = taken
3 DESC
