#include "kernel/live/symbol_query.h"

#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/text.h"

/*
 * What the program reads and writes. Given an address it fills in the text, and else the reverse.
 * It is the value of a map: most kernels do not let a helper have a pointer into the context.
 */
struct exchange {
	uint64_t address;
	char text[632]; // the longest name, offset, size and module
};

struct bpf_query {
	struct symbol_query methods;
	int format_fd, exchange_fd, program_fd;
	struct exchange *exchange; // shared with the kernel, or MAP_FAILED
	uint64_t text_start, text_end, boot_text_start, boot_text_end;
};

/* An initialiser would leave the rest of the union undefined, and the kernel wants zeros. */
#define BPF(command, ...)                                            \
	({                                                           \
		union bpf_attr attr;                                 \
		memset(&attr, 0, sizeof(attr));                      \
		__VA_ARGS__;                                         \
		(int)syscall(SYS_bpf, command, &attr, sizeof(attr)); \
	})

static int create_map(size_t value_size, uint32_t flags)
{
	return BPF(BPF_MAP_CREATE, attr.map_type = BPF_MAP_TYPE_ARRAY,
		   attr.key_size = sizeof(uint32_t), attr.value_size = value_size,
		   attr.max_entries = 1, attr.map_flags = flags);
}

static bool share_exchange(struct bpf_query *query)
{
	query->exchange_fd = create_map(sizeof(struct exchange), BPF_F_MMAPABLE);
	if (query->exchange_fd >= 0)
		query->exchange = mmap(NULL, sizeof(struct exchange), PROT_READ | PROT_WRITE,
				       MAP_SHARED, query->exchange_fd, 0);
	return query->exchange != MAP_FAILED;
}

/* The verifier takes a format only from a map that can no longer change. */
static bool store_format(struct bpf_query *query)
{
	static const char format[] = "%pS";
	static const uint32_t key = 0;
	int fd = query->format_fd = create_map(sizeof(format), BPF_F_RDONLY_PROG);
	return fd >= 0 &&
	       !BPF(BPF_MAP_UPDATE_ELEM, attr.map_fd = fd, attr.key = (uintptr_t)&key,
		    attr.value = (uintptr_t)format) &&
	       !BPF(BPF_MAP_FREEZE, attr.map_fd = fd);
}

#define COPY(to, from)                                \
	{                                             \
		BPF_ALU64 | BPF_MOV | BPF_X, to, from \
	}
#define SET(to, value)                                          \
	{                                                       \
		BPF_ALU64 | BPF_MOV | BPF_K, to, .imm = (value) \
	}
#define ADD(to, value)                                          \
	{                                                       \
		BPF_ALU64 | BPF_ADD | BPF_K, to, .imm = (value) \
	}
#define LOAD(to, from, offset)                               \
	{                                                    \
		BPF_LDX | BPF_MEM | BPF_DW, to, from, offset \
	}
#define STORE(to, offset, from)                              \
	{                                                    \
		BPF_STX | BPF_MEM | BPF_DW, to, from, offset \
	}
#define POINT_TO_MAP(to, fd)                                                  \
	{ BPF_LD | BPF_IMM | BPF_DW, to, BPF_PSEUDO_MAP_VALUE, .imm = (fd) }, \
	{                                                                     \
		0                                                             \
	}
#define SKIP_IF_ZERO(tested, count)                               \
	{                                                         \
		BPF_JMP | BPF_JEQ | BPF_K, tested, .off = (count) \
	}
#define CALL(helper)                                \
	{                                           \
		BPF_JMP | BPF_CALL, .imm = (helper) \
	}
#define EXIT                       \
	{                          \
		BPF_JMP | BPF_EXIT \
	}

