#include "analyzer/analysis/crash/torn.h"

#include "analyzer/analysis/crash/bad_address.h"
#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/operands.h"
#include "analyzer/analysis/crash/provenance.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/stack/arguments.h"
#include "analyzer/values/variables/arguments.h"
#include "analyzer/values/variables/stale_words.h"

enum {
    MAX_CALLS = 24, /* from the fault outwards */
    MAX_OWN_CALLS = 3,
    MAX_DEPTH = 3,
    MAX_VISITS = 2000,
    MAX_ELEMENTS = 8,
    MAX_OVERREAD = 64, /* vector code reads past the end, and before the start */
};

struct search {
    struct goc_runtime *rt;
    cf_addr fault;
    bool guess; /* at arguments */
    size_t visits;
    struct goc_torn_value *out;
};

static bool explains(const struct search *s, const uint64_t words[3], size_t count, uint64_t element_size)
{
    uint64_t length = words[1];
    if (length == 0 || length > INT32_MAX || element_size > INT32_MAX)
        return false;
    bool torn = words[0] == 0 || (count == 3 && length > words[2]);
    return torn && s->fault - words[0] < length * element_size + MAX_OVERREAD;
}

/* A nil pointer in an interface is legal. A value of any other type always has an address. */
static bool is_torn_interface(const struct search *s, bool has_methods, const uint64_t words[2],
                              const char **dynamic_type)
{
    struct goc_dynamic dynamic;
    if (s->fault >= GOC_NIL_PAGE_SIZE || words[0] == 0 || words[1] != 0)
        return false;
    if (goc_dynamic_type(s->rt, has_methods, words[0], &dynamic) != CF_OK || dynamic.direct)
        return false;
    *dynamic_type = dynamic.type->name;
    return true;
}

static bool is_torn(struct search *s, struct goc_value value, const char *name)
{
    struct goc_torn_value torn = { name, .type = value.type->name, .kind = value.type->kind };
    size_t words = value.type->kind == GOC_KIND_SLICE ? 3 : 2;
    while (torn.word_count < words && goc_read_word(value, torn.word_count, &torn.words[torn.word_count]) == CF_OK)
        torn.word_count++;
    const struct goc_type *elem = torn.kind == GOC_KIND_SLICE ? goc_type_parts(value.type)->elem : NULL;
    bool found = torn.word_count >= 2 &&
                 (torn.kind == GOC_KIND_INTERFACE
                      ? is_torn_interface(s, goc_type_parts(value.type)->has_methods, torn.words, &torn.dynamic_type)
                      : explains(s, torn.words, torn.word_count, elem ? elem->size : 1));
    if (found)
        *s->out = torn;
    return found;
}

static bool search_value(struct search *s, struct goc_value value, const char *name, int depth)
{
    struct cf_arena *arena = s->rt->query->arena;
    if (name == NULL || value.status != CF_OK || depth > MAX_DEPTH || ++s->visits > MAX_VISITS)
        return false;
    enum goc_kind kind = value.type->kind;
    const struct goc_type_parts *parts = goc_type_parts(value.type);
    if ((kind == GOC_KIND_STRING || kind == GOC_KIND_SLICE || kind == GOC_KIND_INTERFACE) && is_torn(s, value, name))
        return true;
    if (kind == GOC_KIND_POINTER)
        return search_value(s, goc_deref(value), name, depth + 1);
    if (kind == GOC_KIND_INTERFACE)
        return search_value(s, goc_dynamic_value(value), name, depth + 1);
    for (size_t i = 0; kind == GOC_KIND_STRUCT && i < parts->field_count; i++) {
        const struct goc_field *field = &parts->fields[i];
        if (field->type->kind >= GOC_KIND_INTERFACE &&
            search_value(s, goc_value_part(value, field->type, field->offset),
                         cf_arena_printf(arena, "%s.%s", name, field->name), depth))
            return true;
    }
    for (unsigned i = 0; kind == GOC_KIND_SLICE && parts->elem->kind >= GOC_KIND_INTERFACE && i < MAX_ELEMENTS; i++)
        if (search_value(s, goc_index(value, i), cf_arena_printf(arena, "%s[%u]", name, i), depth + 1))
            return true;
    return false;
}

static bool search_variables(struct search *s, const struct goc_call_walk *walk)
{
    struct goc_locals locals = { 0 };
    struct cf_arena *arena = s->rt->query->arena;
    if (goc_read_locals(walk, arena, &locals) != CF_OK ||
        goc_recover_arguments(walk, s->guess, arena, &locals) != CF_OK)
        return false;
    CF_EACH (local, &locals.all) {
        s->visits = 0;
        if (local->available && search_value(s, local->value, local->variable->name, 0)) {
            s->out->in = goc_walk_location(walk);
            return true;
        }
    }
    return false;
}

