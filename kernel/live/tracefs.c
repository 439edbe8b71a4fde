#include "kernel/live/tracefs.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "kernel/live/proc.h"

#define USUAL_PATH "/sys/kernel/tracing"

/** The mount of tracefs, or else the place in debugfs where it appears on demand, or NULL. */
static char *find_mount(void)
{
	char *own = proc_find_mount("tracefs", NULL);
	AUTO_FREE char *debugfs = own ? NULL : proc_find_mount("debugfs", NULL);
	return debugfs ? mem_printf("%s/tracing", debugfs) : own;
}

static struct error *unreadable(const char *path)
{
	bool forbidden = errno == EACCES || errno == EPERM;
	struct error *err = error_errno("cannot read %s", path);
	return forbidden ? error_hint(err, "tracepoints need root: try again with sudo") : err;
}

struct error *tracefs_find(char **path)
{
	AUTO_FREE char *mount = find_mount();
	if (!mount)
		return error_hint(
			error_new(ERR_SYSTEM, "tracepoints need tracefs, which is not mounted"),
			"mount it with: sudo mount -t tracefs nodev " USUAL_PATH);
	AUTO_FREE char *probe = mem_printf("%s/events/header_page", mount);
	if (faccessat(AT_FDCWD, probe, R_OK, AT_EACCESS) != 0)
		return unreadable(mount);
	*path = TAKE(mount);
	return NULL;
}

void tracefs_match(const char *tracefs, const char *systems, const char *events,
		   struct listing *tracepoints)
{
	AUTO_LISTING system_names = { 0 };
	listing_read(&system_names, systems, "%s/events", tracefs);
	vector_for_each(system, &system_names) {
		// Its events are the function tracer's own records, which no glob is meant for.
		if (!strcmp(*system, "ftrace") && strcmp(systems, "ftrace") != 0)
			continue;
		AUTO_LISTING names = { 0 };
		listing_read(&names, events, "%s/events/%s", tracefs, *system);
		vector_for_each(name, &names) {
			AUTO_FREE char *id =
				mem_printf("%s/events/%s/%s/id", tracefs, *system, *name);
			if (!access(id, F_OK))
				vector_push(tracepoints, mem_printf("%s:%s", *system, *name));
		}
	}
}

static int system_length(const char *tracepoint)
{
	return (int)strcspn(tracepoint, ":");
}

static char *tracepoint_file(const char *tracefs, const char *tracepoint, const char *file)
{
	int length = system_length(tracepoint);
	return mem_printf("%s/events/%.*s/%s/%s", tracefs, length, tracepoint,
			  tracepoint + length + 1, file);
}

struct error *tracefs_id(const char *tracefs, const char *tracepoint, uint64_t *id)
{
	AUTO_FREE char *path = tracepoint_file(tracefs, tracepoint, "id");
	AUTO_FREE char *text = file_read_text("%s", path);
	if (!text)
		return unreadable(path);
	*id = strtoull(text, NULL, 10);
	return NULL;
}

/** Adds a file after its size, which takes `width` bytes. Frees the path. */
static struct error *add_file(struct buffer *out, size_t width, char *path)
{
	AUTO_FREE char *owned = path;
	AUTO_BUFFER text = { 0 };
	AUTO_CLOSE int fd = open(owned, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || !file_read_all(fd, &text))
		return unreadable(owned);
	if (width == sizeof(uint32_t))
		buffer_add_u32(out, text.size, HOST_BIG_ENDIAN);
	else
		buffer_add_u64(out, text.size, HOST_BIG_ENDIAN);
	buffer_add_span(out, buffer_span(&text));
	return NULL;
}

static struct error *add_header(struct buffer *out, const char *tracefs, const char *name)
{
	buffer_add(out, name, strlen(name) + 1);
	return add_file(out, sizeof(uint64_t), mem_printf("%s/events/%s", tracefs, name));
}

/** Adds a count of zero, and returns where it is. */
static size_t add_count(struct buffer *out)
{
	buffer_add_u32(out, 0, HOST_BIG_ENDIAN);
	return out->size - sizeof(uint32_t);
}

static void increment_count(struct buffer *out, size_t at)
{
	store_u32(out->data + at, load_u32(out->data + at, HOST_BIG_ENDIAN) + 1, HOST_BIG_ENDIAN);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct error *add_systems(struct buffer *out, const char *tracefs,
				 struct listing *tracepoints)
{
	vector_sort(tracepoints, compare_names);
	size_t systems_at = add_count(out), events_at = 0;
	const char *previous = "";
	vector_for_each(name, tracepoints) {
		if (!strcmp(*name, previous))
			continue;
		int length = system_length(*name);
		if (strncmp(*name, previous, length + 1) != 0) {
			increment_count(out, systems_at);
			buffer_add(out, *name, length);
			buffer_add_byte(out, 0);
			events_at = add_count(out);
		}
		increment_count(out, events_at);
		TRY(add_file(out, sizeof(uint64_t), tracepoint_file(tracefs, *name, "format")));
		previous = *name;
	}
	return NULL;
}

struct error *tracefs_tracing_data(const char *tracefs, struct listing *tracepoints,
				   struct buffer *out)
{
	static const char magic_and_version[] = "\x17\x08\x44tracing0.6";
	buffer_add(out, magic_and_version, sizeof(magic_and_version));
	buffer_add_byte(out, HOST_BIG_ENDIAN);
	buffer_add_byte(out, sizeof(long));
	buffer_add_u32(out, getpagesize(), HOST_BIG_ENDIAN);
	TRY(add_header(out, tracefs, "header_page"));
	TRY(add_header(out, tracefs, "header_event"));
	add_count(out); // of the function tracer's formats
	TRY(add_systems(out, tracefs, tracepoints));
	add_count(out); // bytes of kallsyms

	// The kernel's constant strings are large, and matter only to fields that point at them.
	static const char string_pointer[] = "field:const char * ";
	if (memmem(out->data, out->size, string_pointer, strlen(string_pointer)))
		TRY(add_file(out, sizeof(uint32_t), mem_printf("%s/printk_formats", tracefs)));
	else
		add_count(out);
	buffer_add_u64(out, 0, HOST_BIG_ENDIAN); // bytes of saved command lines
	return NULL;
}
