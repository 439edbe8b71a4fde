/*
 * Prints a perf.data of itself whose every sample is known, and needs no privilege to do so.
 * Usage: scripted NAME [PARSE_MS [MORE_THREADS]]. Link it with --build-id=0xabcdef01.
 *
 * Thread 100, "shop", has a cpu-clock sample every millisecond:
 *     PARSE_MS (600) in main > serve > parse > checksum, which is inlined; then
 *     400 in main > serve > walk > walk > walk > store.
 * Thread 101, called NAME, has 250 in main > odd, from the same start.
 * Each further process, "extra", has one there too.
 * Thread 100 also has 40 samples of page-faults, of period 5, in main > store. 7 records are lost.
 * The host is named by $SCRIPTED_HOST.
 */
#include <execinfo.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum {
	CLOCK = 1,
	FAULTS = 2,
	MS = 1000000,
	HEADER_ATTR = 64,
	HEADER_FEATURE = 80,
	FEATURE_HOSTNAME = 3,
	FEATURE_CLOCK_DATA = 29,
};

extern char __executable_start[], etext[];

static uint64_t words[64], event, period, task, now;
static int count;

static void put(uint64_t word)
{
	words[count++] = word;
}

static void put_bytes(const void *bytes, size_t size)
{
	memcpy(&words[count], bytes, size);
	count += (size + 7) / 8;
}

static void set_task(uint32_t pid, uint32_t tid)
{
	memcpy(&task, (uint32_t[]){ pid, tid }, sizeof(task));
}

static void end_record(uint32_t type)
{
	if (type != PERF_RECORD_SAMPLE && type < HEADER_ATTR)
		put_bytes((uint64_t[]){ task, 1, CLOCK }, 24);
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER, 8 + 8 * count };
	if (type == PERF_RECORD_MMAP2)
		header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(words, 8, count, stdout);
	memset(words, 0, sizeof(words));
	count = 0;
}

static void add_event(uint64_t id, uint64_t config)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.sample_id_all = 1,
		.exclude_guest = 1,
	};
	put_bytes(&attr, attr.size);
	put(id);
	end_record(HEADER_ATTR);
}

static void add_host(const char *name)
{
	put(FEATURE_HOSTNAME);
	struct {
		uint32_t size;
		char text[60];
	} host = { sizeof(host.text) };
	snprintf(host.text, sizeof(host.text), "%s", name);
	put_bytes(&host, sizeof(host));
	end_record(HEADER_FEATURE);

	put(FEATURE_CLOCK_DATA);
	put_bytes((uint32_t[]){ 1, CLOCK_MONOTONIC }, 8);
	put(UINT64_C(1767225600000) * MS); // the start of 2026, when the clock read 1
	put(1);
	end_record(HEADER_FEATURE);
}

static void add_thread(uint32_t pid, uint32_t tid, const char *name)
{
	set_task(pid, tid);
	put(task);
	put_bytes(name, strlen(name) + 1);
	end_record(PERF_RECORD_COMM);
	if (pid != tid)
		return;
	char path[256] = "";
	if (readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		abort();
	put_bytes(
		(uint64_t[]){ task, (uintptr_t)__executable_start, etext - __executable_start, 0 },
		32);
	put_bytes("\4\0\0\0\xab\xcd\xef\x01", 8); // the build id, with its size
	put_bytes((uint32_t[]){ 0, 0, 0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE }, 24);
	put_bytes(path, strlen(path) + 1);
	end_record(PERF_RECORD_MMAP2);
}

/* Samples its caller. */
FRAME static void take(int samples)
{
	void *chain[32];
	int found = backtrace(chain, 32), end = 1;
	while (end < found && (char *)chain[end] >= __executable_start &&
	       (char *)chain[end] < etext)
		end++;
	uintptr_t ip = (uintptr_t)chain[1] - 1;
	for (; samples > 0; samples--, now += MS) {
		put_bytes((uint64_t[]){ event, ip, task, now, period, end, PERF_CONTEXT_USER, ip },
			  64);
		for (int i = 2; i < end; i++)
			put((uintptr_t)chain[i]);
		end_record(PERF_RECORD_SAMPLE);
	}
}

static inline __attribute__((always_inline)) void checksum(int samples)
{
	take(samples); // the hottest line
}

FRAME static void parse(int samples)
{
	checksum(samples);
}

FRAME static void store(int samples)
{
	take(samples);
}

FRAME static void walk(int depth)
{
	if (depth > 1)
		walk(depth - 1);
	else
		store(400);
}

FRAME static void serve(int parse_ms)
{
	parse(parse_ms);
	walk(3);
}

FRAME static void odd(int samples)
{
	take(samples);
}

static void start(uint64_t id, uint64_t each)
{
	event = id;
	period = each;
	now = 5000L * MS;
}

FRAME int main(int argc, char **argv)
{
	fwrite((uint64_t[]){ 0x32454c4946524550, 16 }, 8, 2, stdout); // "PERFILE2", as a pipe
	add_event(CLOCK, PERF_COUNT_SW_CPU_CLOCK);
	add_event(FAULTS, PERF_COUNT_SW_PAGE_FAULTS);
	add_host(getenv("SCRIPTED_HOST") ?: "host");
	add_thread(100, 100, "shop");
	start(CLOCK, MS);
	serve(argc > 2 ? atoi(argv[2]) : 600);
	start(FAULTS, 5);
	store(40);

	add_thread(100, 101, argv[1]);
	start(CLOCK, MS);
	odd(250);
	for (int i = argc > 3 ? atoi(argv[3]) : 0; i > 0; i--) {
		add_thread(1000 + i, 1000 + i, "extra");
		odd(1);
	}
	put_bytes((uint64_t[]){ CLOCK, 7 }, 16);
	end_record(PERF_RECORD_LOST);
	return 0;
}
