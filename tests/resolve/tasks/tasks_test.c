/**
 * @file
 * The large cases take a moment, and would take many minutes or all memory if they were quadratic.
 */
#include "tests/support/unit.h"

#include <sys/mman.h>

#include "kernel/record_builder.h"
#include "resolve/tasks/tasks.h"

enum {
	MANY = 50000,
	PAGE = 4096,
};

struct model {
	struct trace_info info;
	struct binary_search search;
	struct binary_set *binaries;
	struct task_history history;
	struct tasks *tasks;
	struct buffer record;
	struct record_builder made;
};

static void model_init(struct model *m)
{
	*m = (struct model){ .made = { &m->record, &m->info.events } };
	struct event *event;
	assert_ok(event_list_add_attr(&m->info.events, &(struct attr){ 0 }, &event));
	m->binaries = binary_set_create(&m->info, &m->search);
	task_history_init(&m->history);
	m->tasks = tasks_create(m->binaries, &m->history, 1);
}

static void model_deinit(struct model *m)
{
	tasks_destroy(m->tasks);
	task_history_deinit(&m->history);
	binary_set_destroy(m->binaries);
	buffer_deinit(&m->record);
	trace_info_deinit(&m->info);
}

#define START                                 \
	CLEANUP(model_deinit) struct model m; \
	model_init(&m)

static void apply(struct model *m)
{
	struct record record;
	record_parse(&m->info.events, m->record.data, m->record.size, &record);
	assert_true(tasks_apply(m->tasks, &record));
	m->record.size = 0;
}

static void add_map(struct model *m, int32_t pid, uint64_t page, const char *path)
{
	struct mmap_record mmap = {
		pid, pid, page * PAGE, PAGE, .file.path = path, .prot = PROT_EXEC
	};
	record_build_mmap(&m->made, &mmap,
			  pid == NO_ID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	apply(m);
}

static void add_fork(struct model *m, int32_t pid, int32_t tid)
{
	record_build_task(&m->made, RECORD_FORK, 0, &(struct task_record){ pid, 1, tid, 1 });
	apply(m);
}

static void add_gap(struct model *m)
{
	assert_true(tasks_apply(m->tasks, &(struct record){ .type = RECORD_GAP }));
}

static const char *path_at(struct model *m, int32_t pid, int32_t tid, uint64_t page)
{
	struct thread *thread = tasks_sampled_thread(m->tasks, pid, tid, PERF_RECORD_MISC_USER);
	const struct mapping *mapping = address_space_find(&thread->process->space, page * PAGE);
	return mapping ? mapping->binary->file.path : "";
}

TEST(many_forks_of_a_process_with_many_maps_each_change_their_own_copy)
{
	START;
	for (uint64_t page = MANY; page; page--)
		add_map(&m, 1, page, "/parent");
	for (int32_t pid = 2; pid < MANY; pid++) {
		add_fork(&m, pid, pid);
		add_map(&m, pid, pid, "/child");
		assert_string_equal(path_at(&m, pid, pid, pid), "/child");
		assert_string_equal(path_at(&m, pid, pid, pid - 1), "/parent");
	}
	assert_in_range(m.history.maps.count, 1 << 20, (1 << 20) + 3 * MANY);
}

TEST(each_of_many_gaps_forgets_what_came_before_it_but_the_kernels_files)
{
	START;
	add_map(&m, NO_ID, 1, "/module.ko");
	record_build_comm(&m.made, &(struct comm_record){ 1, 1, "main" });
	apply(&m);
	for (int32_t tid = 2; tid < 2 * MANY; tid++)
		add_fork(&m, 1, tid);
	for (int32_t tid = 2; tid < 2 * MANY; tid++) {
		add_gap(&m);
		add_map(&m, 1, tid, "/since");
		assert_string_equal(path_at(&m, 1, tid, tid), "/since");
		assert_string_equal(path_at(&m, 1, tid, tid - 1), "");
		assert_string_equal(tasks_thread(m.tasks, 1, tid)->comm, "");
	}
	assert_string_equal(tasks_kernel_binary(m.tasks, PAGE)->file.path, "/module.ko");
}

RUN_TESTS(cmocka_unit_test(many_forks_of_a_process_with_many_maps_each_change_their_own_copy),
	  cmocka_unit_test(each_of_many_gaps_forgets_what_came_before_it_but_the_kernels_files))
