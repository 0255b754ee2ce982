/* The IDs that tell one build from another. */
#pragma once

#include "corefile/elf/elf.h"

enum {
    GOC_BUILD_ID_SIZE = 160
};

/* Each is empty if absent. */
struct goc_build_ids {
    char go[GOC_BUILD_ID_SIZE];
    char gnu[GOC_BUILD_ID_SIZE]; /* in hex */
};

enum goc_match {
    GOC_MATCH_UNKNOWN,
    GOC_MATCH_SAME,
    GOC_MATCH_DIFFERENT
};

void goc_build_ids_of_file(const struct cf_elf *elf, struct goc_build_ids *out);

/* Adds those among the notes of one segment. */
void goc_build_ids_of_notes(struct cf_bytes notes, bool big_endian, struct goc_build_ids *ids);

/* Unknown if they share no kind of ID, or only one that the builder fixed, as with -buildid=redacted. */
enum goc_match goc_build_ids_match(const struct goc_build_ids *a, const struct goc_build_ids *b);

/* Whether they were linked from the same compiled code, as a build with -s and one without are. */
bool goc_build_ids_share_code(const struct goc_build_ids *a, const struct goc_build_ids *b);

/* For messages: "Go build ID x, GNU build ID y". */
const char *goc_build_ids_text(struct cf_arena *arena, const struct goc_build_ids *ids);
