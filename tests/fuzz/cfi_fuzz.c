/* The input is an ELF file, whose unwind tables are followed from a few addresses. */
#include <sys/mman.h>

#include "base/file.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/unwind/unwinder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	CODE = 0x10000000,
	STACK = 0x20000000,
	SAMPLES = 8,
	STRIDE = 20,
};

static void unwind_from(struct unwinder *unwinder, const struct address_space *space, uint64_t pc)
{
	// By turns a word leads into the code and up the stack, and a register into the stack.
	uint64_t stack[64], registers[64];
	for (size_t i = 0; i < 64; i++) {
		stack[i] = i % 2 ? pc + i % 8 : STACK + 8 * (i + 2);
		registers[i] = STACK;
	}
	registers[8] = registers[15] = registers[32] = pc; // x86, arm, and aarch64 and ppc64le
	for (uint64_t abi = PERF_SAMPLE_REGS_ABI_32; abi <= PERF_SAMPLE_REGS_ABI_64; abi++) {
		struct event event = { .attr.sample_regs_user = UINT64_MAX };
		struct sample_fields fields = {
			.extras = { .user_registers = { abi,
							{ (void *)registers, sizeof(registers) } },
				    .stack = { (void *)stack, sizeof(stack) } }
		};
		struct record record = { .misc = PERF_RECORD_MISC_USER, .event = &event };
		unwinder_unwind(unwinder, space, false, &fields, &record);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);
	if (size < sizeof(Elf32_Ehdr) || !file_write_all(fd, data, size))
		return 0;
	uint16_t machine = load_u16(data + offsetof(Elf32_Ehdr, e_machine), false);
	struct trace_info info = { .arch = machine == EM_PPC64 ? "ppc64le"
					   : machine == EM_ARM || machine == EM_AARCH64
						   ? "aarch64"
						   : "x86_64" };
	struct binary_search search = { .symfs = "/proc/self/fd" };
	struct binary_set *set = binary_set_create(&info, &search);
	AUTO_FREE char *path = mem_printf("/%d", fd);
	struct mapping mapping = { CODE, CODE + size,
				   .binary = binary_set_add(set,
							    &(struct binary){ .file.path = path }),
				   .executable = true };
	struct address_space space = { 0 };
	address_space_map(&space, &mapping, 1);

	struct unwinder *unwinder = unwinder_create(&info);
	// The seeds' entry point is their first function, and their addresses are file offsets.
	uint32_t entry = load_u32(data + offsetof(Elf32_Ehdr, e_entry), false);
	for (size_t i = 0; i < SAMPLES; i++)
		unwind_from(unwinder, &space, CODE + entry + i * STRIDE);
	unwinder_destroy(unwinder);
	address_space_deinit(&space);
	binary_set_destroy(set);
	return 0;
}
