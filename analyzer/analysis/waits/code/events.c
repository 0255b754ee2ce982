#include "analyzer/analysis/waits/code/events.h"

#include "analyzer/analysis/waits/code/primitives.h"
#include "analyzer/runtime/access/cpu.h"

enum {
    MAX_SELECT_CASES = 64,
    CASE_WORDS = 2, /* a select's case is a channel and a value */
};

static struct goc_symbol argument(const struct goc_event_finder *finder, const struct goc_cursor *cursor,
                                  unsigned index)
{
    struct goc_recipe recipe = goc_argument_recipe(finder->rt, index);
    return goc_cursor_pass(cursor, &recipe);
}

static const struct goc_insn *insn_at(const struct goc_cursor *cursor)
{
    return &goc_code_blocks(cursor->code)->insns.all.items[cursor->at];
}

static enum cf_status add_select(const struct goc_event_finder *finder, const struct goc_cursor *cursor,
                                 struct goc_block_events *events)
{
    struct goc_symbol cases = argument(finder, cursor, 0);
    struct goc_symbol sends = argument(finder, cursor, 3);
    struct goc_symbol receives = argument(finder, cursor, 4);
    if (cases.term != GOC_TERM_FRAME || sends.term != GOC_TERM_ZERO || receives.term != GOC_TERM_ZERO) {
        goc_note_cutoff(finder->rt->query, finder->question, "the cases of a select could not be told from its code");
        return CF_OK;
    }
    if ((uint64_t)sends.offset + (uint64_t)receives.offset > MAX_SELECT_CASES)
        goc_note_cutoff(finder->rt->query, finder->question, "only the first %d cases of a select were read",
                        MAX_SELECT_CASES);
    for (int64_t i = 0; i < MAX_SELECT_CASES && (uint64_t)i < (uint64_t)sends.offset + (uint64_t)receives.offset; i++) {
        struct goc_code_event event = { i < sends.offset ? GOC_DO_SEND : GOC_DO_RECEIVE, goc_cursor_load(cursor, cases),
                                        cursor->at };
        CF_TRY(CF_PUSH(finder->arena, &events->all, event));
        cases = goc_symbol_plus(cases, CASE_WORDS * finder->rt->arch->word_size);
    }
    return CF_OK;
}

static enum cf_status add_primitive(const struct goc_event_finder *finder, const struct goc_cursor *cursor,
                                    const struct goc_primitive *primitive, struct goc_block_events *events)
{
    struct goc_code_event event = { primitive->action, argument(finder, cursor, primitive->argument), cursor->at,
                                    primitive->may_fail, .taken_at = insn_at(cursor)->address };
    uint64_t offset = 0;
    if (event.action == GOC_DO_SELECT)
        return add_select(finder, cursor, events);
    if (primitive->reader_semaphore && (finder->wanted & GOC_LOCKS) != 0)
        CF_TRY(goc_rwmutex_offset(finder->rt, GOC_RWMUTEX_READERS, &offset));
    event.object = goc_symbol_plus(event.object, -(int64_t)offset);
    if (event.action == GOC_DO_ADD) {
        struct goc_symbol delta = argument(finder, cursor, 1);
        if (delta.term == GOC_TERM_ZERO && (int32_t)delta.offset < 0)
            event.action = GOC_DO_DONE;
    }
    return CF_PUSH(finder->arena, &events->all, event);
}

/* NULL unless the callee of an indirect call is known, and matters. */
static const struct goc_function *bound_callee(const struct goc_event_finder *finder, struct goc_symbol callee)
{
    for (size_t i = 0; finder->bindings != NULL && i < finder->bindings->all.len; i++)
        if (goc_symbols_equal(finder->bindings->all.items[i].callee, callee))
            return finder->callee(finder->context, NULL, finder->bindings->all.items[i].target);
    return NULL;
}

