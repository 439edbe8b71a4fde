-- A statement for each part of the report, in the order of `enum part` in info.c.
WITH {accounts}
SELECT path, command, recorder, sampler, saved_by, started_at, recording_end - recording_start AS duration_ns,
  hostname, arch, kernel, cpu_count,
  (SELECT count(*) FROM processes WHERE trace_id = traces.id) AS processes,
  (SELECT count(*) FROM threads JOIN processes ON processes.id = process_id
    WHERE trace_id = traces.id) AS threads,
  (SELECT coalesce(sum(samples), 0) FROM events WHERE trace_id = traces.id) AS samples,
  (SELECT used FROM accounts WHERE trace_id = traces.id) AS cpu_time_ns,
  (SELECT unsampled FROM accounts WHERE trace_id = traces.id) AS unsampled_ns,
  (SELECT iif(max(user_only), 'user space only', NULL) FROM events
    WHERE trace_id = traces.id AND kind = 'sampled' AND (samples OR frequency)) AS scope,
  (SELECT coalesce(sum(count), 0) FROM losses WHERE trace_id = traces.id) AS lost,
  (SELECT coalesce(sum(count), 0) FROM record_counts
    WHERE trace_id = traces.id AND type = 'THROTTLE') AS throttles,
  gaps, late_records, complete, damage,
  (SELECT group_concat(key || '=' || value, ', ') FROM labels WHERE trace_id = traces.id) AS labels
FROM traces;

SELECT events.label AS event, sum(events.samples) AS samples, sum(events.period) AS period,
  events.unit, leader.label AS group_leader
FROM events LEFT JOIN events AS leader ON leader.id = events.leader_id
-- Not the dummy event, nor those from which others are derived.
WHERE events.samples
  OR (events.type, events.config) IS NOT (1, 9) AND events.kind != 'helper'
GROUP BY events.label ORDER BY min(events.id);

SELECT * FROM (
  SELECT
    round(100 * total(samples * (NOT truncated AND reason != 'as recorded')) / sum(samples), 4)
      AS whole_stacks_percent,
    round(100 * total(samples * truncated) / sum(samples), 4) AS truncated_stacks_percent,
    round(100 * (total(samples * (reason = 'as recorded')) - absent) / sum(samples), 4)
      AS unchecked_stacks_percent,
    round(100 * absent / sum(samples), 4) AS absent_stacks_percent
  FROM stack_ends, (SELECT total(samples) AS absent FROM stack_totals WHERE stack_id IS NULL AND stack_end = 0)), (
  SELECT
    round(100 * total(total_samples * (symbol_id NOT NULL)) / sum(total_samples), 4)
      AS named_frames_percent,
    round(100 * total(self_samples * (symbol_id NOT NULL)) / sum(self_samples), 4)
      AS named_samples_percent
  FROM {real_frames});

WITH {runtime_advice}
SELECT round(100.0 * sum(samples) / (SELECT sum(samples) FROM stack_ends), 4) AS stacks_percent,
  sum(samples) AS samples, reason AS cause, coalesce(dsos.path, '[unknown]') AS binary,
  CASE reason
    WHEN 'end of stack copy' THEN 'copy more, as with xrec --call-graph dwarf,65528'
      || coalesce(', or ' || iif(advised_id, for_stacks, 'build with -fno-omit-frame-pointer'), '')
    WHEN 'stack page not present' THEN 'the kernel cannot copy a new, untouched or swapped-out page: '
      || coalesce(iif(advised_id, for_stacks, 'build with -fno-omit-frame-pointer') || ', or ', '')
      || 'sample minor-faults in place of page-faults'
    WHEN 'shortened under load' THEN 'sample less often, with xrec -F'
    WHEN 'unmapped address' THEN 'the stack was damaged, or a mapping record was lost: try a larger xrec -m'
    WHEN 'binary not found' THEN 'read the trace where the binary is, or point --symfs at a copy of its root'
    WHEN 'no unwind rule' THEN iif(dsos.kind = 'runtime', 'the JVM had ended or freed the code, or was changing the frame', iif(advised_id,
      coalesce(for_stacks, 'the runtime must keep frame pointers in the code that it generates'),
      'build with -fasynchronous-unwind-tables or -fno-omit-frame-pointer'))
    WHEN 'unusable unwind rule' THEN 'assembly code needs correct .cfi directives'
    WHEN 'depth limit' THEN 'raise FRAMES in --call-graph fp,FRAMES or the sysctl kernel.perf_event_max_stack, or use --call-graph dwarf'
    WHEN 'unsupported architecture' THEN 'record with --call-graph fp'
  END AS remedy
