#include "analyzer/analysis/crash/labels.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/sched/labels.h"

enum {
    /* The words of a context.valueCtx: three interfaces, for its parent, key and value. */
    KEY_TYPE_WORD = 2,
    VALUE_WORD = 5,
    CONTEXT_DATA_ARGUMENT = 1,
};

/* The label set in the context that the frame of pprof.Do has passed to its function. */
static enum cf_status read_label_set(const struct goc_unwinder *u, cf_addr *out)
{
    struct goc_runtime *rt = u->rt;
    struct goc_recipe argument = goc_argument_recipe(rt, CONTEXT_DATA_ARGUMENT);
    cf_addr context;
    cf_addr key_type;
    struct goc_dynamic key;
    CF_TRY(goc_reload_passed(u, u->frame.site->pc, &argument, &context));
    CF_TRY(cf_mem_word(rt->mem, context + (cf_addr)KEY_TYPE_WORD * rt->mem->word_size, &key_type));
    CF_TRY(goc_dynamic_type(rt, false, key_type, &key));
    if (key.type == NULL || !cf_has_suffix(key.type->name, "pprof.labelContextKey"))
        return CF_NOT_FOUND;
    return cf_mem_word(rt->mem, context + (cf_addr)VALUE_WORD * rt->mem->word_size, out);
}

const struct goc_labels *goc_labels_before_panic(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    struct goc_call_walk walk;
    cf_addr set;
    bool found = goc_calls_find(&walk, rt, goroutine->g, goc_find_call(goroutine->stack, "runtime/pprof.Do")) &&
                 read_label_set(&walk.u, &set) == CF_OK;
    return found ? goc_labels_at(rt, set) : goroutine->labels;
}
