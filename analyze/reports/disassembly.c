#include "analyze/reports/disassembly.h"

#include <gelf.h>
#include <stdio.h>

#include "analyze/reports/recorded_binary.h"
#include "base/disassembler.h"

struct disassembly {
	struct recorded_binary recorded;
	struct span bytes;
	struct disassembler decoder;
};

/** 32-bit Arm is left out: only symbols tell which of its two instruction sets is in use. */
static const struct machine {
	unsigned elf_machine;
	cs_arch arch;
	cs_mode mode;
} machines[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32 },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM },
	{ EM_PPC64, CS_ARCH_PPC, CS_MODE_64 },
};

static struct error *open_decoder(struct disassembly *disassembly, const struct elf_image *image)
{
	GElf_Ehdr header = { 0 };
	Elf *elf = elf_image_open(image);
	gelf_getehdr(elf, &header);
	elf_end(elf);
	cs_mode order = header.e_ident[EI_DATA] == ELFDATA2MSB ? CS_MODE_BIG_ENDIAN : 0;
	for (const struct machine *m = machines; m < machines + ARRAY_SIZE(machines); m++)
		if (m->elf_machine == header.e_machine)
			return disassembler_init(&disassembly->decoder, m->arch, m->mode | order,
						 false);
	return error_new(ERR_UNSUPPORTED, "no disassembler for its architecture");
}

struct error *disassembly_create(const char *path, const char *build_id,
				 const struct binary_search *search, struct disassembly **result)
{
	if (*path != '/')
		return error_new(ERR_UNSUPPORTED, "not a file");
	CLEANUP(disassembly_destroy_at) struct disassembly *disassembly = NEW(struct disassembly);
	recorded_binary_init(&disassembly->recorded, path, build_id, search);
	const struct elf_image *image = binary_image(disassembly->recorded.binary);
	if (!image)
		return error_new(
			ERR_UNSUPPORTED, "%s",
			name_quality_text(binary_image_fault(disassembly->recorded.binary)));
	disassembly->bytes = image->bytes;
	TRY(open_decoder(disassembly, image));
	*result = TAKE(disassembly);
	return NULL;
}

void disassembly_destroy(struct disassembly *disassembly)
{
	disassembler_deinit(&disassembly->decoder);
	recorded_binary_deinit(&disassembly->recorded);
	free(disassembly);
}

bool disassembly_decode(struct disassembly *disassembly, uint64_t file_offset,
			struct instruction *instruction)
{
	uint64_t vaddr;
	if (file_offset >= disassembly->bytes.size ||
	    !binary_offset_to_vaddr(disassembly->recorded.binary, file_offset, &vaddr))
		return false;
	*instruction = (struct instruction){ file_offset, vaddr };
	struct span code = { disassembly->bytes.data + file_offset,
			     disassembly->bytes.size - file_offset };
	const cs_insn *decoded = disassembler_next(&disassembly->decoder, &code, vaddr);
	if (!decoded)
		return false;
	instruction->size = decoded->size;
	snprintf(instruction->text, sizeof(instruction->text), *decoded->op_str ? "%-7s %s" : "%s",
		 decoded->mnemonic, decoded->op_str);
	return true;
}