static enum cf_status add_helper(const struct goc_event_finder *finder, const struct goc_cursor *cursor,
                                 const struct goc_function *helper, struct goc_block_events *events)
{
    CF_EACH (effect, &helper->effects) {
        struct goc_code_event event = { effect->action, .insn = cursor->at, effect->uncertain, .in_helper = true,
                                        .taken_at = effect->taken_at };
        event.object = effect->known ? goc_cursor_pass(cursor, &effect->object)
                                     : goc_symbol_plus(goc_cursor_unknown(cursor), effect->object.offsets[0]);
        if (effect->action == GOC_DO_UNKNOWN) {
            event.callee = goc_cursor_pass(cursor, &effect->callee);
            const struct goc_function *bound = bound_callee(finder, event.callee);
            if (bound != NULL && bound->primitive != NULL) {
                event.action = bound->primitive->action;
                event.uncertain |= bound->primitive->may_fail;
                event.taken_at = insn_at(cursor)->address;
            }
        }
        CF_TRY(CF_PUSH(finder->arena, &events->all, event));
    }
    return CF_OK;
}

static enum cf_status add_call(const struct goc_event_finder *finder, const struct goc_function *function,
                               const struct goc_cursor *cursor, struct goc_block_events *events)
{
    const struct goc_insn *insn = insn_at(cursor);
    const char *name = goc_code_blocks(function->code)->callees[cursor->at].name;
    struct goc_symbol pointer =
        insn->target_reg != CF_NO_REG ? goc_cursor_register(cursor, insn->target_reg) : goc_cursor_unknown(cursor);
    const struct goc_function *callee =
        name != NULL ? finder->callee(finder->context, function, insn->target) : bound_callee(finder, pointer);
    if (callee != NULL)
        return callee->primitive != NULL ? add_primitive(finder, cursor, callee->primitive, events)
                                         : add_helper(finder, cursor, callee, events);
    if (name != NULL && strcmp(name, "runtime.deferreturn") != 0)
        return CF_OK;
    return CF_PUSH(finder->arena, &events->all,
                   (struct goc_code_event){ GOC_DO_UNKNOWN, argument(finder, cursor, 0), cursor->at,
                                            .runs_defers = name != NULL || (function->func.defer_return != 0 &&
                                                                            pointer.term == GOC_TERM_ZERO),
                                            .callee = pointer });
}

/* An inlined TryLock calls nothing. The only memory that it uses is the state, with which a Mutex starts. */
static bool is_in_try_lock(const struct goc_event_finder *finder, const struct goc_function *function,
                           const struct goc_insn *insn)
{
    struct goc_inlined_call call;
    if (insn->width != sizeof(int32_t) || insn->indexed || insn->base == finder->rt->arch->sp_reg ||
        !goc_func_inlined_call(&function->func, insn->address, &call) || call.name == NULL)
        return false;
    const struct goc_primitive *primitive = goc_primitive_named(call.name);
    return primitive != NULL && primitive->may_fail;
}

/* A closure that a function with deferred calls builds, and may defer. */
struct closure {
    const struct goc_function *function;
    struct goc_symbol address;
};

/* The store puts the code's address in a new closure, or that of a constant closure in a slot. */
static struct closure closure_stored(const struct goc_event_finder *finder, const struct goc_cursor *cursor,
                                     struct goc_symbol address)
{
    const struct goc_insn *insn = insn_at(cursor);
    struct goc_symbol value = goc_cursor_register(cursor, insn->reg);
    cf_addr code = (cf_addr)value.offset;
    if (value.term != GOC_TERM_ZERO || code == 0)
        return (struct closure){ 0 };
    const struct goc_function *function = finder->callee(finder->context, NULL, code);
    if (function == NULL && cf_mem_word(finder->rt->mem, code, &code) == CF_OK)
        return (struct closure){ finder->callee(finder->context, NULL, code), value };
    return (struct closure){ function, address };
}

/* Once the code has filled it in. */
static enum cf_status add_closure(const struct goc_event_finder *finder, const struct goc_cursor *cursor,
                                  struct closure *closure, struct goc_block_events *events)
{
    for (size_t i = 0; closure->function != NULL && i < closure->function->effects.len; i++) {
        const struct goc_call_effect *effect = &closure->function->effects.items[i];
        const struct goc_recipe *recipe = &effect->object;
        if (!goc_action_in(effect->action, GOC_UNLOCKS))
            continue;
        struct goc_symbol object = !effect->known                   ? goc_cursor_unknown(cursor)
                                   : recipe->start == GOC_FROM_ZERO ? (struct goc_symbol){ GOC_TERM_ZERO, 0 }
                                                                    : closure->address;
        for (size_t load = 0; load < recipe->loads; load++)
            object = goc_cursor_load(cursor, goc_symbol_plus(object, recipe->offsets[load]));
        object = goc_symbol_plus(object, recipe->offsets[recipe->loads]);
        CF_TRY(CF_PUSH(finder->arena, &events->all,
                       (struct goc_code_event){ effect->action, object, cursor->at, .deferred = true }));
    }
    closure->function = NULL;
    return CF_OK;
}

