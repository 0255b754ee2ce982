#include "analyzer/runtime/stack/callers.h"

#include "analyzer/runtime/stack/unwind.h"

enum cf_status goc_recorded_pcs_read(const struct cf_mem *mem, cf_addr addr, uint64_t count,
                                     struct goc_recorded_pcs *out)
{
    if (count > GOC_MAX_RECORDED_PCS)
        return CF_INVALID;
    for (size_t i = 0; i < count; i++)
        CF_TRY(cf_mem_word(mem, addr + i * mem->word_size, &out->pcs[i]));
    out->len = count;
    return CF_OK;
}

static bool is_named(const char *symbol, const char *name)
{
    return symbol != NULL && strcmp(symbol, name) == 0;
}

/* A wrapper is shown only where it is the one that panics. */
static bool is_hidden(const struct goc_location *call, const char *callee)
{
    return call->wrapper && !is_named(callee, "runtime.gopanic") && !is_named(callee, "runtime.sigpanic") &&
           !is_named(callee, "runtime.panicwrap");
}

static void begin(struct goc_callers *callers, uint64_t skip)
{
    callers->len = 0;
    callers->skip = skip;
    callers->callee = NULL;
}

/* The first `certain` calls of the site are kept even if they are wrappers. */
static void add_site(struct goc_callers *callers, const struct goc_site *site, size_t certain)
{
    for (size_t i = 0; site != NULL && i < site->depth && callers->len < GOC_MAX_CALLERS; i++) {
        const struct goc_location *call = &site->locations[i];
        bool hidden = i >= certain && is_hidden(call, callers->callee);
        callers->callee = call->symbol;
        if (hidden)
            continue;
        if (callers->skip > 0) {
            callers->skip--;
            continue;
        }
        callers->sites[callers->len] = site;
        callers->calls[callers->len++] = call;
    }
}

static const struct goc_site *site_before(struct goc_runtime *rt, cf_addr return_address)
{
    const struct goc_site *site = goc_site_at(rt->program, return_address - 1);
    return site != NULL ? site : goc_native_site(rt->native, return_address - 1);
}

void goc_callers_of_goroutine(struct goc_runtime *rt, const struct goc_g *g, size_t depth, struct goc_callers *out)
{
    struct goc_unwinder u;
    begin(out, 0);
    for (goc_unwind_goroutine(&u, rt, g); out->len < depth && goc_unwind_next(&u);)
        if (u.frame.on_goroutine_stack)
            add_site(out, u.frame.site, 0);
    if (u.status != CF_OK)
        cf_damage_note(rt->query->damage, u.status, u.at.sp, "a goroutine's stack");
}

void goc_callers_of_frames(struct goc_runtime *rt, const cf_addr *pcs, size_t count, uint64_t skip,
                           struct goc_callers *out)
{
    begin(out, skip);
    for (size_t i = 0; i < count; i++)
        add_site(out, site_before(rt, pcs[i]), 0);
}

void goc_callers_of_calls(struct goc_runtime *rt, const cf_addr *pcs, size_t count, struct goc_callers *out)
{
    begin(out, 0);
    for (size_t i = 0; i < count;) {
        const struct goc_site *site = site_before(rt, pcs[i++]);
        add_site(out, site, 1);
        for (size_t level = 1; site != NULL && !site->locations[0].native && level < site->depth && i < count; level++)
            i += pcs[i] == site->locations[level].pc + 1;
    }
}
