/* Steps a child through the C library, and unwinds it at each new address, as libdwfl does too. */
#include "tests/support/unit.h"

#ifdef __x86_64__

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>

#include "base/file.h"
#include "resolve/unwind/unwinder.h"

enum {
	MAX_STEPS = 40000,
	MAX_FRAMES = 256,
	STACK_SIZE = 1 << 16,
};

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void on_signal(UNUSED int number)
{
	char text[64];
	// NOLINTNEXTLINE(bugprone-signal-handler): the signal is raised, so it interrupts nothing
	snprintf(text, sizeof(text), "%a %'20d %ls", strtod("1.5e-7", NULL), 42, L"wide");
}

static void exercise_library(void)
{
	char words[][8] = { "pear", "fig", "apple" }, text[64];
	qsort(words, ARRAY_SIZE(words), sizeof(*words), compare_texts);
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	strftime(text, sizeof(text), "%a %F %T", gmtime(&(time_t){ time(NULL) }));
	regex_t regex;
	if (!regcomp(&regex, "(a|b)+c", REG_EXTENDED))
		_exit(regexec(&regex, "abc", 0, NULL, 0) + fnmatch("*[0-9]", text, 0));
}

struct model {
	struct binary_set *binaries;
	struct address_space space;
};

static int add_object(struct dl_phdr_info *object, UNUSED size_t size, void *context)
{
	struct model *model = context;
	AUTO_FREE char *path =
		realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", NULL);
	for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum;
	     s++) {
		if (s->p_type != PT_LOAD || !(s->p_flags & PF_X))
			continue;
		struct mmap_record mmap = { .start = object->dlpi_addr + s->p_vaddr,
					    .file_offset = s->p_offset,
					    .file.path = path ?: "[vdso]",
					    .prot = PROT_EXEC };
		struct mapping mapping = { mmap.start, mmap.start + s->p_memsz, s->p_offset,
					   binary_set_add_mapped(model->binaries, &mmap,
								 PERF_RECORD_MISC_USER),
					   .executable = true };
		address_space_map(&model->space, &mapping, model->space.version + 1);
	}
	return 0;
}

struct frames {
	size_t count;
	uint64_t addresses[MAX_FRAMES];
};

static int add_frame(Dwfl_Frame *frame, void *context)
{
	struct frames *frames = context;
	Dwarf_Addr pc;
	if (frames->count == MAX_FRAMES || !dwfl_frame_pc(frame, &pc, NULL))
		return DWARF_CB_ABORT;
	frames->addresses[frames->count++] = pc;
	return DWARF_CB_OK;
}

static int find_no_debuginfo(UNUSED Dwfl_Module *module, UNUSED void **data,
			     UNUSED const char *name, UNUSED Dwarf_Addr base,
			     UNUSED const char *file, UNUSED const char *link, UNUSED GElf_Word crc,
			     UNUSED char **found)
{
	return -1;
}

static Dwfl *attach_reference(pid_t child)
{
	static const Dwfl_Callbacks callbacks = { dwfl_linux_proc_find_elf, find_no_debuginfo };
	Dwfl *dwfl = dwfl_begin(&callbacks);
	assert_int_equal(dwfl_linux_proc_report(dwfl, child), 0);
	assert_int_equal(dwfl_report_end(dwfl, NULL, NULL), 0);
	assert_int_equal(dwfl_linux_proc_attach(dwfl, child, true), 0);
	return dwfl;
}

static enum chain_end unwind(struct unwinder *unwinder, const struct model *model, int memory,
			     const struct user_regs_struct *r, struct frames *frames)
{
	static uint8_t stack[STACK_SIZE];
	ssize_t size = pread(memory, stack, sizeof(stack), r->rsp);
	assert_true(size > 0);
	uint64_t values[] = { r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi,
			      r->rbp, r->rsp, r->rip, r->r8,  r->r9,  r->r10,
			      r->r11, r->r12, r->r13, r->r14, r->r15 };
	struct event event = { .attr.sample_regs_user = unwinder_host_registers() };
	struct sample_fields fields = {
		.extras = { .user_registers = { PERF_SAMPLE_REGS_ABI_64,
						{ (void *)values, sizeof(values) } },
			    .stack = { stack, size } }
	};
	struct record record = { .misc = PERF_RECORD_MISC_USER, .event = &event };
	unwinder_unwind(unwinder, &model->space, false, &fields, &record);
	for (struct cursor c = cursor_of(record.chain.data, record.chain.size, false); c.left;) {
		uint64_t word = cursor_u64(&c);
		if (!chain_word_is_marker(word) && frames->count < MAX_FRAMES)
			frames->addresses[frames->count++] = word;
	}
	return record.chain_end;
}

TEST(stacks_match_libdwfl_at_thousands_of_addresses)
{
	pid_t child = fork();
	if (!child) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !raise(SIGSTOP))
			exercise_library();
		_exit(0);
	}
	int status;
	if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
		skip(); // ptrace is forbidden

	struct utsname host;
	uname(&host);
	struct trace_info info = { .hostname = host.nodename,
				   .arch = host.machine,
				   .kernel = host.release };
	struct binary_search search = { 0 };
	struct model model = { binary_set_create(&info, &search) };
	dl_iterate_phdr(add_object, &model);
	struct unwinder *unwinder = unwinder_create(&info);
	Dwfl *reference = attach_reference(child);
	AUTO_FREE char *memory_path = mem_printf("/proc/%d/mem", child);
	AUTO_CLOSE int memory = open(memory_path, O_RDONLY);

	AUTO_HASH_MAP seen = { 0 };
	size_t compared = 0;
	uint64_t root = 0;
	for (int steps = 0; steps < MAX_STEPS && WIFSTOPPED(status); steps++) {
		struct user_regs_struct registers;
		assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, &registers), 0);
		if (!hash_map_get(&seen, registers.rip, 0)) {
			hash_map_set(&seen, registers.rip, 0, 1);
			struct frames ours = { 0 }, theirs = { 0 };
			assert_int_equal(unwind(unwinder, &model, memory, &registers, &ours),
					 CHAIN_ROOT);
			dwfl_getthread_frames(reference, child, add_frame, &theirs);
			root = root ?: theirs.addresses[theirs.count - 1];
			assert_int_equal(ours.addresses[ours.count - 1], root);
			// libdwfl gives up early on registers that an epilogue or its defaults
			// lose.
			if (theirs.count && theirs.addresses[theirs.count - 1] == root) {
				assert_int_equal(ours.count, theirs.count);
				assert_memory_equal(&ours, &theirs, sizeof(ours));
				compared++;
			}
		}
		long pending = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, pending), 0);
		waitpid(child, &status, 0);
	}
	if (WIFSTOPPED(status) && !kill(child, SIGKILL))
		waitpid(child, NULL, 0);
	print_message("%zu of %zu addresses compared\n", compared, seen.count);
	assert_true(compared > 2000);

	dwfl_end(reference);
	unwinder_destroy(unwinder);
	address_space_deinit(&model.space);
	binary_set_destroy(model.binaries);
}

#else

TEST(stacks_match_libdwfl_at_thousands_of_addresses)
{
	skip(); // it reads x86-64's registers
}

#endif

RUN_TESTS(cmocka_unit_test(stacks_match_libdwfl_at_thousands_of_addresses))
