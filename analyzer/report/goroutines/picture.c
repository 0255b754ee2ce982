#include "analyzer/report/goroutines/picture.h"

#include "corefile/base/intern.h"
#include "corefile/base/text.h"

enum {
    MOST_LEVELS = 48
};

struct drawing {
    struct cf_arena arena;
    struct cf_intern_table keys; /* a parent and a function, for each node but the first */
    struct cf_text key;
    CF_VEC(struct goc_icicle_node) nodes;
};

static enum cf_status enter(struct drawing *d, const char *name, uint64_t goroutines, uint32_t *node)
{
    d->key.len = 0;
    cf_text_append(&d->key, node, sizeof *node);
    cf_text_append(&d->key, name, strlen(name));
    bool added;
    const struct cf_interned *key =
        d->key.failed ? NULL : cf_intern(&d->arena, &d->keys, d->key.data, d->key.len, &added);
    if (key == NULL)
        return CF_NO_MEMORY;
    if (added)
        CF_TRY(CF_PUSH(&d->arena, &d->nodes, (struct goc_icicle_node){ "", name, *node }));
    *node = (uint32_t)key->index + 1;
    d->nodes.items[*node].value += goroutines;
    return CF_OK;
}

/* The runtime's calls are left out of the program's stacks, and each ends in what its goroutines are doing. */
static enum cf_status add_group(struct drawing *d, const struct goc_stack_group *group)
{
    uint32_t node = 0;
    d->nodes.items[0].value += group->members.len;
    bool all = goc_user_call(group->stack) == NULL;
    if (all)
        CF_TRY(enter(d, "(runtime)", group->members.len, &node));
    for (size_t i = group->stack->len, levels = 0; i-- > 0 && levels < MOST_LEVELS;) {
        const struct goc_call *call = &group->stack->calls[i];
        const char *name = call->location->function;
        if (name == NULL || (call->system && !all) || strcmp(name, "runtime.goexit") == 0)
            continue;
        CF_TRY(enter(d, name, group->members.len, &node));
        levels++;
    }
    const char *state = cf_arena_printf(&d->arena, "[%s]", goc_state_name(group->members.items[0]));
    return state != NULL ? enter(d, state, group->members.len, &node) : CF_NO_MEMORY;
}

static enum cf_status draw(struct drawing *d, const struct goc_selection *selection)
{
    d->key = cf_text_begin(&d->arena);
    CF_TRY(CF_PUSH(&d->arena, &d->nodes, (struct goc_icicle_node){ "", "all goroutines" }));
    CF_EACH (group, &selection->groups)
        CF_TRY(add_group(d, *group));
    return CF_OK;
}

void goc_draw_stacks(const struct goc_selection *selection, struct goc_doc *doc)
{
    struct drawing d = { 0 };
    if (goc_doc_shows_pictures(doc) && selection->count > 1 && draw(&d, selection) == CF_OK)
        goc_icicle_chart(doc, &(struct goc_icicle){ "Goroutine stacks", d.nodes.items, d.nodes.len });
    cf_arena_fini(&d.arena);
}
