#include "analyzer/analysis/crash/operands.h"

#include "analyzer/analysis/crash/provenance.h"
#include "analyzer/analysis/names/names.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/access/cpu.h"

enum {
    NAMING_STEPS = 20000
};

uint64_t goc_argument_or_zero(const struct goc_unwinder *u, unsigned index)
{
    uint64_t value = 0;
    return goc_recover_argument(u, goc_argument_recipe(u->rt, index), false, &value) == CF_OK ? value : 0;
}

const char *goc_name_from_variables(struct goc_runtime *rt, cf_addr addr, const struct goc_g *g)
{
    struct goc_name_query query = { .addr = addr };
    struct goc_name_search search = { &query, 1, NAMING_STEPS, &g, g != NULL };
    return addr != 0 && goc_name_addresses(rt, &search) == CF_OK && query.name != NULL ? query.name->plain : NULL;
}

struct goc_symbolic goc_trace_argument(struct goc_runtime *rt, const struct goc_call *caller, unsigned index,
                                       enum goc_kind kind)
{
    struct goc_blocks blocks;
    if (caller == NULL || !rt->release.register_arguments || goc_read_blocks(rt, &caller->site->func, &blocks) != CF_OK)
        return (struct goc_symbolic){ 0 };
    struct goc_symbolic word = goc_trace_register(rt, &blocks, caller->site, rt->cpu->argument_regs[index]);
    word = goc_symbolic_narrow(rt, word);
    return word.form == GOC_SYMBOLIC_CONTENTS && word.type->kind == kind ? word : (struct goc_symbolic){ 0 };
}
