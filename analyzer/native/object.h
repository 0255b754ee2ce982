/* One loaded file's symbols, lines and call frame information, each read on first use. For this folder alone. */
#pragma once

#include "analyzer/binary/program.h"
#include "analyzer/native/search.h"
#include "analyzer/query/query.h"
#include "analyzer/types/dwarf/sections.h"

struct goc_object {
    const struct goc_loaded *loaded;
    const struct cf_image *image; /* NULL if the file was not found */
    struct cf_image *own_image;
    const char *warning; /* for everyone who uses the object; NULL if all is well */
    cf_addr bias;
    Elf *frames_file;
    Dwarf_CFI *eh_frame;

    bool debug_searched;
    const struct cf_image *debug_image; /* the file with its DWARF, which may be `image`; NULL if none */
    struct cf_image *own_debug_image;

    bool sections_read;
    Dwarf *dwarf;
    struct goc_debug_sections own_sections;

    bool debug_frame_read;
    Elf *whole_file;
    Dwarf *whole_dwarf;
};

struct goc_native {
    struct cf_process *process;
    const struct goc_loaded_files *files;
    const struct goc_search *search;
    struct goc_query *query;
    CF_VEC(struct goc_object *) objects;
    struct cf_map sites;
    struct cf_arena arena;
};

/* Both find and check the file on first use, and warn each time if that failed. NULL if no file was loaded there, or
 * when out of memory. */
struct goc_object *goc_object_of(struct goc_native *native, const struct goc_loaded *loaded);
struct goc_object *goc_object_at(struct goc_native *native, cf_addr addr);
void goc_object_close(struct goc_object *object);

/* Sets `debug_image`. */
void goc_object_find_debug_file(struct goc_native *native, struct goc_object *object);

/* The compilation unit of C code that holds `pc`. */
bool goc_object_unit_at(struct goc_native *native, struct goc_object *object, cf_addr pc, Dwarf_Die *out);

/* The unwinding rules at `pc`, to be freed; NULL if there are none. */
Dwarf_Frame *goc_object_frame(struct goc_native *native, struct goc_object *object, cf_addr pc);
