#include "analyzer/analysis/waits/code/events.h"

#include "analyzer/analysis/waits/code/lock_states.h"
#include "analyzer/analysis/waits/code/primitives.h"
#include "analyzer/runtime/access/cpu.h"

enum {
    MAX_HELPER_DEPTH = 3,
    MAX_CODE_BYTES = 1 << 20, /* decoded by one reader */
    MAX_WRAPPER_SIZE = 256,   /* of a deferred function that is read whatever it calls */
    MAX_SELECT_CASES = 64,
    BYTES_PER_STEP = 4, /* about one instruction */
    CASE_WORDS = 2,     /* a select's case is a channel and a value */
};

/* What the reader knows of one function. Each part is worked out when it is first needed. */
struct entry {
    struct goc_function function;
    const struct goc_primitive *primitive;
    unsigned actions;         /* of the primitives that it calls itself */
    unsigned levels_searched; /* of calls, to tell whether it `helps` */
    bool helps;
    bool scanned;    /* `actions` is set */
    bool classified; /* `relevant` is set */
    bool relevant;
    bool started; /* reading `function` */
    bool finished;
};

struct goc_code_reader {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    struct goc_disasm *disasm;
    unsigned wanted;
    const char *question;
    bool deep;
    bool hit_depth_limit;
    unsigned depth;
    size_t code_bytes;
    struct cf_map entries;
};

enum cf_status goc_code_reader_open(struct goc_runtime *rt, unsigned wanted, const char *question,
                                    struct cf_arena *arena, struct goc_code_reader **out)
{
    struct goc_code_reader *reader = CF_NEW(arena, struct goc_code_reader, 1);
    if (reader == NULL)
        return CF_NO_MEMORY;
    *reader = (struct goc_code_reader){ rt, arena, .wanted = wanted & ~GOC_SEARCH_DEEP, .question = question,
                                        .deep = (wanted & GOC_SEARCH_DEEP) != 0 };
    CF_TRY(goc_disasm_open(rt->arch, rt->mem, &reader->disasm));
    *out = reader;
    return CF_OK;
}

void goc_code_reader_close(struct goc_code_reader *reader)
{
    if (reader->hit_depth_limit)
        goc_note_cutoff(reader->rt->query, reader->question, "helper functions were followed only %d calls deep",
                        MAX_HELPER_DEPTH);
    goc_disasm_close(reader->disasm);
}

static struct entry *entry_at(struct goc_code_reader *reader, cf_addr pc)
{
    struct goc_func func;
    struct entry *entry = cf_map_get(&reader->entries, pc);
    if (entry != NULL || !goc_func_at(reader->rt->program, pc, &func) || func.name == NULL)
        return entry;
    entry = cf_map_get(&reader->entries, func.entry);
    if (entry != NULL || (entry = CF_NEW(reader->arena, struct entry, 1)) == NULL)
        return entry;
    entry->function.func = func;
    entry->primitive = goc_primitive_named(func.name);
    return cf_map_put(reader->arena, &reader->entries, func.entry, entry) == CF_OK ? entry : NULL;
}

bool goc_primitive_at(struct goc_code_reader *reader, cf_addr pc, enum goc_action *out)
{
    const struct entry *entry = entry_at(reader, pc);
    if (entry == NULL || entry->primitive == NULL)
        return false;
    *out = entry->primitive->action;
    return true;
}

static bool is_readable(const struct entry *entry)
{
    return entry != NULL && entry->primitive == NULL && !cf_has_prefix(entry->function.func.name, "runtime.");
}

static bool calls(struct goc_code_reader *reader, const struct entry *entry, bool (*wanted)(void *, cf_addr),
                  void *context)
{
    const struct goc_func *func = &entry->function.func;
    return goc_disasm_may_call(reader->disasm, (struct goc_range){ func->entry, func->end }, wanted, context);
}

struct scan {
    struct goc_code_reader *reader;
    unsigned actions;
};

static bool note_primitive(void *context, cf_addr target)
{
    struct scan *scan = context;
    enum goc_action action;
    if (goc_primitive_at(scan->reader, target, &action))
        scan->actions |= 1U << action;
    return false;
}

