# shellcheck shell=bash
# What the tests of names share.

# two_units COMPILER [FLAG...]: builds ./app from two units of inlining.c.
two_units() {
	"$@" -O2 -c -o first.o "$ROOT/tests/workloads/inlining.c"
	"$@" -O2 -c -o second.o -DSECOND "$ROOT/tests/workloads/inlining.c"
	"$@" -O2 -o app first.o second.o
}

# name FILE ADDRESS...: what the symbolizer says of each hex address.
name() {
	printf '%s\n' "${@:2}" | timeout 20 "$BUILD/tests/resolve/symbols/name_addresses" "$1"
}

# address_of FILE SYMBOL [OFFSET]
address_of() {
	local value
	value=$(readelf -sW "$1" | awk -v name="$2" '$8 == name && $7 != "UND" { print $2; exit }')
	printf '%x\n' $((0x$value + ${3:-0}))
}

# function_at FILE SYMBOL [OFFSET]
function_at() {
	name "$1" "$(address_of "$@")" | cut -f 1
}

# name_all FILE SECTION_REGEX: what the symbolizer says of every address in the sections.
name_all() {
	local addresses
	mapfile -t addresses < <(readelf -SW "$1" | sed 's/.*\] //' | awk -v re="^($2)\$" '$1 ~ re { print $3, $5 }' |
		while read -r start size; do seq $((0x$start)) $((0x$start + 0x$size - 1)); done | xargs printf '%x\n')
	name "$1" "${addresses[@]}"
}

# names_in FILE SECTION_REGEX: every function and inlined function in the sections, one a line.
names_in() {
	name_all "$@" | awk -F '\t' '{ print $1; for (i = 2; i < NF - 1; i += 2) print $i }' | sort -u
}

# inlined_in FILE: every inlined function, one a line.
inlined_in() {
	name_all "$1" .text | awk -F '\t' '{ for (i = 2; i < NF - 1; i += 2) print $i }' | sort -u
}

# has_line TEXT LINE...
has_line() {
	local line
	for line in "${@:2}"; do
		holds $'\n'"$1"$'\n' $'\n'"$line"$'\n'
	done
}
