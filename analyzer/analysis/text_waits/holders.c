#include "analyzer/analysis/text_waits/holders.h"

#include "analyzer/analysis/text_waits/arguments.h"

enum {
    MAX_HOLDERS = 100
};

/* The locks that are waited for as one field or variable. */
struct field {
    CF_VEC(struct goc_text_resource *) resources;
    const char *type; /* of the objects for which `offset` holds */
    cf_addr offset;
};

struct matcher {
    struct goc_query *query;
    const struct goc_goroutine_list *list;
    const struct goc_lock_reader *reader;
    struct goc_text_waits *waits;
    struct cf_map by_location; /* goc_call_locks */
    struct cf_map by_address;  /* goc_text_resource */
    struct cf_map fields;      /* by the hash of their name */
};

static enum cf_status locks_of(struct matcher *m, const struct goc_call *call, const struct goc_call_locks **out)
{
    *out = cf_map_get(&m->by_location, (uintptr_t)call->location);
    if (*out != NULL)
        return CF_OK;
    struct goc_call_locks *locks = CF_NEW(m->query->arena, struct goc_call_locks, 1);
    CF_TRY(locks != NULL ? goc_spend(m->query, 1) : CF_NO_MEMORY);
    CF_TRY(call->system ? CF_OK : m->reader->read(m->reader->context, call, locks));
    m->waits->has_evidence |= locks->known && !goc_is_standard_location(call->location);
    *out = locks;
    return cf_map_put(m->query->arena, &m->by_location, (uintptr_t)call->location, locks);
}

/* A waiter has both the lock's address and its object's, which gives the offset of the field. */
static enum cf_status note_waiter(struct matcher *m, struct goc_text_resource *resource, const struct goc_goroutine *g)
{
    struct cf_arena *arena = m->query->arena;
    const struct goc_call *call = goc_user_call(g->stack);
    const struct goc_call_locks *locks = NULL;
    CF_TRY(call != NULL ? locks_of(m, call, &locks) : CF_OK);
    if (locks == NULL || locks->wanted.field == NULL)
        return CF_OK;
    const struct goc_lock_use *use = &locks->wanted;
    struct field *field = cf_map_get(&m->fields, cf_hash_text(use->field));
    if (field == NULL) {
        field = CF_NEW(arena, struct field, 1);
        CF_TRY(field != NULL ? cf_map_put(arena, &m->fields, cf_hash_text(use->field), field) : CF_NO_MEMORY);
    }
    if (field->resources.len == 0 || field->resources.items[field->resources.len - 1] != resource)
        CF_TRY(CF_PUSH(arena, &field->resources, resource));
    resource->use = resource->use != NULL ? resource->use : use;
    cf_addr object = goc_printed_argument(g, (size_t)(call - g->stack->calls), use->argument);
    if (object != 0 && resource->address >= object && use->type != NULL) {
        field->type = use->type;
        field->offset = resource->address - object;
    }
    return CF_OK;
}

static enum cf_status add_holder(struct matcher *m, struct goc_text_resource *resource, struct goc_text_holder holder)
{
    holder.guessed |= holder.use->in_doubt;
    bool is_repeat =
        resource->holders.len > 0 && resource->holders.items[resource->holders.len - 1].goroutine == holder.goroutine;
    return is_repeat || resource->holders.len == MAX_HOLDERS ? CF_OK
                                                             : CF_PUSH(m->query->arena, &resource->holders, holder);
}

static bool are_other_types(const char *a, const char *b)
{
    return a != NULL && b != NULL && strcmp(a, b) != 0;
}

static cf_addr address_of(const struct goc_lock_use *use, const struct field *field, cf_addr object)
{
    if (use->address != 0 || object == 0)
        return use->address;
    if (use->has_offset)
        return object + (cf_addr)use->offset;
    bool has_offset = field != NULL && field->type != NULL && use->type != NULL && strcmp(field->type, use->type) == 0;
    return has_offset ? object + field->offset : 0;
}

/* A use from the binary has no name, but is then the very same one. */
static bool is_taken_again(const struct goc_lock_use *wanted, const struct goc_lock_use *held)
{
    if (wanted->name == NULL || held->name == NULL)
        return wanted->field == held->field;
    return strcmp(wanted->name, held->name) == 0 && strchr(held->name, '[') == NULL;
}

