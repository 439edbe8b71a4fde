xrec(1)

# NAME

xrec - record what a program does, with whole stacks and their names

# SYNOPSIS

*xrec* [_OPTIONS_] [--] [_COMMAND_...]

# DESCRIPTION

*xrec* samples a command with all its threads and children, running processes, or the whole
machine. It unwinds stacks while it records and stores the names of the addresses that were hit, so
the trace is small, holds no stack contents, and reads the same on any machine.

The trace is flushed every second and has mode 0600. A file that is in the way is moved to
_NAME_.old. Ctrl-C, SIGTERM and SIGHUP end in a complete trace.

With *--rotate* or *--last*, *-o* names a folder. With *--last*, SIGUSR2 saves a trace there.

# OPTIONS
@HELP@

*-h, --help*, *--version*
	print the options or the version, and exit

# ENVIRONMENT

*XREC_SAMPLER*
	the default for *--sampler*: auto, bpf or perf

*XREC_DEBUG_BPF*
	if set, show libbpf's messages

# EXIT STATUS

The command's own, or 128+N if signal N ended it. 125 if *xrec* itself failed, 126 if the command
could not be run, and 127 if it was not found.

# EXAMPLES

```
xrec -- ./server --port 8080
xrec -p 1234 --duration 10 --off-cpu
xrec -e page-faults -c 1 -g -- make
xrec -a -F 99 --rotate 1m --keep 2G -o history/
xrec -p 1234 --last 30s --when crash -o incidents/
```

# SEE ALSO

*xconv*(1), *xrep*(1), *perf_event_open*(2), and share/doc/xtr/docs/recording.md.