static unsigned own_actions(struct goc_code_reader *reader, struct entry *entry)
{
    if (!entry->scanned) {
        struct scan scan = { reader };
        entry->actions = calls(reader, entry, note_primitive, &scan) ? ~0U : scan.actions;
        entry->scanned = true;
    }
    return entry->actions & reader->wanted;
}

static bool is_helper(void *context, cf_addr target);

/*
 * Most functions that use a lock both take and release it, and do not matter to their callers. To keep the search
 * narrow, only those named like lock helpers are looked through.
 */
static bool classify_helper(struct goc_code_reader *reader, struct entry *entry)
{
    const struct goc_func *func = &entry->function.func;
    unsigned actions = own_actions(reader, entry);
    bool acquires = (actions & GOC_LOCKS) != 0;
    bool releases = (actions & GOC_UNLOCKS) != 0;
    bool standard = goc_is_standard_location(&(struct goc_location){ .symbol = func->name });
    bool named = (reader->wanted & GOC_UNLOCKS) != 0 && strcasestr(func->name, "lock") != NULL;
    if ((releases && (named || !acquires)) || (acquires && !releases && func->defer_return == 0) ||
        (!standard && (actions & (GOC_GROUP_ACTIONS | GOC_CHANNEL_ACTIONS)) != 0))
        return true;
    if (!named && (standard || !reader->deep))
        return false;
    reader->depth++;
    bool helps = calls(reader, entry, is_helper, reader);
    reader->depth--;
    return helps;
}

/* Whether a call of it can matter to the caller. */
static bool is_helper(void *context, cf_addr target)
{
    struct goc_code_reader *reader = context;
    struct entry *entry = entry_at(reader, target);
    if (!is_readable(entry) || entry->function.func.entry != target)
        return false;
    if (reader->depth >= MAX_HELPER_DEPTH) {
        reader->hit_depth_limit = true;
        return false;
    }
    unsigned levels = MAX_HELPER_DEPTH - reader->depth;
    if (!entry->helps && entry->levels_searched < levels) {
        entry->levels_searched = levels;
        entry->helps = classify_helper(reader, entry);
    }
    return entry->helps;
}

static const struct goc_function *read_entry(struct goc_code_reader *reader, struct entry *entry);

static struct goc_symbol argument(const struct goc_code_reader *reader, const struct goc_cursor *cursor, unsigned index)
{
    struct goc_recipe recipe = goc_argument_recipe(reader->rt, index);
    return goc_cursor_pass(cursor, &recipe);
}

static enum cf_status add_select(struct goc_code_reader *reader, const struct goc_cursor *cursor,
                                 struct goc_block_events *events)
{
    struct goc_symbol cases = argument(reader, cursor, 0);
    struct goc_symbol sends = argument(reader, cursor, 3);
    struct goc_symbol receives = argument(reader, cursor, 4);
    if (cases.term != GOC_TERM_FRAME || sends.term != GOC_TERM_ZERO || receives.term != GOC_TERM_ZERO) {
        goc_note_cutoff(reader->rt->query, reader->question, "the cases of a select could not be told from its code");
        return CF_OK;
    }
    if ((uint64_t)sends.offset + (uint64_t)receives.offset > MAX_SELECT_CASES)
        goc_note_cutoff(reader->rt->query, reader->question, "only the first %d cases of a select were read",
                        MAX_SELECT_CASES);
    for (int64_t i = 0; i < MAX_SELECT_CASES && (uint64_t)i < (uint64_t)sends.offset + (uint64_t)receives.offset; i++) {
        struct goc_code_event event = { i < sends.offset ? GOC_DO_SEND : GOC_DO_RECEIVE, goc_cursor_load(cursor, cases),
                                        cursor->at };
        CF_TRY(CF_PUSH(reader->arena, &events->all, event));
        cases = goc_symbol_plus(cases, CASE_WORDS * reader->rt->arch->word_size);
    }
    return CF_OK;
}

