#include "resolve/runtimes/timed_reader.h"

#include <errno.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/unit.h"

enum {
	NOBODY = 65534
};

/** Becomes another user, with a page whose faults nobody serves, and says so. */
static _Noreturn void withhold(void *page, int ready)
{
	int faults = syscall(SYS_userfaultfd, 0);
	struct uffdio_api api = { UFFD_API };
	struct uffdio_register range = { { (uintptr_t)page, getpagesize() },
					 UFFDIO_REGISTER_MODE_MISSING };
	if (faults >= 0 && !ioctl(faults, UFFDIO_API, &api) &&
	    !ioctl(faults, UFFDIO_REGISTER, &range) && !setuid(NOBODY) && write(ready, "", 1) == 1)
		sleep(60);
	_exit(0);
}

TEST(a_fault_that_never_ends_is_given_up)
{
	static const char text[] = "readable";
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	int ready[2];
	assert_int_equal(pipe(ready), 0);
	pid_t child = fork();
	assert_true(child >= 0);
	if (!child)
		withhold(page, ready[1]);
	close(ready[1]);
	char got[sizeof(text)];
	if (read(ready[0], got, 1) != 1)
		skip(); // it needs root and userfaultfd

	struct timed_reader *reader = timed_reader_create(child);
	assert_int_equal(timed_reader_read(reader, (uintptr_t)text, got, sizeof(got)), 0);
	assert_string_equal(got, text);
	assert_int_equal(timed_reader_read(reader, 0, got, 1), EFAULT);
	assert_int_equal(timed_reader_read(reader, (uintptr_t)page, got, 1), ETIMEDOUT);
	assert_int_equal(timed_reader_read(reader, (uintptr_t)text, got, 1), ETIMEDOUT);
	timed_reader_destroy(reader);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

RUN_TESTS(cmocka_unit_test(a_fault_that_never_ends_is_given_up))
