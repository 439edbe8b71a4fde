-- What a comparison reads of each input besides its call tree.

-- {events}
SELECT label AS name, unit, kind, max(user_only) AND kind = 'sampled' AS user_only,
  sum(samples) AS samples, sum(period) AS period
FROM events WHERE kind != 'helper' GROUP BY label ORDER BY min(id)

-- {cpu_time}
SELECT sum(used) AS used, sum(sampled) AS sampled FROM program_times
