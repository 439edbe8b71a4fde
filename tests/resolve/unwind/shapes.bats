#!/usr/bin/env bats
# Most programs here sample themselves where their stacks are known, and need no perf events.

load ../../support/common

# Prints the folded stacks of the trace on standard input.
folded() {
	xconv - --symfs "${SYMFS:-/}" --no-inline --to folded -o - | sed 's/ [0-9]*$//'
}

# RUNNER is the emulator, if any.
sample() {
	${RUNNER:-} ./app variable noreturn deep cut callback {,plain_}signal restorer thread coroutine | folded >stacks
}

# build COMPILER [FLAG...]: builds the program, and samples it.
build() {
	needs "$1" ${RUNNER:+"$RUNNER"}
	"$@" -O1 -pthread -o app "$ROOT/tests/workloads/stack_shapes.c"
	sample
}

# shape NAME PATTERN: the stack of that shape matches.
shape() {
	grep -qE "^$1;$2;leaf$" stacks || { grep "^$1;" stacks >&2; return 1; }
}

ROOTED='(_start;)?__libc_start_main;([^;]+;)?main'
FRAME='[^;]+'
THREAD="(\[libc.so.6\]|[a-z0-9_]+);$FRAME;in_thread"
DEEP=$(printf ';descend%.0s' {0..300})

common_shapes() {
	shape variable "$ROOTED;variable_frame"
	shape noreturn "$ROOTED;ends_in_call;never_returns"
	shape deep "$ROOTED$DEEP"
	shape cut '\[truncated\](;descend)+'
	shape callback "$ROOTED(;$FRAME)+;compare"
}

needs_x86_64() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

@test "stacks of every shape are whole, or marked where the copy ends" {
	build gcc
	common_shapes
	shape thread "$THREAD"
	shape signal "$ROOTED;interrupted;$FRAME;on_signal"
	shape coroutine "(\[libc.so.6\]|[a-z_]+context);in_coroutine"
}

@test "a static program has no index of its CFI" {
	build gcc -static
	common_shapes
	shape thread "$THREAD"
}

@test "gold puts the index after a large table of CFI" {
	needs ld.gold
	printf '%s\n' '.rept 15000' .cfi_startproc nop .cfi_endproc .endr \
		'.section .note.GNU-stack,"",%progbits' >filler.s
	build gcc -fuse-ld=gold filler.s
	common_shapes
}

@test "compressed .debug_frame serves in place of .eh_frame, from a separate file too" {
	build gcc -g -gz -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer
	shape deep "$ROOTED$DEEP"
	objcopy --only-keep-debug app app.dbg
	objcopy --strip-all --add-gnu-debuglink=app.dbg app
	sample
	shape deep "$ROOTED$DEEP"
}

@test "code with neither tables nor frame pointers is read up to its return, if it has one" {
	needs_x86_64
	build gcc -fno-asynchronous-unwind-tables -fomit-frame-pointer
	shape callback "$ROOTED(;$FRAME)+;compare"
	shape noreturn '\[truncated\];never_returns'
}

@test "musl has no tables" {
	needs_x86_64
	needs musl-gcc
	needs_recording
	musl-gcc -O2 -static -o app "$ROOT/tests/workloads/brief_work.c"
	xrec -o t.xtr -- ./app 30 2>/dev/null
	folded <t.xtr | grep -E '^app;_start;libc_start_main_stage2;main;descend;work$'
}

@test "a signal frame is crossed though the code that it returns to has no CFI" {
	needs_x86_64
	build gcc
	shape restorer "$ROOTED;interrupted;bare_restorer;on_signal"
}

@test "i386 under a 64-bit kernel, with its own vDSO" {
	needs_x86_64
	local flags=(-m32 -idirafter /usr/include/x86_64-linux-gnu)
	{ gcc "${flags[@]}" -xc -o probe - <<<'int main(void) {}' && ./probe; } || skip "needs gcc -m32"
	local SYMFS=root modules
	modules=root/lib/modules/$(uname -r)
	mkdir -p "$modules/vdso" "root$PWD" && ln -s /usr /lib32 root && ln -s "$PWD/app" "root$PWD"
	gcc "${flags[@]}" -o copier "$ROOT/tests/workloads/print_vdso.c" && ./copier >"$modules/vdso/vdso32.so"
	build gcc "${flags[@]}"
	common_shapes
	shape thread "$THREAD"
	shape plain_signal "$ROOTED;interrupted;__kernel_sigreturn;on_signal"
	shape signal "$ROOTED;interrupted;__kernel_rt_sigreturn;on_signal"
}

@test "aarch64, with signed return addresses" {
	RUNNER=qemu-aarch64
	build aarch64-linux-gnu-gcc -static -mbranch-protection=standard
	common_shapes
	shape thread "$THREAD"
	shape restorer "$ROOTED;interrupted;bare_restorer;on_signal"
}

@test "aarch64, by frame pointers between functions that have CFI" {
	RUNNER=qemu-aarch64
	build aarch64-linux-gnu-gcc -static -fno-asynchronous-unwind-tables -fno-unwind-tables
	common_shapes
	shape thread "$THREAD"
}

@test "arm, by .ARM.exidx" {
	RUNNER=qemu-arm
	build arm-linux-gnueabihf-gcc -static -funwind-tables
	common_shapes
	shape signal "$ROOTED;interrupted;$FRAME;on_signal"
}

@test "ppc64le" {
	RUNNER=qemu-ppc64le
	build powerpc64le-linux-gnu-gcc -static
	common_shapes
	shape thread "$THREAD"
}

@test "every instruction of code without CFI has its callers, in prologues and stubs too" {
	needs_x86_64
	needs ld.lld
	local linker
	for linker in bfd lld; do
		workload every_instruction.c -fuse-ld=$linker -Wl,-z,lazy
		./every_instruction | folded >stacks
		grep -q 'callback;getppid@plt$' stacks
		grep -q 'bare_outer;bare_leaf$' stacks
		run -1 grep -vE "^app;$ROOTED;stepped(;bare_outer(;bare_inner|;bare_leaf|;callback.*)?)?$" stacks
	done
}

@test "a trampoline needs no frame pointer, and one from further out hides no callers" {
	needs_x86_64
	workload every_instruction.c
	./every_instruction misleading | folded >stacks
	grep -q '^app;\[truncated\];hides_caller;callback$' stacks
	run -1 grep 'stepped;hides_caller' stacks

	./every_instruction trampoline | folded >stacks
	grep -q 'call_through_trampoline;[^;]*;callback;getppid$' stacks
	run -1 grep 'truncated.*jit' stacks
}
