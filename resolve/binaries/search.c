#include "resolve/binaries/search.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "resolve/binaries/debuginfod.h"
#include "resolve/binaries/folder_index.h"
#include "resolve/binaries/set_state.h"
#include "resolve/binaries/vdso.h"

/** What speaks for a file when there is no build id to compare. */
enum evidence {
	BUILD_ID_ONLY,
	AT_RECORDED_PATH,
	FROM_PROCESS,
	VOUCHED_FOR, // by the user, with --symfs, or by the running kernel
};

static struct binary_set *set_of(const struct search *search)
{
	return search->binary->files->set;
}

static bool is_same_build(const struct search *search, const struct elf_image *image, int fd,
			  enum evidence evidence)
{
	const struct file_identity *file = &search->binary->file;
	// Some tools drop the note from a debug file, and then only the link's checksum can tell.
	if (search->build_id.size && (image->build_id.size || search->goal != SEARCH_DEBUG))
		return build_id_equal(&search->build_id, &image->build_id);
	if (search->goal == SEARCH_DEBUG)
		return search->code && search->code->debug_link &&
		       crc32_z(0, image->bytes.data, image->bytes.size) ==
			       search->code->debug_link_crc;
	// A split DWARF file has an id of another kind, which its reader checks.
	if (search->goal == SEARCH_RELATED || evidence == VOUCHED_FOR)
		return true;
	if (evidence == FROM_PROCESS)
		return file_has_inode(fd, file);
	return evidence == AT_RECORDED_PATH && origin_had_file(&set_of(search)->origin, fd, file);
}

/** Whether a file that passes for the binary took its place while it was being recorded. */
static bool is_successor(const struct search *search, int fd, enum evidence evidence)
{
	const struct binary_files *files = search->binary->files;
	if ((evidence != AT_RECORDED_PATH && evidence != FROM_PROCESS) ||
	    (search->build_id.size && !files->has_listed_id))
		return false;
	// perf changes the files whose ids it lists, by linking them into its cache.
	return origin_saw_writing(&files->set->origin, fd, files->mapped_ns, !files->has_listed_id);
}

static bool is_useful(const struct search *search, const struct elf_image *image)
{
	if (search->goal == SEARCH_CODE)
		return image->has_code;
	if (search->goal == SEARCH_RELATED)
		return true;
	bool adds_symtab = image->has_symtab && !(search->code && search->code->has_symtab);
	return image->has_dwarf || adds_symtab;
}

static void note_fault(struct search *search, enum name_quality fault)
{
	search->fault = MAX(search->fault, fault);
}

static void note_rejection(struct search *search, const char *path, const char *cause)
{
	if (search->rejection && !*search->rejection)
		*search->rejection = mem_printf("%s: %s", path, cause);
}

static void consider(struct search *search, int opened, const char *path, enum evidence evidence)
{
	AUTO_CLOSE int fd = opened;
	if (fd < 0 || search->found || search->binary->files->was_overwritten)
		return;
	CLEANUP(elf_image_destroy_at) struct elf_image *image = NULL;
	CLEANUP(error_destroy_at)
	struct error *err = search->member
				    ? container_file_open_member(fd, path, search->member, &image)
				    : elf_image_create(fd, path, &image);
	if (err) {
		note_fault(search, NAMES_UNREADABLE);
		note_rejection(search, path, err->message);
	} else if (!is_useful(search, image)) {
		if (image->is_cut_short)
			note_rejection(search, path, "it is cut short");
	} else if (!is_same_build(search, image, fd, evidence)) {
		note_fault(search, NAMES_WRONG_FILE);
		note_rejection(search, path, "it is of another build");
	} else if (is_successor(search, fd, evidence)) {
		search->binary->files->was_overwritten = true;
	} else {
		search->found = TAKE(image);
		if (search->found_fd) {
			*search->found_fd = fd;
			fd = -1;
		}
	}
}

void search_descriptor(struct search *search, int fd)
{
	AUTO_FREE char *path = path_before_deletion(search->binary->file.path);
	consider(search, fd, path, FROM_PROCESS);
}

int search_open_in_symfs(const struct binary_search *places, const char *path)
{
	if (!places->symfs)
		return -1;
	AUTO_FREE char *copy = mem_printf("%s/%s", places->symfs, path);
	return file_open_regular(AT_FDCWD, copy, 0);
}

/** A tree of files: a root, and a folder in it that stands for the recorded machine's root. */
struct tree {
	int root;
	const char *prefix;
};

static const struct tree our_tree = { AT_FDCWD, "" };

