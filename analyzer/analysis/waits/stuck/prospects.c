#include "analyzer/analysis/waits/stuck/prospects.h"

#include "analyzer/analysis/waits/code/reader.h"
#include "analyzer/binary/package.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/sched/timers.h"

enum {
    MAX_CODE_BYTES = 256 << 10,
    ACTIONS = GOC_CHANNEL_ACTIONS | GOC_GROUP_ACTIONS
};

/* How code is come to, which decides the operations in it that the search for partners has not seen. */
enum approach {
    AS_FRAME,   /* those whose object the frame does not have yet */
    AS_CALLEE,  /* those whose object does not come from the caller */
    AS_CLOSURE, /* all */
    APPROACHES
};

struct visit {
    cf_addr pc;
    enum approach approach;
};

struct walk {
    struct goc_prospects *out;
    struct goc_runtime *rt;
    struct goc_code_reader *reader;
    struct cf_arena arena;
    CF_VEC(struct visit) queue;
    size_t done;
    struct cf_map queued;
    struct cf_map waits; /* the last bytes of the calls that wait for timers, whose channels may be new each round */
    size_t code_bytes;
    bool timed; /* the walk began at a timer or a signal */
};

uint64_t goc_package_key(const struct goc_location *location)
{
    struct goc_package package = goc_package_of(location->function != NULL ? location->function : "");
    uint64_t key = 1;
    for (size_t i = 0; i < package.length; i++)
        key = cf_hash_mix(key, (uint8_t)package.path[i]);
    return key;
}

static enum cf_status enqueue(struct walk *w, cf_addr pc, enum approach approach)
{
    uint64_t key = pc * APPROACHES + approach;
    if (cf_map_get(&w->queued, key) != NULL)
        return CF_OK;
    CF_TRY(cf_map_put(&w->arena, &w->queued, key, w));
    return CF_PUSH(&w->arena, &w->queue, (struct visit){ pc, approach });
}

static bool starts_own_function(const struct walk *w, cf_addr addr)
{
    struct goc_func func;
    return goc_func_at(w->rt->program, addr, &func) && func.entry == addr && func.name != NULL &&
           !goc_is_standard_location(&(struct goc_location){ .symbol = func.name });
}

/* `value` may be a function's address, or that of a closure. */
static enum cf_status enqueue_closure(struct walk *w, cf_addr value)
{
    if (starts_own_function(w, value) ||
        (cf_mem_word(w->rt->mem, value, &value) == CF_OK && starts_own_function(w, value)))
        return enqueue(w, value, AS_CLOSURE);
    return CF_OK;
}

static enum cf_status note(struct walk *w, const struct goc_location *location, unsigned actions)
{
    struct cf_arena *arena = &w->out->chains->graph.arena;
    w->out->anywhere |= actions;
    if (!w->timed)
        return CF_OK;
    unsigned *known = cf_map_get(&w->out->by_package, goc_package_key(location));
    if (known == NULL && (known = CF_NEW(arena, unsigned, 1)) == NULL)
        return CF_NO_MEMORY;
    *known |= actions;
    return cf_map_put(arena, &w->out->by_package, goc_package_key(location), known);
}

/* Whether the call at `site` gives a channel to the select that follows it, as ctx.Done() does. */
static bool is_in_select_case(const struct walk *w, const struct goc_blocks *blocks, const struct goc_block *block,
                              uint32_t call, const struct goc_site *site)
{
    for (uint32_t at = call; at < block->end; at++) {
        if (blocks->callees[at].name == NULL || strcmp(blocks->callees[at].name, "runtime.selectgo") != 0)
            continue;
        const struct goc_site *select = goc_site_at(w->rt->program, blocks->insns.all.items[at].address);
        return select != NULL && select->locations->line <= site->locations->line;
    }
    return false;
}

/* Where a frame stands in its function. */
struct place {
    uint32_t insn;
    uint32_t block;
    const bool *ahead; /* by block */
};

/* Whether the frame had `object` in a variable before it came into its loop, so that each round has the same. */
static bool is_loop_invariant(struct goc_code *code, const struct place *place, struct goc_symbol object)
{
    const struct goc_blocks *blocks = goc_code_blocks(code);
    struct goc_recipe recipe;
    CF_EACH (index, &blocks->order) {
        const struct goc_block *block = &blocks->all.items[*index];
        bool enters = !place->ahead[*index] && block->next.len > 0 && place->ahead[block->next.items[0]];
        if (enters && goc_cursor_locate(goc_code_seek(code, *index, block->end - 1), object, true, &recipe) &&
            recipe.loads <= 1)
            return true;
    }
    return false;
}

