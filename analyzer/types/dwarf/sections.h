/* The debug sections of one file, each inflated only when it is first needed. */
#pragma once

#include "corefile/image/image.h"

#include <elfutils/libdw.h>

enum goc_debug_section {
    GOC_DEBUG_INFO,
    GOC_DEBUG_ABBREV,
    GOC_DEBUG_ADDR,
    GOC_DEBUG_STR,
    GOC_DEBUG_RANGES,
    GOC_DEBUG_RNGLISTS,
    GOC_DEBUG_LOC,
    GOC_DEBUG_LOCLISTS,
    GOC_DEBUG_LINE,
    GOC_DEBUG_LINE_STR,
    GOC_DEBUG_STR_OFFSETS,
    GOC_DEBUG_ARANGES,
    GOC_DEBUG_SECTION_COUNT,
};

struct goc_debug_contents {
    struct cf_bytes stored;
    enum cf_compression compression;
    uint8_t *room; /* as mapped; `data` starts at its first huge page */
    uint8_t *data; /* zeros past `filled` */
    size_t size;
    size_t filled;
    bool damaged;
};

struct goc_debug_sections {
    struct goc_debug_contents contents[GOC_DEBUG_SECTION_COUNT];
    Elf *headers;
    Dwarf *dwarf; /* it sees a section's bytes once goc_debug_section has been called for it */
    struct cf_arena arena;
};

/* Sections that are sure to be read, each named once, and how many threads may inflate them. */
struct goc_debug_needs {
    const enum goc_debug_section *which;
    size_t count;
    size_t jobs;
};

/* Always fills .debug_info and .debug_abbrev. CF_NOT_FOUND without DWARF. Call the next after a failure too. */
CF_MUST enum cf_status goc_debug_sections_init(struct goc_debug_sections *sections, const struct cf_image *image,
                                               struct goc_debug_needs needs);
void goc_debug_sections_fini(struct goc_debug_sections *sections);

CF_MUST enum cf_status goc_debug_sections_fill(struct goc_debug_sections *sections, struct goc_debug_needs needs);

/* No bytes if it is absent or damaged. */
struct cf_bytes goc_debug_section(struct goc_debug_sections *sections, enum goc_debug_section which);

/* The same for reading one list at `offset`: the bytes may end some way after it. */
struct cf_bytes goc_debug_section_to(struct goc_debug_sections *sections, enum goc_debug_section which,
                                     uint64_t offset);
