/**
 * @file
 * MD5 (RFC 1321), by which DWARF 5 identifies source files. It is no defence against forgery.
 */
#pragma once

#include "base/cursor.h"

enum {
	MD5_SIZE = 16
};

void md5_digest(struct span bytes, uint8_t digest[MD5_SIZE]);