FROM stack_ends LEFT JOIN dsos ON dsos.id = dso_id LEFT JOIN advice ON advised_id = dso_id
WHERE truncated GROUP BY reason, dso_id ORDER BY 2 DESC, 3, 4;

WITH {runtime_advice}
SELECT round(100.0 * sum(total_samples) / (SELECT sum(total_samples) FROM {real_frames}), 4)
    AS frames_percent,
  sum(total_samples) AS frames,
  CASE WHEN dso_id IS NULL THEN 'unmapped'
    WHEN dsos.path = '[jit]' THEN 'JIT code'
    WHEN dsos.kind = 'runtime' THEN 'not read'
    WHEN dsos.path LIKE '[kernel%' AND names NOT IN ('functions', 'lines') THEN 'kernel ' || names
    WHEN names IN ('functions', 'lines') THEN 'outside any symbol' ELSE names END AS cause,
  coalesce(dsos.path, '[unknown]') AS binary,
  CASE WHEN dso_id IS NULL THEN 'frame pointers led astray, or a mapping record was lost: record with --call-graph dwarf'
    WHEN dsos.path = '[jit]'
      THEN coalesce((SELECT for_names FROM advice WHERE advised_id = dso_id),
        'have the runtime write a perf map or a jitdump')
    WHEN dsos.kind = 'runtime' THEN 'xrec names these from the live process, unless the code is gone by then; perf.data keeps no names'
    WHEN names IN ('functions', 'lines') THEN 'assembly code needs .type and .size; frame pointers may also lead astray'
    WHEN dsos.path LIKE '[kernel%' THEN 'read the trace as root on the recorded kernel, or give its vmlinux with --debug-dir'
    WHEN names = 'stripped' THEN 'install its debug package, or give --debug-dir DIR or --debuginfod'
    WHEN names = 'unreadable' THEN 'read the trace as a user who may read the file, and check that it is sound'
    ELSE 'point --symfs or --debug-dir at the build that was recorded'
  END AS remedy
FROM call_tree LEFT JOIN dsos ON dsos.id = dso_id
WHERE symbol_id IS NULL GROUP BY dso_id ORDER BY 2 DESC, 4;

SELECT path AS binary, debug_error AS cause,
  (SELECT count(DISTINCT address) FROM frames WHERE dso_id = dsos.id AND line IS NULL)
    AS addresses_without_line
FROM dsos WHERE debug_error NOT NULL ORDER BY 3 DESC, 1;

-- {real_frames}
-- A node of the call tree is a frame of each sample under it. [truncated] is no frame.
call_tree WHERE symbol_id IS NULL OR dso_id IS NOT NULL

-- {runtime_advice}
-- A runtime is known by a file that it maps. Its advice is for that file and for generated code.
-- xrec reads Python's frames itself, and code that is generated in such a process is a library's.
runtimes(file_pattern, for_names, for_stacks) AS (VALUES
  ('beam*.smp', 'run erl +JPperf true', 'run erl +JPperf true'),
  ('libjvm.so', 'record HotSpot 17 or 21 or 25 with xrec''s defaults; otherwise run java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit',
    'run java -XX:+PreserveFramePointer if xrec does not read this JVM''s frames'),
  ('libcoreclr.so', 'set DOTNET_PerfMapEnabled=1', NULL),
  ('node', 'run node --perf-basic-prof', NULL),
  ('libnode.so*', 'run node --perf-basic-prof', NULL),
  ('php*', 'run php -d opcache.jit_debug=0x10', NULL),
  ('libphp*', 'run php -d opcache.jit_debug=0x10', NULL),
  ('*luajit*', 'build LuaJIT with -DLUAJIT_USE_PERFTOOLS', NULL),
  ('python3*', NULL, 'use a Python that was built with frame pointers'),
  ('libpython3*', NULL, 'use a Python that was built with frame pointers')),
runtime_files AS MATERIALIZED (
  SELECT id, for_names, for_stacks FROM dsos JOIN runtimes ON name GLOB file_pattern),
advice(advised_id, for_names, for_stacks) AS MATERIALIZED (
  SELECT id, for_names, for_stacks FROM runtime_files
  UNION ALL
  SELECT jit.id, replace(group_concat(DISTINCT for_names), ',', ', or '),
    replace(group_concat(DISTINCT for_stacks), ',', ', or ')
  FROM dsos AS jit LEFT JOIN runtime_files ON runtime_files.id IN (
    SELECT dso_id FROM maps WHERE process_id IN (
      SELECT process_id FROM maps WHERE dso_id IN (SELECT id FROM dsos WHERE path = '[jit]')))
  WHERE jit.path = '[jit]' GROUP BY jit.id)
