#include "analyzer/analysis/lookup/receivers.h"

#include "analyzer/runtime/heap/conform.h"
#include "analyzer/snapshot/authorship.h"

enum {
    MAX_TYPES = 8, /* of one goroutine, the innermost first */
    MAX_RECEIVERS = 256,
    MAX_CAPTURED = 4 /* words of a closure */
};

struct search {
    struct goc_runtime *rt;
    const struct goc_type *types[MAX_TYPES];
    size_t type_count;
    goc_value_vec *found;
};

/* main.Server for main.(*Server).orders, and for the closures in it. NULL for other functions. */
static const struct goc_type *receiver_type(struct goc_runtime *rt, const char *function)
{
    const char *open = function != NULL ? strstr(function, ".(*") : NULL;
    if (open == NULL)
        return NULL;
    const char *name = open + strlen(".(*");
    const char *whole =
        cf_arena_printf(rt->query->arena, "%.*s.%.*s", (int)(open - function), function, (int)strcspn(name, ")"), name);
    const struct goc_type *type = whole != NULL ? goc_type_named(rt->types, whole) : NULL;
    return type != NULL && type->kind == GOC_KIND_STRUCT ? type : NULL;
}

static void add_type(struct search *s, const struct goc_type *type)
{
    for (size_t i = 0; i < s->type_count; i++)
        if (s->types[i] == type)
            return;
    if (type != NULL)
        s->types[s->type_count++] = type;
}

static enum cf_status try_word(struct search *s, cf_addr word)
{
    CF_EACH (known, s->found)
        if (known->addr == word)
            return CF_OK;
    for (size_t i = 0; i < s->type_count && s->found->len < MAX_RECEIVERS; i++)
        if (goc_object_conforms(s->rt, s->types[i], word))
            CF_TRY(CF_PUSH(s->rt->query->arena, s->found, goc_value_at(s->rt, s->types[i], word)));
    return CF_OK;
}

/* A method has often dropped its receiver, while the method value that it was called through has it still. */
static enum cf_status try_closure(struct search *s, cf_addr closure)
{
    const struct cf_mem *mem = s->rt->mem;
    struct goc_func func;
    cf_addr word;
    if (cf_mem_word(mem, closure, &word) != CF_OK || !goc_func_at(s->rt->program, word, &func) || func.entry != word)
        return CF_OK;
    for (size_t i = 1; i <= MAX_CAPTURED && cf_mem_word(mem, closure + i * mem->word_size, &word) == CF_OK; i++)
        CF_TRY(try_word(s, word));
    return CF_OK;
}

enum cf_status goc_find_receivers(struct goc_runtime *rt, const struct goc_goroutine *goroutine, goc_value_vec *out)
{
    struct search s = { rt, .found = out };
    const struct goc_slots *slots = goc_slots_of(rt, goroutine);
    CF_EACH (frame, &slots->frames)
        for (size_t i = 0; i < frame->site->depth && s.type_count < MAX_TYPES; i++)
            if (!goc_is_standard_location(&frame->site->locations[i]))
                add_type(&s, receiver_type(rt, frame->site->locations[i].symbol));
    if (s.type_count == 0)
        return CF_OK;
    CF_EACH (frame, &slots->frames) {
        CF_TRY(goc_spend(rt->query, frame->all.len));
        CF_EACH (slot, &frame->all) {
            /* The stale slots are all words of the frame, so the others would be repeats. */
            cf_addr word = slot->trust == GOC_SLOT_STALE ? goc_slot_word(rt, goroutine, slot->depth) : 0;
            if (word == 0 || goc_range_has(goroutine->g->stack, word))
                continue;
            CF_TRY(try_word(&s, word));
            CF_TRY(try_closure(&s, word));
        }
    }
    return CF_OK;
}