/** Any other failure, such as a lack of descriptors or a disk error, may hide the right file. */
static bool means_absent(int number)
{
	return number == ENOENT || number == ENOTDIR || number == ELOOP || number == ENAMETOOLONG ||
	       number == EINVAL;
}

static PRINTF(4) void try_path(struct search *search, struct tree tree, enum evidence evidence,
			       const char *format, ...)
{
	if (search->found)
		return;
	char path[PATH_MAX];
	size_t prefix = snprintf(path, sizeof(path), "%s", tree.prefix);
	if (prefix >= sizeof(path))
		return;
	va_list arguments;
	va_start(arguments, format);
	size_t length = vsnprintf(path + prefix, sizeof(path) - prefix, format, arguments);
	va_end(arguments);
	if (length >= sizeof(path) - prefix)
		return;

	// The kernel's paths hold no links, so while recording one can only have been planted.
	bool exact = evidence == AT_RECORDED_PATH && set_of(search)->recording;
	int fd = root_open_regular(tree.root, path, exact ? LINKS_REFUSED : LINKS_FOLLOWED);
	int number = fd < 0 && !means_absent(errno) ? errno : 0;
	// A folder that was only a guess may well be closed to us.
	if (number && (number != EACCES || evidence != BUILD_ID_ONLY ||
		       (tree.root == AT_FDCWD && !access(path, F_OK)))) {
		note_fault(search, NAMES_UNREADABLE);
		note_rejection(search, path + prefix, strerror(number));
	}
	consider(search, fd, path + prefix, evidence);
}

/** Tries FOLDER/.build-id/XX/YYYY followed by the suffix. */
static void try_by_id(struct search *search, struct tree tree, const char *folder,
		      const char *suffix)
{
	if (!search->build_id.size || search->found)
		return;
	AUTO_BUFFER id = { 0 };
	buffer_add_hex_bytes(&id, search->build_id.bytes, search->build_id.size);
	const char *hex = buffer_text(&id);
	try_path(search, tree, BUILD_ID_ONLY, "%s/.build-id/%.2s/%s%s", folder, hex, hex + 2,
		 suffix);
}

/** The places that know files by build id alone, the network last. */
static void try_stores(struct search *search)
{
	static const char *const cached_names[] = { "/debug", "/elf", "/vdso", "" };
	struct binary_set *set = set_of(search);
	if (!search->build_id.size)
		return;

	vector_for_each(folder, &set->search->debug_dirs)
		try_by_id(search, our_tree, *folder, ".debug");
	const char *path;
	for (uint32_t i = 0;
	     !search->found && (path = folder_index_find(set->debug_dirs, &search->build_id, i));
	     i++)
		try_path(search, our_tree, BUILD_ID_ONLY, "%s", path);

	const char *home = getenv("HOME");
	AUTO_FREE char *cache = home ? mem_printf("%s/.debug", home) : NULL;
	for (size_t i = 0; cache && i < ARRAY_SIZE(cached_names); i++)
		try_by_id(search, our_tree, cache, cached_names[i]);

	if (!search->found && set->search->debuginfod) {
		AUTO_FREE char *copy = NULL;
		CLEANUP(error_destroy_at)
		struct error *err =
			debuginfod_fetch(&search->build_id, search->goal != SEARCH_CODE, &copy);
		if (err)
			note_rejection(search, "debuginfod", err->message);
		if (copy)
			try_path(search, our_tree, BUILD_ID_ONLY, "%s", copy);
	}
}

/** Visits --symfs, the binary's container while it lives, and our own root. */
static void try_trees(struct search *search, const char *path,
		      void (*visit)(struct search *search, struct tree tree, const char *path))
{
	const char *symfs = set_of(search)->search->symfs;
	if (symfs)
		visit(search, (struct tree){ AT_FDCWD, symfs }, path);
	int32_t pid = search->binary->files->container_pid;
	AUTO_CLOSE int root = pid && !search->found ? process_open_root(pid) : -1;
	if (root >= 0)
		visit(search, (struct tree){ root, "" }, path);
	visit(search, our_tree, path);
}

static void visit_vmlinux(struct search *search, struct tree tree, const char *release)
{
	static const char *const formats[] = { "/usr/lib/debug/boot/vmlinux-%s",
					       "/usr/lib/debug/lib/modules/%s/vmlinux",
					       "/lib/modules/%s/build/vmlinux",
					       "/boot/vmlinux-%s" };
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		try_path(search, tree, BUILD_ID_ONLY, formats[i], release);
}

