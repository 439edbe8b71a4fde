/**
 * @file
 * Prints what our reader makes of a trace: every record's bytes in order, and every stored name in
 * no order. tests/format/xtr/second_reader.py prints the same.
 *
 * Usage: print_trace FILE
 */
#include <inttypes.h>
#include <stdio.h>

#include "format/open.h"

static void print_record(const struct record *record)
{
	printf("record ");
	for (size_t i = 0; i < record->size; i++)
		printf("%02x", record->bytes[i]);
	printf(" %d", record->chain_end);
	for (size_t i = 0; i < record->chain.size; i += 8)
		printf(" %" PRIx64, load_u64(record->chain.data + i, record->big_endian));
	printf("\n");
}

/** The store keeps only a hash of a binary's identity, and of an address that has a source. */
static void print_names(const struct stored_names *names)
{
	vector_for_each(f, &names->functions)
		printf("function %" PRIx64 " %" PRIu64 " %" PRIu64 " %d %s %s\n", f->start, f->time,
		       f->size, f->is_clone, f->name ?: "", f->linkage_name ?: "");
	vector_for_each(innermost, &names->sources) {
		printf("source");
		for (const struct source *s = *innermost; s; s = s->caller)
			printf(" %s %s %s:%" PRIu32, s->name ?: "", s->linkage_name ?: "",
			       s->file ?: "", s->line);
		printf("\n");
	}
}

int main(int argc, char **argv)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	CLEANUP(error_destroy_at) struct error *err = trace_open(argv[argc - 1], &trace);
	if (err)
		return 1;
	for (struct record record; trace_next(trace, &record);)
		print_record(&record);
	vector_for_each(names, &trace->names.binaries)
		print_names(*names);
	return trace->damage.count ? 3 : 0;
}
