/* x86-64 functions that are hard to probe, or must not be. The program's status is 42. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text
FUNCTION(reads_own_bytes)
	movzbl 1f(%rip), %eax
	ret
1:	.byte 0xc3
END(reads_own_bytes)

FUNCTION(hides_data)
	ret
	.byte 0x50, 0xc3
END(hides_data)

FUNCTION(overlaps)
	jz 1f + 1
1:	mov $0xc3c3c3c3, %eax
	ret
END(overlaps)

FUNCTION(undecodable)
	ret
	.byte 0x06
END(undecodable)

FUNCTION(unsized)
	ret

FUNCTION(loops_to_entry)
	dec %edi
	jnz loops_to_entry
	ret
END(loops_to_entry)

FUNCTION(starts_locked)
	lock incl (%rdi)
	ret
END(starts_locked)

FUNCTION(empty)
	ret
END(empty)

/* Jumps through a register to its own next instruction, calls, then truly leaves the same way. */
FUNCTION(indirect)
	lea indirect(%rip), %rax
	lea 1f - indirect(%rax), %rax
	jmp *%rax
1:	call empty
	lea empty(%rip), %rax
	jmp *%rax
END(indirect)

/* Goes round %edi times, by a jump that does not show where it leads. */
FUNCTION(loops_by_table)
	mov %edi, %ecx
1:	sub $1, %ecx
	jz 2f
	notrack jmp *3f(%rip)
2:	ret
END(loops_by_table)
	.data
3:	.quad 1b
	.text

/* Each starts with an instruction that a probe might pass over. Others jump into the last two. */
#define STARTS_TRIVIALLY(name) FUNCTION(name) mov %rdi, %rax; 1: push %rbx; pop %rbx; ret; END(name)
	.skip 128, 0xcc
STARTS_TRIVIALLY(entered_at_start)
	.skip 128, 0xcc
STARTS_TRIVIALLY(entered_from_near)
enters_near:
	jmp 1b
	.skip 128, 0xcc
STARTS_TRIVIALLY(entered_from_far)
	.skip 128, 0xcc

FUNCTION(main)
	push $41
	mov $5, %edi
	call loops_to_entry
	mov %rsp, %rdi
	call starts_locked
	call indirect
	call deeper
	call 1b
	call enters_near
	call entered_at_start
	call entered_from_near
	call entered_from_far
	mov $3, %edi
	call loops_by_table
	pop %rax
	ret
END(main)

deeper:
	call empty
	ret

	.section .note.GNU-stack, "", @progbits
