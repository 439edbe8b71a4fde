#include "resolve/binaries/x86_instruction.h"

#include <string.h>

#include "base/disassembler.h"
#include "tests/support/unit.h"

#define CODE(text) ((struct span){ (const uint8_t *)(text), sizeof(text) - 1 })

static struct x86_instruction whole(struct span code)
{
	struct x86_instruction instruction;
	assert_false(
		x86_instruction_decode((struct span){ code.data, code.size - 1 }, &instruction));
	assert_true(x86_instruction_decode(code, &instruction));
	assert_int_equal(instruction.size, code.size);
	return instruction;
}

TEST(fields_are_those_that_the_assembler_was_given)
{
	struct x86_instruction in = whole(CODE("\x48\x8d\x65\xd8")); // lea rsp, [rbp - 40]
	assert_true(in.is_wide && in.reg == X86_RSP && in.base == X86_RBP);
	assert_int_equal(in.displacement, -40);
	in = whole(CODE("\x49\x81\xec\x00\x10\x00\x00")); // sub r12, 4096
	assert_true(in.rm == X86_R12 && in.extension == 5 && in.immediate == 4096);
	assert_int_equal(whole(CODE("\x41\x5f")).in_opcode, X86_R15);		     // pop r15
	assert_int_equal(whole(CODE("\x48\x8d\x24\x24")).base, X86_RSP);	     // [rsp]
	assert_int_equal(whole(CODE("\x4a\x8d\x24\x24")).base, X86_NO_REGISTER);     // [rsp + r12]
	assert_int_equal(whole(CODE("\x48\x8d\x25\0\0\0\0")).base, X86_NO_REGISTER); // [rip]
	whole(CODE("\xc5\xf8\x77"));						     // vzeroupper
	whole(CODE("\x62\xf3\x7d\x20\x3f\x47\x01\x00")); // vpcmpeqb k0, ymm16, [rdi + 32]
}

TEST(sizes_are_capstones_wherever_both_know_the_encoding)
{
	CLEANUP(disassembler_deinit) struct disassembler decoder = { 0 };
	assert_ok(disassembler_init(&decoder, CS_ARCH_X86, CS_MODE_64, false));
	static const char *const starts[] = { "",     "\x48",	  "\x66",     "\x67",
					      "\x0f", "\x66\x0f", "\x0f\x38", "\x66\x0f\x3a",
					      "\xc5", "\xc4\xe2", "\xc4\xe3", "\x62\xf1" };
	uint64_t seed = 1;
	size_t unknown = 0, compared = 0;
	for (size_t i = 0; i < 120000; i++) {
		uint64_t bytes[2] = { random_next(&seed), random_next(&seed) };
		const char *start = starts[i % ARRAY_SIZE(starts)];
		memcpy(bytes, start, strlen(start));
		struct span code = { (const uint8_t *)bytes, sizeof(bytes) }, rest = code;
		const cs_insn *truth = disassembler_next(&decoder, &rest, 0);
		struct x86_instruction ours;
		if (!truth)
			continue;
		if (!x86_instruction_decode(code, &ours)) {
			unknown++;
			continue;
		}
		// Processors disagree on whether prefix 66 shortens the offset of a jump, and
		// capstone 4 thinks that 67 changes that, or the count of a return.
		if ((memchr(bytes, 0x66, truth->size) || memchr(bytes, 0x67, truth->size)) &&
		    (*truth->mnemonic == 'j' || strstr(truth->mnemonic, "jmp") ||
		     strstr(truth->mnemonic, "call") || strstr(truth->mnemonic, "ret")))
			continue;
		// Capstone 4 takes a rounding mode, which is in the EVEX prefix, for a further
		// byte.
		if (strstr(truth->op_str, "-sae}"))
			continue;
		if (ours.size != truth->size)
			fail_msg("%s %s has %u bytes, not %u", truth->mnemonic, truth->op_str,
				 truth->size, ours.size);
		compared++;
	}
	print_message("%zu instructions compared, %zu unknown\n", compared, unknown);
	// Those that only a kernel or a hypervisor runs, and AMD's XOP and SSE4a.
	assert_true(compared > 40000 && unknown < compared / 50);
}

RUN_TESTS(cmocka_unit_test(fields_are_those_that_the_assembler_was_given),
	  cmocka_unit_test(sizes_are_capstones_wherever_both_know_the_encoding))
