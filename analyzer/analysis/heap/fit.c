#include "analyzer/analysis/heap/fit.h"

bool goc_is_code(const struct goc_program *program, cf_addr addr)
{
    CF_EACH (module, &program->modules) {
        if (goc_range_has(module->text, addr))
            return true;
    }
    return false;
}

bool goc_is_among_types(const struct goc_program *program, cf_addr addr)
{
    CF_EACH (module, &program->modules) {
        if (goc_range_has(module->types, addr))
            return true;
    }
    return false;
}

uint64_t goc_pointer_bits(const struct goc_runtime *rt, const struct goc_descriptor *type)
{
    uint64_t bits = 0;
    for (uint64_t i = 0, byte; !type->indirect_mask && i < CF_MIN(type->pointer_bytes / rt->mem->word_size, 64); i += 8)
        bits |= cf_mem_uint(rt->mem, type->gc_data + i / 8, 1, &byte) == CF_OK ? byte << i : 0;
    return bits;
}

/* A type that has no descriptor is taken to have no pointers but its slots. */
static uint64_t pointer_bits(const struct goc_object_layouts *layouts, const struct goc_object_layout *layout)
{
    const struct goc_runtime *rt = layouts->rt;
    uint64_t word = rt->mem->word_size;
    struct goc_descriptor type;
    if (layout->type != NULL && goc_descriptor_read(rt->mem, &rt->release, layout->type->descriptor, &type) == CF_OK &&
        !type.indirect_mask)
        return goc_pointer_bits(rt, &type);
    uint64_t bits = 0;
    CF_EACH (slot, &layout->slots)
        bits |= slot->offset / word < 64 ? (uint64_t)1 << slot->offset / word : 0;
    return bits;
}

/* The target of a stale pointer may have been freed, but its slot still has the size that it had. */
static bool has_room(const struct goc_objects *objects, cf_addr addr, uint64_t count, uint64_t size)
{
    struct goc_object target;
    if (addr == 0 || count > INT32_MAX)
        return count == 0;
    if (!goc_slot_at(objects, addr, &target))
        return true;
    return count * size <= goc_room_from(objects, target, addr);
}

static bool slot_fits(const struct goc_objects *objects, const struct goc_slot *slot, const uint8_t *word)
{
    cf_addr addr = goc_heap_word(objects, word, 0);
    uint64_t size = slot->type != NULL ? slot->type->size : 1;
    switch (slot->kind) {
    case GOC_SLOT_POINTER:
        return addr == 0 || has_room(objects, addr, 1, size);
    case GOC_SLOT_COUNTED:
        return has_room(objects, addr, goc_heap_word(objects, word, 1), size);
    case GOC_SLOT_SLICE:
        return goc_heap_word(objects, word, 1) <= goc_heap_word(objects, word, 2) &&
               has_room(objects, addr, goc_heap_word(objects, word, 2), size);
    case GOC_SLOT_EFACE:
    case GOC_SLOT_IFACE: {
        cf_addr first = goc_heap_word(objects, word - objects->word_size, 0);
        return first == 0 ? addr == 0 : first > UINT16_MAX && first % objects->word_size == 0;
    }
    default:
        return true;
    }
}

bool goc_object_fits(const struct goc_object_layouts *layouts, const struct goc_objects *objects,
                     struct goc_object object, const struct goc_object_layout *layout, const uint8_t *bytes,
                     uint64_t count)
{
    const struct goc_heap_span *span = goc_span_of(objects, object);
    uint64_t expected = pointer_bits(layouts, layout);
    if (span->has_pointers ? expected == 0 && layout->slots.len == 0 : expected != 0)
        return false;
    if (span->bytes != NULL && span->bits_source != GOC_BITS_OF_TYPE) {
        struct goc_pointer_run run = goc_pointer_run(objects, object, 0);
        uint64_t known = run.next != 0 && run.next < 64 ? ((uint64_t)1 << run.next) - 1 : UINT64_MAX;
        if (count > 1 && layout->size / objects->word_size < 64)
            known &= ((uint64_t)1 << layout->size / objects->word_size) - 1;
        if (((run.pointers ^ expected) & known) != 0)
            return false;
    }
    CF_EACH (slot, &layout->slots) {
        if (!slot_fits(objects, slot, bytes + slot->offset))
            return false;
    }
    return true;
}