static bool is_seen(struct goc_code *code, const struct place *place, enum approach approach, struct goc_symbol object)
{
    struct goc_recipe recipe;
    /* What lies in the frame itself, as a map's iterator does, is changed by callees. */
    bool is_given =
        goc_code_origin(code, object, &recipe) && (recipe.start != GOC_FROM_FRAME || recipe.offsets[0] >= 0);
    if (approach != AS_FRAME)
        return approach == AS_CALLEE && is_given;
    return goc_cursor_locate(goc_code_seek(code, place->block, place->insn), object, false, &recipe) &&
           (is_given || !place->ahead[place->block] || is_loop_invariant(code, place, object));
}

static bool may_use_pipe(const char *function)
{
    static const char *const packages[] = { "io.", "bufio.", "encoding/", "compress/", "archive/" };
    return function != NULL && cf_has_any_prefix(function, packages, CF_COUNT(packages));
}

static enum cf_status read_event(struct walk *w, const struct goc_function *function, const struct goc_block *block,
                                 const struct goc_code_event *event)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    const struct goc_insn *insn = &blocks->insns.all.items[event->insn];
    const struct goc_site *site = goc_site_at(w->rt->program, insn->address);
    if (site == NULL)
        return CF_OK;
    if (event->action != GOC_DO_UNKNOWN) {
        bool is_waited_in = !event->in_helper && cf_map_get(&w->waits, insn->address + insn->size - 1) != NULL;
        return is_waited_in ? CF_OK : note(w, site->locations, 1U << event->action);
    }
    if (event->runs_defers || (function->func.defer_return != 0 && block->returns) ||
        goc_is_standard_location(site->locations) || is_in_select_case(w, blocks, block, event->insn, site))
        return CF_OK;
    return note(w, site->locations, GOC_MAY_CALL_ANYTHING);
}

/* Queues the functions that the block calls from `first` on, and those that it makes closures of. */
static enum cf_status read_references(struct walk *w, struct goc_code *code, uint32_t index, uint32_t first)
{
    const struct goc_blocks *blocks = goc_code_blocks(code);
    for (struct goc_cursor *cursor = goc_code_seek(code, index, first); cursor->at < blocks->all.items[index].end;) {
        const struct goc_insn *insn = &blocks->insns.all.items[cursor->at];
        const struct goc_func *callee = &blocks->callees[cursor->at];
        goc_cursor_step(cursor);
        struct goc_symbol value = goc_cursor_register(cursor, insn->reg);
        if (callee->name == NULL && value.term == GOC_TERM_ZERO && value.offset != 0)
            CF_TRY(enqueue_closure(w, (cf_addr)value.offset));
        else if (callee->name != NULL && strcmp(callee->name, "time.(*Ticker).Reset") == 0)
            w->out->anywhere |= GOC_MAY_RESET_TICKER;
        else if (may_use_pipe(callee->name))
            w->out->anywhere |= GOC_MAY_USE_PIPE;
        else if (callee->name != NULL && starts_own_function(w, callee->entry))
            CF_TRY(enqueue(w, callee->entry, AS_CALLEE));
    }
    return CF_OK;
}

static enum cf_status read_code(struct walk *w, struct visit visit)
{
    const struct goc_function *function = goc_read_function(w->reader, visit.pc, true);
    const struct goc_blocks *blocks =
        function != NULL && function->code != NULL ? goc_code_blocks(function->code) : NULL;
    struct place place;
    if (blocks == NULL || !goc_blocks_find(blocks, visit.pc, &place.insn, &place.block)) {
        w->out->anywhere |= GOC_MAY_CALL_ANYTHING;
        return CF_OK;
    }
    w->code_bytes += function->func.end - function->func.entry;
    if ((place.ahead = goc_blocks_search(blocks, place.block, false, &w->arena).reached) == NULL)
        return CF_NO_MEMORY;
    CF_EACH (index, &blocks->order) {
        const struct goc_block *block = &blocks->all.items[*index];
        uint32_t first = place.ahead[*index] ? block->first : place.insn + (visit.approach == AS_FRAME);
        if ((!place.ahead[*index] && *index != place.block) || first == block->end)
            continue;
        CF_EACH (event, &function->events[*index].all)
            if (event->insn >= first &&
                (event->action == GOC_DO_UNKNOWN || !is_seen(function->code, &place, visit.approach, event->object)))
                CF_TRY(read_event(w, function, block, event));
        CF_TRY(read_references(w, function->code, *index, first));
    }
    return CF_OK;
}

