#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	struct error *err = NEW(struct error);
	err->kind = kind;
	err->message = FORMAT_ARGUMENTS(format);
	return err;
}

struct error *error_errno(const char *format, ...)
{
	int number = errno;
	AUTO_FREE char *action = FORMAT_ARGUMENTS(format);
	struct error *err = error_new(ERR_SYSTEM, "%s: %s", action, strerror(number));
	err->number = number;
	return err;
}

struct error *error_prefix(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	AUTO_FREE char *context = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *old = err->message;
	err->message = mem_printf("%s: %s", context, old);
	return err;
}

struct error *error_hint(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	AUTO_FREE UNUSED char *old = err->hint;
	err->hint = FORMAT_ARGUMENTS(format);
	return err;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_destroy(second);
	return first;
}

void error_destroy(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err->hint);
	free(err);
}
