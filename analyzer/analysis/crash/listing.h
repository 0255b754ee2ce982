/* The instructions around the one that trapped. */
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
