#include "analyzer/dataflow/address_taken.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/stack/frame_map.h"

enum {
    MAX_PARTS = 256
};

static bool takes_address(const struct cf_arch *arch, const struct goc_insn *insn)
{
    if (insn->base != arch->sp_reg)
        return false;
    return insn->indexed || (insn->effect == GOC_EFFECT_SET && insn->reg != arch->sp_reg && insn->reg != arch->fp_reg);
}

/* Only a variable that has pointers has a known size. The compiler puts those without any below all others. */
static struct goc_frame_part extent_of(const struct goc_runtime *rt, const struct goc_frame_map *map, int64_t offset)
{
    int64_t word = rt->arch->word_size;
    int64_t top = -word * ((rt->arch->lr_reg == CF_NO_REG) + rt->cpu->saves_frame_pointer);
    CF_EACH (object, &map->objects) {
        int64_t start = object->start + (object->start < 0 ? top : rt->cpu->min_frame_size);
        if ((uint64_t)(offset - start) < object->size)
            return (struct goc_frame_part){ start, (int64_t)object->size };
    }
    int64_t pointers = top - (int64_t)map->locals.words * word;
    return (struct goc_frame_part){ offset, (offset < pointers ? pointers : offset < 0 ? 0 : INT32_MAX) - offset };
}

enum cf_status goc_find_address_taken(struct goc_runtime *rt, const struct goc_blocks *blocks, const int64_t *sp,
                                      struct cf_arena *arena, struct goc_address_taken *out)
{
    const struct goc_site *entry = goc_site_at(rt->program, blocks->func.entry);
    const struct goc_frame_map *map = NULL;
    CF_TRY(entry != NULL ? goc_frame_map_of(rt, entry, &map) : CF_INVALID);
    for (size_t i = 0; i < blocks->insns.all.len; i++) {
        const struct goc_insn *insn = &blocks->insns.all.items[i];
        if (!takes_address(rt->arch, insn) || insn->offset != (int32_t)insn->offset)
            continue;
        struct goc_frame_part part = extent_of(rt, map, sp[i] + insn->offset);
        bool known = false;
        CF_EACH (other, &out->parts)
            known = known || (other->start <= part.start && other->start + other->size >= part.start + part.size);
        if (!known)
            CF_TRY(out->parts.len < MAX_PARTS ? CF_PUSH(arena, &out->parts, part) : CF_LIMIT);
    }
    return CF_OK;
}
