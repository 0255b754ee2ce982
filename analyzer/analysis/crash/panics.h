/* The panics that a goroutine is in. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"
#include "analyzer/snapshot/verdict.h"

/* Fills verdict->panics from verdict->goroutine. What cannot be read is noted as damage. */
CF_MUST enum cf_status goc_find_panics(struct goc_runtime *rt, struct goc_verdict *verdict);

/*
 * The part of a runtime message that has none of the program's data in it; NULL if there is none. Words count as such
 * if the binary holds them as a literal.
 */
const char *goc_fixed_text(struct goc_runtime *rt, const char *message);
