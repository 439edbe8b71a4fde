-- Each row has a time, a rank among rows of equal time, an id and a line.
SELECT start_time, 0, id, printf('FORK pid=%d tid=%d', pid, tid) FROM threads
WHERE start_time IS NOT NULL
UNION ALL SELECT time, 1, comms.id,
  printf('COMM pid=%d tid=%d comm=%s exec=%d', pid, tid, comm, exec)
FROM comms JOIN threads ON threads.id = thread_id WHERE cgroup IS NULL
UNION ALL SELECT time, 2, maps.id, printf(
  'MMAP%s start=0x%x size=0x%x file_offset=0x%x path=%s',
  ' pid=' || pid, start, size, file_offset, path)
FROM maps JOIN dsos ON dsos.id = dso_id LEFT JOIN processes ON processes.id = process_id
UNION ALL SELECT time, 4, id, printf('SAMPLE%s%s%s event=%s%s period=%d%s%s%s',
  ' cpu=' || cpu, ' pid=' || pid, ' tid=' || tid, event,
  iif(ip IS NULL, '', printf(' ip=0x%x', ip)), period,
  ' symbol=' || symbol, ' dso=' || dso, ' stack_id=' || stack_id)
FROM samples_view
UNION ALL SELECT time, 4, id, printf('LOST%s count=%d', ' cpu=' || cpu, count) FROM losses
UNION ALL SELECT end_time, 5, id, printf('EXIT pid=%d tid=%d', pid, tid) FROM threads
WHERE end_time IS NOT NULL
{side_tables}
ORDER BY 1, 2, 3 LIMIT {limit};

-- {side_table}
UNION ALL SELECT time, 3, own.id,
  printf('{label}%s%s%s', ' cpu=' || cpu, ' pid=' || pid, ' tid=' || tid) {fields}
FROM {table} AS own LEFT JOIN threads ON threads.id = thread_id

-- {field}
|| CASE typeof(own."{column}") WHEN 'null' THEN ''
  WHEN 'blob' THEN ' {column}=' || lower(hex(substr(own."{column}", 1, 64)))
  ELSE printf(' {column}={format}', own."{column}") END
