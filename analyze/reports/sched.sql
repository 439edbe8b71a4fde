SELECT running AS running_ns, runnable AS runnable_ns, blocked AS blocked_ns,
  blocks, preemptions, longest_runnable AS longest_delay_ns, threads.pid, tid, threads.name AS comm,
  hostname AS host
FROM thread_times JOIN threads ON threads.id = thread_id
JOIN processes ON processes.id = process_id JOIN traces ON traces.id = trace_id
ORDER BY running + runnable DESC, blocked DESC, threads.pid, tid, threads.start_time, comm, blocks, host;
