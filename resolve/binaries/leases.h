/**
 * @file
 * Keeps images as they are when their files are overwritten in place, as by `cp`.
 *
 * A mapping shows whatever is written to its file. So each file gets a read lease: the kernel then
 * holds up whoever opens it for writing, and tells a thread here, which copies the image and lets
 * the writer go on. Only a few small files are copied before a writer comes. Any thread may add
 * and remove images.
 */
#pragma once

#include "resolve/binaries/elf_image.h"

struct leases *leases_create(void);

/** Call it before destroying the images. */
void leases_destroy(struct leases *leases);

/**
 * Takes the descriptor that the image was made from. Where no lease is granted, it is watched.
 * Returns false if neither can be done, because too many are.
 */
bool leases_add(struct leases *leases, struct elf_image *image, int fd);

/** Call it before destroying an image that was added. */
void leases_remove(struct leases *leases, const struct elf_image *image);
