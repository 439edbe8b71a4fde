#include "kernel/live/kernel_maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"

struct build_id kernel_read_build_id(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER notes = { 0 };
	if (fd < 0 || !file_read_all(fd, &notes))
		return (struct build_id){ 0 };
	struct span id = build_id_find_note(cursor_of(notes.data, notes.size, HOST_BIG_ENDIAN), 4);
	return build_id_of(id.data, id.size);
}

/**
 * Finds the symbol at which the kernel's code starts, or leaves the arguments alone. It is among
 * the first, and the whole list takes the kernel tens of milliseconds to print.
 */
static void find_text(uint64_t *address, const char **map_name)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	if (!symbols)
		return;
	uint64_t at;
	for (char name[8]; fscanf(symbols, "%" SCNx64 " %*c %7s%*[^\n]", &at, name) == 2;) {
		bool is_text = !strcmp(name, "_text");
		if (is_text || !strcmp(name, "_stext")) {
			*address = at;
			*map_name = is_text ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext";
			break;
		}
	}
	fclose(symbols);
}

static void build_kernel(const struct record_builder *b)
{
	struct mmap_record mmap = { .pid = NO_ID,
				    .prot = PROT_READ | PROT_EXEC,
				    .file = { .path = "[kernel.kallsyms]_text",
					      .build_id =
						      kernel_read_build_id("/sys/kernel/notes") } };
	find_text(&mmap.file_offset, &mmap.file.path);
	// It runs to the end of memory, so that it takes in the BPF programs that are already
	// there.
	mmap.start = mmap.file_offset;
	mmap.size = UINT64_MAX - mmap.start;
	record_build_mmap(b, &mmap, PERF_RECORD_MISC_KERNEL);
}

static void build_module(const struct record_builder *b, const char *line)
{
	struct mmap_record mmap = { .pid = NO_ID, .prot = PROT_READ | PROT_EXEC };
	char name[64];
	if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &mmap.size, &mmap.start) !=
		    3 ||
	    !mmap.start)
		return;
	AUTO_FREE char *path = mem_printf("[%s]", name);
	AUTO_FREE char *notes = mem_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
	mmap.file = (struct file_identity){ .path = path, .build_id = kernel_read_build_id(notes) };
	record_build_mmap(b, &mmap, PERF_RECORD_MISC_KERNEL);
}

static int compare_module_lines(const void *a, const void *b)
{
	// Each has its address as "0x" and a fixed number of digits.
	return strcmp(strstr(*(char *const *)a, " 0x") ?: "",
		      strstr(*(char *const *)b, " 0x") ?: "");
}

void kernel_maps_build(const struct record_builder *b)
{
	build_kernel(b);

	// A module's size counts its data, which lies elsewhere, so it may seem to run into the
	// next one. A later mapping wins an overlap, hence the order.
	AUTO_FREE char *modules = file_read_text("/proc/modules");
	AUTO_VECTOR(char *) lines = { 0 };
	for (char *rest = modules, *line; (line = strsep(&rest, "\n"));)
		vector_push(&lines, line);
	vector_sort(&lines, compare_module_lines);
	vector_for_each(line, &lines)
		build_module(b, *line);
}
