#include "kernel/live/uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/live/tracefs.h"

#define SYSTEM "xtr_"
#define EVENT "calls"

struct uprobes {
	int fd; // of uprobe_events
	uint32_t number;
	char *tracepoint;
};

static int open_definitions(const char *tracefs)
{
	AUTO_FREE char *path = mem_printf("%s/uprobe_events", tracefs);
	// O_TRUNC would remove everyone's probes.
	return open(path, O_RDWR | O_APPEND | O_CLOEXEC);
}

static bool lock_number(int fd, uint32_t number)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = number, .l_len = 1 };
	return !fcntl(fd, F_OFD_SETLK, &lock);
}

/** Frees the command. */
static bool send_command(int fd, char *command)
{
	AUTO_FREE char *owned = command;
	return file_write_all(fd, owned, strlen(owned));
}

static bool undefine(int fd, uint32_t number)
{
	return send_command(fd, mem_printf("-:" SYSTEM "%" PRIu32 "/" EVENT "\n", number));
}

struct error *uprobes_create(const char *tracefs, struct uprobes **uprobes)
{
	AUTO_CLOSE int fd = open_definitions(tracefs);
	if (fd < 0)
		return error_hint(error_errno("cannot open %s/uprobe_events", tracefs),
				  errno == ENOENT ? "this kernel was built without uprobes"
						  : "probes need root: try again with sudo");
	uint32_t number = getpid();
	for (; !lock_number(fd, number); number++)
		if (errno != EAGAIN && errno != EACCES)
			return error_errno("cannot lock %s/uprobe_events", tracefs);
	undefine(fd, number); // or we would add to what an earlier owner left
	*uprobes = NEW(struct uprobes);
	**uprobes = (struct uprobes){ fd, number, mem_printf(SYSTEM "%" PRIu32 ":" EVENT, number) };
	fd = -1;
	return NULL;
}

const char *uprobes_tracepoint(const struct uprobes *uprobes)
{
	return uprobes->tracepoint;
}

struct error *uprobes_add(struct uprobes *uprobes, int fd, uint64_t file_offset, const char *fields)
{
	// By descriptor: it is the very file that the caller has read, and the path has no spaces.
	if (!send_command(uprobes->fd, mem_printf("p:" SYSTEM "%" PRIu32 "/" EVENT
						  " /proc/self/fd/%d:%#" PRIx64 " %s\n",
						  uprobes->number, fd, file_offset, fields)))
		return error_hint(error_errno("cannot define a probe"),
				  "it takes Linux 5.4 or later; tracefs's error_log may say more");
	return NULL;
}

void uprobes_destroy(struct uprobes *uprobes)
{
	if (!uprobes)
		return;
	undefine(uprobes->fd, uprobes->number);
	close(uprobes->fd);
	free(uprobes->tracepoint);
	free(uprobes);
}

void uprobes_remove_stale(void)
{
	AUTO_FREE char *tracefs = NULL;
	error_destroy(tracefs_find(&tracefs));
	AUTO_CLOSE int fd = tracefs ? open_definitions(tracefs) : -1;
	AUTO_BUFFER definitions = { 0 };
	if (fd < 0 || !file_read_all(fd, &definitions))
		return;
	for (char *rest = buffer_text(&definitions); rest;) {
		char *line = strsep(&rest, "\n");
		if (!text_starts_with(line, "p:" SYSTEM))
			continue;
		uint32_t number = strtoul(line + strlen("p:" SYSTEM), &line, 10);
		if (text_starts_with(line, "/" EVENT " ") && lock_number(fd, number))
			undefine(fd, number);
	}
}
