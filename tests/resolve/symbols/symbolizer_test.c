#include "resolve/symbols/symbolizer.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>

#include "resolve/binaries/binary_file.h"
#include "tests/support/unit.h"

/* A trace of this very program, which is known by its build id. */
struct scene {
	struct trace_info info;
	struct binary_search search;
	struct name_store store;
	struct binary_set *binaries;
	struct binary *binary;
	struct stored_names *stored;
	struct symbolizer *symbolizer;
	uint64_t own_offset; // of set_up()
};

static int set_up(void **state)
{
	struct scene *scene = *state = NEW(struct scene);
	scene->binaries = binary_set_create(&scene->info, &scene->search);
	struct binary pattern = { .file.path = "/proc/self/exe" };
	FILE *file = fopen(pattern.file.path, "r");
	CLEANUP(elf_image_destroy_at) struct elf_image *image = NULL;
	assert_ok(elf_image_create(fileno(file), "", &image));
	fclose(file);
	AUTO_FREE char *path = realpath(pattern.file.path, NULL);
	pattern.file = (struct file_identity){ path, image->build_id };
	scene->binary = binary_set_add(scene->binaries, &pattern);
	scene->stored = name_store_add(&scene->store, &scene->binary->file);

	Dl_info about;
	struct link_map *program;
	dladdr1(set_up, &about, (void **)&program, RTLD_DL_LINKMAP);
	return !binary_vaddr_to_offset(scene->binary, (uintptr_t)set_up - program->l_addr,
				       &scene->own_offset);
}

static int tear_down(void **state)
{
	struct scene *scene = *state;
	symbolizer_destroy(scene->symbolizer);
	binary_set_destroy(scene->binaries);
	name_store_deinit(&scene->store);
	free(scene);
	return 0;
}

static void open_trace(struct scene *scene)
{
	name_store_sort(&scene->store);
	scene->symbolizer =
		symbolizer_create(&scene->info, &scene->store, &scene->search, DETAIL_LINES);
}

static const char *name_at(const struct scene *scene, uint64_t address)
{
	const struct function *function =
		symbolizer_function(scene->symbolizer, scene->binary, address);
	return function ? function->name : "";
}

static void stored_names_are_used_alone_and_may_nest(void **state)
{
	struct scene *scene = *state;
	scene->stored->quality = NAMES_EXPORTS_ONLY;
	vector_push(&scene->stored->functions,
		    (struct function){ 8, 4, .linkage_name = "_Z5innerv" });
	vector_push(&scene->stored->functions, (struct function){ 0, 16, .name = "outer" });
	const struct source line = { .file = "a.c", .line = 3 };
	stored_names_add_source(scene->stored, 8, NO_TIME, &line);
	open_trace(scene);

	assert_string_equal(name_at(scene, 8), "inner");
	assert_ptr_equal(name_at(scene, 8), name_at(scene, 9));
	assert_string_equal(name_at(scene, 12), "outer");
	assert_string_equal(name_at(scene, scene->own_offset), "");
	assert_ptr_equal(symbolizer_source(scene->symbolizer, scene->binary, 8, NO_TIME), &line);
	assert_null(
		symbolizer_source(scene->symbolizer, scene->binary, scene->own_offset, NO_TIME));
	assert_int_equal(symbolizer_report(scene->symbolizer, scene->binary).quality,
			 NAMES_EXPORTS_ONLY);
}

static void a_file_that_the_recorder_lacked_is_sought_again(void **state)
{
	struct scene *scene = *state;
	scene->stored->quality = NAMES_NO_FILE;
	open_trace(scene);
	assert_string_equal(name_at(scene, scene->own_offset), "set_up");
	assert_int_equal(symbolizer_report(scene->symbolizer, scene->binary).quality,
			 NAMES_FUNCTIONS);
}

static void better_names_win_when_the_user_says_where_to_look(void **state)
{
	struct scene *scene = *state;
	scene->search.symfs = "/nonexistent";
	scene->stored->quality = NAMES_EXPORTS_ONLY;
	vector_push(&scene->stored->functions,
		    (struct function){ 0, UINT32_MAX, .name = "stored" });
	open_trace(scene);
	assert_string_equal(name_at(scene, scene->own_offset), "set_up");
	assert_string_equal(name_at(scene, 0), "stored");
}

static void stored_jit_code_is_named_by_time(void **state)
{
	struct scene *scene = *state;
	struct binary *jit = binary_set_add(
		scene->binaries, &(struct binary){ .kind = BINARY_JIT, .file.path = "[jit]" });
	struct stored_names *stored = name_store_add(&scene->store, &jit->file);
	vector_push(&stored->functions, (struct function){ 0x1000, 16, 20, "late" });
	vector_push(&stored->functions, (struct function){ 0x1008, 16, 10, "early" });
	open_trace(scene);
	uint64_t until;
	assert_string_equal(
		symbolizer_jit_function(scene->symbolizer, jit, 0x1008, 15, &until)->name, "early");
	assert_string_equal(
		symbolizer_jit_function(scene->symbolizer, jit, 0x1008, until, &until)->name,
		"late");
}

static void a_bpf_program_is_named_by_its_record(void **state)
{
	struct scene *scene = *state;
	struct binary pattern = {
		.kind = BINARY_KSYMBOL, .file.path = "bpf_prog_1_f", .start = 64, .size = 8
	};
	scene->binary = binary_set_add(scene->binaries, &pattern);
	open_trace(scene);
	assert_string_equal(name_at(scene, 70), "bpf_prog_1_f");
}

static void another_machines_kernel_is_named_from_its_vmlinux(void **state)
{
	struct scene *scene = *state;
	AUTO_FREE char *program = mem_strdup(scene->binary->file.path);
	vector_push(&scene->search.debug_dirs, dirname(program));
	struct binary_set *binaries = binary_set_create(&scene->info, &scene->search);
	const uint64_t moved_to = UINT64_C(0xffffffff81000000);
	struct binary pattern = { .kind = BINARY_KERNEL,
				  .file = { "[kernel.kallsyms]", scene->binary->file.build_id },
				  .reference_symbol = "set_up",
				  .reference_address = moved_to };
	scene->binary = binary_set_add(binaries, &pattern);
	open_trace(scene);
	assert_string_equal(name_at(scene, moved_to + ((uintptr_t)tear_down - (uintptr_t)set_up)),
			    "tear_down");
	symbolizer_destroy(TAKE(scene->symbolizer));
	binary_set_destroy(binaries);
	vector_deinit(&scene->search.debug_dirs);
}

#define IN_SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(IN_SCENE(stored_names_are_used_alone_and_may_nest),
	  IN_SCENE(a_file_that_the_recorder_lacked_is_sought_again),
	  IN_SCENE(better_names_win_when_the_user_says_where_to_look),
	  IN_SCENE(another_machines_kernel_is_named_from_its_vmlinux),
	  IN_SCENE(stored_jit_code_is_named_by_time),
	  IN_SCENE(a_bpf_program_is_named_by_its_record))
