#include "format/input.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "format/database_journal.h"
#include "format/xtr/block.h"

enum {
	LONGEST_MAGIC = 16
};

#define MAGIC(text)                                       \
	{                                                 \
		(const uint8_t *)(text), sizeof(text) - 1 \
	}

static bool starts_with(struct span bytes, struct span magic)
{
	return bytes.size >= magic.size && !memcmp(bytes.data, magic.data, magic.size);
}

static struct error *recognise(struct input *input, struct span bytes)
{
	static const struct {
		struct span magic;
		enum input_kind kind;
	} ours[] = {
		{ MAGIC(XTR_MAGIC), INPUT_XTR },
		{ MAGIC("PERFILE2"), INPUT_PERF_DATA },
		{ MAGIC("2ELIFREP"), INPUT_PERF_DATA },
		{ MAGIC("PERFFILE"), INPUT_PERF_DATA },
		{ MAGIC("ELIFFREP"), INPUT_PERF_DATA },
		{ MAGIC("SQLite format 3\0"), INPUT_DATABASE },
	};
	static const struct {
		struct span magic;
		const char *format, *reader;
	} packed[] = {
		{ MAGIC("\x1f\x8b"), "gzip", "zcat" },
		{ MAGIC("\x28\xb5\x2f\xfd"), "zstd", "zstdcat" },
		{ MAGIC("\3757zXZ"), "xz", "xzcat" },
		{ MAGIC("BZh"), "bzip2", "bzcat" },
		{ MAGIC("PK\3\4"), "zip", "unzip -p" },
	};
	if (!bytes.size)
		return error_new(ERR_CORRUPT, "the file is empty");
	for (size_t i = 0; i < ARRAY_SIZE(ours); i++) {
		input->kind = ours[i].kind;
		if (starts_with(bytes, ours[i].magic))
			return NULL;
		if (starts_with(ours[i].magic, bytes))
			return error_new(ERR_CORRUPT, "cut short inside its header");
	}
	for (size_t i = 0; i < ARRAY_SIZE(packed); i++)
		if (starts_with(bytes, packed[i].magic))
			return error_hint(
				error_new(ERR_UNSUPPORTED, "compressed with %s", packed[i].format),
				"unpack it, or pipe it through '%s' and give '-' as the input",
				packed[i].reader);
	return error_new(ERR_UNSUPPORTED, "not an xtr trace or a perf.data file");
}

/** A stream of something else may never end, so it is refused before it is spooled. */
static struct error *spool(struct input *input, int fd)
{
	uint8_t bytes[LONGEST_MAGIC];
	struct span head = { bytes, 0 };
	for (ssize_t got = 1; got && head.size < sizeof(bytes); head.size += got) {
		got = TEMP_FAILURE_RETRY(read(fd, bytes + head.size, sizeof(bytes) - head.size));
		if (got < 0)
			return error_errno("cannot read");
	}
	return recognise(input, head) ?: mapped_file_init_spooling(&input->file, head, fd);
}

static struct error *map_regular(struct input *input, int fd)
{
	TRY(mapped_file_init(&input->file, fd) ?: recognise(input, input->file.bytes));
	return input->kind == INPUT_DATABASE ? database_map_committed(&input->file, fd, input->name)
					     : NULL;
}

static struct error *map(struct input *input, const char *path)
{
	AUTO_CLOSE int fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC)
						   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0 || fstat(fd, &input->status))
		return error_errno("cannot open");
	if (S_ISDIR(input->status.st_mode)) {
		input->directory_fd = fd;
		fd = file_open_regular(input->directory_fd, "data", 0);
		if (fd < 0 && errno == ENOENT)
			return error_new(ERR_UNSUPPORTED,
					 "a folder, and not one that perf recorded into");
		if (fd < 0 || fstat(fd, &input->status))
			return error_errno("cannot open its file 'data'");
	}
	if (S_ISCHR(input->status.st_mode) || S_ISBLK(input->status.st_mode))
		return error_new(ERR_UNSUPPORTED, "a %s, not a file or a pipe",
				 isatty(fd) ? "terminal" : "device");
	return S_ISREG(input->status.st_mode) ? map_regular(input, fd) : spool(input, fd);
}

static struct error *finish_opening(struct input *input, struct error *err)
{
	err = error_prefix(err, "%s", input->name);
	if (err)
		input_deinit(input);
	return err;
}

struct error *input_open(struct input *input, const char *path)
{
	*input = (struct input){ .name = strcmp(path, "-") != 0 ? path : "standard input",
				 .directory_fd = -1 };
	// Before the size is taken, for the recorder may finish in between.
	input->is_growing =
		piece_name_parse(basename(path), &(struct piece_name){ 0 }) && file_is_locked(path);
	return finish_opening(input, map(input, path));
}

struct error *input_open_descriptor(struct input *input, const char *name, int fd)
{
	*input = (struct input){ .name = name, .directory_fd = -1 };
	return finish_opening(input, fstat(fd, &input->status) ? error_errno("cannot open")
							       : map_regular(input, fd));
}

void input_deinit(struct input *input)
{
	if (!input->name)
		return;
	mapped_file_deinit(&input->file);
	file_close_at(&input->directory_fd);
	*input = (struct input){ 0 };
}
