/* Infers rules for the C library as if it had no CFI, and compares them with its CFI. */
#include "resolve/unwind/epilogue.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>

#include "base/disassembler.h"
#include "base/file.h"
#include "resolve/binaries/elf_image.h"
#include "resolve/unwind/cfi.h"
#include "tests/support/unit.h"

enum {
	CODE_SIZE = 300000,
	STRIDE = 13, // of instructions
};

TEST(inferred_frame_sizes_are_those_of_the_compiler)
{
	Dl_info library;
	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, library.dli_fname, 0);
	CLEANUP(elf_image_destroy_at) struct elf_image *image = NULL;
	assert_ok(elf_image_create(fd, "libc", &image));
	CLEANUP(elf_end_at) Elf *elf = elf_image_open(image);
	GElf_Ehdr header;
	GElf_Shdr text;
	assert_non_null(gelf_getshdr(elf_section_named(elf, ".text"), &text));
	if (gelf_getehdr(elf, &header)->e_machine != EM_X86_64) {
		skip();
		return;
	}

	CLEANUP(disassembler_deinit) struct disassembler decoder = { 0 };
	assert_ok(disassembler_init(&decoder, CS_ARCH_X86, CS_MODE_64, false));
	AUTO_VECTOR(struct {
		uint64_t address;
		unsigned id;
	})
	decoded = { 0 };
	struct span bytes = { image->bytes.data + text.sh_offset, CODE_SIZE };
	for (const cs_insn *next;
	     (next = disassembler_next(&decoder, &bytes, bytes.data - image->bytes.data));)
		vector_push(&decoded, (__typeof__(*decoded.items)){ next->address, next->id });
	__auto_type code = decoded.items;
	size_t count = decoded.count;
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	struct epilogue_finder *finder = epilogue_finder_create();
	struct arena arena = { 0 };
	size_t described = 0, inferred = 0, different = 0;
	for (size_t i = 1; i < count; i += STRIDE) {
		bool is_return = code[i - 1].id == X86_INS_CALL;
		uint64_t elf_vaddr = code[i].address - text.sh_offset + text.sh_addr - is_return;
		union rule_draft truth = { 0 }, ours = { 0 };
		if ((code[i].id == X86_INS_NOP && !is_return) ||
		    !cfi_draft_rule(cfi, elf_vaddr, &x86_64_architecture, &arena, &truth.rule) ||
		    truth.rule.cfa.base != x86_64_architecture.sp)
			continue;
		epilogue_draft_rule(finder, image->bytes, code[i].address, is_return, &arena,
				    &ours.rule);
		described++;
		inferred += ours.rule.count != 0;
		different += ours.rule.count && (ours.rule.cfa.base != truth.rule.cfa.base ||
						 ours.rule.cfa.offset != truth.rule.cfa.offset);
	}
	print_message("%zu addresses, %zu inferred, %zu differently\n", described, inferred,
		      different);
	assert_true(inferred > 1000 && inferred > described * 8 / 10);
	// Some of glibc's own assembly pushes registers without saying so.
	assert_true(different < inferred / 100);

	arena_deinit(&arena);
	epilogue_finder_destroy(finder);
	dwarf_cfi_end(cfi);
}

/** The size of the frame with its return address, or 0 if none is inferred. */
static int64_t frame_size_at(struct span code, uint64_t offset, bool is_return)
{
	struct epilogue_finder *finder = epilogue_finder_create();
	union rule_draft draft = { 0 };
	struct arena arena = { 0 };
	epilogue_draft_rule(finder, code, offset, is_return, &arena, &draft.rule);
	arena_deinit(&arena);
	epilogue_finder_destroy(finder);
	return draft.rule.count ? draft.rule.cfa.offset : 0;
}

TEST(only_a_callee_that_returns_excuses_an_unaligned_stack)
{
	static const uint8_t bytes[] = {
		0xe8, 12, 0, 0, 0, // 0: call 17
		0xc3,		   // 5: ret
		0xe8, 7,  0, 0, 0, // 6: call 18, which is the end of its function
		0xe8, 1,  0, 0, 0, // 11: call 17
		0xc3,		   // 16: ret
		0xc3,		   // 17: ret
		0xf4,		   // 18: hlt
	};
	struct span code = { bytes, sizeof(bytes) };
	assert_int_equal(frame_size_at(code, 0, false), 8);
	assert_int_equal(frame_size_at(code, 5, true), 8);
	assert_int_equal(frame_size_at(code, 6, false), 0);
	assert_int_equal(frame_size_at(code, 11, true), 0);
}

RUN_TESTS(cmocka_unit_test(only_a_callee_that_returns_excuses_an_unaligned_stack),
	  cmocka_unit_test(inferred_frame_sizes_are_those_of_the_compiler))
