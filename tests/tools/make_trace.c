/**
 * @file
 * Prints a .xtr file whose every answer is known, for the tests of commands.
 *
 * Usage: make_trace known [ROUNDS] | random SEED
 *
 * In each round of `known`, process 10 ("app") takes 6 samples in main;work;leaf and 2 in
 * main;work;work, its thread 11, which has an awkward name, takes 1 in unnamed code, and its child
 * 20 ("tool") takes 1 in main. Times count up in nanoseconds from 101, and each period is 10.
 */
#include "base/file.h"
#include "tests/support/xtr_file.h"

enum {
	MAIN = 0x1010,
	WORK = 0x2010,
	LEAF = 0x3010,
};

static void add_known(struct xtr_file *file, int rounds)
{
	file->info.hostname = "box";
	file->info.wall_ns = 1700000000 * NS_PER_S + 1;
	file->info.clock_ns = 1;
	xtr_file_start(file, 0);
	xtr_file_add_comm(file, (struct comm_record){ 10, 10, "app", .exec = true });
	xtr_file_add_code(file, 10, 0x1000, 0x100, "/app", "main");
	xtr_file_add_code(file, 10, 0x2000, 0x100, "/libwork.so", "work");
	xtr_file_add_code(file, 10, 0x3000, 0x100, "/libleaf.so", "leaf");
	xtr_file_add_task(file, RECORD_FORK, (struct task_record){ 10, 10, 11, 10 });
	xtr_file_add_comm(file, (struct comm_record){ 10, 11, "a;\"b\"\n\033\xff" });
	xtr_file_add_task(file, RECORD_FORK, (struct task_record){ 20, 10, 20, 10 });
	xtr_file_add_comm(file, (struct comm_record){ 20, 20, "tool" });
	file->made.time = 101;
	while (rounds--) {
		for (int i = 0; i < 8; i++)
			xtr_file_add_sample(file, 10, 10,
					    (uint64_t[]){ i < 6 ? LEAF : WORK, WORK, MAIN, 0 });
		xtr_file_add_sample(file, 10, 11, (uint64_t[]){ 0x9000, 0 });
		xtr_file_add_sample(file, 20, 20, (uint64_t[]){ MAIN, 0 });
	}
}

int main(int argc, char **argv)
{
	AUTO_XTR_FILE file = { 0 };
	int number = argc > 2 ? atoi(argv[2]) : 1;
	if (argc > 1 && !strcmp(argv[1], "random"))
		xtr_file_randomise(&file, number, 40, 16);
	else
		add_known(&file, number);
	struct span bytes = xtr_file_finish(&file);
	return !file_write_all(STDOUT_FILENO, bytes.data, bytes.size);
}