/** A folder's name may end as a container's does, so each way to split the path is tried. */
static void try_containers(struct search *search, struct tree tree, enum evidence evidence,
			   const char *path)
{
	for (const char *end = path; (end = strstr(end, MEMBER_SEPARATOR)); end++) {
		struct member_query query = { .name = end + strlen(MEMBER_SEPARATOR) };
		search->member = &query;
		try_path(search, tree, evidence, "%.*s", (int)(end - path), path);
		search->member = NULL;
	}
}

static void visit_binary(struct search *search, struct tree tree, const char *path)
{
	enum evidence evidence = *tree.prefix ? VOUCHED_FOR : AT_RECORDED_PATH;
	if (*path == '/')
		try_path(search, tree, evidence, "%s", path);
	if (*path == '/' && !search->member)
		try_containers(search, tree, evidence, path);
	try_by_id(search, tree, "/usr/lib", "");
}

static void visit_compat_vdso(struct search *search, struct tree tree, const char *release)
{
	bool is_vouched_for = *tree.prefix || set_of(search)->origin.this_kernel;
	try_path(search, tree, is_vouched_for ? VOUCHED_FOR : BUILD_ID_ONLY,
		 "/lib/modules/%s/vdso/vdso32.so", release);
}

static void search_vdso(struct search *search, const char *path)
{
	const struct binary_set *set = set_of(search);
	bool compat = search->binary->file.generation == COMPAT_VDSO;
	int (*copy)(void) = compat ? set->search->copy_compat_vdso : vdso_copy;
	if (copy && (search->build_id.size || set->origin.this_kernel))
		consider(search, copy(), path, VOUCHED_FOR);
	if (compat && set->info->kernel)
		try_trees(search, set->info->kernel, visit_compat_vdso);
}

void search_code(struct search *search)
{
	const struct binary *binary = search->binary;
	const struct binary_set *set = set_of(search);
	AUTO_FREE char *path = path_before_deletion(binary->file.path);
	if (binary->kind == BINARY_VDSO) {
		search_vdso(search, path);
	} else if (binary->kind == BINARY_KERNEL) {
		if (search->build_id.size && set->info->kernel)
			try_trees(search, set->info->kernel, visit_vmlinux);
	} else {
		try_trees(search, path, visit_binary);
	}
	try_stores(search);
}

static void visit_debug(struct search *search, struct tree tree, const char *path)
{
	try_by_id(search, tree, "/usr/lib/debug", ".debug");
	if (*path != '/')
		return;
	const char *link = search->code ? search->code->debug_link : NULL;
	int folder = strrchr(path, '/') - path;
	if (link) {
		try_path(search, tree, BUILD_ID_ONLY, "%.*s/%s", folder, path, link);
		try_path(search, tree, BUILD_ID_ONLY, "%.*s/.debug/%s", folder, path, link);
		try_path(search, tree, BUILD_ID_ONLY, "/usr/lib/debug%.*s/%s", folder, path, link);
	}
	if (search->build_id.size) {
		if (*tree.prefix)
			try_path(search, tree, BUILD_ID_ONLY, "%s", path);
		try_path(search, tree, BUILD_ID_ONLY, "%s.debug", path);
		try_path(search, tree, BUILD_ID_ONLY, "/usr/lib/debug%s.debug", path);
		try_path(search, tree, BUILD_ID_ONLY, "/usr/lib/debug%s", path);
	}
}

void search_debug_in_root(struct search *search, int root)
{
	AUTO_FREE char *path = path_before_deletion(search->binary->file.path);
	visit_debug(search, (struct tree){ root, "" }, path);
}

void search_debug(struct search *search)
{
	AUTO_FREE char *path = path_before_deletion(search->binary->file.path);
	try_trees(search, path, visit_debug);
	if (search->code && search->code->debug_link)
		vector_for_each(folder, &set_of(search)->search->debug_dirs)
			try_path(search, our_tree, BUILD_ID_ONLY, "%s/%s", *folder,
				 search->code->debug_link);
	try_stores(search);
}

static void visit_related(struct search *search, struct tree tree, const char *path)
{
	try_path(search, tree, BUILD_ID_ONLY, "%s", path);
	try_by_id(search, tree, "/usr/lib/debug", ".debug");
}

void search_related(struct search *search, const char *path)
{
	try_trees(search, path, visit_related);
	vector_for_each(folder, &set_of(search)->search->debug_dirs)
		try_path(search, our_tree, BUILD_ID_ONLY, "%s/%s", *folder, basename(path));
	try_stores(search);
}
