#include "analyzer/extract/goroutines.h"

static enum cf_status translate_groups(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_stacks *stacks = result;
    enum cf_status status;
    const struct goc_goroutine_list *list = goc_all_goroutines(rt, &status);
    if (list == NULL)
        return status;
    stacks->group_of = CF_NEW(rt->query->arena, const struct goc_group *, list->len);
    CF_EACH (from, &list->groups) {
        struct goc_group *group = CF_NEW(rt->query->arena, struct goc_group, 1);
        if (group == NULL || stacks->group_of == NULL)
            return CF_NO_MEMORY;
        group->stack = (*from)->stack;
        CF_TRY(CF_PUSH(rt->query->arena, &stacks->groups, group));
        CF_EACH (member, &(*from)->members) {
            CF_TRY(CF_PUSH(rt->query->arena, &group->members, (*member)->g));
            stacks->group_of[*member - list->items] = group;
        }
    }
    return CF_OK;
}

const struct goc_stacks *goc_stacks(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_stacks), translate_groups };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}
