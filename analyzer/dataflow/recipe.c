#include "analyzer/dataflow/recipe.h"

#include "analyzer/runtime/access/cpu.h"

struct goc_recipe goc_argument_recipe(const struct goc_runtime *rt, unsigned index)
{
    if (rt->release.register_arguments)
        return (struct goc_recipe){ .start = GOC_FROM_REGISTER, .reg = rt->cpu->argument_regs[index] };
    int64_t offset = rt->cpu->min_frame_size + (int64_t)index * rt->arch->word_size;
    return (struct goc_recipe){ .start = GOC_FROM_FRAME, .loads = 1, .offsets = { offset } };
}

enum cf_status goc_recipe_value(const struct goc_runtime *rt, const struct goc_recipe *recipe, cf_addr cfa,
                                const struct cf_regs *regs, uint64_t *out)
{
    uint64_t value = 0;
    if (recipe->start == GOC_FROM_FRAME && cfa != 0)
        value = cfa;
    else if (recipe->start == GOC_FROM_REGISTER && regs != NULL && cf_regs_has(regs, recipe->reg))
        value = cf_regs_get(regs, recipe->reg);
    else if (recipe->start != GOC_FROM_ZERO)
        return CF_NOT_FOUND;
    uint64_t mask = rt->arch->word_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
    uint64_t index = 0;
    if (recipe->index.scale != 0)
        CF_TRY(cfa != 0 ? cf_mem_word(rt->mem, cfa + (uint64_t)recipe->index.slot, &index) : CF_NOT_FOUND);
    for (size_t i = 0; i <= recipe->loads; i++) {
        if (i > 0)
            CF_TRY(cf_mem_word(rt->mem, value, &value));
        value =
            (value + (uint64_t)recipe->offsets[i] + (i == recipe->index.step ? index * recipe->index.scale : 0)) & mask;
    }
    *out = value;
    return CF_OK;
}
