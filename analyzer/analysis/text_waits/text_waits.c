#include "analyzer/analysis/text_waits/text_waits.h"

#include "analyzer/analysis/text_waits/cycles.h"
#include "analyzer/analysis/text_waits/holders.h"
#include "analyzer/analysis/text_waits/resources.h"
#include "analyzer/analysis/text_waits/source_locks.h"
#include "analyzer/text/log.h"

struct evidence {
    struct cf_arena *arena;
    const char *source_dir;
};

static enum cf_status read_locks(void *context, const struct goc_call *call, struct goc_call_locks *out)
{
    const struct evidence *evidence = context;
    return goc_locks_in_source(evidence->arena, call->location, evidence->source_dir, out);
}

enum cf_status goc_find_text_waits(struct goc_target *target, const char *source_dir, struct goc_text_waits *out)
{
    const struct goc_goroutine_list *list = &target->text->dump->goroutines;
    struct evidence evidence = { target->query->arena, source_dir };
    *out = (struct goc_text_waits){ 0 };
    CF_TRY(goc_group_text_waiters(target->query, list, out));
    CF_TRY(goc_find_text_holders(target->query, list, &(struct goc_lock_reader){ read_locks, &evidence }, out));
    return goc_find_text_cycles(target->query, list, out);
}
