/* Reads from goroutines' frames and deferred calls what each of them is going to release, send or receive. */
#pragma once

#include "analyzer/analysis/waits/owners/candidates.h"
#include "analyzer/analysis/waits/owners/frames.h"

struct goc_release_reader;

/* `wanted` and `question` are as for goc_code_reader_open. The reader and the candidates live in `arena`. */
CF_MUST enum cf_status goc_release_reader_open(struct goc_runtime *rt, const struct goc_waits *waits, unsigned wanted,
                                               const char *question, struct cf_arena *arena,
                                               struct goc_release_reader **out);
void goc_release_reader_close(struct goc_release_reader *reader);

struct goc_frames *goc_frames_of(struct goc_release_reader *reader);

/*
 * Appends the pending releases of a group's goroutines, for the resources that someone waits on. Frames of the standard
 * library are skipped unless `thorough`.
 */
CF_MUST enum cf_status goc_read_releases(struct goc_release_reader *reader, const struct goc_stack_group *group,
                                         bool thorough, struct goc_candidates *out);
