/*
 * Lets a program sample itself, on any architecture and under an emulator: on SIGSEGV or SIGTRAP
 * it writes its registers and stack to standard output, as perf's pipe format.
 */
#pragma once

#define _GNU_SOURCE
#include <link.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

/* REGISTERS lists a signal context's registers in perf's order, for the bits of MASK. */
#if defined(__x86_64__)
#define MACHINE "x86_64"
#define MASK 0xff01ffULL
#define SP 7
#define PC 8
#define G(name) m->gregs[REG_##name]
#define REGISTERS                                                                             \
	G(RAX), G(RBX), G(RCX), G(RDX), G(RSI), G(RDI), G(RBP), G(RSP), G(RIP), G(R8), G(R9), \
		G(R10), G(R11), G(R12), G(R13), G(R14), G(R15)
#elif defined(__i386__)
#define MACHINE "x86_64"
#define MASK 0x1ffULL
#define SP 7
#define PC 8
#define G(name) m->gregs[REG_##name]
#define REGISTERS G(EAX), G(EBX), G(ECX), G(EDX), G(ESI), G(EDI), G(EBP), G(ESP), G(EIP)
#elif defined(__aarch64__)
#define MACHINE "aarch64"
#define MASK 0x1e0000000ULL
#define SP 2
#define PC 3
#define REGISTERS m->regs[29], m->regs[30], m->sp, m->pc
#elif defined(__arm__)
#define MACHINE "armv7l"
#define MASK 0xe880ULL
#define SP 2
#define PC 4
#define REGISTERS m->arm_r7, m->arm_fp, m->arm_sp, m->arm_lr, m->arm_pc
#elif defined(__powerpc64__)
#define MACHINE "ppc64le"
#define MASK 0x1180000002ULL
#define SP 0
#define PC 2
#define REGISTERS m->gp_regs[1], m->gp_regs[31], m->gp_regs[32], m->gp_regs[36]
#endif

static const char *stack_top; /* of the thread that is sampled */
static size_t copy_limit = 32768;

static char record[65536];
static size_t record_size;

static void put(const void *bytes, size_t size)
{
	memcpy(record + record_size, bytes, size);
	record_size += size;
}

static void put_word(uint64_t word)
{
	put(&word, sizeof(word));
}

static void put_text(const char *text)
{
	put(text, strlen(text));
	put("\0\0\0\0\0\0\0", 8 - record_size % 8);
}

static void flush(void)
{
	if (write(STDOUT_FILENO, record, record_size) != (ssize_t)record_size)
		_exit(1);
	record_size = 0;
}

static void begin(uint32_t type)
{
	put(&(struct perf_event_header){ type, PERF_RECORD_MISC_USER }, 8);
}

static void end(void)
{
	((struct perf_event_header *)record)->size = record_size;
	flush();
}

static void put_task(void)
{
	put((uint32_t[]){ getpid(), getpid() }, 8);
}

static void announce_code(uintptr_t start, size_t size, size_t file_offset, const char *path)
{
	begin(PERF_RECORD_MMAP);
	put_task();
	put_word(start), put_word(size), put_word(file_offset);
	put_text(path);
	end();
}

static int announce_object(struct dl_phdr_info *object, size_t size, void *unused)
{
	char own[4096] = "";
	const char *path = object->dlpi_name;
	if (!*path && readlink("/proc/self/exe", own, sizeof(own) - 1) > 0)
		path = own;
	for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum;
	     s++)
		if (s->p_type == PT_LOAD && (s->p_flags & PF_X))
			announce_code(object->dlpi_addr + s->p_vaddr, s->p_memsz, s->p_offset,
				      *path == '/' ? path : "[vdso]");
	return 0;
}

static void take_sample(int number, siginfo_t *info, void *context)
{
	const mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
	uintptr_t registers[] = { REGISTERS };
	size_t size = (uintptr_t)stack_top - registers[SP];
	size = (size < copy_limit ? size : copy_limit) & ~7;

	begin(PERF_RECORD_SAMPLE);
	put_word(registers[PC]);
	put_task();
	put_word(sizeof(long) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32);
	for (size_t i = 0; i < sizeof(registers) / sizeof(*registers); i++)
		put_word(registers[i]);
	put_word(size), put((void *)registers[SP], size), put_word(size);
	end();
	if (number == SIGSEGV)
		_exit(0);
}

static void announce_feature(uint64_t feature, const char *text)
{
	char padded[68] = "";
	strncpy(padded, text, sizeof(padded) - 1);
	begin(80);
	put_word(feature);
	put(&(uint32_t){ sizeof(padded) }, 4);
	put(padded, sizeof(padded));
	end();
}

static void start_trace(char **argv)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = MASK,
		.sample_stack_user = copy_limit,
	};
	put("PERFILE2", 8), put_word(16), flush();
	begin(64), put(&attr, sizeof(attr)), put_word(1), end();
	struct utsname host;
	uname(&host);
	announce_feature(3, host.nodename);
	announce_feature(4, host.release);
	announce_feature(6, MACHINE);
	stack_top = argv[0];
}

static void start_sampling(const char *comm)
{
	begin(PERF_RECORD_COMM), put_task(), put_text(comm), end();
	dl_iterate_phdr(announce_object, NULL);
	struct sigaction action = { .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO };
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
}
