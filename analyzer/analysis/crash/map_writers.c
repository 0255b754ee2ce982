#include "analyzer/analysis/crash/map_writers.h"

#include "analyzer/analysis/crash/provenance.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/snapshot/authorship.h"

enum {
    MAX_OWN_FRAMES = 3,
    MAX_FRAMES = 24,
    MAX_GOROUTINES = 256, /* in each round */
    MAX_FUNCTIONS = 400,  /* that are decoded */
    MAX_WRITERS = 8,
};

/* A call in a function that leads to a write. */
struct write {
    cf_addr pc;
    cf_addr write_pc; /* of the call into the runtime, which may lie in the callee */
    bool has_map;
    struct goc_recipe map; /* from what the call at `pc` passes */
};

struct function {
    CF_VEC(struct write) writes;
};

struct search {
    struct goc_runtime *rt;
    cf_addr descriptor;
    struct goc_map_race *race;
    struct cf_map functions;
};

static bool writes_map(const struct search *s, const struct goc_func *func, cf_addr pc, const char *callee)
{
    static const char *const writers[] = { "runtime.mapassign", "runtime.mapdelete", "runtime.mapclear" };
    struct goc_recipe argument = goc_argument_recipe(s->rt, GOC_MAP_TYPE_ARGUMENT);
    struct goc_recipe type;
    return cf_has_any_prefix(callee, writers, CF_COUNT(writers)) && goc_origin_at(s->rt, func, pc, &argument, &type) &&
           type.start == GOC_FROM_ZERO && type.loads == 0 && (cf_addr)type.offsets[0] == s->descriptor;
}

static bool is_own(const struct goc_func *func)
{
    return func->module != NULL && !goc_is_standard_package(goc_package_of(func->name), &func->module->binary->build);
}

/* Never NULL. With `callees`, it includes the calls of functions that write. */
static const struct function *function_of(struct search *s, const struct goc_func *func, bool callees)
{
    static const struct function none;
    struct cf_arena *arena = s->rt->query->arena;
    struct function *function = cf_map_get(&s->functions, func->entry * 2 + callees);
    struct goc_blocks blocks;
    if (function != NULL)
        return function;
    if (s->functions.len >= MAX_FUNCTIONS || (function = CF_NEW(arena, struct function, 1)) == NULL ||
        cf_map_put(arena, &s->functions, func->entry * 2 + callees, function) != CF_OK ||
        goc_read_blocks(s->rt, func, &blocks) != CF_OK)
        return &none;
    struct goc_recipe argument = goc_argument_recipe(s->rt, GOC_MAP_ARGUMENT);
    for (size_t i = 0; i < blocks.insns.all.len; i++) {
        const struct goc_func *callee = &blocks.callees[i];
        struct write write = { blocks.insns.all.items[i].address, blocks.insns.all.items[i].address, true, argument };
        if (callee->name == NULL || blocks.insns.all.items[i].flow != GOC_FLOW_CALL)
            continue;
        const struct function *inner = callees && is_own(callee) ? function_of(s, callee, false) : &none;
        if (inner->writes.len > 0) {
            write.write_pc = inner->writes.items[0].pc;
            write.has_map = goc_origin_at(s->rt, callee, write.write_pc, &argument, &write.map);
        }
        if ((inner->writes.len > 0 || writes_map(s, func, write.pc, callee->name)) &&
            CF_PUSH(arena, &function->writes, write) != CF_OK)
            break;
    }
    return function;
}

/* Prefers a write to the very map, and then one that comes before the place where the frame stands. */
static const struct write *find_write(struct search *s, const struct goc_unwinder *u, bool *same_map)
{
    const struct write *best = NULL;
    *same_map = false;
    CF_EACH (write, &function_of(s, &u->frame.site->func, true)->writes) {
        cf_addr map = 0;
        bool known = write->has_map && s->race->map != 0 && goc_reload_passed(u, write->pc, &write->map, &map) == CF_OK;
        if ((known && map != s->race->map) || (*same_map && !known))
            continue;
        if (best == NULL || known != *same_map || write->pc <= u->frame.site->pc)
            best = write;
        *same_map = known;
    }
    return best;
}

static enum cf_status examine(struct search *s, const struct goc_g *g)
{
    struct goc_unwinder u;
    goc_unwind_goroutine(&u, s->rt, g);
    for (int frames = 0, own = 0; frames < MAX_FRAMES && own < MAX_OWN_FRAMES && goc_unwind_next(&u); frames++) {
        if (!is_own(&u.frame.site->func))
            continue;
        own++;
        bool same_map;
        const struct write *write = find_write(s, &u, &same_map);
        const struct goc_site *site = write != NULL ? goc_site_at(s->rt->program, write->write_pc) : NULL;
        if (site == NULL || (g->status == GOC_STATUS_WAITING && !same_map))
            continue;
        struct goc_call call = { .location = site->locations, .site = site, .pc = site->pc };
        struct goc_map_user user = { g->id, cf_arena_copy(s->rt->query->arena, &call, sizeof call), "write", same_map,
                                     true };
        return CF_PUSH(s->rt->query->arena, &s->race->others, user);
    }
    return CF_OK;
}

static bool is_listed(const struct goc_map_race *race, const struct goc_g *g)
{
    CF_EACH (user, &race->others)
        if (user->goroutine_id == g->id)
            return true;
    return false;
}

/* One that a collection has seen waiting has not run for long. */
static int round_of(const struct goc_g *g)
{
    return g->m != NULL ? 0 : g->status != GOC_STATUS_WAITING ? 1 : g->wait_since == 0 ? 2 : -1;
}

enum cf_status goc_find_map_writers(struct goc_runtime *rt, const struct goc_g *crashed, cf_addr descriptor,
                                    struct goc_map_race *race)
{
    struct search s = { rt, descriptor, race };
    const struct goc_goroutines *all = goc_goroutines(rt);
    size_t before = race->others.len;
    for (int round = 0; descriptor != 0 && round <= 2 && race->others.len == before; round++) {
        size_t examined = 0;
        for (size_t i = all->gs.len; i-- > 0 && race->others.len < before + MAX_WRITERS;) {
            const struct goc_g *g = &all->gs.items[i];
            if (g == crashed || g->system || round_of(g) != round || is_listed(race, g))
                continue;
            if (++examined > MAX_GOROUTINES)
                break;
            CF_TRY(goc_spend(rt->query, 1));
            CF_TRY(examine(&s, g));
        }
    }
    return CF_OK;
}
