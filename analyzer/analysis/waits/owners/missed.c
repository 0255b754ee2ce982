#include "analyzer/analysis/waits/owners/missed.h"

#include "analyzer/analysis/waits/owners/releases.h"
#include "analyzer/binary/package.h"

/* How sure it is that a function's lock is the one in question, or one in the same field of the same type. */
enum match {
    MATCH_NONE,
    MATCH_OFFSET,
    MATCH_SURE,
};

struct search {
    struct goc_frames *frames;
    const struct goc_resource *lock;
    struct goc_package member_type; /* of the struct that it is a field of; empty if unknown */
    struct goc_lock_uses uses;
    struct goc_missed_unlocks found[MATCH_SURE + 1];
    bool has_releaser;
};

static bool same_text(struct goc_package a, struct goc_package b)
{
    return a.length == b.length && memcmp(a.path, b.path, a.length) == 0;
}

/* "Cluster" for "main.(*Cluster).Join" and "main.(*Cluster[...]).Join"; empty for a closure or a plain function. */
static struct goc_package receiver_type(const char *name)
{
    const char *start = name + goc_package_of(name).length;
    const char *method = strstr(start, ").");
    if (!cf_has_prefix(start, ".(*") || method == NULL || strchr(method + strlen(")."), '.') != NULL)
        return (struct goc_package){ "", 0 };
    start += strlen(".(*");
    return (struct goc_package){ start, strcspn(start, "[)") };
}

/* How a method gets to a lock from its receiver. */
struct path {
    struct goc_package type; /* empty if it does not start at a receiver */
    size_t loads;
    const int64_t *offsets;
    struct goc_recipe origin;
};

static void find_path(const struct goc_runtime *rt, const struct goc_function *function, struct goc_symbol object,
                      struct path *out)
{
    struct goc_recipe receiver = goc_argument_recipe(rt, 0);
    *out = (struct path){ { "", 0 } };
    if (!goc_code_origin(function->code, object, &out->origin) || out->origin.start != receiver.start ||
        out->origin.reg != receiver.reg || out->origin.loads < receiver.loads ||
        (receiver.loads > 0 && out->origin.offsets[0] != receiver.offsets[0]))
        return;
    out->type = receiver_type(function->func.name);
    out->loads = (size_t)(out->origin.loads - receiver.loads);
    out->offsets = out->origin.offsets + receiver.loads;
}

static enum match match_use(const struct search *search, const struct path *path, struct goc_symbol object,
                            const struct goc_lock_use *use)
{
    struct path used;
    find_path(search->frames->rt, use->function, use->object, &used);
    bool is_field = path->type.length > 0 && path->loads == 0;
    if (use->object.term == GOC_TERM_ZERO) /* a global, of which the code tells no offset */
        return is_field && search->member_type.length == 0 ? MATCH_OFFSET : MATCH_NONE;
    if (use->object.offset != object.offset)
        return MATCH_NONE;
    if (path->type.length == 0 || used.type.length == 0)
        return MATCH_OFFSET;
    if (!same_text(path->type, used.type))
        return is_field && used.loads == 0 ? MATCH_NONE : MATCH_OFFSET;
    return path->loads == used.loads && memcmp(path->offsets, used.offsets, used.loads * sizeof *used.offsets) == 0
               ? MATCH_SURE
               : MATCH_NONE;
}

static enum match match_of(const struct search *search, const struct goc_function *function,
                           const struct goc_lock_fact *fact)
{
    struct path path;
    enum match match = MATCH_NONE;
    bool only_globals = true;
    if (goc_lock_capacity(search->lock, fact->release) == 0)
        return MATCH_NONE;
    if (fact->object.term == GOC_TERM_ZERO)
        return (cf_addr)fact->object.offset == search->lock->addr ? MATCH_SURE : MATCH_NONE;
    find_path(search->frames->rt, function, fact->object, &path);
    if (path.origin.start == GOC_FROM_ZERO && path.origin.loads > 0) {
        cf_addr addr;
        return goc_recipe_value(search->frames->rt, &path.origin, 0, NULL, &addr) == CF_OK && addr == search->lock->addr
                   ? MATCH_SURE
                   : MATCH_NONE;
    }
    CF_EACH (use, &search->uses.all) {
        match = use->function == function && goc_symbols_equal(use->object, fact->object)
                    ? MATCH_SURE
                    : CF_MAX(match, match_use(search, &path, fact->object, use));
        only_globals &= use->object.term == GOC_TERM_ZERO;
    }
    if (search->member_type.length == 0 || path.type.length == 0 || path.loads > 0)
        return match;
    if (!same_text(path.type, search->member_type))
        return MATCH_NONE;
    return match != MATCH_NONE ? MATCH_SURE : only_globals ? MATCH_OFFSET : MATCH_NONE;
}

