#include "analyzer/analysis/waits/code/reader.h"

#include "analyzer/analysis/waits/code/events.h"
#include "analyzer/analysis/waits/code/lock_states.h"
#include "analyzer/analysis/waits/code/primitives.h"
#include "analyzer/binary/package.h"

enum {
    MAX_HELPER_DEPTH = 1000,
    MAX_CODE_BYTES = 16 << 20, /* decoded by one reader */
    KEPT_CODE_BYTES =
        256 << 10, /* past these, only the effects of a helper are kept: decoded code is 70 times larger */
    MAX_EFFECTS = 256,
    MAX_WRAPPER_SIZE = 256, /* of a function whose indirect calls and stores count for its callers */
    BYTES_PER_STEP = 4,     /* about one instruction */
};

/* What the reader knows of one function. Each part is worked out when it is first needed. */
struct entry {
    struct goc_function function;
    unsigned actions; /* of the primitives that it calls itself */
    bool standard;
    bool scanned;  /* `actions` is set */
    bool started;  /* on its effects */
    bool finished; /* with them */
    bool relevant; /* it calls a primitive that is wanted, or a helper */
    bool failed;
};

struct goc_code_reader {
    struct goc_event_finder finder;
    struct goc_disasm *disasm;
    bool deep;
    bool incomplete;
    unsigned depth;
    size_t code_bytes;
    struct cf_map entries;
    struct cf_map bound; /* functions, by their bindings */
};

static const struct goc_function *find_callee(void *context, const struct goc_function *caller, cf_addr target);

enum cf_status goc_code_reader_open(struct goc_runtime *rt, unsigned wanted, const char *question,
                                    struct cf_arena *arena, struct goc_code_reader **out)
{
    struct goc_code_reader *reader = CF_NEW(arena, struct goc_code_reader, 1);
    if (reader == NULL)
        return CF_NO_MEMORY;
    reader->finder = (struct goc_event_finder){ rt, arena, wanted & ~GOC_SEARCH_DEEP, question, find_callee, reader };
    reader->deep = (wanted & GOC_SEARCH_DEEP) != 0;
    CF_TRY(goc_disasm_open(rt->arch, rt->mem, &reader->disasm));
    *out = reader;
    return CF_OK;
}

void goc_code_reader_close(struct goc_code_reader *reader)
{
    goc_disasm_close(reader->disasm);
}

bool goc_code_reader_is_complete(const struct goc_code_reader *reader)
{
    return !reader->incomplete;
}

static struct entry *entry_at(struct goc_code_reader *reader, cf_addr pc)
{
    struct cf_arena *arena = reader->finder.arena;
    struct goc_func func;
    struct entry *entry = cf_map_get(&reader->entries, pc);
    if (entry != NULL || !goc_func_at(reader->finder.rt->program, pc, &func) || func.name == NULL)
        return entry;
    entry = cf_map_get(&reader->entries, func.entry);
    if (entry != NULL || (entry = CF_NEW(arena, struct entry, 1)) == NULL)
        return entry;
    entry->function.func = func;
    entry->function.primitive = goc_primitive_named(func.name);
    entry->standard = goc_is_standard_location(&(struct goc_location){ .symbol = func.name });
    return cf_map_put(arena, &reader->entries, func.entry, entry) == CF_OK ? entry : NULL;
}

static bool is_readable(const struct entry *entry)
{
    return entry != NULL && entry->function.primitive == NULL &&
           !goc_is_in_package(entry->function.func.name, "runtime");
}

static bool is_small(const struct goc_func *func)
{
    return func->end - func->entry <= MAX_WRAPPER_SIZE;
}

struct scan {
    struct goc_code_reader *reader;
    struct entry *entry;
};

/* True if the CPU has no quick scan for calls, so that the function may call anything. */
static bool scan_calls(struct goc_code_reader *reader, struct entry *entry, bool (*visit)(void *, cf_addr))
{
    const struct goc_func *func = &entry->function.func;
    return goc_disasm_may_call(reader->disasm, (struct goc_range){ func->entry, func->end }, visit,
                               &(struct scan){ reader, entry });
}

static bool note_primitive(void *context, cf_addr target)
{
    const struct scan *scan = context;
    const struct entry *callee = entry_at(scan->reader, target);
    if (callee != NULL && callee->function.primitive != NULL)
        scan->entry->actions |= 1U << callee->function.primitive->action;
    return false;
}

static unsigned own_actions(struct goc_code_reader *reader, struct entry *entry)
{
    if (!entry->scanned && scan_calls(reader, entry, note_primitive))
        entry->actions = ~0U;
    entry->scanned = true;
    return entry->actions & reader->finder.wanted;
}

