#include "analyzer/native/object.h"

#include "analyzer/native/pe_module.h"
#include "corefile/input/formats.h"

#include <dwarf.h>

/* libelf writes to an image only to inflate its sections, which nothing asks of these. */
static Elf *open_for_libdw(struct cf_bytes bytes)
{
    return elf_version(EV_CURRENT) != EV_NONE ? elf_memory((char *)bytes.data, bytes.size) : NULL;
}

struct library_search {
    const struct goc_native *native;
    const struct goc_loaded *loaded;
    struct cf_image *found;
    bool saw_another_build;
};

/* Where the core keeps no build ID, the dynamic section must at least lie where the process had it. */
static bool layout_fits(const struct goc_loaded *loaded, const struct cf_image *image)
{
    struct goc_loaded placed = { 0 };
    goc_loaded_place(&placed, image, loaded->start - image->base);
    return loaded->dynamic == 0 || loaded->dynamic == placed.dynamic;
}

static bool take_library(void *context, const char *path, bool named)
{
    struct library_search *wanted = context;
    struct cf_image *image = goc_open_candidate(wanted->native->search, path);
    if (image == NULL)
        return false;
    enum goc_match match = goc_build_ids_match(&wanted->loaded->ids, &image->ids);
    bool plausible =
        match == GOC_MATCH_UNKNOWN && named && wanted->loaded->ids.gnu[0] == '\0' && layout_fits(wanted->loaded, image);
    if (image->arch == wanted->native->process->abi->arch && image->has_code &&
        (match == GOC_MATCH_SAME || plausible)) {
        wanted->found = image;
        return true;
    }
    wanted->saw_another_build |= named;
    cf_image_close(image);
    return false;
}

static void find_library(struct goc_native *native, struct goc_object *object)
{
    const struct goc_loaded *loaded = object->loaded;
    struct library_search wanted = { native, loaded };
    if (goc_search_file(native->search, loaded, (struct goc_chooser){ take_library, &wanted })) {
        object->image = object->own_image = wanted.found;
        object->bias = loaded->start - wanted.found->base;
        if (cf_process_back_with(native->process, wanted.found, object->bias) != CF_OK)
            object->warning = cf_arena_printf(&native->arena, "the code of %s could not be mapped", loaded->path);
    } else if (loaded->path != NULL) {
        object->warning = cf_arena_printf(
            &native->arena, "%s (%s) %s, so C frames in it lack names and some may be missing; use --sysroot",
            loaded->path, goc_build_ids_text(&native->arena, &loaded->ids),
            wanted.saw_another_build ? "is another build on this machine" : "was not found");
    }
}

static void open_vdso(const struct cf_mem *mem, struct goc_object *object)
{
    enum {
        MAX_VDSO_SIZE = 1 << 20
    };
    cf_addr start = object->loaded->start;
    const struct cf_region *region = cf_mem_region(mem, start);
    struct cf_bytes bytes = { .size = region != NULL ? CF_MIN(region->end - start, (uint64_t)MAX_VDSO_SIZE) : 0 };
    if (bytes.size == 0 || cf_mem_view(mem, start, bytes.size, &bytes.data) != CF_OK)
        return;
    struct cf_file *file = cf_file_of_bytes("[vdso]", bytes);
    if (file != NULL && cf_image_open(file, NULL, &object->own_image) == CF_OK) {
        object->image = object->own_image;
        object->debug_searched = true; /* there is no file to search beside */
    }
}

static struct goc_object *find_or_open(struct goc_native *native, const struct goc_loaded *loaded)
{
    CF_EACH (known, &native->objects)
        if ((*known)->loaded == loaded)
            return *known;
    struct goc_object *object = CF_NEW(&native->arena, struct goc_object, 1);
    if (object == NULL || CF_PUSH(&native->arena, &native->objects, object) != CF_OK)
        return NULL;
    *object = (struct goc_object){ .loaded = loaded, .image = loaded->image, .bias = loaded->bias };

    /* The executable and Go libraries were looked for with the target, which has said what it missed. */
    if (object->image == NULL && loaded->start == native->process->vdso)
        open_vdso(native->process->mem, object);
    else if (object->image == NULL && loaded != native->files->executable && loaded->ids.go[0] == '\0' &&
             !goc_pe_is_in_memory(native->process->mem, loaded))
        find_library(native, object);
    if (object->image != NULL)
        object->frames_file = open_for_libdw(object->image->file->bytes);
    if (object->frames_file != NULL)
        object->eh_frame = dwarf_getcfi_elf(object->frames_file);
    return object;
}

