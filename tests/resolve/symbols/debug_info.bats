#!/usr/bin/env bats
# Inlined functions and lines, from DWARF in all its forms.

load ../../support/common
load naming

# agrees FILE [REFERENCE]
agrees() {
	needs llvm-symbolizer
	local inlined
	inlined=$("$BATS_TEST_DIRNAME/compare-inlines" "$@")
	between 200 "$inlined" 1000000
}

@test "GCC's DWARF 4 and 5 agree with llvm-symbolizer, compressed or not" {
	two_units gcc -gdwarf-4
	agrees app
	two_units gcc -gdwarf-5
	objcopy --compress-debug-sections=zlib app packed
	agrees packed
	objcopy --compress-debug-sections=zlib-gnu app old
	same "$(names_in old .text)" "$(names_in app .text)"
}

@test "the forms of DWARF 2 and of 64-bit DWARF are passed over as exactly" {
	for flags in -gdwarf-2 '-g -gdwarf64'; do
		# shellcheck disable=SC2086
		two_units gcc $flags
		agrees app
	done
}

@test "lists of children that never end are each read only up to their sibling" {
	cat >open.s <<-'EOF'
		.globl _start
		_start: .skip 16
		.section .debug_abbrev
		.byte 1, 0x11, 1, 0x11, 1, 0x12, 7, 0, 0 /* a unit, with low_pc and high_pc */
		.byte 2, 0x13, 1, 1, 0x13, 0, 0          /* a structure, with children and a sibling */
		.byte 3, 0x24, 0, 0, 0, 0                /* a base type */
		.section .debug_info
		unit: .long end - unit - 4
		.short 4
		.long 0
		.byte 8, 1
		.quad _start, 16
		.rept 20000
		.byte 2
		.long . - unit + 5
		.byte 3
		.endr
		end:
	EOF
	gcc -nostdlib -static -o open open.s
	is_sanitized || ulimit -v 500000
	same "$(name open "$(address_of open _start 4)")" _start
}

@test "units that .debug_aranges does not list are found among those that it does" {
	needs clang
	gcc -O2 -g -c -o first.o "$ROOT/tests/workloads/inlining.c"
	clang -O2 -g -c -o second.o -DSECOND "$ROOT/tests/workloads/inlining.c"
	gcc -o app first.o second.o
	agrees app
}

@test "a function that was inlined across units by LTO has its name" {
	two_units gcc -g -flto
	agrees app
	has_line "$(names_in app .text)" shared_mix
}

@test "a function that the linker discarded lends its lines to no other" {
	two_units gcc -g -ffunction-sections -Wl,--gc-sections -pie -fPIE
	same "$(name app "$(address_of app _start 4)")" _start
	holds "$(name app "$(address_of app main)")" "/inlining.c:$(($(grep -n '^int main' "$ROOT/tests/workloads/inlining.c" | cut -d: -f1) + 1))"
}

@test "split DWARF 4 and 5 agree with the same code unsplit" {
	for version in 4 5; do
		two_units gcc -gdwarf-$version -fno-reorder-blocks-and-partition
		mv app whole
		two_units gcc -gdwarf-$version -fno-reorder-blocks-and-partition -gsplit-dwarf
		agrees app whole
	done
}

@test "split units are found in a package" {
	needs clang llvm-dwp
	for version in 4 5; do
		two_units clang -gdwarf-$version
		mv app whole
		two_units clang -gdwarf-$version -gsplit-dwarf
		llvm-dwp -e app -o app.dwp
		rm ./*.dwo
		agrees app whole
	done
}

@test "split units are found among type units, and inside their object files" {
	needs clang
	for version in 4 5; do
		for split in 'g++ -gsplit-dwarf' 'clang++ -gsplit-dwarf' 'clang++ -gsplit-dwarf=single'; do
			local flags=(-O2 "-gdwarf-$version" "$ROOT/tests/workloads/inlining.cc")
			${split% *} -o whole "${flags[@]}"
			$split -fdebug-types-section -c -o app.o "${flags[@]}"
			${split% *} -o app app.o
			has_line "$(inlined_in app)" 'outer::Box<int>::store'
			same "$(inlined_in app)" "$(inlined_in whole)"
		done
	done
}

@test "sections that zstd compressed are read" {
	two_units gcc -g
	objcopy --compress-debug-sections=zstd app packed || skip "needs an objcopy with zstd"
	agrees packed app
}

@test "a FIFO or another build in place of a split unit costs only the inlined frames" {
	two_units gcc -g -gsplit-dwarf
	mv first.dwo second.dwo
	mkfifo first.dwo app.dwp
	run -0 names_in app .text
	has_line "$output" first_entry second_entry
	[[ $output != *knead* ]]
	holds "$(name app "$(address_of app main)")" /inlining.c:
}

@test "names that dwz moved to a shared file are found, and left out if it is a FIFO" {
	needs dwz
	two_units gcc -gdwarf-4
	mv app whole
	for option in '' --dwarf-5; do
		cp whole app
		cp whole twin
		dwz ${option:+"$option"} -m shared.debug app twin
		same "$(names_in app .text)" "$(names_in whole .text)"
	done
	rm shared.debug
	mkfifo shared.debug
	run -0 names_in app .text
	has_line "$output" first_entry
	[[ $output != *knead* ]]
}

@test "inlined C++ functions are qualified, with or without a linkage name" {
	workload inlining.cc
	has_line "$(names_in inlining .text)" 'outer::(anonymous namespace)::Hidden::touch' \
		'outer::(anonymous namespace)::Hidden::Nested::poke' 'outer::Box<int>::store' \
		'outer::file_local' 'outer::run::{lambda}::operator()' 'outer::Box<long>::store'
}

@test "Rust's inlined functions are qualified and have no hashes" {
	needs rustc
	rustc -O -g -C symbol-mangling-version=v0 -C prefer-dynamic "$ROOT/tests/workloads/inlining.rs"
	has_line "$(names_in inlining .text)" inlining::numbers::total '<inlining::numbers::Sieve>::keeps'
}

@test "a function without a symbol is named from its debug information" {
	two_units gcc -g
	objcopy --strip-symbol=first_entry app less
	[[ $(name less "$(address_of app first_entry)") == $'?\t'*first_entry* ]]
}

@test "a part that GCC inlined back into its function is no frame, but inlined recursion is" {
	workload self_inlining.c -shared -fPIC -fno-semantic-interposition
	holds "$(readelf -wi self_inlining)" DW_TAG_inlined_subroutine
	same "$(inlined_in self_inlining)" recurse
}

@test "the C library agrees with llvm-symbolizer" {
	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	id=$(readelf -n "$libc" | awk '/Build ID/ { print $3 }')
	[[ -f /usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug ]] || skip "needs libc6-dbg"
	agrees "$libc"
}
