#include "analyzer/runtime/stack/frame_map.h"

#include "analyzer/types/descriptor.h"
#include "corefile/base/cursor.h"

/* The table is a count, the bits in each entry, and the entries. */
static bool read_stack_map(const struct goc_func *func, enum goc_funcdata which, int32_t index,
                           struct goc_word_mask *out)
{
    struct cf_cursor cursor = cf_cursor_at(goc_func_funcdata(func, which), 0, func->module->binary->pclntab.big_endian);
    uint64_t count = cf_cursor_uint(&cursor, 4);
    uint64_t words = cf_cursor_uint(&cursor, 4);
    if (cursor.failed || (words > 0 && (uint64_t)index >= count))
        return false;
    cf_cursor_take(&cursor, (uint64_t)index * ((words + 7) / 8));
    *out = (struct goc_word_mask){ cf_cursor_take(&cursor, (words + 7) / 8).data, words };
    return !cursor.failed;
}

/* A negative count of pointer bytes announces a GC program in place of the mask. */
static struct goc_word_mask read_object_mask(struct goc_runtime *rt, cf_addr data, int64_t pointer_bytes)
{
    const struct cf_mem *mem = rt->mem;
    struct goc_word_mask mask = { .words = (uint64_t)llabs(pointer_bytes) / mem->word_size };
    enum cf_status status = pointer_bytes < 0 ? goc_gc_program_mask(mem, data, mask.words, rt->query->arena, &mask.bits)
                                              : cf_mem_view(mem, data, (mask.words + 7) / 8, &mask.bits);
    return (struct goc_word_mask){ status == CF_OK ? mask.bits : NULL, mask.words };
}

/* The table is a count, then four 32-bit numbers for each object, in the order of their addresses. */
static enum cf_status read_objects(struct goc_runtime *rt, const struct goc_func *func, struct goc_frame_map *map)
{
    struct cf_cursor cursor = cf_cursor_at(goc_func_funcdata(func, GOC_FUNCDATA_STACK_OBJECTS), 0, rt->mem->big_endian);
    uint64_t count = cf_cursor_uint(&cursor, rt->mem->word_size);
    if (count == 0)
        return CF_OK;
    if (count > UINT16_MAX)
        return CF_INVALID;
    for (uint64_t i = 0; i < count; i++) {
        struct goc_stack_object object = { .start = cf_cursor_int(&cursor, 4) };
        object.size = cf_cursor_uint(&cursor, 4);
        int64_t pointer_bytes = cf_cursor_int(&cursor, 4);
        cf_addr data = func->module->read_only + cf_cursor_uint(&cursor, 4);
        if (cursor.failed || (uint64_t)llabs(pointer_bytes) > object.size)
            return CF_INVALID;
        object.mask = read_object_mask(rt, data, pointer_bytes);
        CF_TRY(CF_PUSH(rt->query->arena, &map->objects, object));
    }
    return CF_OK;
}

struct call {
    struct goc_runtime *rt;
    const struct goc_site *site;
};

static enum cf_status read_frame_map(void *input, void *result)
{
    const struct call *call = input;
    const struct goc_func *func = &call->site->func;
    struct goc_frame_map *map = result;
    int32_t index = goc_func_pcdata(func, GOC_PCDATA_STACK_MAP, call->site->pc);
    index = CF_MAX(index, 0); /* the prologue has none, and the first map is that of the entry */
    map->has_locals = read_stack_map(func, GOC_FUNCDATA_LOCAL_POINTERS, index, &map->locals);
    map->has_arguments = read_stack_map(func, GOC_FUNCDATA_ARG_POINTERS, index, &map->arguments);
    map->objects_status = read_objects(call->rt, func, map);
    return map->objects_status == CF_NO_MEMORY ? CF_NO_MEMORY : CF_OK;
}

enum cf_status goc_frame_map_of(struct goc_runtime *rt, const struct goc_site *site, const struct goc_frame_map **out)
{
    static const struct goc_memo memo = { sizeof(struct goc_frame_map), read_frame_map };
    enum cf_status status;
    *out = goc_memo_at(rt->query, &memo, site->pc, &(struct call){ rt, site }, &status);
    return status;
}
