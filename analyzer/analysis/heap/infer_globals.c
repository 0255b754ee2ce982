/* Code that uses a map names its type, and code that fills a global has mostly just named the type that it allocated.
 */
#include "analyzer/analysis/heap/fit.h"
#include "analyzer/analysis/heap/infer_types.h"
#include "analyzer/analysis/heap/match.h"
#include "analyzer/analysis/heap/walk.h"
#include "analyzer/binary/code/rip_relative.h"

enum {
    NEAR_A_LOAD = 24, /* in bytes of code, as is the next */
    BEFORE_A_STORE = 256,
};

struct search {
    struct goc_matcher matcher;
    struct goc_typer *typer;
    const struct goc_module *module;
    struct cf_bytes code;
    struct cf_map refs; /* by the address of the global: those whose object has no type */
};

static bool try_type(struct search *s, const struct goc_root_ref *ref, const struct goc_type *type)
{
    struct goc_census *census = s->matcher.census;
    const struct goc_heap_span *span = goc_span_of(&census->objects, ref->object);
    if (type->kind == GOC_KIND_ARRAY) /* behind a slice literal */
        type = goc_type_parts(type)->elem;
    if (type == NULL)
        return false;
    struct goc_slot slot = { .type = type, .kind = type->kind == GOC_KIND_MAP ? GOC_SLOT_MAP : GOC_SLOT_POINTER };
    struct goc_view view = { goc_object_addr(&census->objects, ref->object), goc_resolve_slot(&census->layouts, &slot),
                             1 };
    if (view.layout == NULL)
        return false;
    if (!goc_matches(&s->matcher, ref->object, view.layout)) {
        cf_addr capacity = ref->at + 2 * (uint64_t)census->objects.word_size;
        if (slot.kind == GOC_SLOT_MAP || span->has_pointers != (view.layout->slots.len > 0) ||
            cf_mem_word(census->layouts.rt->mem, capacity, &view.count) != CF_OK || view.count < 2 ||
            view.count > span->object_size / type->size ||
            !goc_nearly_fills(view.count * type->size, span->object_size))
            return false;
        view.layout = goc_array_layout(&census->layouts, view.layout);
    }
    goc_typer_assign(s->typer, ref->object, view);
    goc_walk_heap(s->typer);
    return true;
}

static bool try_at(struct search *s, const struct goc_root_ref *ref, size_t at, bool maps_only)
{
    cf_addr descriptor = goc_rip_operand(s->code, s->module->text.start, at, GOC_RIP_ADDRESS);
    if (!goc_range_has(s->module->types, descriptor) || descriptor % sizeof descriptor != 0)
        return false;
    const struct goc_type *type = goc_type_of_descriptor(s->matcher.census->layouts.rt->types, descriptor);
    return type != NULL && (!maps_only || type->kind == GOC_KIND_MAP) && try_type(s, ref, type);
}

static void search_code(struct search *s, enum goc_rip_opcode opcode)
{
    bool load = opcode == GOC_RIP_LOAD;
    for (size_t at = BEFORE_A_STORE; at + NEAR_A_LOAD < s->code.size; at++) {
        const uint8_t *next = memchr(s->code.data + at + 1, (int)opcode, s->code.size - at - 1);
        if (next == NULL)
            return;
        at = (size_t)(next - s->code.data) - 1;
        cf_addr global = goc_rip_operand(s->code, s->module->text.start, at, opcode);
        const struct goc_root_ref *ref = global != 0 ? cf_map_get(&s->refs, global) : NULL;
        if (ref == NULL || goc_layout_of_object(s->matcher.census, ref->object) != NULL)
            continue;
        for (size_t away = GOC_RIP_SIZE; away <= (load ? NEAR_A_LOAD : BEFORE_A_STORE); away++) {
            if (try_at(s, ref, at - away, load) || (load && try_at(s, ref, at + away, true)))
                break;
        }
    }
}

enum cf_status goc_infer_globals(struct goc_census *census, struct goc_typer *typer)
{
    struct goc_runtime *rt = census->layouts.rt;
    struct search s = { { census }, typer, rt->program->modules.items };
    s.code.size = s.module->text.end - s.module->text.start;
    if (strcmp(rt->arch->name, "amd64") != 0 ||
        cf_mem_view(rt->mem, s.module->text.start, s.code.size, &s.code.data) != CF_OK)
        return CF_OK;
    CF_EACH (ref, &census->root_set.refs) {
        if (census->root_set.all.items[ref->root].kind == GOC_ROOT_GLOBAL && ref->inner == 0 &&
            goc_span_of(&census->objects, ref->object)->object_size > GOC_TINY_SIZE &&
            goc_layout_of_object(census, ref->object) == NULL)
            CF_TRY(cf_map_put(&typer->arena, &s.refs, ref->at, ref));
    }
    search_code(&s, GOC_RIP_LOAD);
    search_code(&s, GOC_RIP_STORE);
    return goc_spend(rt->query, s.matcher.steps);
}
