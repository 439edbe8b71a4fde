/**
 * @file
 * Errors as values. A fallible function returns NULL, or an error that its caller owns.
 *
 * A message says what failed and where, in lower case and without a full stop. A hint says what
 * to try. Both may hold text from a trace, which is escaped when it is shown.
 */
#pragma once

#include "base/compiler.h"

enum error_kind {
	ERR_USAGE,
	ERR_SYSTEM,
	ERR_CORRUPT,
	ERR_UNSUPPORTED,
};

struct error {
	enum error_kind kind;
	int number; // errno, or 0
	char *message;
	char *hint; // or NULL
};

MUST_CHECK struct error *error_new(enum error_kind kind, const char *format, ...) PRINTF(2)
	__attribute__((returns_nonnull));

/** An ERR_SYSTEM whose message ends in the text for the current errno. */
MUST_CHECK struct error *error_errno(const char *format, ...) PRINTF(1)
	__attribute__((returns_nonnull));

/** Puts "CONTEXT: " ahead of the message. Passes NULL through. */
struct error *error_prefix(struct error *err, const char *format, ...) PRINTF(2);

/** Sets the hint. Passes NULL through. */
struct error *error_hint(struct error *err, const char *format, ...) PRINTF(2);

/** Returns the first that is an error, and destroys the other. */
struct error *error_first(struct error *first, struct error *second);

void error_destroy(struct error *err);
DEFINE_CLEANUP(struct error, error_destroy)

/** Returns from the calling function if `call` fails. */
#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (unlikely(tried_))          \
			return tried_;         \
	} while (0)