/* Most functions that use a lock both take and release it, and do not matter to their callers. */
static bool looks_like_helper(struct goc_code_reader *reader, struct entry *entry)
{
    unsigned actions = own_actions(reader, entry);
    bool acquires = (actions & GOC_LOCKS) != 0;
    bool releases = (actions & GOC_UNLOCKS) != 0;
    return (releases && !acquires) || (acquires && !releases && entry->function.func.defer_return == 0) ||
           (!entry->standard && (actions & (GOC_GROUP_ACTIONS | GOC_CHANNEL_ACTIONS)) != 0);
}

/* The standard library leaves no lock to a caller in another package. */
static bool is_worth_following(struct goc_code_reader *reader, const struct goc_function *caller, struct entry *callee)
{
    if (caller == NULL)
        return true;
    if (!callee->standard)
        return reader->deep || looks_like_helper(reader, callee);
    struct goc_package from = goc_package_of(caller->func.name);
    struct goc_package to = goc_package_of(callee->function.func.name);
    return from.length == to.length && memcmp(from.path, to.path, to.length) == 0 && looks_like_helper(reader, callee);
}

static bool note_helper(void *context, cf_addr target)
{
    const struct scan *scan = context;
    const struct goc_function *callee = find_callee(scan->reader, &scan->entry->function, target);
    for (size_t i = 0; callee != NULL && i < callee->effects.len; i++)
        scan->entry->relevant |= goc_action_in(callee->effects.items[i].action, scan->reader->finder.wanted);
    return false;
}

static bool recipes_equal(const struct goc_recipe *a, const struct goc_recipe *b)
{
    return a->start == b->start && a->reg == b->reg && a->loads == b->loads &&
           memcmp(a->offsets, b->offsets, (a->loads + 1U) * sizeof *a->offsets) == 0;
}

/* Those of locks come from their states instead. */
static enum cf_status add_effect(const struct goc_code_reader *reader, struct goc_function *function,
                                 const struct goc_code_event *event)
{
    struct goc_call_effect effect = { event->action };
    unsigned passed_on = reader->finder.wanted & ~(GOC_LOCKS | GOC_UNLOCKS);
    if ((reader->finder.wanted & GOC_LOCKS) != 0 && is_small(&function->func))
        passed_on |= 1U << GOC_DO_UNKNOWN | 1U << GOC_DO_STORE;
    /* To a caller that holds a lock, these all mean that it may have been handed on. */
    bool hands_on =
        (reader->finder.wanted & GOC_LOCKS) != 0 && goc_action_in(event->action, 1U << GOC_DO_GO | 1U << GOC_DO_SEND);
    if (hands_on)
        effect.action = GOC_DO_GO;
    else if (!goc_action_in(event->action, passed_on))
        return CF_OK;
    effect.known = !hands_on && goc_code_origin(function->code, event->object, &effect.object);
    if (!effect.known)
        effect.object = (struct goc_recipe){ 0 };
    if (event->action == GOC_DO_UNKNOWN ? !goc_code_origin(function->code, event->callee, &effect.callee)
                                        : !effect.known && !hands_on)
        return CF_OK;
    CF_EACH (known, &function->effects)
        if (known->action == effect.action && recipes_equal(&known->object, &effect.object) &&
            recipes_equal(&known->callee, &effect.callee))
            return CF_OK;
    if (function->effects.len < MAX_EFFECTS)
        return CF_PUSH(reader->finder.arena, &function->effects, effect);
    if (goc_action_in(event->action, reader->finder.wanted))
        goc_note_cutoff(reader->finder.rt->query, reader->finder.question,
                        "only the first %d operations of a helper function were followed", MAX_EFFECTS);
    return CF_OK;
}

static enum cf_status add_effects(const struct goc_code_reader *reader, struct cf_arena *arena,
                                  struct goc_function *function)
{
    CF_TRY(goc_add_lock_effects(arena, reader->finder.arena, function));
    CF_EACH (index, &goc_code_blocks(function->code)->order)
        CF_EACH (event, &function->events[*index].all)
            CF_TRY(add_effect(reader, function, event));
    return CF_OK;
}

static enum cf_status follow(struct goc_code_reader *reader, struct cf_arena *arena, struct goc_function *function)
{
    struct goc_event_finder finder = reader->finder;
    finder.arena = arena;
    reader->code_bytes += function->func.end - function->func.entry;
    if (reader->code_bytes > MAX_CODE_BYTES)
        return CF_LIMIT;
    CF_TRY(goc_spend(finder.rt->query, (function->func.end - function->func.entry) / BYTES_PER_STEP));
    CF_TRY(goc_code_follow(finder.rt, reader->disasm, &function->func, false, arena, &function->code));
    CF_TRY(goc_find_events(&finder, function));
    return goc_track_locks(arena, function);
}

