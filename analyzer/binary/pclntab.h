/* The file format of Go's line table. */
#pragma once

#include "corefile/image/image.h"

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

/* The parts of the line table, in the binary's file. */
struct goc_pclntab {
    cf_addr address; /* at link time */
    const struct goc_pclntab_format *format;
    uint8_t pc_quantum;
    uint8_t word_size;
    bool big_endian;
    size_t func_count;
    struct cf_bytes names;
    struct cf_bytes units;
    struct cf_bytes files;
    struct cf_bytes pc_tables;
    struct cf_bytes funcs;
};

/* `bytes` start at the header and may run past the table. */
CF_MUST enum cf_status goc_pclntab_parse(struct cf_bytes bytes, bool big_endian, struct goc_pclntab *out);

/* By its section, or else by its header. */
CF_MUST enum cf_status goc_pclntab_find(const struct cf_image *image, struct goc_pclntab *out);