static bool load_program(struct bpf_query *query)
{
	enum {
		EXCHANGE = BPF_REG_6,
		STACK = BPF_REG_10,
		WORD = -8, // on the stack
	};
	const struct bpf_insn program[] = {
		POINT_TO_MAP(EXCHANGE, query->exchange_fd),
		COPY(BPF_REG_1, EXCHANGE),
		ADD(BPF_REG_1, offsetof(struct exchange, text)),
		SET(BPF_REG_2, sizeof(query->exchange->text)),
		LOAD(BPF_REG_3, EXCHANGE, 0),
		STORE(STACK, WORD, BPF_REG_3),
		COPY(BPF_REG_4, STACK),
		ADD(BPF_REG_4, WORD),
		SKIP_IF_ZERO(BPF_REG_3, 5),

		// snprintf(text, size, "%pS", &word, 8)
		POINT_TO_MAP(BPF_REG_3, query->format_fd),
		SET(BPF_REG_5, 8),
		CALL(BPF_FUNC_snprintf),
		EXIT,

		// kallsyms_lookup_name(text, size, 0, &word)
		CALL(BPF_FUNC_kallsyms_lookup_name),
		LOAD(BPF_REG_1, STACK, WORD),
		STORE(EXCHANGE, 0, BPF_REG_1),
		EXIT,
	};
	// The kernel offers these helpers only under a licence that is compatible with its own.
	query->program_fd =
		BPF(BPF_PROG_LOAD, attr.prog_type = BPF_PROG_TYPE_SYSCALL,
		    attr.prog_flags = BPF_F_SLEEPABLE, attr.insns = (uintptr_t)program,
		    attr.insn_cnt = ARRAY_SIZE(program), attr.license = (uintptr_t) "Dual MIT/GPL",
		    strcpy(attr.prog_name, "xtr_symbols"));
	return query->program_fd >= 0;
}

static bool run(struct bpf_query *query)
{
	return !BPF(BPF_PROG_TEST_RUN, attr.test.prog_fd = query->program_fd);
}

static uint64_t address_of(struct symbol_query *methods, const char *name)
{
	struct bpf_query *query = CONTAINER_OF(methods, struct bpf_query, methods);
	*query->exchange = (struct exchange){ 0 };
	strncpy(query->exchange->text, name, sizeof(query->exchange->text) - 1);
	return run(query) ? query->exchange->address : 0;
}

/* The answer is `NAME+0xOFFSET/0xSIZE`, perhaps with ` [MODULE]`, or else a bare number. */
static bool find(struct symbol_query *methods, uint64_t address, struct kernel_symbol *symbol)
{
	struct bpf_query *query = CONTAINER_OF(methods, struct bpf_query, methods);
	*query->exchange = (struct exchange){ address };
	char *text = query->exchange->text, *rest;
	if (!run(query) || !(rest = strstr(text, "+0x")))
		return false;
	*rest++ = 0;
	*symbol = (struct kernel_symbol){ address - strtoull(rest, &rest, 16), .name = text };
	symbol->size = strtoull(rest + (*rest == '/'), &rest, 16);
	if (text_starts_with(rest, " [")) {
		rest += strlen(" [");
		symbol->module = strsep(&rest, " ]");
		return true;
	}
	if ((address >= query->text_start && address < query->text_end) ||
	    (address >= query->boot_text_start && address < query->boot_text_end))
		return true;
	// Some kernels name no module for a BPF program. All else out there is data.
	symbol->module = "bpf";
	return text_starts_with(text, "bpf_");
}

static void destroy(struct symbol_query *methods)
{
	struct bpf_query *query = CONTAINER_OF(methods, struct bpf_query, methods);
	if (query->exchange != MAP_FAILED)
		munmap(query->exchange, sizeof(struct exchange));
	file_close_at(&query->program_fd);
	file_close_at(&query->exchange_fd);
	file_close_at(&query->format_fd);
	free(query);
}

struct symbol_query *symbol_query_create(void)
{
	struct bpf_query *query = NEW(struct bpf_query);
	*query = (struct bpf_query){ { find, address_of, destroy }, -1, -1, -1, MAP_FAILED };
	struct symbol_query *methods = &query->methods;
	if (store_format(query) && share_exchange(query) && load_program(query) &&
	    (query->text_start = address_of(methods, "_stext")) &&
	    (query->text_end = address_of(methods, "_etext"))) {
		query->boot_text_start = address_of(methods, "_sinittext");
		query->boot_text_end = address_of(methods, "_einittext");
		return methods;
	}
	destroy(methods);
	return NULL;
}
