#include "record/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/memory.h"
#include "record/bpf/support.h"

EMBED(sampler_object, SAMPLER_OBJECT);

enum {
	LRU_RESERVE = 128 // free entries of an LRU map that each CPU may keep for itself
};

static const char *const program_names[JOB_COUNT] = {
	[JOB_FILTER] = "filter",
	[JOB_COPY] = "copy",
	[JOB_FILTER_AND_COPY] = "filter_and_copy",
	[JOB_SWITCH] = "on_switch",
	[JOB_WAKEUP] = "on_wakeup",
	[JOB_SYSCALL_ENTER] = "on_syscall_enter",
	[JOB_SYSCALL_EXIT] = "on_syscall_exit",
	[JOB_EXEC] = "on_exec",
	[JOB_FORK] = "on_fork",
};

struct bpf_programs {
	struct bpf_object *object;
	struct bpf_link *hooks[JOB_COUNT]; // or NULL
	struct bpf_settings settings;
};

const char *bpf_job_name(enum bpf_job job)
{
	return program_names[job];
}

static struct bpf_program *program_for(const struct bpf_programs *programs, enum bpf_job job)
{
	return bpf_object__find_program_by_name(programs->object, program_names[job]);
}

struct error *bpf_programs_load(uint32_t jobs, struct bpf_programs **loaded)
{
	TRY(bpf_check_support());
	if (!getenv("XREC_DEBUG_BPF"))
		libbpf_set_print(NULL);
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "xrec");
	struct bpf_programs programs = { bpf_object__open_mem(
		sampler_object, sampler_object_end - sampler_object, &options) };
	if (!programs.object)
		return error_errno("libbpf cannot read our programs");
	for (enum bpf_job job = JOB_NONE + 1; job < JOB_COUNT; job++)
		bpf_program__set_autoload(program_for(&programs, job), jobs & BIT(job));
	bpf_map__set_max_entries(bpf_object__find_map_by_name(programs.object, "message_rings"),
				 libbpf_num_possible_cpus());
	struct bpf_map *pythons = bpf_object__find_map_by_name(programs.object, "python_processes");
	bpf_map__set_max_entries(pythons, bpf_map__max_entries(pythons) +
						  LRU_RESERVE * libbpf_num_possible_cpus());
	if (bpf_object__load(programs.object)) {
		struct error *err = bpf_explain_refusal();
		bpf_object__close(programs.object);
		return err;
	}
	*loaded = mem_copy(&programs, sizeof(programs));
	return NULL;
}

void bpf_programs_destroy(struct bpf_programs *programs)
{
	if (!programs)
		return;
	bpf_programs_stop(programs);
	bpf_object__close(programs->object);
	free(programs);
}

int bpf_programs_map(const struct bpf_programs *programs, const char *name)
{
	return bpf_object__find_map_fd_by_name(programs->object, name);
}

static bool store_settings(const struct bpf_programs *programs)
{
	return !bpf_map_update_elem(bpf_programs_map(programs, ".bss"), &(uint32_t){ 0 },
				    &programs->settings, BPF_ANY);
}

struct error *bpf_programs_start(struct bpf_programs *programs, const struct bpf_settings *settings)
{
	programs->settings = *settings;
	if (!store_settings(programs))
		return error_errno("cannot set up the BPF programs");
	for (enum bpf_job job = JOB_FIRST_HOOK; job < JOB_COUNT; job++) {
		struct bpf_program *program = program_for(programs, job);
		if (bpf_program__autoload(program) &&
		    !(programs->hooks[job] = bpf_program__attach(program)))
			return error_hint(error_errno("cannot attach BPF to %s",
						      bpf_program__section_name(program)),
					  "use --sampler perf");
	}
	return NULL;
}

void bpf_programs_switch_hooks(struct bpf_programs *programs, bool on)
{
	programs->settings.hooks_are_on = on;
	store_settings(programs);
}

uint64_t bpf_programs_stop(struct bpf_programs *programs)
{
	uint64_t skipped = 0;
	for (enum bpf_job job = JOB_FIRST_HOOK; job < JOB_COUNT; job++) {
		if (!programs->hooks[job])
			continue;
		bpf_link__destroy(TAKE(programs->hooks[job]));
		struct bpf_prog_info info = { 0 };
		bpf_obj_get_info_by_fd(bpf_program__fd(program_for(programs, job)), &info,
				       &(uint32_t){ sizeof(info) });
		skipped += job < JOB_EXEC ? info.recursion_misses : 0; // the others make no records
	}
	return skipped;
}

bool bpf_programs_attach(struct bpf_programs *programs, enum bpf_job job, int event_fd)
{
	// libbpf's own way would also enable the event.
	return !ioctl(event_fd, PERF_EVENT_IOC_SET_BPF,
		      bpf_program__fd(program_for(programs, job)));
}
