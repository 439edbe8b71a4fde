xrep(1)

# NAME

xrep - answer questions about a recording

# SYNOPSIS

*xrep* _REPORT_ [_OPTIONS_] [_INPUT_...]

# DESCRIPTION

*xrep* runs a report on .xtr traces, perf.data files, or databases that *xconv* made. The default
input is trace.xtr, and - is standard input. A report is an SQL query, which *--show-sql* prints.
@HELP@

# OPTIONS
@SHARED_OPTIONS@

# OPTIONS OF SINGLE REPORTS
@REPORT_OPTIONS@

# EXIT STATUS

0 when done, 1 on failure and 2 for wrong usage. 3 when done, but an input was cut short or damaged;
standard error then says what is missing. 4 when *diff --fail-over* finds a regression.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off.

# EXAMPLES

```
xrep top --by thread
xrep top --by host,function --label env=prod fleet.db
xrep callers malloc perf.data
xrep diff --before old?.xtr --after new?.xtr --fail-over 5
```

# SEE ALSO

*xrec*(1), *xconv*(1), and share/doc/xtr/docs/reports.md.