/* An object is no memo, since it holds open files, which a cancelled question must not drop. */
struct goc_object *goc_object_of(struct goc_native *native, const struct goc_loaded *loaded)
{
    struct goc_object *object = find_or_open(native, loaded);
    if (object != NULL && object->warning != NULL)
        cf_damage_add(native->query->damage, (struct cf_warning){ .text = object->warning, .count = 1 });
    return object;
}

struct goc_object *goc_object_at(struct goc_native *native, cf_addr addr)
{
    const struct goc_loaded *loaded = goc_loaded_at(native->files, addr);
    return loaded != NULL ? goc_object_of(native, loaded) : NULL;
}

void goc_object_find_debug_file(struct goc_native *native, struct goc_object *object)
{
    if (object->debug_searched || object->image == NULL)
        return;
    object->debug_searched = true;
    object->debug_image = object->loaded->debug_image;
    if (object->debug_image == NULL && goc_has_debug_info(object->image))
        object->debug_image = object->image;
    if (object->debug_image == NULL)
        object->debug_image = object->own_debug_image =
            goc_search_debug_file(native->search, object->image, object->loaded->path);
}

static Dwarf *dwarf_of(struct goc_native *native, struct goc_object *object)
{
    static const enum goc_debug_section needed[] = { GOC_DEBUG_INFO,        GOC_DEBUG_LINE,     GOC_DEBUG_STR,
                                                     GOC_DEBUG_RANGES,      GOC_DEBUG_RNGLISTS, GOC_DEBUG_LINE_STR,
                                                     GOC_DEBUG_STR_OFFSETS, GOC_DEBUG_ARANGES,  GOC_DEBUG_ADDR };
    goc_object_find_debug_file(native, object);
    if (object->sections_read || object->debug_image == NULL)
        return object->dwarf;
    object->sections_read = true;
    struct goc_debug_needs needs = { needed, CF_COUNT(needed), native->query->jobs };
    struct goc_debug_sections *shared = object->loaded->debug_sections;
    if (shared != NULL && goc_debug_sections_fill(shared, needs) == CF_OK)
        object->dwarf = shared->dwarf;
    else if (goc_debug_sections_init(&object->own_sections, object->debug_image, needs) == CF_OK)
        object->dwarf = object->own_sections.dwarf;
    return object->dwarf;
}

bool goc_object_unit_at(struct goc_native *native, struct goc_object *object, cf_addr pc, Dwarf_Die *out)
{
    Dwarf *dwarf = dwarf_of(native, object);
    if (dwarf == NULL)
        return false;
    if (dwarf_addrdie(dwarf, pc - object->bias, out) != NULL)
        return true;
    /* clang writes no .debug_aranges. */
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, out, NULL) == 0;)
        if (dwarf_srclang(out) != DW_LANG_Go && dwarf_haspc(out, pc - object->bias) > 0)
            return true;
    return false;
}

/* libdw reads .debug_frame only from a whole file, which it inflates in place. Few files need that. */
static Dwarf_CFI *debug_frame(struct goc_native *native, struct goc_object *object)
{
    if (!object->debug_frame_read) {
        object->debug_frame_read = true;
        struct cf_bytes file = object->debug_image->file->bytes;
        file.data = cf_arena_copy(&native->arena, file.data, file.size);
        object->whole_file = file.data != NULL ? open_for_libdw(file) : NULL;
        if (object->whole_file != NULL)
            object->whole_dwarf = dwarf_begin_elf(object->whole_file, DWARF_C_READ, NULL);
    }
    return dwarf_getcfi(object->whole_dwarf);
}

Dwarf_Frame *goc_object_frame(struct goc_native *native, struct goc_object *object, cf_addr pc)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(object->eh_frame, pc - object->bias, &frame) == 0)
        return frame;
    Dwarf_Die unit;
    if (goc_object_unit_at(native, object, pc, &unit) && dwarf_srclang(&unit) != DW_LANG_Mips_Assembler &&
        dwarf_cfi_addrframe(debug_frame(native, object), pc - object->bias, &frame) == 0)
        return frame;
    return NULL;
}

void goc_object_close(struct goc_object *object)
{
    dwarf_end(object->whole_dwarf);
    elf_end(object->whole_file);
    goc_debug_sections_fini(&object->own_sections);
    dwarf_cfi_end(object->eh_frame);
    elf_end(object->frames_file);
    cf_image_close(object->own_debug_image);
    cf_image_close(object->own_image);
}
