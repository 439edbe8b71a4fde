SELECT running AS running_ns, runnable AS runnable_ns, blocked AS blocked_ns,
  blocks, preemptions, longest_runnable AS longest_delay_ns, pid, tid, name AS comm
FROM thread_times JOIN threads ON threads.id = thread_id
ORDER BY running + runnable DESC, blocked DESC, pid, tid, start_time, comm, blocks;
