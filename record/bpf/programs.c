#include "record/bpf/programs.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/memory.h"
#include "record/bpf/support.h"

EMBED(sampler_object, SAMPLER_OBJECT);

static const char *const program_names[] = {
	[JOB_FILTER] = "filter",
	[JOB_COPY] = "copy",
	[JOB_FILTER | JOB_COPY] = "filter_and_copy",
};

struct bpf_programs {
	struct bpf_object *object;
};

static struct bpf_program *program_for(const struct bpf_programs *programs, unsigned jobs)
{
	return bpf_object__find_program_by_name(programs->object, program_names[jobs]);
}

struct error *bpf_programs_load(program_set wanted, struct bpf_programs **loaded)
{
	TRY(bpf_check_support());
	if (!getenv("XREC_DEBUG_BPF"))
		libbpf_set_print(NULL);
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "xrec");
	struct bpf_programs programs = { bpf_object__open_mem(
		sampler_object, sampler_object_end - sampler_object, &options) };
	if (!programs.object)
		return error_errno("libbpf cannot read our programs");
	for (unsigned jobs = 1; jobs < ARRAY_SIZE(program_names); jobs++)
		bpf_program__set_autoload(program_for(&programs, jobs), wanted & BIT(jobs));
	if (bpf_object__load(programs.object)) {
		struct error *err = error_errno("the kernel refuses our BPF programs");
		bpf_object__close(programs.object);
		return error_hint(err, "XREC_DEBUG_BPF=1 shows libbpf's messages");
	}
	*loaded = mem_copy(&programs, sizeof(programs));
	return NULL;
}

void bpf_programs_destroy(struct bpf_programs *programs)
{
	if (programs)
		bpf_object__close(programs->object);
	free(programs);
}

static bool set_element(struct bpf_programs *programs, const char *map, uint32_t key,
			const void *value, size_t size)
{
	return !bpf_map__update_elem(bpf_object__find_map_by_name(programs->object, map), &key,
				     sizeof(key), value, size, BPF_ANY);
}

struct error *bpf_programs_configure(struct bpf_programs *programs,
				     const struct bpf_settings *settings)
{
	return set_element(programs, ".bss", 0, settings, sizeof(*settings))
		       ? NULL
		       : error_errno("cannot set up the BPF programs");
}

bool bpf_programs_attach(struct bpf_programs *programs, unsigned jobs, int event_fd)
{
	// libbpf's own way would also enable the event.
	return !ioctl(event_fd, PERF_EVENT_IOC_SET_BPF,
		      bpf_program__fd(program_for(programs, jobs)));
}

bool bpf_programs_set_stack_output(struct bpf_programs *programs, int cpu, int event_fd)
{
	return set_element(programs, "stack_outputs", cpu, &event_fd, sizeof(event_fd));
}
