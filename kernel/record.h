/**
 * @file
 * One PERF_RECORD, and the decoders of the side-band records that describe tasks and maps.
 *
 * Records stay in their writer's byte order. Decoded strings and spans point into the record. A
 * decoder returns false when the record is too short for its type.
 */
#pragma once

#include "kernel/build_id.h"
#include "kernel/chain.h"
#include "kernel/event.h"

enum {
	RECORD_HEADER_SIZE = 8
};

/** The time of a record that has none. The kernel never gives it. */
#define NO_TIME UINT64_C(0)

/** perf writes all ones for no time, and nearly that in the totals that end `--off-cpu`. */
static inline uint64_t record_time_of(uint64_t field)
{
	return likely(field <= INT64_MAX) ? field : NO_TIME;
}

/** A pid, tid or cpu that was not recorded. */
#define NO_ID (-1)

/* Not from any file: a reader's notices that records are missing here. They are empty. */
#define RECORD_GAP UINT32_MAX		   // side-band records
#define RECORD_SAMPLE_GAP (UINT32_MAX - 1) // only samples

static inline bool record_type_is_gap(uint32_t type)
{
	return type >= RECORD_SAMPLE_GAP;
}

struct record {
	const uint8_t *bytes; // from the header on
	uint32_t size;	      // with any payload that lies beyond header.size, as AUXTRACE's does
	uint32_t type;
	uint16_t misc;
	bool big_endian;
	uint64_t time;		   // or NO_TIME
	const struct event *event; // NULL for a user type, or a sample whose id no event has

	// What is known of a sample's stack beyond its bytes. Both are zero as the kernel gave it.
	enum chain_end chain_end;
	struct span chain; // u64 words in the record's byte order, which stand in for its own chain
	const struct shared_chain *shared; // that `chain` lies in, or NULL: see `shares_chains`
};

/** Fills `record` from at least a header's worth of bytes. */
static inline void record_parse(const struct event_list *events, const uint8_t *bytes,
				uint32_t size, struct record *record)
{
	bool big_endian = events->big_endian;
	*record = (struct record){ .bytes = bytes,
				   .size = size,
				   .type = load_u32(bytes, big_endian),
				   .misc = load_u16(bytes + 4, big_endian),
				   .big_endian = big_endian };
	if (unlikely(record->type >= RECORD_FIRST_USER_TYPE || !events->all.count))
		return;

	bool is_sample = record->type == RECORD_SAMPLE;
	const struct event *event = events->all.items[0];
	// An absent or misplaced field has an offset that fails the one unsigned comparison.
	uint32_t last = size - RECORD_HEADER_SIZE;
	uint32_t at = is_sample ? events->sample_id_at : size - events->trailer_id_at;
	if (events->all.count > 1 && at - 1 < last) {
		// Records that a recorder makes up have id 0 and the first event's layout.
		uint64_t id = load_u64(bytes + at, big_endian);
		const struct event *owner = event_list_find(events, id);
		if (owner)
			event = owner;
		else if (is_sample && id)
			return;
	}
	record->event = event;
	at = is_sample ? event->sample_time_at : size - event->trailer_time_at;
	if (likely(at - 1 < last))
		record->time = record_time_of(load_u64(bytes + at, big_endian));
}

static inline unsigned record_cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/** Such as "MMAP2", or NULL for a type that we do not know. */
const char *record_type_name(uint32_t type);

/** What follows the header, without the sample_id trailer. */
struct cursor record_body(const struct record *record);

/** The trailer of a kernel record other than SAMPLE. Its time is in the record. */
struct sample_id {
	int32_t pid, tid, cpu; // or NO_ID
	uint64_t id, stream_id;
};

struct sample_id record_sample_id(const struct record *record);

/** A SWITCH of no thread, by which xrec says that recording ends or pauses here. */
static inline bool record_is_pause(const struct record *record)
{
	return record->type == RECORD_SWITCH && record->time && record->event &&
	       event_samples(record->event, PERF_SAMPLE_TID) &&
	       record_sample_id(record).tid == NO_ID;
}

/** Which file a mapping is of. It has a build id, or a device and an inode, or only a path. */
struct file_identity {
	const char *path;
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, generation;
};

/** MMAP or MMAP2. */
struct mmap_record {
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	struct file_identity file;
	uint32_t prot, flags; // as for mmap(); an MMAP tells only whether it has PROT_EXEC
};

struct comm_record {
	int32_t pid, tid;
	const char *name;
	bool exec;
};

/** FORK or EXIT. */
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t kind; // PERF_RECORD_KSYMBOL_TYPE_*
	bool unregister;
	const char *name;
};

struct cgroup_record {
	uint64_t id;
	const char *path;
};

bool record_decode_mmap(const struct record *record, struct mmap_record *mmap);
bool record_decode_comm(const struct record *record, struct comm_record *comm);
bool record_decode_task(const struct record *record, struct task_record *task);
bool record_decode_ksymbol(const struct record *record, struct ksymbol_record *ksymbol);
bool record_decode_cgroup(const struct record *record, struct cgroup_record *cgroup);

/** The count in LOST or LOST_SAMPLES. */
bool record_decode_lost(const struct record *record, uint64_t *count);
