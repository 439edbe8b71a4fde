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
		same "$(function_at lib.so _fetch)" fetch
		# gold leaves a weak function unfolded.
		[[ $linker != lld ]] || same "$(function_at lib.so quinces)" "plums | quinces"
	done
}

@test "exports and IFUNCs keep their names when objcopy has renumbered the sections" {
	library gcc -O2 -Wl,--build-id
	objcopy --strip-all --remove-section .note.gnu.build-id lib.so stripped.so
	same "$(stripped_name apples)" apples
	same "$(stripped_name narrow)" "scale (clone)"
}

@test "an FDE that is repeated for each of many IFUNCs takes little memory" {
	needs python3
	[[ $(uname -m) == x86_64 ]] || skip "is x86-64 assembly"
	cat >repeats.s <<-'EOF'
		.macro selector
		.globl f\@
		.type f\@, @gnu_indirect_function
		f\@: lea chosen(%rip), %rax; ret
		.size f\@, . - f\@
		.endm
		.rept 3000; selector; .endr
		chosen: ret
		.section .eh_frame, "a", @progbits
		cie: .long 16, 0; .byte 1; .asciz "zR"; .byte 1, 0x78, 16, 1, 0x1b, 0, 0, 0
		.rept 3000; .long 16; .long . - cie; .long chosen - .; .long 1, 0; .endr
	EOF
	gcc -shared -nostdlib -Wl,--no-eh-frame-hdr -o lib.so repeats.s
	strip -o stripped.so lib.so
	address_of lib.so chosen | python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 100000' \
		"$BUILD/tests/resolve/symbols/name_addresses" stripped.so >named
	holds "$(cat named)" "| 2996 more"
}

@test "a report finds shared code by any of its names" {
	needs ld.lld
	cat >shared.cc <<-EOF
		volatile int sum;
		template <int> [[gnu::noinline]] void fill() { for (int i = 0; i < 50000000; i++) sum = i; }
		extern "C" [[gnu::noinline]] void pour() { for (int i = 0; i < 50000000; i++) sum = i; }
		namespace tank { [[gnu::noinline]] void load() { for (int i = 0; i < 50000000; i++) sum = i; } }
		int main() { fill<1>(), pour(), tank::load(); }
	EOF
	g++ -O1 -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o shared shared.cc
	xrec -g -o shared.xtr -- ./shared
	for function in pour fill 'fill<1>' load tank::load 'fill<1> | pour | tank::load'; do
		holds "$(xrep callers "$function" shared.xtr)" "fill<1> | pour | tank::load"
	done
	run -2 xrep callers our shared.xtr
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
