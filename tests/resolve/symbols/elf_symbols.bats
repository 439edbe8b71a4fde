#!/usr/bin/env bats
# Functions from ELF symbol tables and procedure linkage tables.

load ../../support/common
load naming

# library COMPILER [FLAG...]
library() {
	"$@" -O1 -shared -fPIC -nostdlib -o lib.so "$ROOT/tests/workloads/symbol_kinds.c"
}

stubs_are_named() {
	has_line "$(names_in lib.so '\\.i?plt.*')" imported@plt also_pointed_to@plt "$@"
}

@test "the alias that a programmer wrote is shown, and a clone has its origin's name" {
	library gcc
	same "$(function_at lib.so __fetch)" fetch
	same "$(function_at lib.so split.part.0.cold)" "split (clone)"
}

@test "a symbol without a size reaches the next, but never cuts a function short" {
	library gcc
	same "$(function_at lib.so label 15)" label
	same "$(function_at lib.so inner_label 4)" secret
	same "$(function_at lib.so secret 16)" "?"
}

@test "a function that lost its symbol is not named after the one before it" {
	library gcc
	secret=$(address_of lib.so secret)
	for option in --strip-all --discard-all; do
		strip $option -o stripped.so lib.so
		same "$(name stripped.so "$secret")" "?"
		same "$(function_at stripped.so fetch)" fetch
	done
}

@test "MiniDebugInfo and a separate debug file give a stripped binary its names" {
	needs xz
	library gcc
	secret=$(address_of lib.so secret)
	objcopy --only-keep-debug lib.so symbols
	objcopy --strip-all --add-gnu-debuglink=symbols lib.so linked.so
	same "$(name linked.so "$secret")" secret
	xz symbols
	objcopy --strip-all --add-section .gnu_debugdata=symbols.xz lib.so mini.so
	same "$(name mini.so "$secret")" secret
}

@test "the C library's functions have their public names, without versions" {
	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	for function in read malloc free open pthread_mutex_lock __libc_start_main; do
		address=$(nm -D "$libc" | awk -v name="$function@@" 'index($3, name) == 1 { print $1 }')
		same "$(name "$libc" "$address" | cut -f 1)" $function
	done
}

@test "GNU ld's stubs are named on x86, with and without branch tracking" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	for flags in -m64 -m32 "-m64 -Wl,-z,ibtplt" "-m32 -Wl,-z,ibtplt"; do
		# shellcheck disable=SC2086
		library gcc $flags
		stubs_are_named selected@plt
	done
}

@test "lld's stubs are named" {
	needs ld.lld
	library gcc -fuse-ld=lld
	stubs_are_named selected@plt
}

@test "mold's stubs are named" {
	needs mold
	library gcc -fuse-ld=mold
	stubs_are_named selected@plt
}

@test "AArch64's stubs are named" {
	needs aarch64-linux-gnu-gcc
	library aarch64-linux-gnu-gcc
	stubs_are_named selected@plt
	library aarch64-linux-gnu-gcc -mbranch-protection=standard -Wl,-z,pac-plt
	stubs_are_named
}

@test "ARM's stubs and Thumb functions are named, and mapping symbols are not shown" {
	needs arm-linux-gnueabihf-gcc
	library arm-linux-gnueabihf-gcc -mthumb
	stubs_are_named selected@plt
	same "$(function_at lib.so call_through_stubs -1)" call_through_stubs
	[[ $(names_in lib.so .text) != *'$'* ]]
}

@test "PowerPC's call stubs are named" {
	needs powerpc64le-linux-gnu-gcc
	library powerpc64le-linux-gnu-gcc
	has_line "$(names_in lib.so .text)" imported@plt
}

@test "RISC-V's stubs are named" {
	needs clang ld.lld
	library clang --target=riscv64-linux-gnu -mno-relax -fuse-ld=lld
	stubs_are_named
}

@test "a Go program has its names as they were written, even when it is stripped" {
	needs go
	go build -o app "$ROOT/tests/workloads/cold.go"
	strip -o stripped app
	same "$(function_at app main.cold 1)" main.cold
	same "$(name stripped "$(address_of app main.cold 1)")" main.cold
}
