#!/usr/bin/env bats
# Code that an IFUNC selects, and code that the linker folded.

load ../../support/common
load naming

# library COMPILER [FLAG...]
library() {
	"$@" -shared -fPIC -nostdlib -ffunction-sections -o lib.so "$ROOT/tests/workloads/shared_code.c"
}

# stripped_name SYMBOL [OFFSET]
stripped_name() {
	name stripped.so "$(address_of lib.so "$@")" | cut -f 1
}

implementations_are_named() {
	library "$@"
	llvm-strip -o stripped.so lib.so
	same "$(stripped_name narrow)" "scale (clone)"
	same "$(stripped_name wide 3)" "scale (clone)"
	same "$(stripped_name either_way)" "copy | move (clone)"
	same "$(stripped_name callback)" "?"
	same "$(function_at lib.so wide)" wide
}

@test "what an IFUNC selects has its name when stripped, and a resolver's callback does not" {
	needs llvm-strip clang
	implementations_are_named gcc -O0
	implementations_are_named gcc -O2
	implementations_are_named clang -O2
}

@test "what an IFUNC selects is named on AArch64" {
	needs llvm-strip aarch64-linux-gnu-gcc
	implementations_are_named aarch64-linux-gnu-gcc -O0
	implementations_are_named aarch64-linux-gnu-gcc -O2 -mbranch-protection=standard
}

@test "folded functions are listed, and aliases are not" {
	needs ld.lld
	for linker in lld gold mold; do
		command -v ld.$linker || continue
		library gcc -O1 -fuse-ld=$linker -Wl,--icf=all,-Bsymbolic
		same "$(function_at lib.so pears)" "apples | pears"
		same "$(function_at lib.so obtain)" fetch
	done
}

@test "the C library's string functions are named without its debug file, as that file has them" {
	needs python3
	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	id=$(readelf -n "$libc" | sed -n 's/.*Build ID: //p')
	debug=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[[ -f $debug ]] || skip "needs libc6-dbg"
	# Another build id and debug link, so that the debug file is not found.
	python3 -c 'import sys; id = sys.argv[1]; image = sys.stdin.buffer.read()
sys.stdout.buffer.write(image.replace(bytes.fromhex(id), bytes.fromhex(id)[::-1]).replace(id[2:].encode(), b"0" * len(id[2:])))' \
		"$id" <"$libc" >bare.so
	nm "$debug" | awk '$2 == "t" { print $1, $3 }' >truth
	mapfile -t addresses < <(cut -d ' ' -f 1 truth)
	name bare.so "${addresses[@]}" | cut -f 1 | paste -d ' ' truth - >named
	# One of the true names at each address holds the name that was given.
	same "$(awk '/\(clone\)$/ { sub(/^_+/, "", $3); right[$1] += index($2, $3) > 0 }
		END { for (address in right) if (!right[address]) print address }' named)" ""
	same "$(awk '$2 ~ /^__(strlen|memchr)_(sse2|avx2|evex|asimd|generic)$/ { print $3 }' named | sort -u | xargs)" \
		"memchr strlen"
}
