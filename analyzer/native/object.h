/* One loaded file's symbols, lines and call frame information, each read on first use. For this folder alone. */
#pragma once

#include "analyzer/native/native.h"
#include "analyzer/types/dwarf/sections.h"

struct goc_object {
    const struct goc_loaded *loaded;
    const struct cf_elf *elf; /* NULL for the vDSO, and if the file was not found */
    struct cf_elf *own_elf;
    Elf *image; /* NULL if the file was not found */
    cf_addr bias;
    Dwarf_CFI *eh_frame;

    bool debug_searched;
    const struct cf_elf *debug_elf; /* the file with its DWARF, which may be `elf`; NULL if none */
    struct cf_elf *own_debug_elf;
    Elf *debug_image;

    bool sections_read;
    bool has_dwarf;
    struct goc_debug_sections sections;

    bool debug_frame_read;
    Elf *whole_image;
    Dwarf *whole_dwarf;
};

struct goc_native {
    struct cf_process *process;
    const struct goc_loaded_files *files;
    const struct goc_search *search;
    struct cf_damage *damage;
    CF_VEC(struct goc_object *) objects;
    struct cf_map sites;
    struct cf_arena arena;
};

struct goc_native_symbol {
    const char *name;
    cf_addr start;
    cf_addr end;
};

/* Both find and check the file on first use. NULL if no file was loaded there, or when out of memory. */
struct goc_object *goc_object_of(struct goc_native *native, const struct goc_loaded *loaded);
struct goc_object *goc_object_at(struct goc_native *native, cf_addr addr);
void goc_object_close(struct goc_object *object);

/* Sets `debug_elf` and `debug_image`. */
void goc_object_find_debug_file(struct goc_native *native, struct goc_object *object);

/* The function that holds `pc`. */
bool goc_object_symbol_at(struct goc_native *native, struct goc_object *object, cf_addr pc,
                          struct goc_native_symbol *out);
bool goc_object_symbol_named(struct goc_object *object, const char *name, cf_addr *out);

/* The compilation unit of C code that holds `pc`. */
bool goc_object_unit_at(struct goc_native *native, struct goc_object *object, cf_addr pc, Dwarf_Die *out);

/* Fills function, file and line of up to CF_MAX_NESTING calls, innermost first, and gives their number. */
size_t goc_object_locations(struct goc_native *native, struct goc_object *object, cf_addr pc, struct goc_location *out);

/* The unwinding rules at `pc`, to be freed; NULL if there are none. */
Dwarf_Frame *goc_object_frame(struct goc_native *native, struct goc_object *object, cf_addr pc);
