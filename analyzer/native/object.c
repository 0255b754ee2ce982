#include "analyzer/native/object.h"

#include <dwarf.h>

/* libelf writes to an image only to inflate its sections, which nothing asks of these. */
static Elf *open_image(struct cf_bytes bytes)
{
    return elf_version(EV_CURRENT) != EV_NONE ? elf_memory((char *)bytes.data, bytes.size) : NULL;
}

struct wish {
    const struct goc_native *native;
    const struct goc_loaded *loaded;
    struct cf_elf *found;
    bool saw_another_build;
};

/* Where the core keeps no build ID, the dynamic section must at least lie where the process had it. */
static bool layout_fits(const struct goc_loaded *loaded, const struct cf_elf *elf)
{
    struct goc_loaded placed = { 0 };
    goc_loaded_place(&placed, elf, loaded->start - goc_link_base(elf));
    return loaded->dynamic == 0 || loaded->dynamic == placed.dynamic;
}

static bool take_library(void *context, const char *path, bool named)
{
    struct wish *wish = context;
    struct cf_elf *elf = goc_open_candidate(path);
    if (elf == NULL)
        return false;
    struct goc_build_ids ids;
    goc_build_ids_of_file(elf, &ids);
    enum goc_match match = goc_build_ids_match(&wish->loaded->ids, &ids);
    bool plausible =
        match == GOC_MATCH_UNKNOWN && named && wish->loaded->ids.gnu[0] == '\0' && layout_fits(wish->loaded, elf);
    if (elf->arch == wish->native->process->abi->arch && goc_holds_code(elf) &&
        (match == GOC_MATCH_SAME || plausible)) {
        wish->found = elf;
        return true;
    }
    wish->saw_another_build |= named;
    cf_elf_close(elf);
    return false;
}

static void find_library(struct goc_native *native, struct goc_object *object)
{
    const struct goc_loaded *loaded = object->loaded;
    struct wish wish = { native, loaded };
    if (goc_search_file(native->search, loaded, (struct goc_chooser){ take_library, &wish })) {
        object->elf = object->own_elf = wish.found;
        object->bias = loaded->start - goc_link_base(wish.found);
        if (cf_process_back_with(native->process, wish.found, object->bias) != CF_OK)
            cf_damage_remark(native->damage, "the code of %s could not be mapped", loaded->path);
    } else if (loaded->path != NULL) {
        cf_damage_remark(native->damage,
                         "%s (%s) %s, so C frames in it lack names and some may be missing; use --sysroot",
                         loaded->path, goc_build_ids_text(&native->arena, &loaded->ids),
                         wish.saw_another_build ? "is another build on this machine" : "was not found");
    }
}

static Elf *open_vdso(const struct cf_mem *mem, cf_addr start)
{
    enum {
        MAX_VDSO_SIZE = 1 << 20
    };
    const struct cf_region *region = cf_mem_region(mem, start);
    struct cf_bytes bytes = { .size = region != NULL ? CF_MIN(region->end - start, (uint64_t)MAX_VDSO_SIZE) : 0 };
    return bytes.size > 0 && cf_mem_view(mem, start, bytes.size, &bytes.data) == CF_OK ? open_image(bytes) : NULL;
}

struct goc_object *goc_object_of(struct goc_native *native, const struct goc_loaded *loaded)
{
    CF_EACH (known, &native->objects)
        if ((*known)->loaded == loaded)
            return *known;
    struct goc_object *object = CF_NEW(&native->arena, struct goc_object, 1);
    if (object == NULL || CF_PUSH(&native->arena, &native->objects, object) != CF_OK)
        return NULL;
    *object = (struct goc_object){ .loaded = loaded, .elf = loaded->elf, .bias = loaded->bias };

    /* The executable and Go libraries were looked for with the target, which has said what it missed. */
    if (loaded->start == native->process->vdso)
        object->image = open_vdso(native->process->mem, loaded->start);
    else if (object->elf == NULL && loaded != native->files->executable && loaded->ids.go[0] == '\0')
        find_library(native, object);
    if (object->elf != NULL)
        object->image = open_image(object->elf->file->bytes);
    if (object->image != NULL)
        object->eh_frame = dwarf_getcfi_elf(object->image);
    return object;
}

struct goc_object *goc_object_at(struct goc_native *native, cf_addr addr)
{
    const struct goc_loaded *loaded = goc_loaded_at(native->files, addr);
    return loaded != NULL ? goc_object_of(native, loaded) : NULL;
}

void goc_object_find_debug_file(struct goc_native *native, struct goc_object *object)
{
    if (object->debug_searched || object->elf == NULL)
        return;
    object->debug_searched = true;
    object->debug_elf = object->loaded->debug_elf;
    if (object->debug_elf == NULL && goc_has_debug_info(object->elf))
        object->debug_elf = object->elf;
    if (object->debug_elf == NULL)
        object->debug_elf = object->own_debug_elf =
            goc_search_debug_file(native->search, object->elf, object->loaded->path);
    if (object->debug_elf != NULL && object->debug_elf != object->elf)
        object->debug_image = open_image(object->debug_elf->file->bytes);
}

/* libdw reads .debug_frame only from a whole file, which it inflates in place. Few files need that. */
static Dwarf_CFI *debug_frame(struct goc_native *native, struct goc_object *object)
{
    if (!object->debug_frame_read) {
        object->debug_frame_read = true;
        struct cf_bytes file = object->debug_elf->file->bytes;
        file.data = cf_arena_copy(&native->arena, file.data, file.size);
        object->whole_image = file.data != NULL ? open_image(file) : NULL;
        if (object->whole_image != NULL)
            object->whole_dwarf = dwarf_begin_elf(object->whole_image, DWARF_C_READ, NULL);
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
    elf_end(object->whole_image);
    if (object->sections_read)
        goc_debug_sections_fini(&object->sections);
    dwarf_cfi_end(object->eh_frame);
    elf_end(object->debug_image);
    elf_end(object->image);
    if (object->own_debug_elf != NULL)
        cf_elf_close(object->own_debug_elf);
    if (object->own_elf != NULL)
        cf_elf_close(object->own_elf);
}