static void drop_code(struct entry *entry)
{
    entry->function = (struct goc_function){ entry->function.func, .effects = entry->function.effects };
}

static void give_up(struct goc_code_reader *reader, struct entry *entry, enum cf_status status)
{
    struct goc_query *query = reader->finder.rt->query;
    drop_code(entry);
    entry->failed = true;
    if (!entry->relevant)
        return;
    reader->incomplete = true;
    if (reader->code_bytes > MAX_CODE_BYTES)
        goc_note_cutoff(query, reader->finder.question, "only %d MiB of machine code was read", MAX_CODE_BYTES >> 20);
    else
        goc_note_cutoff(query, reader->finder.question, "the code of %s could not be followed: %s",
                        entry->function.func.name, cf_status_text(status));
}

static void find_effects(struct goc_code_reader *reader, struct entry *entry)
{
    struct cf_arena scratch = { 0 };
    struct cf_arena *arena = reader->code_bytes < KEPT_CODE_BYTES ? reader->finder.arena : &scratch;
    enum cf_status status = follow(reader, arena, &entry->function);
    if (status == CF_OK)
        status = add_effects(reader, arena, &entry->function);
    if (status != CF_OK)
        give_up(reader, entry, status);
    if (arena == &scratch)
        drop_code(entry);
    cf_arena_fini(&scratch);
}

/* Callees first. Within a recursion, a function that is being read counts as having no effects. */
static void summarize(struct goc_code_reader *reader, struct entry *entry, bool may_wrap)
{
    if (entry->started)
        return;
    if (reader->depth == MAX_HELPER_DEPTH) {
        reader->incomplete = true;
        goc_note_cutoff(reader->finder.rt->query, reader->finder.question,
                        "helper functions were followed only %d calls deep", MAX_HELPER_DEPTH);
        return;
    }
    entry->started = true;
    reader->depth++;
    entry->relevant = own_actions(reader, entry) != 0;
    (void)scan_calls(reader, entry, note_helper);
    if (entry->relevant || (may_wrap && (reader->finder.wanted & GOC_LOCKS) != 0 && is_small(&entry->function.func)))
        find_effects(reader, entry);
    reader->depth--;
    entry->finished = true;
}

static const struct goc_function *find_callee(void *context, const struct goc_function *caller, cf_addr target)
{
    struct goc_code_reader *reader = context;
    struct entry *entry = entry_at(reader, target);
    if (entry == NULL || entry->function.func.entry != target)
        return NULL;
    if (entry->function.primitive != NULL)
        return &entry->function;
    if (!is_readable(entry) || !is_worth_following(reader, caller, entry))
        return NULL;
    summarize(reader, entry, reader->deep || caller == NULL);
    return entry->finished && entry->function.effects.len > 0 ? &entry->function : NULL;
}

const struct goc_function *goc_read_callee(struct goc_code_reader *reader, cf_addr entry)
{
    return find_callee(reader, NULL, entry);
}

const struct goc_function *goc_read_function(struct goc_code_reader *reader, cf_addr pc, bool always)
{
    struct entry *entry = entry_at(reader, pc);
    if (!is_readable(entry))
        return NULL;
    summarize(reader, entry, reader->deep);
    if (!entry->relevant && !always)
        return NULL;
    enum cf_status status = CF_OK;
    if (entry->function.code == NULL && !entry->failed)
        status = follow(reader, reader->finder.arena, &entry->function);
    if (status != CF_OK)
        give_up(reader, entry, status);
    return entry->relevant || !entry->failed ? &entry->function : NULL;
}

const struct goc_function *goc_bind_function(struct goc_code_reader *reader, const struct goc_function *function,
                                             const struct goc_bindings *bindings)
{
    struct goc_event_finder finder = reader->finder;
    uint64_t key = function->func.entry;
    CF_EACH (binding, &bindings->all)
        key = cf_hash_mix(cf_hash_mix(cf_hash_mix(key, binding->callee.term), (uint64_t)binding->callee.offset),
                          binding->target);
    struct goc_function *bound = cf_map_get(&reader->bound, key);
    if (bound == NULL && (bound = CF_NEW(finder.arena, struct goc_function, 1)) != NULL) {
        *bound = (struct goc_function){ function->func, .code = function->code };
        finder.bindings = bindings;
        if (goc_find_events(&finder, bound) != CF_OK || goc_track_locks(finder.arena, bound) != CF_OK)
            *bound = *function;
        if (cf_map_put(finder.arena, &reader->bound, key, bound) != CF_OK)
            return function;
    }
    return bound != NULL && bound->code == function->code ? bound : function;
}
