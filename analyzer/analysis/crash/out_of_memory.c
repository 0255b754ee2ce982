#include "analyzer/analysis/crash/out_of_memory.h"

#include "analyzer/runtime/stack/arguments.h"

/* The allocator's functions, by the start of their names, and which of their arguments is the size. */
static const struct {
    const char *prefix;
    unsigned argument;
} allocators[] = {
    { "runtime.(*mcache).allocLarge", 1 },
    { "runtime.mallocgc", 0 },
    { "runtime.copystack", 1 },
};

bool goc_ran_out_of_memory(const struct goc_verdict *verdict)
{
    if (verdict->ending.for_memory)
        return true;
    return verdict->kind == GOC_CRASH_FATAL && verdict->message != NULL &&
           (strstr(verdict->message, "out of memory") != NULL ||
            strstr(verdict->message, "cannot allocate memory") != NULL);
}

uint64_t goc_failed_request(struct goc_target *target)
{
    const struct goc_verdict *verdict = goc_verdict(target);
    if (verdict == NULL || verdict->goroutine == NULL)
        return 0;
    struct goc_unwinder u;
    for (goc_unwind_goroutine(&u, target->rt, verdict->goroutine->g); goc_unwind_next(&u);) {
        const struct goc_site *site = u.frame.site;
        if (site->func.module == NULL)
            continue;
        if (!goc_is_runtime_location(&site->locations[site->depth - 1]))
            break;
        for (size_t i = 0; i < CF_COUNT(allocators); i++) {
            uint64_t size;
            if (cf_has_prefix(site->func.name, allocators[i].prefix) &&
                goc_argument_word(target->rt->mem, &u.frame, allocators[i].argument, &size) == CF_OK)
                return size;
        }
    }
    return 0;
}
