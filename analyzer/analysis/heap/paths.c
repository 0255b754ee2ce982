#include "analyzer/analysis/heap/paths.h"

#include "analyzer/analysis/heap/lookup.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/slices.h"
#include "analyzer/analysis/heap/tree.h"

#include <errno.h>
#include <inttypes.h>

enum {
    LINKS_AT_EACH_END = 12,
    FROM_ROOT = INT32_MAX,
    SPEND_STEP = 1 << 12,
};

/* An entry in the queue of the breadth-first search, which keeps them all. */
struct reached {
    struct goc_object object;
    uint32_t from; /* an earlier entry, or FROM_ROOT */
    uint32_t via : 31;
    uint32_t stale : 1;
    uint32_t node;
};

/* The objects of the wanted type on one node. */
struct group {
    uint32_t nearest;
    struct goc_heap_object object; /* that one */
    struct goc_tally tally;
};

struct search {
    const struct goc_census *census;
    struct goc_query *query;
    struct cf_arena arena;
    struct goc_tree_builder tree;
    const struct cf_interned *type; /* NULL when an address is wanted */
    struct goc_heap_object wanted;
    bool any_part; /* a pointer to a neighbour in its tiny block will do */
    uint64_t *seen;
    struct cf_map seen_tiny; /* by address: the wanted ones, which share their block's bit with others */
    CF_VEC(struct reached) queue;
    size_t scanned;
    CF_VEC(struct group) groups; /* by node */
};

static struct goc_edge edge_of(const struct search *s, const struct reached *entry)
{
    const struct goc_object_layout *from =
        entry->from == FROM_ROOT ? NULL : goc_layout_of_object(s->census, s->queue.items[entry->from].object);
    return (struct goc_edge){ from, entry->via, entry->stale };
}

static enum cf_status count_found(struct search *s, uint32_t node, struct goc_heap_object object)
{
    while (s->groups.len <= node)
        CF_TRY(CF_PUSH(&s->arena, &s->groups, (struct group){ 0 }));
    struct group *group = &s->groups.items[node];
    if (group->tally.objects == 0)
        *group = (struct group){ (uint32_t)s->queue.len, object };
    goc_tally_add(&group->tally, 1, object.size);
    return CF_OK;
}

/* `addr` is where the pointer leads. */
static enum cf_status arrive(struct search *s, struct reached entry, cf_addr addr)
{
    const struct goc_census *census = s->census;
    uint32_t id = goc_object_id(&census->objects, entry.object);
    bool tiny = census->tiny_bytes[entry.object.span] != NULL;
    struct goc_heap_object object;
    if ((!tiny && goc_bit(s->seen, id)) || !goc_is_live(census, id) || !goc_heap_object_at(census, addr, &object))
        return CF_OK;
    goc_set_bit(s->seen, id);
    if (object.layout == NULL)
        object.layout = goc_layout_of_object(census, entry.object);
    bool wanted = s->type != NULL ? object.layout->name == s->type
                  : s->any_part   ? id == goc_object_id(&census->objects, s->wanted.slot)
                                  : object.addr == s->wanted.addr;
    if (tiny && (!wanted || cf_map_get(&s->seen_tiny, object.addr) != NULL))
        return CF_OK;
    if (tiny)
        CF_TRY(cf_map_put(&s->arena, &s->seen_tiny, object.addr, s));
    if (s->type != NULL)
        CF_TRY(goc_tree_child(&s->tree, entry.node, edge_of(s, &entry), object.layout, &entry.node));
    if (wanted && (s->type != NULL || s->groups.len == 0))
        CF_TRY(count_found(s, s->type != NULL ? entry.node : 0, object));
    return CF_PUSH(&s->arena, &s->queue, entry);
}

/* The part of an array that the slice by which it was reached has within its length. */
static struct goc_window window_of(const struct search *s, const struct reached *entry)
{
    struct goc_window window = GOC_WHOLE_WINDOW;
    if (goc_layout_of_object(s->census, entry->object)->role != GOC_ELEMENTS)
        return window;
    if (entry->from == FROM_ROOT)
        goc_window_in_root(s->census, &s->census->root_set.refs.items[entry->via], &window);
    else
        goc_window_in_object(s->census, s->queue.items[entry->from].object, entry->via, entry->object, &window);
    return window;
}