/* What an instruction that is no call means for locks. */
static enum cf_status add_access(const struct goc_event_finder *finder, const struct goc_function *function,
                                 const struct goc_cursor *cursor, struct closure *closure,
                                 struct goc_block_events *events)
{
    const struct goc_insn *insn = insn_at(cursor);
    struct goc_symbol address = goc_symbol_plus(goc_cursor_register(cursor, insn->base), insn->offset);
    if (is_in_try_lock(finder, function, insn))
        return CF_PUSH(finder->arena, &events->all,
                       (struct goc_code_event){ GOC_DO_LOCK, address, cursor->at, true, .taken_at = insn->address });
    if (insn->effect != GOC_EFFECT_STORE || insn->width != finder->rt->arch->word_size)
        return CF_OK;
    struct closure next =
        function->func.defer_return != 0 ? closure_stored(finder, cursor, address) : (struct closure){ 0 };
    if (next.function != NULL) {
        CF_TRY(add_closure(finder, cursor, closure, events));
        *closure = next;
    }
    if (address.term == GOC_TERM_FRAME)
        return CF_OK;
    return CF_PUSH(finder->arena, &events->all,
                   (struct goc_code_event){ GOC_DO_STORE, goc_cursor_load(cursor, address), cursor->at });
}

static enum cf_status find_in_block(const struct goc_event_finder *finder, struct goc_function *function,
                                    uint32_t index)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    const struct goc_block *block = &blocks->all.items[index];
    struct goc_block_events *events = &function->events[index];
    struct closure closure = { 0 };
    for (struct goc_cursor *cursor = goc_code_seek(function->code, index, block->first); cursor->at < block->end;
         goc_cursor_step(cursor)) {
        bool calls = insn_at(cursor)->flow == GOC_FLOW_CALL || blocks->callees[cursor->at].name != NULL;
        if (!calls && (finder->wanted & GOC_LOCKS) != 0)
            CF_TRY(add_access(finder, function, cursor, &closure, events));
        if (calls || cursor->at + 1 == block->end)
            CF_TRY(add_closure(finder, cursor, &closure, events));
        if (calls)
            CF_TRY(add_call(finder, function, cursor, events));
    }
    return CF_OK;
}

/* The slow path's call, if `index` leads straight to one. */
static const struct goc_code_event *slow_call_from(const struct goc_function *function, uint32_t index)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    for (int hops = 0; hops < 3; hops++) {
        const struct goc_block *block = &blocks->all.items[index];
        for (uint32_t i = block->first; i < block->end; i++) {
            if (blocks->insns.all.items[i].flow != GOC_FLOW_CALL)
                continue;
            const char *name = blocks->callees[i].name;
            const struct goc_primitive *callee = name != NULL ? goc_primitive_named(name) : NULL;
            CF_EACH (event, &function->events[index].all)
                if (event->insn == i && !event->deferred && callee != NULL && callee->slow_path)
                    return event;
            return NULL;
        }
        if (block->next.len != 1)
            break;
        index = block->next.items[0];
    }
    return NULL;
}

enum cf_status goc_find_events(const struct goc_event_finder *finder, struct goc_function *function)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    function->events = CF_NEW(finder->arena, struct goc_block_events, blocks->all.len);
    if (function->events == NULL)
        return CF_NO_MEMORY;
    CF_EACH (index, &blocks->order)
        CF_TRY(find_in_block(finder, function, *index));
    CF_EACH (index, &blocks->order) {
        const struct goc_block *block = &blocks->all.items[*index];
        struct goc_block_events *events = &function->events[*index];
        for (size_t side = 0; block->next.len == 2 && side < 2 && events->bypassed == NULL; side++) {
            events->bypassed = slow_call_from(function, block->next.items[side]);
            events->bypass_to = block->next.items[1 - side];
        }
    }
    return CF_OK;
}