/* Without an address, a field points to a lock only if just one other lock of its name is waited for. */
static enum cf_status match(struct matcher *m, const struct goc_goroutine *g, size_t index,
                            const struct goc_call_locks *locks, const struct goc_lock_use *use)
{
    const struct field *field = cf_map_get(&m->fields, cf_hash_text(use->field));
    struct goc_text_resource *own = m->waits->resource_of[g - m->list->items];
    cf_addr address = address_of(use, field, goc_printed_argument(g, index, use->argument));
    struct goc_text_resource *found = address != 0 ? cf_map_get(&m->by_address, address) : NULL;
    if (own != NULL && is_taken_again(&locks->wanted, use))
        found = own;
    if (found != NULL || field == NULL || (!use->is_global && field->resources.len > 2))
        return found != NULL ? add_holder(m, found, (struct goc_text_holder){ g, use }) : CF_OK;
    size_t count = 0;
    CF_EACH (resource, &field->resources) {
        if (use->is_global)
            CF_TRY(add_holder(m, *resource, (struct goc_text_holder){ g, use }));
        else if (*resource != own && (address == 0 || (*resource)->address == 0) &&
                 !are_other_types((*resource)->use->type, use->type) && count++ == 0)
            found = *resource;
    }
    return count == 1 ? add_holder(m, found, (struct goc_text_holder){ g, use, .guessed = true }) : CF_OK;
}

static enum cf_status match_group(struct matcher *m, const struct goc_stack_group *group)
{
    /* Cond.Wait has unlocked a lock, and the text does not say which. */
    if (goc_find_call(group->stack, "sync.(*Cond).Wait") != NULL)
        return CF_OK;
    for (size_t i = 0; i < group->stack->len; i++) {
        const struct goc_call_locks *locks;
        CF_TRY(locks_of(m, &group->stack->calls[i], &locks));
        CF_TRY(goc_spend(m->query, locks->held.len * group->members.len));
        CF_EACH (use, &locks->held)
            CF_EACH (g, &group->members)
                CF_TRY(match(m, *g, i, locks, use));
    }
    return CF_OK;
}

static void drop_guesses_if_sure(struct goc_text_resource *resource)
{
    size_t kept = 0;
    CF_EACH (holder, &resource->holders)
        if (!holder->guessed)
            resource->holders.items[kept++] = *holder;
    resource->holders.len = kept > 0 ? kept : resource->holders.len;
}

/* A lock has one exclusive holder, so where several seem to be, some have unlocked unseen, as through a helper.
 * That is likeliest of those that are taking it again. */
static void settle_rivals(const struct matcher *m, struct goc_text_resource *resource)
{
    size_t kept = 0;
    bool is_exclusive = false;
    CF_EACH (holder, &resource->holders)
        is_exclusive |= !holder->use->shared;
    if (!is_exclusive || resource->holders.len < 2)
        return;
    CF_EACH (holder, &resource->holders)
        if (m->waits->resource_of[holder->goroutine - m->list->items] != resource)
            resource->holders.items[kept++] = *holder;
    resource->holders.len = kept > 0 ? kept : resource->holders.len;
    CF_EACH (holder, &resource->holders)
        holder->guessed |= resource->holders.len > 1;
}

enum cf_status goc_find_text_holders(struct goc_query *query, const struct goc_goroutine_list *list,
                                     const struct goc_lock_reader *reader, struct goc_text_waits *waits)
{
    struct matcher m = { query, list, reader, waits };
    bool has_locks = false;
    CF_EACH (resource, &waits->resources) {
        if (!(*resource)->is_lock)
            continue;
        has_locks = true;
        CF_TRY(cf_map_put(query->arena, &m.by_address, (*resource)->address, *resource));
        CF_EACH (waiter, &(*resource)->waiters)
            CF_TRY(note_waiter(&m, *resource, waiter->goroutine));
    }
    for (size_t i = 0; has_locks && i < list->groups.len; i++)
        CF_TRY(match_group(&m, list->groups.items[i]));
    CF_EACH (resource, &waits->resources) {
        drop_guesses_if_sure(*resource);
        settle_rivals(&m, *resource);
    }
    return CF_OK;
}
