/* What a mapping is of, and which files are accepted for it. The test program is its own binary. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "resolve/binaries/binary_file.h"
#include "tests/support/unit.h"

struct fixture {
	struct utsname host;
	struct trace_info info;
	struct binary_search search;
	struct binary_set *set;
	char *own_path;
	char map_path[64];
};

// Above the kernel's limit, so that no process has it.
static int32_t unused_pid(void)
{
	return (1 << 23) + getpid();
}

static int set_up(void **state)
{
	struct fixture *f = *state = NEW(struct fixture);
	uname(&f->host);
	f->info = (struct trace_info){ .hostname = f->host.nodename,
				       .arch = f->host.machine,
				       .kernel = f->host.release };
	f->own_path = realpath("/proc/self/exe", NULL);
	snprintf(f->map_path, sizeof(f->map_path), "/tmp/perf-%d.map", unused_pid());
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;
	unlink(f->map_path);
	binary_set_destroy(f->set);
	vector_deinit(&f->info.build_ids);
	free(f->own_path);
	free(f);
	return 0;
}

/** A new set sees the fixture as it is now. */
static struct binary_set *new_set(struct fixture *f)
{
	binary_set_destroy(f->set);
	return f->set = binary_set_create(&f->info, &f->search);
}

static struct binary *mapped(struct fixture *f, struct mmap_record mmap, unsigned cpumode)
{
	return binary_set_add_mapped(new_set(f), &mmap, cpumode);
}

static struct binary *code(struct fixture *f, struct file_identity file)
{
	struct mmap_record mmap = { .start = BIT(40), .file = file, .prot = PROT_EXEC };
	return mapped(f, mmap, PERF_RECORD_MISC_USER);
}

TEST(code_without_a_file_has_no_binary_of_its_own)
{
	static const char *const paths[] = { "//anon", "[heap]", "[anon:v8]", "/dev/zero (deleted)",
					     "/memfd:doublemapper (deleted)" };
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct mmap_record data = { .file.path = paths[i], .prot = PROT_READ };
		assert_null(code(*state, data.file));
		assert_int_equal(mapped(*state, data, PERF_RECORD_MISC_USER)->kind,
				 BINARY_ANONYMOUS);
	}
	struct mmap_record loaded = { .file.path = "/memfd:plugin (deleted)",
				      .prot = PROT_EXEC,
				      .flags = MAP_PRIVATE };
	assert_int_equal(mapped(*state, loaded, PERF_RECORD_MISC_USER)->kind, BINARY_FILE);
}

TEST(the_kernel_has_a_reference_symbol_and_its_listed_build_id)
{
	struct fixture *f = *state;
	vector_push(&f->info.build_ids,
		    (struct listed_build_id){ "[kernel.kallsyms]", { 1, { 7 } }, -1 });
	struct mmap_record mmap = { .file_offset = 0x1000, .file.path = "[kernel.kallsyms]_stext" };
	const struct binary *kernel = mapped(f, mmap, PERF_RECORD_MISC_KERNEL);
	assert_int_equal(kernel->kind, BINARY_KERNEL);
	assert_string_equal(kernel->file.path, "[kernel.kallsyms]");
	assert_string_equal(kernel->reference_symbol, "_stext");
	assert_int_equal(kernel->reference_address, 0x1000);
	assert_int_equal(kernel->file.build_id.bytes[0], 7);

	assert_int_equal(mapped(f, mmap, PERF_RECORD_MISC_GUEST_KERNEL)->file.build_id.size, 0);
	mmap.file.path = "[ext4]";
	assert_int_equal(mapped(f, mmap, PERF_RECORD_MISC_KERNEL)->kind, BINARY_MODULE);
}

TEST(a_build_id_decides_on_any_machine)
{
	struct fixture *f = *state;
	struct file_identity file = { f->own_path };
	file.build_id = binary_image(code(f, file))->build_id;
	if (!file.build_id.size)
		skip();
	f->info.hostname = "elsewhere";
	assert_non_null(binary_image(code(f, file)));
	file.build_id.bytes[0] ^= 1;
	assert_int_equal(binary_image_fault(code(f, file)), NAMES_WRONG_FILE);
	file.path = "/no/such/file";
	assert_int_equal(binary_image_fault(code(f, file)), NAMES_NO_FILE);
}

TEST(without_a_build_id_a_file_must_be_the_same_inode_here_and_no_newer)
{
	struct fixture *f = *state;
	struct stat status;
	assert_int_equal(stat(f->own_path, &status), 0);
	struct file_identity file = { f->own_path, .inode = status.st_ino };
	assert_non_null(binary_image(code(f, file)));
	file.inode++;
	assert_null(binary_image(code(f, file)));
	file.inode--;
	f->info.written_ns = (status.st_mtime - 1) * NS_PER_S;
	assert_null(binary_image(code(f, file)));
	f->info.written_ns = 0;
	f->info.hostname = "elsewhere";
	assert_null(binary_image(code(f, file)));
}

TEST(a_guest_gets_no_file_and_another_kernel_no_vdso)
{
	struct fixture *f = *state;
	struct mmap_record mmap = { .file.path = f->own_path, .prot = PROT_EXEC };
	assert_null(binary_image(mapped(f, mmap, PERF_RECORD_MISC_GUEST_USER)));
	// qemu-user may give none.
	if (getauxval(AT_SYSINFO_EHDR))
		assert_non_null(binary_image(code(f, (struct file_identity){ "[vdso]" })));
	f->info.kernel = "2.6.32";
	assert_null(binary_image(code(f, (struct file_identity){ "[vdso]" })));
}

