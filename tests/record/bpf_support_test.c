#include "record/bpf/support.h"

#include "tests/support/unit.h"

#define MAY_HANG(release_, version_) \
	kernel_may_hang_in_user_read(&(struct utsname){ .release = release_, .version = version_ })

TEST(the_kernels_that_may_hang_are_known_by_their_release)
{
	assert_false(MAY_HANG("5.18.19", "#1 SMP"));
	assert_true(MAY_HANG("5.19.0-46-generic", "#47~22.04.1-Ubuntu SMP PREEMPT_DYNAMIC"));
	assert_true(MAY_HANG("6.1-rc3", "#1 SMP"));
	assert_true(MAY_HANG("6.1.63", "#1 SMP"));
	assert_false(MAY_HANG("6.1.64", "#1 SMP"));
	assert_false(MAY_HANG("6.1.300", "#1 SMP"));
	assert_true(MAY_HANG("6.2.0", "#1 SMP"));
	assert_true(MAY_HANG("6.3.13-200.fc38.x86_64", "#1 SMP"));
	assert_false(MAY_HANG("6.4.0", "#1 SMP"));
}

TEST(debian_has_the_third_number_in_its_version)
{
	assert_false(MAY_HANG("5.10.0-32-amd64", "#1 SMP Debian 5.10.223-1 (2024-08-10)"));
	assert_true(MAY_HANG("6.1.0-13-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.55-1"));
	assert_false(MAY_HANG("6.1.0-50-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.176-1"));
	assert_false(MAY_HANG("6.12.117+deb13-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.12.117-1"));
}

TEST(a_version_that_is_not_of_the_release_is_ignored)
{
	assert_true(MAY_HANG("6.1.0-rpi7-rpi-v8", "#1 SMP PREEMPT Debian 1:6.1.63-1+rpt1"));
	assert_true(MAY_HANG("6.2.16", "#1 SMP built on Debian 12"));
}

RUN_TESTS(cmocka_unit_test(the_kernels_that_may_hang_are_known_by_their_release),
	  cmocka_unit_test(debian_has_the_third_number_in_its_version),
	  cmocka_unit_test(a_version_that_is_not_of_the_release_is_ignored))
