#include "analyzer/values/variables/suspect.h"

#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/heap/spans.h"

enum {
    MAX_HEAP_SPANS = 4096,
    MAX_CLASS_SPANS = 32,
    MAX_FIELDS = 64,
};

struct search {
    struct goc_runtime *rt;
    const struct goc_type *type;
    struct goc_recipe loads; /* from the argument to the base register of the instruction */
    cf_addr base;
    size_t spans;
    size_t found;
    cf_addr suspect;
};

/* Objects of other types share its spans. In those, some number is mostly an address, or some pointer a number. */
static bool is_plausible(const struct goc_runtime *rt, const struct goc_type *type, cf_addr addr)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    for (size_t i = 0; i < CF_MIN(parts->field_count, (size_t)MAX_FIELDS); i++) {
        const struct goc_type *field = parts->fields[i].type;
        bool is_number = field->kind < GOC_KIND_UINTPTR && field->size == rt->mem->word_size;
        bool is_pointer = field->kind > GOC_KIND_ARRAY && field->kind != GOC_KIND_STRUCT;
        uint64_t word = 0;
        if ((is_number || is_pointer) && cf_mem_word(rt->mem, addr + parts->fields[i].offset, &word) != CF_OK)
            return false;
        if (word != 0 && (cf_mem_region(rt->mem, word) != NULL) != is_pointer)
            return false;
    }
    return true;
}

static enum cf_status visit_span(void *context, const struct goc_span *span)
{
    struct search *s = context;
    unsigned class = goc_size_class(span->span_class);
    uint64_t size = s->type->size + goc_header_size(s->rt, span);
    if (span->state != GOC_SPAN_IN_USE || !goc_class_has_pointers(span->span_class) || class == 0 ||
        class >= GOC_SIZE_CLASSES || size > span->object_size || size <= goc_class_sizes[class - 1])
        return CF_OK;
    if (++s->spans > MAX_CLASS_SPANS)
        return CF_LIMIT;
    for (uint32_t slot = 0; slot < span->slots; slot++) {
        cf_addr addr = span->start + slot * span->object_size + goc_header_size(s->rt, span);
        struct cf_regs regs = { 0 };
        cf_addr base;
        bool allocated;
        CF_TRY(goc_read_allocated(s->rt, span, slot, &allocated));
        cf_regs_set(&regs, s->loads.reg, addr);
        if (allocated && is_plausible(s->rt, s->type, addr) &&
            goc_recipe_value(s->rt, &s->loads, 0, &regs, &base) == CF_OK && base == s->base) {
            s->suspect = addr;
            s->found++;
        }
    }
    return CF_OK;
}

static bool find_loads(const struct goc_unwinder *u, struct search *s)
{
    const struct goc_site *site = u->frame.site;
    struct goc_blocks blocks;
    uint32_t at;
    uint32_t block;
    cf_addr pc = site->pc;
    if (!goc_fault_address(u, &s->base) || goc_read_blocks(u->rt, &site->func, &blocks) != CF_OK ||
        !goc_blocks_find(&blocks, pc, &at, &block))
        return false;
    const struct goc_insn *insn = &blocks.insns.all.items[at];
    s->base -= (cf_addr)insn->offset;
    return insn->width != 0 && !insn->indexed && insn->base != CF_NO_REG &&
           goc_origin_at(u->rt, &site->func, pc, &(struct goc_recipe){ GOC_FROM_REGISTER, insn->base }, &s->loads);
}

bool goc_only_suspect(const struct goc_unwinder *u, const struct goc_recipe *argument, const struct goc_type *type,
                      cf_addr *out)
{
    struct search s = { u->rt, type->kind == GOC_KIND_POINTER ? goc_type_parts(type)->elem : NULL };
    uint64_t spans;
    size_t unreadable;
    if (s.type == NULL || s.type->kind != GOC_KIND_STRUCT || argument->start != GOC_FROM_REGISTER ||
        !find_loads(u, &s) || s.loads.start != GOC_FROM_REGISTER || s.loads.reg != argument->reg ||
        s.loads.loads == 0 ||
        goc_read_length(goc_field(goc_global(u->rt, "runtime.mheap_"), "allspans"), &spans) != CF_OK ||
        spans > MAX_HEAP_SPANS || goc_each_span(u->rt, visit_span, &s, &unreadable) != CF_OK)
        return false;
    *out = s.suspect;
    return s.found == 1 && unreadable == 0;
}