/** "found", "absent", or why it is refused. */
static const char *seek_perf_map(struct fixture *f, uint64_t start_time)
{
	struct binary jit = { .kind = BINARY_JIT,
			      .file = { "[jit]", .inode = unused_pid(),
					.generation = start_time } };
	const char *refusal = "absent";
	AUTO_CLOSE int fd =
		binary_open_jit_file(binary_set_add(new_set(f), &jit), JIT_PERF_MAP, &refusal);
	return fd >= 0 ? "found" : refusal;
}

TEST(a_perf_map_must_be_of_this_process_on_this_machine)
{
	struct fixture *f = *state;
	f->info.clock_ns = 100 * NS_PER_S;
	f->info.wall_ns = clock_now_ns(CLOCK_REALTIME);
	assert_string_equal(seek_perf_map(f, 99 * NS_PER_S), "absent");
	AUTO_CLOSE int fd = open(f->map_path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	assert_string_equal(seek_perf_map(f, 99 * NS_PER_S), "found");
	assert_string_equal(seek_perf_map(f, 1000 * NS_PER_S),
			    "its perf map is older than the process");
	f->info.hostname = "elsewhere";
	assert_string_equal(seek_perf_map(f, 99 * NS_PER_S), "absent");
	f->info.hostname = f->host.nodename;
	if (!fchown(fd, geteuid() + 1, -1))
		assert_string_equal(seek_perf_map(f, 99 * NS_PER_S),
				    "its perf map belongs to another user");
}

TEST(a_reader_opens_more_perf_maps_than_it_may_have_descriptors)
{
	struct fixture *f = *state;
	AUTO_CLOSE int map = open(f->map_path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	assert_true(map >= 0);
	struct rlimit usual;
	getrlimit(RLIMIT_NOFILE, &usual);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, usual.rlim_max }), 0);
	struct binary_set *set = new_set(f);
	int opened = 0;
	for (int i = 0; i < 100; i++) {
		struct binary jit = { .kind = BINARY_JIT,
				      .file = { "[jit]", .inode = unused_pid(), .generation = i } };
		const char *refusal;
		AUTO_CLOSE int fd =
			binary_open_jit_file(binary_set_add(set, &jit), JIT_PERF_MAP, &refusal);
		opened += fd >= 0;
	}
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_int_equal(opened, 100);
}

TEST(a_file_that_cannot_be_opened_is_not_said_to_be_missing)
{
	struct fixture *f = *state;
	struct binary *binary = code(f, (struct file_identity){ f->own_path });
	struct rlimit usual;
	getrlimit(RLIMIT_NOFILE, &usual);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }), 0);
	enum name_quality fault = binary_image_fault(binary);
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_int_equal(fault, NAMES_UNREADABLE);
	assert_non_null(strstr(binary_file_error(binary), strerror(EMFILE)));
}

TEST(a_fifo_or_a_link_is_neither_a_perf_map_nor_a_binary)
{
	struct fixture *f = *state;
	assert_int_equal(mkfifo(f->map_path, 0600), 0);
	assert_string_equal(seek_perf_map(f, 0),
			    "its perf map is not a regular file that we may read");
	assert_null(binary_image(code(f, (struct file_identity){ f->map_path })));
	unlink(f->map_path);
	assert_int_equal(symlink(f->own_path, f->map_path), 0);
	assert_string_equal(seek_perf_map(f, 0),
			    "its perf map is not a regular file that we may read");
}

TEST(an_image_whose_file_is_overwritten_gives_no_handle)
{
	struct fixture *f = *state;
	const struct elf_image *own = binary_image(code(f, (struct file_identity){ f->own_path }));
	const uint8_t *id =
		memmem(own->bytes.data, own->bytes.size, own->build_id.bytes, own->build_id.size);
	if (!own->build_id.size)
		skip();
	AUTO_CLOSE int fd = memfd_create("copy", 0);
	assert_true(file_write_all(fd, own->bytes.data, own->bytes.size));
	CLEANUP(elf_image_destroy_at) struct elf_image *copy = NULL;
	assert_ok(elf_image_create(fd, "copy", &copy));
	CLEANUP(elf_end_at) Elf *before = elf_image_open(copy);
	assert_non_null(before);
	assert_int_equal(pwrite(fd, &(uint8_t){ ~*id }, 1, id - own->bytes.data), 1);
	assert_null(elf_image_open(copy));
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(WITH_FIXTURE(code_without_a_file_has_no_binary_of_its_own),
	  WITH_FIXTURE(the_kernel_has_a_reference_symbol_and_its_listed_build_id),
	  WITH_FIXTURE(a_build_id_decides_on_any_machine),
	  WITH_FIXTURE(without_a_build_id_a_file_must_be_the_same_inode_here_and_no_newer),
	  WITH_FIXTURE(a_guest_gets_no_file_and_another_kernel_no_vdso),
	  WITH_FIXTURE(a_perf_map_must_be_of_this_process_on_this_machine),
	  WITH_FIXTURE(a_reader_opens_more_perf_maps_than_it_may_have_descriptors),
	  WITH_FIXTURE(a_file_that_cannot_be_opened_is_not_said_to_be_missing),
	  WITH_FIXTURE(a_fifo_or_a_link_is_neither_a_perf_map_nor_a_binary),
	  WITH_FIXTURE(an_image_whose_file_is_overwritten_gives_no_handle))