static enum cf_status spread(struct search *s)
{
    const struct goc_objects *objects = &s->census->objects;
    for (; s->scanned < s->queue.len && (s->type != NULL || s->groups.len == 0); s->scanned++) {
        if (s->scanned % SPEND_STEP == SPEND_STEP - 1)
            CF_TRY(goc_spend(s->query, SPEND_STEP));
        struct reached entry = s->queue.items[s->scanned];
        struct goc_window window = window_of(s, &entry);
        for (struct goc_pointers p = goc_pointers_of(objects, entry.object); goc_next_pointer(&p);) {
            bool stale = goc_is_outside(window, (uint64_t)p.word * objects->word_size);
            CF_TRY(arrive(s, (struct reached){ p.target, (uint32_t)s->scanned, p.word, stale, entry.node },
                          goc_heap_word(objects, p.bytes, 0)));
        }
    }
    return CF_OK;
}

/* Roots are searched in rounds, the most telling first: the program's globals, its locals, then the runtime's roots. */
static unsigned round_of(const struct goc_root *root)
{
    return root->kind == GOC_ROOT_RUNTIME || goc_is_in_package(root->name, "runtime") ? 2
                                                                                      : root->kind == GOC_ROOT_FUNCTION;
}

static enum cf_status run_search(struct search *s)
{
    const struct goc_root_set *root_set = &s->census->root_set;
    s->seen = goc_new_bits(&s->arena, s->census->objects.id_count);
    if (s->seen == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_tree_begin(&s->tree, s->census, &s->arena, &s->arena));
    s->tree.parts_first_link = true;
    for (unsigned round = 0; round <= 2; round++) {
        for (uint32_t i = 0; i < root_set->refs.len; i++) {
            const struct goc_root_ref *ref = &root_set->refs.items[i];
            if (round_of(&root_set->all.items[ref->root]) == round)
                CF_TRY(arrive(s, (struct reached){ ref->object, FROM_ROOT, i, false, goc_node_of_root(ref->root) },
                              goc_object_addr(&s->census->objects, ref->object) + ref->inner));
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
    const struct goc_heap_object *object = &group->object;
    struct goc_link *last = &path->links.items[path->links.len - 1];
    *last = (struct goc_link){ last->step, object->layout->name->bytes, object->addr, object->size };
    if (object->layout->role == GOC_ONE_VALUE)
        path->example = cf_arena_printf(arena, "(*%s)(0x%" PRIx64 ")", object->layout->type->name, object->addr);
    path->recursive = s->type != NULL && s->tree.tree.all.items[s->queue.items[group->nearest].node].recursive;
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
    if (s->groups.len == 0 && s->type == NULL) {
        s->any_part = true;
        s->queue.len = s->scanned = 0;
        CF_TRY(run_search(s));
    }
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

static enum cf_status want_address(struct search *s, const char *wanted, struct cf_error *error,
                                   enum goc_path_outcome *outcome)
{
    char *end;
    errno = 0;
    cf_addr addr = strtoull(wanted, &end, 16);
    if (errno != 0 || *end != '\0')
        return cf_fail(error, CF_USAGE, "%s is not an address; --path takes one such as 0xc000010000, or a type's name",
                       wanted);
    if (!goc_heap_object_at(s->census, addr, &s->wanted))
        *outcome = GOC_PATH_NOT_HEAP;
    else if (s->wanted.liveness != GOC_LIVE)
        *outcome = s->wanted.liveness == GOC_FREED ? GOC_PATH_FREE : GOC_PATH_GARBAGE;
    return CF_OK;
}

enum cf_status goc_find_paths(struct goc_query *query, const struct goc_census *census, const char *wanted, size_t most,
                              struct cf_error *error, struct goc_paths *out)
{
    struct search s = { .census = census, .query = query };
    *out = (struct goc_paths){ GOC_PATH_FOUND };
    if (cf_has_prefix(wanted, "0x")) {
        CF_TRY(want_address(&s, wanted, error, &out->outcome));
    } else {
        enum cf_status status = goc_heap_type_named(census, wanted, error, &s.type);
        if (status == CF_USAGE)
            return status;
        out->outcome = status == CF_OK ? GOC_PATH_FOUND : GOC_PATH_NO_SUCH_TYPE;
    }
    enum cf_status status = out->outcome == GOC_PATH_FOUND ? find(&s, most, query->arena, out) : CF_OK;
    cf_arena_fini(&s.arena);
    return status;
}
