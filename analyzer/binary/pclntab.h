/* The file format of Go's line table. */
#pragma once

#include "analyzer/binary/program.h"

/* What differs between the table's versions. */
struct goc_pclntab_format {
    uint32_t magic;
    bool has_start_line;
    uint8_t inline_size; /* of an entry of the inline tree, followed by offsets within it */
    uint8_t inline_id;
    uint8_t inline_name;
    uint8_t inline_parent_pc;
    uint8_t inline_start_line;
};

/* A call that the compiler inlined. */
struct goc_inlined_call {
    const char *name;
    cf_addr parent_pc; /* an instruction that has the position of the call */
    int32_t start_line;
    uint8_t id;
};

/* `bytes` start at the header and may run past the table. */
CF_MUST enum cf_status goc_pclntab_parse(struct cf_bytes bytes, bool big_endian, struct goc_pclntab *out);

/* By its section, or else by its header. */
CF_MUST enum cf_status goc_pclntab_find(const struct cf_image *image, struct goc_pclntab *out);

/* Sets the file and line of `out`, as far as they are known. */
void goc_func_position(const struct goc_func *func, cf_addr pc, struct goc_location *out);

/* The innermost inlined call at `pc`, if there is one. */
bool goc_func_inlined_call(const struct goc_func *func, cf_addr pc, struct goc_inlined_call *out);
