#include "analyzer/analysis/heap/paths.h"

#include "analyzer/analysis/heap/tree.h"

#include <errno.h>

enum {
    LINKS_AT_EACH_END = 12,
    FROM_ROOT = INT32_MAX,
    SPEND_STEP = 1 << 12,
};

/* An entry in the queue of the breadth-first search, which keeps them all. */
struct reached {
    struct goc_object object;
    uint32_t from; /* an earlier entry, or FROM_ROOT */
    uint32_t via;
    uint32_t node;
};

/* The objects of the wanted type on one node. */
struct group {
    uint32_t nearest;
    struct goc_tally tally;
};

struct search {
    const struct goc_census *census;
    struct goc_query *query;
    struct cf_arena arena;
    struct goc_tree_builder tree;
    const char *type; /* NULL when an address is wanted */
    uint32_t wanted_id;
    uint8_t *seen;
    CF_VEC(struct reached) queue;
    size_t scanned;
    CF_VEC(struct group) groups; /* by node */
};

static struct goc_edge edge_of(const struct search *s, const struct reached *entry)
{
    const struct goc_object_layout *from =
        entry->from == FROM_ROOT ? NULL : goc_layout_of_object(s->census, s->queue.items[entry->from].object);
    return (struct goc_edge){ from, entry->via };
}

static enum cf_status arrive(struct search *s, struct reached entry)
{
    const struct goc_objects *objects = &s->census->objects;
    uint32_t id = goc_object_id(objects, entry.object);
    const struct goc_object_layout *layout = goc_layout_of_object(s->census, entry.object);
    if ((s->seen[id / 8] >> id % 8 & 1) != 0 || layout == NULL)
        return CF_OK;
    s->seen[id / 8] |= (uint8_t)(1U << id % 8);
    if (s->type != NULL)
        CF_TRY(goc_tree_child(&s->tree, entry.node, edge_of(s, &entry), layout, &entry.node));
    if (s->type != NULL ? layout->name->bytes == s->type : id == s->wanted_id) {
        while (s->groups.len <= entry.node)
            CF_TRY(CF_PUSH(&s->arena, &s->groups, (struct group){ 0 }));
        struct group *group = &s->groups.items[entry.node];
        group->nearest = group->tally.objects == 0 ? (uint32_t)s->queue.len : group->nearest;
        goc_tally_add(&group->tally, 1, goc_span_of(objects, entry.object)->object_size);
    }
    return CF_PUSH(&s->arena, &s->queue, entry);
}

static enum cf_status spread(struct search *s)
{
    const struct goc_objects *objects = &s->census->objects;
    for (; s->scanned < s->queue.len && (s->type != NULL || s->groups.len == 0); s->scanned++) {
        if (s->scanned % SPEND_STEP == SPEND_STEP - 1)
            CF_TRY(goc_spend(s->query, SPEND_STEP));
        struct reached entry = s->queue.items[s->scanned];
        if (goc_span_of(objects, entry.object)->bytes == NULL)
            continue;
        uint32_t word = 0;
        do {
            struct goc_pointer_run run = goc_pointer_run(objects, entry.object, word);
            struct goc_object target;
            for (unsigned index; goc_run_next(objects, &run, &index, &target);)
                CF_TRY(arrive(s, (struct reached){ target, (uint32_t)s->scanned, word + index, entry.node }));
            word = run.next;
        } while (word != 0);
    }
    return CF_OK;
}

/* Roots are searched in rounds, the most telling first: the program's globals, its locals, then the runtime's roots. */
static unsigned round_of(const struct goc_root *root)
{
    return root->kind == GOC_ROOT_RUNTIME || cf_has_prefix(root->name, "runtime.") ? 2
                                                                                   : root->kind == GOC_ROOT_FUNCTION;
}

static enum cf_status run_search(struct search *s)
{
    const struct goc_root_set *root_set = &s->census->root_set;
    s->seen = CF_NEW(&s->arena, uint8_t, s->census->objects.id_count / 8 + 1);
    if (s->seen == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_tree_begin(&s->tree, s->census, &s->arena, &s->arena));
    for (unsigned round = 0; round <= 2; round++) {
        for (uint32_t i = 0; i < root_set->refs.len; i++) {
            const struct goc_root_ref *ref = &root_set->refs.items[i];
            if (round_of(&root_set->all.items[ref->root]) == round)
                CF_TRY(arrive(s, (struct reached){ ref->object, FROM_ROOT, i, goc_node_of_root(ref->root) }));
        }
        CF_TRY(spread(s));
    }
    return CF_OK;
}

