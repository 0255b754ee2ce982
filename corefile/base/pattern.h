/* Regular expressions in Go's syntax. PCRE2 runs them: its syntax holds all of Go's. */
#pragma once

#include "corefile/base/arena.h"
#include "corefile/base/bytes.h"

struct cf_pattern;

/* It lives in `arena`, and is for one thread at a time. CF_USAGE if it is malformed; `what` names it in the error. */
CF_MUST enum cf_status cf_pattern_compile(struct cf_arena *arena, const char *what, const char *source,
                                          struct cf_error *error, struct cf_pattern **out);

/* Whether it matches anywhere in `text`. CF_LIMIT if that takes too much backtracking to tell. */
CF_MUST enum cf_status cf_pattern_search(struct cf_pattern *pattern, struct cf_bytes text, bool *out);

/* For a name, which is too short to reach the limit. `name` may be NULL. */
bool cf_pattern_matches(struct cf_pattern *pattern, const char *name);
