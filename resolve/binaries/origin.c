#include "resolve/binaries/origin.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"

static bool same_text(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

static uint64_t clock_zero_of(const struct trace_info *info)
{
	if (info->wall_ns && info->clock_ns)
		return info->wall_ns - info->clock_ns;
	return info->written_ns && info->last_sample_time
		       ? info->written_ns - info->last_sample_time
		       : 0;
}

struct origin origin_of(const struct trace_info *info)
{
	struct utsname host = { 0 };
	uname(&host);
	AUTO_FREE char *boot_id = file_read_text("/proc/sys/kernel/random/boot_id");
	bool this_boot = same_text(info->boot_id, boot_id);
	bool this_machine = this_boot || (same_text(info->hostname, host.nodename) &&
					  same_text(info->arch, host.machine));
	bool same_release = this_machine && same_text(info->kernel, host.release);
	return (struct origin){ .this_machine = this_machine,
				.this_kernel = this_boot || same_release,
				.written_ns = info->written_ns ?: UINT64_MAX,
				.clock_zero_ns = clock_zero_of(info) };
}

bool origin_saw_writing(const struct origin *origin, int fd, uint64_t since_ns, bool or_changed)
{
	struct statx status = { 0 };
	if (!since_ns || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &status))
		return false;
	uint64_t end_ns = MIN(origin->written_ns, clock_now_ns(CLOCK_REALTIME));
	uint64_t written_ns = file_time_ns(status.stx_mtime),
		 changed_ns = file_time_ns(status.stx_ctime);
	return (since_ns < written_ns && written_ns <= end_ns) ||
	       (or_changed && status.stx_nlink && since_ns < changed_ns && changed_ns <= end_ns);
}

// Devices are not compared: on overlayfs and btrfs, stat() and the kernel's records disagree.
bool file_has_inode(int fd, const struct file_identity *file)
{
	struct stat status;
	if (fstat(fd, &status) || status.st_ino != file->inode)
		return false;
	// A rebuilt file often gets its predecessor's inode number, but never its generation.
	union {
		long declared;
		uint32_t written;
	} generation = { 0 };
	return !(uint32_t)file->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       generation.written == (uint32_t)file->generation;
}

bool origin_had_file(const struct origin *origin, int fd, const struct file_identity *file)
{
	struct statx status = { 0 };
	if (statx(fd, "", AT_EMPTY_PATH, STATX_MTIME | STATX_BTIME, &status))
		return false;
	// A host name may be missing, as when perf was killed, or be a container's. A generation is
	// random, so with the device and the inode it tells the file without that.
	bool same_device = file->inode && file->major == status.stx_dev_major &&
			   file->minor == status.stx_dev_minor;
	return (origin->this_machine || (same_device && file->generation)) &&
	       (!file->inode || file_has_inode(fd, file)) &&
	       file_time_ns(status.stx_mtime) <= origin->written_ns &&
	       file_time_ns(status.stx_btime) <= origin->written_ns;
}
