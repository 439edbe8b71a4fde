/* arm64 functions that are hard to probe, or must not be. The program's status is 42. */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

	.arch armv8.5-a
	.text
FUNCTION(has_literal)
	ldr w0, 1f
	ret
1:	.word 0xd65f03c0
END(has_literal)

FUNCTION(hides_data)
	ret
	.word 0xd65f03c0
END(hides_data)

FUNCTION(jumps_to_retaa)
	paciasp
	cbz w0, 1f
	mov w0, #1
1:	retaa
END(jumps_to_retaa)

FUNCTION(signed_leaf)
	paciasp
	retaa
END(signed_leaf)

/* Calls itself w0 times, and frees its frame in another way at each of the last three depths. */
FUNCTION(signed_frames)
	pacibsp
	str x30, [sp, #-48]!
	str x0, [sp, #8]
	subs w0, w0, #1
	b.mi 1f
	bl signed_frames
1:	ldp x30, x0, [sp]
	cbz w0, 2f
	tbz w0, #0, 3f
	ldr x30, [sp], #48
	retab
2:	add sp, sp, #48
	retab
3:	ldp x30, x0, [sp], #48
	retab
END(signed_frames)

FUNCTION(loops_to_entry)
	subs w0, w0, #1
	b.ne loops_to_entry
	ret
END(loops_to_entry)

FUNCTION(starts_exclusive)
	ldxr w1, [x0]
	add w1, w1, #1
	stxr w2, w1, [x0]
	cbnz w2, starts_exclusive
	ret
END(starts_exclusive)

FUNCTION(empty)
	bti c
	ret
END(empty)

FUNCTION(switches)
	adr x1, 1f
	add x1, x1, w0, sxtb #2
	br x1
1:	ret
	tbnz w0, #0, empty
	ret
END(switches)

FUNCTION(indirect)
	paciasp
	stp x29, x30, [sp, #-16]!
	bl empty
	ldp x29, x30, [sp], #16
	autiasp
	adr x16, empty
	br x16
END(indirect)

FUNCTION(main)
	stp x29, x30, [sp, #-32]!
	mov w0, #41
	str w0, [sp, #16]
	mov w0, #5
	bl loops_to_entry
	add x0, sp, #16
	bl starts_exclusive
	bl indirect
	mov w0, #0
	bl switches
	mov w0, #1
	bl switches
	bl signed_leaf
	mov w0, #2
	bl signed_frames
	ldr w0, [sp, #16]
	ldp x29, x30, [sp], #32
	ret
END(main)

	.section .note.GNU-stack, "", %progbits
