/* The code around a crash: its instructions and its source lines. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/binary/code/disasm.h"

struct goc_listed_insn {
    struct goc_insn insn;
    const char *symbol; /* of what it calls or uses; NULL if nothing has a name */
    bool trapped;
    char hex[2 * sizeof((struct goc_insn *)0)->bytes + 1];
};

struct goc_code_listing {
    CF_VEC(struct goc_listed_insn) all;
    const struct goc_listed_insn *trapped; /* NULL if no instruction trapped, or it cannot be read */
    enum cf_access access;
};

CF_MUST enum cf_status goc_list_code(struct goc_target *target, const struct goc_verdict *verdict,
                                     struct goc_code_listing *out);

struct goc_source_line {
    int32_t number;
    const char *text;
};

struct goc_source_listing {
    const char *path;
    CF_VEC(struct goc_source_line) lines; /* empty if the file is not there */
    bool newer_than_binary;
};

/* Looks under `source_dir`, which may be NULL, for ever shorter ends of the file's path; then at the path itself. */
CF_MUST enum cf_status goc_list_source(struct goc_target *target, const struct goc_location *location,
                                       const char *source_dir, struct goc_source_listing *out);
