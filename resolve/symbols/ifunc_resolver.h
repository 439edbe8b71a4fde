/**
 * @file
 * Finds the addresses that an IFUNC's resolver can return, by reading its code and running none.
 *
 * Each constant that the code puts in a register is followed along every branch and copy, until it
 * is overwritten or returned:
 *
 *	lea   sse2(%rip), %rax		sse2 is in rax
 *	lea   avx2(%rip), %rdx		avx2 is in rdx
 *	cmove %rdx, %rax		avx2 is in rax too, and sse2 may still be
 *	ret				both are results
 *
 * An address that passes through memory is lost. One that is only passed to a call is no result.
 */
#pragma once

#include "base/compiler.h"

typedef void ifunc_result_visitor(void *context, uint64_t elf_vaddr);

/** Visits each result at least once. It finds none on machines other than x86-64 and AArch64. */
void ifunc_resolver_results(unsigned machine, struct span code, uint64_t elf_vaddr,
			    ifunc_result_visitor *visit, void *context);
