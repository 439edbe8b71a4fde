#!/usr/bin/env bats
# Debug information that is there and cannot be read is reported, with its cause.

load ../../support/common
load naming

# overwrite FILE SECTION OFFSET BYTES: damages a section in place.
overwrite() {
	local start
	start=$(readelf -SW "$1" 2>/dev/null | sed 's/.*\] //' | awk -v name="$2" '$1 == name { print $4 }')
	printf %b "$4" | dd of="$1" bs=1 seek=$((0x$start + $3)) conv=notrunc status=none
}

# cause_in FILE: what the symbolizer could not read.
cause_in() {
	{ name_all "$1" .text >/dev/null; } 2>&1
}

@test "each kind of damage to a section has its cause" {
	two_units gcc -gdwarf-5
	objcopy --compress-debug-sections=zlib app packed
	same "$(cause_in app)$(cause_in packed)" ""
	while read -r file section offset bytes cause; do
		cp "$file" bad
		overwrite bad "$section" "$offset" "$bytes"
		holds "$(cause_in bad)" "$cause"
		same "$(function_at bad main)" main
	done <<-'EOF'
		packed .debug_info 40 garbage the compressed data of .debug_info is corrupt
		packed .debug_line 40 garbage the compressed data of .debug_line is corrupt
		packed .debug_info 0 \x09 compressed by unknown method 9
		packed .debug_info 13 \x01 claims to inflate
		app .debug_info 4 \x09 the unit at 0 of .debug_info
		app .debug_abbrev 0 \0\0 the unit at 0 of .debug_info
		app .debug_line 4 \x09 the line program at 0 of .debug_line is malformed
	EOF
}

@test "a split unit that is missing or of another build is named" {
	two_units gcc -g -gsplit-dwarf
	same "$(cause_in app)" ""
	cp second.dwo first.dwo
	holds "$(cause_in app)" "first.dwo: it is of another build"
	rm first.dwo
	holds "$(cause_in app)" "first.dwo is missing"
}

@test "sections that are joined may not inflate enormously together" {
	two_units gcc -g -gsplit-dwarf
	printf '.section .debug_info.dwo,"e",@progbits,unique,%d\n.zero 6 << 20\n' 1 2 3 |
		as --compress-debug-sections=zlib -o first.dwo
	holds "$(cause_in app)" "claims to inflate"
}

@test "a missing dwz file is named" {
	needs dwz
	two_units gcc -gdwarf-4
	cp app twin
	dwz -m shared.debug app twin
	same "$(cause_in app)" ""
	rm shared.debug
	holds "$(cause_in app)" "dwz file shared.debug is missing"
}

@test "the binary's own DWARF stands in for a damaged debug file" {
	two_units gcc -g
	objcopy --only-keep-debug --compress-debug-sections=zlib app bare.debug
	overwrite bare.debug .debug_info 40 garbage
	objcopy --strip-all --keep-section='.debug_*' --add-gnu-debuglink=bare.debug app bare
	holds "$(cause_in bare)" "bare.debug: the compressed data of .debug_info is corrupt"
	same "$(name_all bare .text)" "$(name_all app .text)"
}

@test "a debug file that is cut short, no ELF file or of another build is named" {
	two_units gcc -g -fno-inline
	mv app other
	two_units gcc -g
	strip -o bare app
	head -c 5000 app >bare.debug
	holds "$(cause_in bare)" "bare.debug: it is cut short"
	echo text >bare.debug
	holds "$(cause_in bare)" "bare.debug: it is not an ELF program or library"
	cp other bare.debug
	holds "$(cause_in bare)" "bare.debug: it is of another build"
}

@test "a binary that is cut short does not pass for a stripped one" {
	two_units gcc -g
	head -c -100 app >short
	holds "$(name short "$(address_of app main)" 2>&1)" "the file is cut short"
}

@test "every command gives the cause, from every kind of input, until it is mended" {
	needs_recording
	workload split.c -gz=zlib
	mkdir good
	cp split good
	overwrite split .debug_line 40 garbage
	local cause="split: the compressed data of .debug_line is corrupt"
	holds "$(xrec -- ./split 1 2>&1)" "$cause"
	xconv trace.xtr -o trace.data
	holds "$(xrep info trace.data 2>/dev/null)" "$cause"
	holds "$(xconv trace.data -o named.xtr 2>&1)" "$cause"
	rm split
	holds "$(xconv trace.xtr -o trace.db 2>&1)" "$cause"
	for input in trace.xtr named.xtr trace.db; do
		holds "$(xrep info $input 2>/dev/null)" "$cause"
		holds "$(xrep top $input 2>&1)" "$cause"
	done
	holds "$(xrep top --no-inline trace.db 2>&1)" "$cause"
	same "$(xconv trace.xtr -o mended.xtr --debug-dir good 2>&1)" ""
	[[ $(xrep info mended.xtr 2>&1) != *corrupt* ]]
}
