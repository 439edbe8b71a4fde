# Reads the SQL files of this folder and prints what follows from them.
# Usage: awk -v to=header|source|json-schema|markdown -f generate.awk FILE.sql...
#
# The SQL keeps to a plain layout: "-- # Title" starts a section, a comment stands above each table
# and view, and a column takes one line that ends in its comment. The first column is always `id`.
#
# A column's comment may start with a mark. "[hex]" is an integer that JSON spells in hex, and "[json]"
# text that is an object. The others are those of `enum mark` in table.h, by which rows are selected.

function quoted(text) {
	gsub(/[\\"]/, "\\\\&", text)
	gsub(/\n/, "\\n", text)
	gsub(/\t/, "\\t", text)
	return "\"" text "\""
}

function add_column(    n) {
	if (!index($0, " -- ")) {
		print FILENAME ":" FNR ": a column without a comment" > "/dev/stderr"
		exit failed = 1
	}
	n = ++columns[count]
	column[count, n] = $1
	gsub(/"/, "", column[count, n])
	type[count, n] = $2
	sub(/,/, "", type[count, n])
	meaning[count, n] = substr($0, index($0, " -- ") + 4)
	sub(/ -- .*/, "")
	sub(/,$/, "")
	required[count, n] = /NOT NULL/
	target[count, n] = /REFERENCES/ ? $NF : ""
	if (sub(/^\[hex\] /, "", meaning[count, n]))
		hex[count, n] = 1
	if (sub(/^\[json\] /, "", meaning[count, n]))
		is_json[count, n] = 1
	if (match(meaning[count, n], "^" MARK)) {
		mark[count, n] = toupper(substr(meaning[count, n], 2, RLENGTH - 3))
		sub(MARK, "", meaning[count, n])
	}
}

BEGIN { MARK = "\\[(trace|sample|event|thread|comm|cpu|time|end|duration|tail|parent)\\] " }

/^-- # / { section = substr($0, 6); next }
/^-- / && !inside { comment = comment (comment == "" ? "" : " ") substr($0, 4); next }
/^CREATE (TABLE|VIEW)/ {
	inside = 1
	name[++count] = $3
	is_view[count] = $2 == "VIEW"
	about[count] = comment
	title[count] = section
	comment = section = ""
	if (is_view[count])
		view_columns[count] = substr($0, index($0, "(") + 1, index($0, ")") - index($0, "(") - 1)
}
inside {
	line = $0
	sub(MARK, "", line)
	sql[count] = sql[count] line "\n"
}
inside && !is_view[count] && /^\t/ && $1 != "id" { add_column() }
/;$/ { inside = 0 }

function print_header(    t, c) {
	print "#pragma once\n\nenum table_id {"
	for (t = 1; t <= count; t++)
		if (!is_view[t])
			print "\tTABLE_" toupper(name[t]) ","
	print "\tTABLE_COUNT\n};"
	for (t = 1; t <= count; t++) {
		if (is_view[t])
			continue
		print "\nenum {"
		for (c = 1; c <= columns[t]; c++)
			print "\t" toupper("column_" name[t] "_" column[t, c]) ","
		print "\t" toupper("columns_of_" name[t]) "\n};"
	}
}

function print_source(    t, c, views) {
	print "#include \"schemas/table.h\"\n\nconst struct table schema_tables[TABLE_COUNT] = {"
	for (t = 1; t <= count; t++) {
		if (is_view[t]) {
			views = views sql[t]
			continue
		}
		print "\t{ " quoted(name[t]) ", " quoted(sql[t]) ", " columns[t] ", (const struct column[]){"
		for (c = 1; c <= columns[t]; c++)
			print "\t\t{ " quoted(column[t, c]) ", " quoted(type[t, c]) \
				(hex[t, c] ? ", .hex = true" : "") \
				(is_json[t, c] ? ", .is_json = true" : "") \
				(required[t, c] ? ", .required = true" : "") \
				(mark[t, c] != "" ? ", .mark = MARK_" mark[t, c] : "") \
				(target[t, c] != "" ? ", .references = &schema_tables[TABLE_" toupper(target[t, c]) "]" : "") " },"
		print "\t} },"
	}
	print "};\n\nconst char schema_views[] = " quoted(views) ";"
}

function json_type(t, c,    kind, pattern) {
	kind = type[t, c] == "INTEGER" && !hex[t, c] ? "integer" : type[t, c] == "REAL" ? "number" : "string"
	kind = is_json[t, c] ? "object" : kind
	pattern = hex[t, c] ? "^0x[0-9a-f]+$" : type[t, c] == "BLOB" ? "^([0-9a-f]{2})*$" : ""
	return (required[t, c] ? quoted(kind) : "[" quoted(kind) ", \"null\"]") \
		(pattern == "" ? "" : ", \"pattern\": " quoted(pattern))
}

function print_json_table(t,    c, names) {
	print "    " quoted(name[t]) ": {\n      \"description\": " quoted(about[t]) ","
	print "      \"type\": \"array\",\n      \"items\": {\n        \"type\": \"object\","
	printf "%s", "        \"properties\": {\n          \"id\": {\"type\": \"integer\", \"minimum\": 1}"
	for (c = 1; c <= columns[t]; c++) {
		printf ",\n          %s: {\"type\": %s, \"description\": %s}", quoted(column[t, c]),
			json_type(t, c), quoted(meaning[t, c])
		names = names ", " quoted(column[t, c])
	}
	print "\n        },\n        \"required\": [\"id\"" names "],"
	printf "%s", "        \"additionalProperties\": false\n      }\n    }"
}

function print_json_schema(    t, names) {
	print "{\n  \"$schema\": \"https://json-schema.org/draft/2020-12/schema\","
	print "  \"title\": \"The json output of xconv\",\n  \"type\": \"object\",\n  \"properties\": {"
	for (t = 1; t <= count; t++) {
		if (is_view[t])
			continue
		if (names != "")
			print ","
		print_json_table(t)
		names = names (names == "" ? "" : ", ") quoted(name[t])
	}
	print "\n  },\n  \"patternProperties\": {"
	print "    \"^tp_\": {\"type\": \"array\", \"items\": {\"type\": \"object\", \"required\": [\"sample_id\"]}}"
	print "  },\n  \"required\": [" names "],\n  \"additionalProperties\": false\n}"
}

function print_markdown(    t, c) {
	print "# Schema reference\n"
	print "The tables of the `sqlite` and `json` outputs. [sql.md](sql.md) shows how to query them."
	print "`make generate` writes this page from the SQL in `schemas/`.\n"
	print "Every table starts with `id`, which counts from 1; a [selection](outputs.md#selecting-and-merging)"
	print "leaves gaps in the ids of tasks and code. Times are nanoseconds on the trace's clock."
	print "NULL means not recorded, unless a column says otherwise. An *address* is a signed integer in"
	print "SQLite and a hex string in JSON. Text is valid UTF-8, with a stray byte shown as `\\xNN`."
	for (t = 1; t <= count; t++) {
		if (title[t] != "")
			print "\n## " title[t]
		print "\n### " name[t] "\n\n" about[t] "\n"
		if (is_view[t]) {
			print "Columns: " view_columns[t] "."
			continue
		}
		print "| Column | Type | Meaning |\n|---|---|---|"
		for (c = 1; c <= columns[t]; c++)
			print "| `" column[t, c] "` | " \
				(target[t, c] != "" ? "[" target[t, c] "](#" target[t, c] ")" : hex[t, c] ? "address" : tolower(type[t, c])) \
				(required[t, c] ? "" : ", or NULL") " | " meaning[t, c] " |"
	}
}

END {
	if (failed)
		exit 1
	if (to == "header")
		print_header()
	else if (to == "source")
		print_source()
	else if (to == "json-schema")
		print_json_schema()
	else
		print_markdown()
}
