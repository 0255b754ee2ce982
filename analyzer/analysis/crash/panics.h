/* The panics that a goroutine is in. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"
#include "analyzer/snapshot/verdict.h"

/* Fills verdict->panics from verdict->goroutine. What cannot be read is noted as damage. */
CF_MUST enum cf_status goc_find_panics(struct goc_runtime *rt, struct goc_verdict *verdict);

/*
 * Of a message that the runtime raised, the part that is its own fixed words; NULL if none is. The proof is that the
 * binary holds those words.
 */
const char *goc_fixed_text(struct goc_runtime *rt, const char *message);
