xconv(1)

# NAME

xconv - convert .xtr and perf.data traces

# SYNOPSIS

*xconv* _INPUT_... *-o* _OUTPUT_ [*--to* _FORMAT_] [_OPTIONS_]

# DESCRIPTION

*xconv* reads traces that *xrec*, perf or simpleperf made, recognised by their content, and writes a
database, a page, or another tool's format. The output's name picks the format unless *--to* does.
An input or output of - is standard input or output.

*--to parquet -o* _FOLDER_ writes _TABLE_.parquet for each table, with keys that are distinct from those
of other folders. *--table* gives one table or view as Parquet, CSV or JSONL, with the ids of a database.

An output appears whole or not at all, and is no more readable than its inputs.

*--append* adds traces to a database in one transaction, and creates it if there is none. What it
holds already is passed over, under any name, so a folder may be appended again as it grows. See
share/doc/xtr/docs/fleets.md.

# OPTIONS
@HELP@

*-h, --help*, *--version*
	print the options or the version, and exit

# EXIT STATUS

0 when done, 1 on failure and 2 for wrong usage. 3 when done, but an input was cut short or damaged;
standard error then says what is missing.

# ENVIRONMENT

*TMPDIR*
	Where piped inputs and large tables wait. The default is /tmp.

*DEBUGINFOD_URLS*
	The servers that *--debuginfod* asks. Without that option the network is never used.

# EXAMPLES

```
xconv trace.xtr -o trace.html
xconv perf.data -o run.xtr
xconv --append incoming/ -o fleet.db
xconv a.xtr b.xtr -o both.db --comm nginx
xconv trace.xtr --to parquet -o tables/
xconv trace.xtr --table functions_view -o functions.csv
```

# SEE ALSO

*xrec*(1), *xrep*(1), *sqlite3*(1), and share/doc/xtr/docs/outputs.md.