static enum cf_status add_primitive(struct goc_code_reader *reader, const struct goc_cursor *cursor,
                                    const struct goc_primitive *primitive, struct goc_block_events *events)
{
    struct goc_code_event event = { primitive->action, argument(reader, cursor, primitive->argument), cursor->at };
    uint64_t offset = 0;
    if (event.action == GOC_DO_SELECT)
        return add_select(reader, cursor, events);
    if (primitive->reader_semaphore && (reader->wanted & GOC_LOCKS) != 0)
        CF_TRY(goc_rwmutex_offset(reader->rt, GOC_RWMUTEX_READERS, &offset));
    event.object = goc_symbol_plus(event.object, -(int64_t)offset);
    if (event.action == GOC_DO_ADD) {
        struct goc_symbol delta = argument(reader, cursor, 1);
        if (delta.term == GOC_TERM_ZERO && (int32_t)delta.offset < 0)
            event.action = GOC_DO_DONE;
    }
    return CF_PUSH(reader->arena, &events->all, event);
}

static enum cf_status add_helper(struct goc_code_reader *reader, const struct goc_cursor *cursor, struct entry *callee,
                                 struct goc_block_events *events)
{
    reader->depth++;
    const struct goc_function *helper = read_entry(reader, callee);
    reader->depth--;
    if (helper == NULL)
        return CF_OK;
    CF_EACH (effect, &helper->effects) {
        struct goc_symbol object =
            effect->known ? goc_cursor_pass(cursor, &effect->object) : goc_cursor_unknown(cursor);
        CF_TRY(CF_PUSH(reader->arena, &events->all,
                       (struct goc_code_event){ effect->action, object, cursor->at, effect->uncertain }));
    }
    return CF_OK;
}

static enum cf_status add_call(struct goc_code_reader *reader, const struct goc_cursor *cursor,
                               const struct goc_insn *insn, struct goc_block_events *events)
{
    struct entry *callee = insn->target != 0 ? entry_at(reader, insn->target) : NULL;
    if (callee != NULL && callee->primitive != NULL)
        return add_primitive(reader, cursor, callee->primitive, events);
    if (callee != NULL && is_helper(reader, insn->target))
        return add_helper(reader, cursor, callee, events);
    if (callee != NULL && strcmp(callee->function.func.name, "runtime.deferreturn") != 0)
        return CF_OK;
    return CF_PUSH(reader->arena, &events->all,
                   (struct goc_code_event){ GOC_DO_UNKNOWN, argument(reader, cursor, 0), cursor->at });
}

/* The slow path's call, if `index` leads straight to one. */
static const struct goc_code_event *slow_call_from(struct goc_code_reader *reader, const struct goc_function *function,
                                                   uint32_t index)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    for (int hops = 0; hops < 3; hops++) {
        const struct goc_block *block = &blocks->all.items[index];
        for (uint32_t i = block->first; i < block->end; i++) {
            const struct goc_insn *insn = &blocks->insns.all.items[i];
            if (insn->flow != GOC_FLOW_CALL)
                continue;
            const struct entry *callee = entry_at(reader, insn->target);
            bool slow = callee != NULL && callee->primitive != NULL && callee->primitive->slow_path;
            return slow ? function->events[index].all.items : NULL;
        }
        if (block->next.len != 1)
            break;
        index = block->next.items[0];
    }
    return NULL;
}

static enum cf_status find_events(struct goc_code_reader *reader, struct goc_function *function)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    function->events = CF_NEW(reader->arena, struct goc_block_events, blocks->all.len);
    if (function->events == NULL)
        return CF_NO_MEMORY;
    CF_EACH (index, &blocks->order) {
        const struct goc_block *block = &blocks->all.items[*index];
        for (struct goc_cursor *cursor = goc_code_seek(function->code, *index, block->first); cursor->at < block->end;
             goc_cursor_step(cursor)) {
            const struct goc_insn *insn = &blocks->insns.all.items[cursor->at];
            if (insn->flow == GOC_FLOW_CALL || blocks->callees[cursor->at].name != NULL)
                CF_TRY(add_call(reader, cursor, insn, &function->events[*index]));
        }
    }
    CF_EACH (index, &blocks->order) {
        const struct goc_block *block = &blocks->all.items[*index];
        struct goc_block_events *events = &function->events[*index];
        for (size_t side = 0; block->next.len == 2 && side < 2 && events->bypassed == NULL; side++) {
            events->bypassed = slow_call_from(reader, function, block->next.items[side]);
            events->bypass_to = block->next.items[1 - side];
        }
    }
    return CF_OK;
}