/* One that may also release its caller's lock has `if c { Lock }` and `if c { Unlock }`, which go together. */
static enum goc_miss miss_of(const struct goc_function *function, const struct goc_lock_fact *fact)
{
    if ((fact->state & GOC_LOCK_IN_DOUBT) != 0 && function->func.defer_return != 0)
        return GOC_MISS_NONE;
    bool unlocks = fact->has_unlock || fact->has_defer;
    if ((fact->state & GOC_LOCK_HELD) != 0 && (fact->state & GOC_LOCK_RELEASED) == 0)
        return unlocks ? GOC_MISS_ON_SOME_PATH : GOC_MISS_ALWAYS;
    return fact->has_lock && fact->has_unlock && !fact->has_defer ? GOC_MISS_ON_PANIC : GOC_MISS_NONE;
}

static enum cf_status search_function(struct search *search, const struct goc_function *function)
{
    struct goc_runtime *rt = search->frames->rt;
    struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS];
    size_t count;
    CF_TRY(goc_locks_at_return(search->frames->arena, function, facts, &count));
    for (size_t i = 0; i < count; i++) {
        enum match match = match_of(search, function, &facts[i]);
        enum goc_miss how = miss_of(function, &facts[i]);
        struct goc_missed_unlocks *found = &search->found[match];
        search->has_releaser |=
            match != MATCH_NONE && facts[i].state == GOC_LOCK_RELEASED && receiver_type(function->func.name).length > 0;
        if (match == MATCH_NONE || how == GOC_MISS_NONE || how < found->how)
            continue;
        if (how > found->how)
            *found = (struct goc_missed_unlocks){ .how = how, .by_offset = match == MATCH_OFFSET };
        struct goc_missed_unlock missed = { goc_program_call(rt, facts[i].locked_at) };
        if (how != GOC_MISS_ON_PANIC)
            missed.exit = goc_program_call(rt, facts[i].unlocked_at);
        CF_TRY(CF_PUSH(rt->query->arena, &found->all, missed));
    }
    return CF_OK;
}

static bool is_in_scope(const struct search *search, const struct goc_func *func)
{
    struct goc_package package = goc_package_of(func->name);
    CF_EACH (use, &search->uses.all)
        if (same_text(package, goc_package_of(use->function->func.name)))
            return true;
    return goc_is_in_package(func->name, "main");
}

static struct goc_package type_of_member(const char *member)
{
    const char *start = member != NULL ? member + goc_package_of(member).length : "";
    return *start == '.' ? (struct goc_package){ start + 1, strcspn(start + 1, "[.") } : (struct goc_package){ "", 0 };
}

enum cf_status goc_find_missed_unlocks(struct goc_frames *frames, const struct goc_resource *lock, const char *member,
                                       struct goc_missed_unlocks *out)
{
    struct goc_program *program = frames->rt->program;
    struct search search = { frames, lock, type_of_member(member) };
    CF_TRY(goc_find_lock_uses(frames, lock, &search.uses));
    CF_EACH (module, &program->modules) {
        struct goc_func func;
        for (size_t i = 0; goc_func_by_index(module, i, &func); i++) {
            CF_TRY(goc_spend(frames->rt->query, 1));
            if (func.name == NULL || func.id == program->wrapper_id || !is_in_scope(&search, &func))
                continue;
            const struct goc_function *function = goc_read_function(frames->code, func.entry, false);
            CF_TRY(function != NULL && function->code != NULL ? search_function(&search, function) : CF_OK);
        }
    }
    const struct goc_missed_unlocks *sure = &search.found[MATCH_SURE];
    *out = sure->how <= GOC_MISS_ON_PANIC && search.found[MATCH_OFFSET].how > GOC_MISS_ON_PANIC
               ? search.found[MATCH_OFFSET]
               : *sure;
    out->incomplete = !goc_code_reader_is_complete(frames->code);
    if (out->how == GOC_MISS_ALWAYS && search.has_releaser)
        out->how = GOC_MISS_LEFT_TO_PEER;
    return CF_OK;
}
