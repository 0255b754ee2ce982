#include "analyzer/analysis/text_waits/code_locks.h"

#include "analyzer/analysis/waits/code/frame_facts.h"

#include <inttypes.h>

/* The innermost call at `pc` outside the sync package. */
static const struct goc_location *place_at(struct goc_runtime *code, cf_addr pc, const struct goc_location *otherwise)
{
    const struct goc_site *site = goc_site_at(code->program, pc);
    for (size_t i = 0; site != NULL && i < site->depth; i++)
        if (!goc_is_runtime_location(&site->locations[i]))
            return &site->locations[i];
    return otherwise;
}

/* Without names, a field is known by its offset. The slots above a frame are those of its printed arguments. */
static struct goc_lock_use use_of(struct goc_runtime *code, const struct goc_frame_lock *lock,
                                  const struct goc_call *call)
{
    const struct goc_recipe *where = &lock->where;
    int64_t offset = lock->fact.object.offset;
    struct goc_lock_use use = {
        .field = cf_arena_printf(code->query->arena, "+%" PRIx64, (uint64_t)offset),
        .is_global = lock->fact.object.term == GOC_TERM_ZERO,
        .argument = -1,
        .shared = lock->fact.release == GOC_RELEASE_READ_UNLOCK,
        .place = place_at(code, lock->fact.taken_at, call->location),
    };
    if (use.is_global && !code->program->modules.items[0].binary->image->relocatable)
        use.address = (cf_addr)offset;
    if (lock->located && where->start == GOC_FROM_FRAME && where->loads == 1 && where->offsets[0] >= 0 &&
        where->offsets[0] < INT16_MAX &&
        (strcmp(code->arch->name, "amd64") == 0 || strcmp(code->arch->name, "386") == 0)) {
        use.argument = (int)(where->offsets[0] / code->arch->word_size);
        use.has_offset = true;
        use.offset = where->offsets[1];
    }
    return use;
}

enum cf_status goc_locks_in_code(struct goc_runtime *code, struct goc_code_reader *reader, const struct goc_call *call,
                                 struct goc_call_locks *out)
{
    struct cf_arena *arena = code->query->arena;
    struct goc_func func;
    if (call->offset == 0 || call->location->symbol == NULL ||
        !goc_func_named(code->program, call->location->symbol, &func))
        return CF_OK;
    cf_addr pc = func.entry + call->offset - 1;
    const struct goc_site *site = pc < func.end ? goc_site_at(code->program, pc) : NULL;
    out->known = site != NULL && site->locations[site->depth - 1].line == call->location->line;
    const struct goc_function *function = out->known ? goc_read_function(reader, pc, false) : NULL;
    struct goc_frame_facts facts = { 0 };
    CF_TRY(function != NULL ? goc_frame_facts_of(code, function, pc, false, false, arena, &facts) : CF_OK);
    CF_EACH (lock, &facts.locks) {
        struct goc_lock_use use = use_of(code, lock, call);
        if (use.field == NULL)
            return CF_NO_MEMORY;
        if (lock->fact.in_lock)
            out->wanted = use;
        if (lock->fact.state == GOC_LOCK_HELD && (lock->fact.in_lock || !lock->fact.in_call))
            CF_TRY(CF_PUSH(arena, &out->held, use));
    }
    return CF_OK;
}