static enum cf_status add_effect(struct goc_code_reader *reader, struct goc_function *function, uint32_t block,
                                 const struct goc_code_event *event)
{
    struct goc_call_effect effect = { event->action, .known = true };
    if (goc_action_in(event->action, GOC_LOCKS | GOC_UNLOCKS | 1U << GOC_DO_GO) ||
        !goc_code_origin(function->code, event->object, &effect.object))
        return CF_OK;
    if (event->action == GOC_DO_UNKNOWN) {
        int8_t reg = goc_code_blocks(function->code)->insns.all.items[event->insn].target_reg;
        struct goc_symbol callee = goc_cursor_register(goc_code_seek(function->code, block, event->insn), reg);
        if (reg == CF_NO_REG || goc_code_blocks(function->code)->func.end - function->func.entry > MAX_WRAPPER_SIZE ||
            !goc_code_origin(function->code, callee, &effect.callee))
            return CF_OK;
    }
    return CF_PUSH(reader->arena, &function->effects, effect);
}

static enum cf_status follow(struct goc_code_reader *reader, struct goc_function *function)
{
    reader->code_bytes += function->func.end - function->func.entry;
    if (reader->code_bytes > MAX_CODE_BYTES)
        return CF_LIMIT;
    CF_TRY(goc_spend(reader->rt->query, (function->func.end - function->func.entry) / BYTES_PER_STEP));
    CF_TRY(goc_code_follow(reader->rt, reader->disasm, &function->func, false, reader->arena, &function->code));
    CF_TRY(find_events(reader, function));
    CF_TRY(goc_track_locks(reader->arena, function));
    CF_EACH (index, &goc_code_blocks(function->code)->order)
        CF_EACH (event, &function->events[*index].all)
            CF_TRY(add_effect(reader, function, *index, event));
    return CF_OK;
}

static void note_unread(const struct goc_code_reader *reader, const struct goc_func *func, enum cf_status status)
{
    if (reader->code_bytes > MAX_CODE_BYTES)
        goc_note_cutoff(reader->rt->query, reader->question, "only %d MiB of machine code was read",
                        MAX_CODE_BYTES >> 20);
    else
        goc_note_cutoff(reader->rt->query, reader->question, "the code of %s could not be followed: %s", func->name,
                        cf_status_text(status));
}

/* NULL while it is being read, as in a recursion. A function that cannot be followed gets an empty summary. */
static const struct goc_function *read_entry(struct goc_code_reader *reader, struct entry *entry)
{
    if (!entry->started) {
        entry->started = true;
        enum cf_status status = follow(reader, &entry->function);
        if (status != CF_OK) {
            note_unread(reader, &entry->function.func, status);
            entry->function = (struct goc_function){ entry->function.func };
        }
        entry->finished = true;
    }
    return entry->finished ? &entry->function : NULL;
}

const struct goc_function *goc_read_function(struct goc_code_reader *reader, cf_addr pc, bool deferred)
{
    struct entry *entry = entry_at(reader, pc);
    if (!is_readable(entry))
        return NULL;
    if (!entry->classified)
        entry->relevant = own_actions(reader, entry) != 0 || calls(reader, entry, is_helper, reader);
    entry->classified = true;
    const struct goc_func *func = &entry->function.func;
    bool may_unlock = deferred && (reader->wanted & GOC_UNLOCKS) != 0 && func->end - func->entry <= MAX_WRAPPER_SIZE;
    return entry->relevant || may_unlock ? read_entry(reader, entry) : NULL;
}
