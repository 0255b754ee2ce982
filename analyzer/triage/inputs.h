/* The files that triage is to read. */
#pragma once

#include "analyzer/target/open.h"
#include "analyzer/triage/record.h"

struct goc_triage_input {
    const char *path;
    const char *error; /* set for a directory that cannot be listed */
};

struct goc_triage_inputs {
    CF_VEC(struct goc_triage_input) all;
};

/* Adds `path`, or if it is a directory the regular files below it, by name. It passes over hidden ones. */
CF_MUST enum cf_status goc_list_inputs(struct cf_arena *arena, const char *path, struct goc_triage_inputs *inputs);

/* Writes a line of JSON for each crash in the file, or for why there is none. An executable gives no line. */
CF_MUST enum cf_status goc_examine_input(const struct goc_triage_input *input, const struct goc_target_options *options,
                                         FILE *lines);
