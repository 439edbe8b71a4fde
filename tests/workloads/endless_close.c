/* Preloaded, it makes an event take for ever to close once trace.xtr exists. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int close(int fd)
{
	uint64_t id;
	while (!access("trace.xtr", F_OK) && !ioctl(fd, PERF_EVENT_IOC_ID, &id))
		pause();
	return syscall(SYS_close, fd);
}
