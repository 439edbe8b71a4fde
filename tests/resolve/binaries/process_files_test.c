#include "resolve/binaries/process_files.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "tests/support/unit.h"

/* The root is FOLDER/root. It has a "file", and so has FOLDER, which must be out of reach. */
struct fixture {
	char *folder;
	int root;
};

static void write_file(int folder, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(folder, path, O_WRONLY | O_CREAT, 0600);
	assert_true(file_write_all(fd, text, strlen(text)));
}

static int set_up(void **state)
{
	struct fixture *f = *state = NEW(struct fixture);
	f->folder = mkdtemp(mem_printf("%s/xtr-test-XXXXXX", file_scratch_folder()));
	AUTO_CLOSE int folder = open(f->folder, O_PATH);
	assert_int_equal(mkdirat(folder, "root", 0700), 0);
	f->root = openat(folder, "root", O_PATH);
	assert_int_equal(mkdirat(f->root, "a", 0700) || mkdirat(f->root, "a/b", 0700), 0);
	write_file(folder, "file", "outside");
	write_file(f->root, "file", "top");
	write_file(f->root, "a/file", "in a");
	return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int tear_down(void **state)
{
	struct fixture *f = *state;
	close(f->root);
	int failed = nftw(f->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	free(f->folder);
	free(f);
	return failed;
}

static void add_link(const struct fixture *f, const char *path, const char *target)
{
	assert_int_equal(symlinkat(target, f->root, path), 0);
}

/** `wanted` is the file's text, or the error's. */
static void check(const struct fixture *f, const char *path, enum links links, const char *wanted)
{
	AUTO_CLOSE int fd = root_open_regular(f->root, path, links);
	char text[16] = "";
	assert_string_equal(fd < 0 || read(fd, text, sizeof(text) - 1) < 0 ? strerror(errno) : text,
			    wanted);
}

TEST(links_lead_where_they_would_for_the_process)
{
	struct fixture *f = *state;
	add_link(f, "a/b/absolute", "/a/file");
	add_link(f, "a/b/relative", "../file");
	add_link(f, "folder", "a/b");
	check(f, "//a/./b/absolute", LINKS_FOLLOWED, "in a");
	check(f, "/folder/relative", LINKS_FOLLOWED, "in a");
	check(f, "/folder/../file", LINKS_FOLLOWED, "in a");
	check(f, "/a/file", LINKS_REFUSED, "in a");
	check(f, "/folder/../file", LINKS_REFUSED, strerror(ELOOP));
	check(f, "/a/b/absolute", LINKS_REFUSED, strerror(ELOOP));
	check(f, "/a", LINKS_FOLLOWED, strerror(EINVAL));
}

TEST(no_path_leaves_the_root)
{
	struct fixture *f = *state;
	AUTO_FREE char *outside = mem_printf("%s/file", f->folder);
	add_link(f, "a/up", "../..");
	add_link(f, "a/out", outside);
	add_link(f, "loop", "/loop");
	check(f, "/../file", LINKS_REFUSED, "top");
	check(f, "/a/up/file", LINKS_FOLLOWED, "top");
	check(f, "/a/up/../file", LINKS_FOLLOWED, "top");
	check(f, "/a/out", LINKS_FOLLOWED, strerror(ENOENT));
	check(f, "/loop", LINKS_FOLLOWED, strerror(ELOOP));
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(WITH_FIXTURE(links_lead_where_they_would_for_the_process),
	  WITH_FIXTURE(no_path_leaves_the_root))
