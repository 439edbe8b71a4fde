#!/usr/bin/env bats
# annotate shows no line or instruction in the wrong place.

load ../support/common

# Two faults in an inlined function, with ten instructions between them.
record() {
	needs_recording
	cat >app.c <<-'C'
		static volatile char pages[1 << 18];
		static inline __attribute__((always_inline)) void touch(void) {
			pages[1 << 16] = 1;
			__asm__ volatile(".rept 10; nop; .endr");
			pages[1 << 17] = 2;
		}
		int main(void) { touch(); }
	C
	"${@:-gcc}" -O1 -g -o app app.c
	xrec -e page-faults:u -c 1 -g -- ./app
}

source_of_touch() {
	xrep annotate touch --format json "$@" | jq -r '[.lines[] | .source // "none"] | join(" ")' | xargs
}

@test "the text of a file that was edited is left out" {
	record
	same "$(source_of_touch)" "pages[1 << 16] = 1; pages[1 << 17] = 2;"
	touch -d 'next minute' app.c
	same "$(source_of_touch)" "none none"
	holds "$(xrep annotate touch 2>&1)" "app.c is newer than its binary"
	same "$(source_of_touch --trust-source)" "pages[1 << 16] = 1; pages[1 << 17] = 2;"
	rm app
	holds "$(xrep annotate touch 2>&1)" "app.c is newer than the recording"
}

@test "so is that of one edited between the build and the recording" {
	record
	touch -d '2 hours ago' app
	touch -d '1 hour ago' app.c
	same "$(source_of_touch)" "none none"
}

@test "instructions that are left out of an inlined function leave a mark" {
	record
	same "$(xrep annotate touch | grep -oE '…|nop' | xargs)" "… nop nop nop"
	same "$(xrep annotate main --format json | jq -r '[.instructions[].inlined // empty] | join(" ")')" "touch touch"
}

@test "a checksum in the DWARF counts for more than times" {
	needs clang
	record clang -gdwarf-5 -Wl,--build-id
	touch -d 'next minute' app.c
	holds "$(source_of_touch)" "pages[1 << 17] = 2;"
	sed -i '1i // a new line' app.c
	touch -d yesterday app.c
	same "$(source_of_touch)" "none none"
	holds "$(xrep annotate touch 2>&1)" "app.c has changed since it was compiled"
}