/* Of the first member that can go on, or else GOC_BLOCKED. One that another is going to wake counts as listening. */
static enum goc_activity activity_of_group(const struct goc_chains *chains, const struct goc_stack_group *group)
{
    CF_EACH (member, &group->members) {
        size_t i = goc_g_index(chains->graph.waits, (*member)->g);
        if (!(*member)->system && (chains->activity[i] != GOC_BLOCKED || chains->links[i].served))
            return chains->activity[i] != GOC_BLOCKED ? chains->activity[i] : GOC_LISTENING;
    }
    return GOC_BLOCKED;
}

static enum cf_status enqueue_frames(struct walk *w, const struct goc_stack *stack)
{
    if (goc_find_call(stack, "net/http.(*Server).Serve") != NULL)
        w->out->anywhere |= GOC_MAY_CALL_ANYTHING;
    for (const struct goc_call *call = stack->calls; call < stack->calls + stack->len; call++) {
        if (may_use_pipe(call->location->function))
            w->out->anywhere |= GOC_MAY_USE_PIPE;
        if (call->site == NULL || call->system || goc_is_standard_location(call->location))
            continue;
        CF_TRY(w->timed ? cf_map_put(&w->arena, &w->waits, call->site->pc, w) : CF_OK);
        CF_TRY(enqueue(w, call->site->pc, AS_FRAME));
    }
    return CF_OK;
}

/* A context's deadline starts what was given to context.AfterFunc, if the program has that. */
static enum cf_status enqueue_timer(struct walk *w, const struct goc_timer *timer)
{
    struct goc_func func;
    if (timer->function != NULL && cf_has_prefix(timer->function, "context.") &&
        goc_func_named(w->rt->program, "context.(*afterFuncCtx).cancel", &func))
        w->out->anywhere |= GOC_MAY_CALL_ANYTHING;
    return enqueue_closure(w, timer->argument);
}

static enum cf_status walk_from(struct walk *w, bool timed)
{
    const struct goc_timers *timers = goc_timers(w->rt);
    w->timed = timed;
    CF_EACH (timer, &timers->all)
        if (timed && timer->kind == GOC_TIMER_FUNCTION)
            CF_TRY(enqueue_timer(w, timer));
    CF_EACH (group, &goc_all_goroutines(w->rt, NULL)->groups) {
        enum goc_activity activity = activity_of_group(w->out->chains, *group);
        if (activity != GOC_BLOCKED && timed == (activity <= GOC_TICKING))
            CF_TRY(enqueue_frames(w, (*group)->stack));
    }
    for (; w->done < w->queue.len; w->done++)
        CF_TRY(w->code_bytes <= MAX_CODE_BYTES ? read_code(w, w->queue.items[w->done]) : CF_LIMIT);
    return CF_OK;
}

static void read_prospects(struct goc_prospects *prospects)
{
    struct walk w = { prospects, prospects->chains->graph.target->rt };
    if (prospects->read)
        return;
    prospects->read = true;
    enum cf_status status = goc_code_reader_open(w.rt, ACTIONS | GOC_SEARCH_DEEP, "partner", &w.arena, &w.reader);
    if (status != CF_OK || walk_from(&w, true) != CF_OK || walk_from(&w, false) != CF_OK)
        prospects->anywhere |= GOC_MAY_CALL_ANYTHING;
    if (status == CF_OK)
        goc_code_reader_close(w.reader);
    cf_arena_fini(&w.arena);
}

unsigned goc_prospects_anywhere(struct goc_prospects *prospects)
{
    read_prospects(prospects);
    return prospects->anywhere;
}

unsigned goc_prospects_near(struct goc_prospects *prospects, const struct goc_location *location)
{
    read_prospects(prospects);
    const unsigned *actions = cf_map_get(&prospects->by_package, goc_package_key(location));
    return actions != NULL ? *actions : 0;
}
