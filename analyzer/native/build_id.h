/* Tells one build from another by its IDs. */
#pragma once

#include "corefile/image/image.h"

enum goc_match {
    GOC_MATCH_UNKNOWN,
    GOC_MATCH_SAME,
    GOC_MATCH_DIFFERENT
};

/* Unknown if they share no kind of ID, or only one that the builder fixed, as with -buildid=redacted. */
enum goc_match goc_build_ids_match(const struct cf_build_ids *a, const struct cf_build_ids *b);

/* Whether they were linked from the same compiled code, as a build with -s and one without are. */
bool goc_build_ids_share_code(const struct cf_build_ids *a, const struct cf_build_ids *b);

/* For messages: "Go build ID x, GNU build ID y". */
const char *goc_build_ids_text(struct cf_arena *arena, const struct cf_build_ids *ids);
