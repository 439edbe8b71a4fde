/**
 * @file
 * V8 compiles a function once for each tier, and lists each copy under a name of its own, such as
 * `JS:~f a.js:1:9` and `JS:*f a.js:1:9`. Older releases have `LazyCompile:` or `Function:`.
 */
#pragma once

/** Such as `JS:f a.js:1:9`, which the caller frees. NULL if it is no JavaScript function's name. */
char *v8_name_without_tier(const char *name);