static enum cf_status make_link(struct search *s, const struct reached *entry, struct cf_arena *arena,
                                struct goc_link *out)
{
    const struct goc_objects *objects = &s->census->objects;
    struct cf_text step = cf_text_begin(arena);
    goc_spell_edge(s->census, edge_of(s, entry), &step);
    *out =
        (struct goc_link){ cf_text_finish(&step), goc_layout_of_object(s->census, entry->object)->name->bytes,
                           goc_object_addr(objects, entry->object), goc_span_of(objects, entry->object)->object_size };
    return out->step != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status make_path(struct search *s, const struct group *group, struct cf_arena *arena,
                                struct goc_path *path)
{
    size_t length = 0;
    for (uint32_t at = group->nearest; at != FROM_ROOT; at = s->queue.items[at].from)
        length++;
    size_t kept = CF_MIN(length, 2 * LINKS_AT_EACH_END);
    *path = (struct goc_path){ .tally = group->tally, .elided = length - kept, .elided_at = LINKS_AT_EACH_END };
    path->links.items = CF_NEW(arena, struct goc_link, kept);
    if (path->links.items == NULL)
        return CF_NO_MEMORY;
    path->links.len = path->links.cap = kept;
    for (uint32_t at = group->nearest; length-- > 0; at = s->queue.items[at].from) {
        const struct reached *entry = &s->queue.items[at];
        if (length < path->elided_at || length >= path->elided_at + path->elided)
            CF_TRY(make_link(s, entry, arena, &path->links.items[--kept]));
        if (length == 0)
            path->root = &s->census->root_set.all.items[s->census->root_set.refs.items[entry->via].root];
    }
    struct cf_text text = cf_text_begin(arena);
    cf_text_printf(&text, "%s", path->root->name);
    for (size_t i = 0; i < path->links.len; i++)
        cf_text_printf(&text, "%s%s", i == path->elided_at && path->elided > 0 ? " … " : "", path->links.items[i].step);
    path->expression = cf_text_finish(&text);
    return path->expression != NULL ? CF_OK : CF_NO_MEMORY;
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    return a->tally.bytes != b->tally.bytes ? CF_ORDER(b->tally.bytes, a->tally.bytes)
                                            : CF_ORDER(a->nearest, b->nearest);
}

static enum cf_status find(struct search *s, size_t most, struct cf_arena *arena, struct goc_paths *out)
{
    CF_TRY(run_search(s));
    CF_SORT(&s->groups, most_bytes_first);
    for (size_t i = 0; i < s->groups.len && s->groups.items[i].tally.objects > 0; i++) {
        struct goc_path path;
        if (i >= most) {
            out->omitted++;
            continue;
        }
        CF_TRY(make_path(s, &s->groups.items[i], arena, &path));
        CF_TRY(CF_PUSH(arena, &out->all, path));
    }
    if (s->groups.len == 0)
        out->outcome = s->type != NULL ? GOC_PATH_NO_SUCH_TYPE : GOC_PATH_GARBAGE;
    return CF_OK;
}

/* "http.Server" also finds "net/http.Server", and "*T" the objects that such pointers lead to. */
static const char *type_named(const struct goc_census *census, const char *name)
{
    const char *near = NULL;
    const char *bare = name + (name[0] == '*');
    CF_EACH (row, &census->types) {
        if (strcmp(row->name, name) == 0)
            return row->name;
        const char *tail = cf_has_suffix(row->name, bare) ? row->name + strlen(row->name) - strlen(bare) : NULL;
        if (near == NULL && tail != NULL &&
            (tail == row->name || (tail[-1] == '/' && strpbrk(row->name, "[* ") == NULL)))
            near = row->name;
    }
    return near;
}

static enum cf_status want_address(struct search *s, const char *wanted, enum goc_path_outcome *outcome)
{
    char *end;
    errno = 0;
    cf_addr addr = strtoull(wanted, &end, 16);
    if (errno != 0 || *end != '\0')
        return CF_USAGE;
    const struct goc_objects *objects = &s->census->objects;
    struct goc_object object;
    if (!goc_slot_at(objects, addr, &object))
        *outcome = GOC_PATH_NOT_HEAP;
    else if (!goc_object_at(objects, addr, &object) && goc_layout_of_object(s->census, object) == NULL)
        *outcome = GOC_PATH_FREE;
    else
        s->wanted_id = goc_object_id(objects, object);
    return CF_OK;
}

enum cf_status goc_find_paths(struct goc_query *query, const struct goc_census *census, const char *wanted, size_t most,
                              struct goc_paths *out)
{
    struct search s = { .census = census, .query = query };
    *out = (struct goc_paths){ GOC_PATH_FOUND };
    if (cf_has_prefix(wanted, "0x")) {
        CF_TRY(want_address(&s, wanted, &out->outcome));
    } else {
        s.type = type_named(census, wanted);
        out->outcome = s.type != NULL ? GOC_PATH_FOUND : GOC_PATH_NO_SUCH_TYPE;
    }
    enum cf_status status = out->outcome == GOC_PATH_FOUND ? find(&s, most, query->arena, out) : CF_OK;
    cf_arena_fini(&s.arena);
    return status;
}