/* Without DWARF, the compiler's description of the arguments still groups the words of each. */
static bool search_words(struct search *s, const struct goc_call_walk *walk)
{
    struct goc_argument_words words;
    goc_read_argument_words(s->rt, &walk->u.frame, &words);
    goc_refresh_stale_words(walk, &words);
    for (size_t i = 0; i + 1 < words.len; i++) {
        const struct goc_argument_word *word = &words.items[i];
        size_t count = word->group_size;
        uint64_t values[3] = { word[0].value, word[1].value, count == 3 && i + 2 < words.len ? word[2].value : 0 };
        struct goc_torn_value interface = {
            .kind = GOC_KIND_INTERFACE, .in = goc_walk_location(walk), 2, { values[0] }
        };
        if (count == 2 && !word[0].is_pointer && word[1].is_pointer && !word[0].stale && !word[1].stale &&
            is_torn_interface(s, true, values, &interface.dynamic_type)) {
            *s->out = interface;
            return true;
        }
        if ((count != 2 && count != 3) || !word[0].is_pointer || word[1].is_pointer || word[0].stale || word[1].stale ||
            values[0] != 0 || !explains(s, values, 2, 1))
            continue;
        *s->out = (struct goc_torn_value){ .kind = count == 2 ? GOC_KIND_STRING : GOC_KIND_SLICE,
                                           .in = goc_walk_location(walk),
                                           .word_count = 2,
                                           .words = { values[0], values[1] } };
        return true;
    }
    return false;
}

/* The expression that this frame passed on, if it is the torn value. */
static const char *passed_expression(struct search *s, const struct goc_call_walk *walk)
{
    const struct goc_torn_value *torn = s->out;
    const struct goc_call call = { .site = walk->u.frame.site };
    for (unsigned i = 0; !walk->u.frame.exact_pc && i + 1 < CF_COUNT(s->rt->cpu->argument_regs); i++) {
        struct goc_recipe first = goc_argument_recipe(s->rt, i);
        struct goc_recipe second = goc_argument_recipe(s->rt, i + 1);
        uint64_t words[2];
        if (goc_reload_passed(&walk->u, call.site->pc, &first, &words[0]) == CF_OK && words[0] == torn->words[0] &&
            goc_reload_passed(&walk->u, call.site->pc, &second, &words[1]) == CF_OK && words[1] == torn->words[1])
            return goc_trace_argument(s->rt, &call, i, torn->kind).text;
    }
    return NULL;
}

/* Go checks the length before it indexes, so a nil pointer behind that check is torn, whatever memory holds by now. */
static bool find_indexed(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_torn_value *out)
{
    const struct goc_site *site = verdict->trapped->site;
    struct goc_blocks blocks;
    uint32_t at;
    uint32_t block;
    if (!verdict->nil_dereference || goc_read_blocks(rt, &site->func, &blocks) != CF_OK ||
        !goc_blocks_find(&blocks, verdict->fault_pc, &at, &block) || blocks.insns.all.items[at].width == 0)
        return false;
    struct goc_symbolic base = goc_trace_register(rt, &blocks, site, blocks.insns.all.items[at].base);
    base = goc_symbolic_narrow(rt, base);
    if (base.form != GOC_SYMBOLIC_CONTENTS || base.offset != 0 ||
        (base.type->kind != GOC_KIND_SLICE && base.type->kind != GOC_KIND_STRING))
        return false;
    *out = (struct goc_torn_value){ base.text,       NULL, base.type->name, base.type->kind,
                                    site->locations, 1,    .proven = true };
    return true;
}

static bool search_calls(struct search *s, struct goc_call_walk *walk)
{
    bool found = false;
    int own = 0;
    for (int calls = 0; calls < MAX_CALLS && own < MAX_OWN_CALLS; calls++) {
        bool is_own = !goc_is_standard_location(goc_walk_location(walk));
        bool named_by_program = found && !goc_is_standard_location(s->out->in);
        if (!goc_types_have_dwarf(s->rt->types))
            found = found || (walk->level == 0 && search_words(s, walk));
        else if (!found || (is_own && !named_by_program))
            found |= search_variables(s, walk);
        const char *origin = found && is_own && walk->level == 0 ? passed_expression(s, walk) : NULL;
        if (origin != NULL && (s->out->name == NULL || strcmp(origin, s->out->name) != 0))
            s->out->origin = origin;
        own += is_own;
        if (!goc_calls_next(walk))
            break;
    }
    return found;
}

bool goc_find_torn_value(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_torn_value *out)
{
    /* The wrapper of a value's method finds the nil pointer itself, and panics without a fault. */
    bool in_wrapper = verdict->kind == GOC_CRASH_PANIC && verdict->fixed_text != NULL &&
                      cf_has_prefix(verdict->fixed_text, "value method");
    struct goc_call_walk walk;
    if (rt == NULL || (!goc_is_memory_fault(verdict) && !in_wrapper) || verdict->goroutine == NULL ||
        !goc_calls_find(&walk, rt, verdict->goroutine->g, in_wrapper ? &verdict->call : verdict->trapped) ||
        goc_walk_location(&walk)->native)
        return false;
    struct goc_torn_value indexed;
    bool proven = !in_wrapper && find_indexed(rt, verdict, &indexed);
    bool found = search_calls(&(struct search){ rt, verdict->fault.address, proven, .out = out }, &walk);
    if (proven && (!found || out->kind != indexed.kind))
        *out = indexed;
    out->proven = proven;
    return proven || (found && (!in_wrapper || out->kind == GOC_KIND_INTERFACE));
}
