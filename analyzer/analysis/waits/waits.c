#include "analyzer/analysis/waits/waits.h"

#include "analyzer/analysis/waits/deadlock/deadlocks.h"
#include "analyzer/analysis/waits/owners/owners.h"
#include "analyzer/analysis/waits/resources/resources.h"
#include "analyzer/query/memo.h"
#include "corefile/base/packed.h"

static enum cf_status find_waits(void *input, void *result)
{
    struct goc_target *target = input;
    CF_TRY(goc_collect_resources(target->rt, result));
    CF_TRY(goc_infer_owners(target->rt, result));
    return goc_find_deadlocks(target, result);
}

const struct goc_waits *goc_waits(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_waits), find_waits };
    return target->rt != NULL ? goc_memo_get(target->query, &memo, target, NULL) : NULL;
}

static enum cf_status find_details(void *input, void *result)
{
    struct goc_target *target = input;
    struct goc_resource_details **details = result;
    const struct goc_waits *waits = goc_waits(target);
    if (waits == NULL)
        return CF_NO_MEMORY;
    *details = CF_NEW_PACKED(target->query->arena, struct goc_resource_details, waits->resources.len + 1);
    return *details != NULL ? goc_find_details(target->rt, waits, *details) : CF_NO_MEMORY;
}

const struct goc_resource_details *goc_wait_details(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_resource_details *), find_details };
    struct goc_resource_details **details =
        target->rt != NULL ? goc_memo_get(target->query, &memo, target, NULL) : NULL;
    return details != NULL ? *details : NULL;
}
