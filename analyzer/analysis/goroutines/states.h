/* The words that --status takes. */
#pragma once

#include "analyzer/snapshot/goroutine.h"

/* CF_USAGE unless `state` is a status, a wait reason of a known Go release, or one that a goroutine of `list` has. */
CF_MUST enum cf_status goc_check_state(struct cf_arena *arena, const struct goc_goroutine_list *list, const char *state,
                                       struct cf_error *error);
