#include "analyzer/runtime/sched/labels.h"

#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/runtime/data/strings.h"

enum {
    MAX_LABELS = 1024
};

struct collector {
    struct goc_runtime *rt;
    struct goc_labels *labels;
};

static enum cf_status add_label(void *context, cf_addr key, cf_addr value)
{
    struct collector *collector = context;
    struct goc_label label;
    if (collector->labels->all.len == MAX_LABELS)
        return CF_LIMIT;
    CF_TRY(goc_read_string(goc_string_at(collector->rt, key), &label.key));
    CF_TRY(goc_read_string(goc_string_at(collector->rt, value), &label.value));
    return CF_PUSH(collector->rt->query->arena, &collector->labels->all, label);
}

/* The runtime keeps the labels behind an untyped pointer: to a slice of string pairs, or to a map of strings. */
static enum cf_status read_labels(struct collector *collector, cf_addr addr)
{
    struct goc_runtime *rt = collector->rt;
    if (!rt->release.label_list) {
        const struct goc_type *type = goc_type_named(rt->types, "map[string]string");
        cf_addr map;
        CF_TRY(cf_mem_word(rt->mem, addr, &map));
        struct goc_map_visitor visitor = { .entry = add_label, .context = collector };
        return type != NULL ? goc_map_walk(rt, type, map, &visitor) : CF_NOT_FOUND;
    }
    uint64_t string_size = 2 * rt->arch->word_size;
    struct goc_slice pairs;
    CF_TRY(goc_read_slice_at(rt, addr, &pairs));
    for (uint64_t i = 0; i < pairs.len; i++)
        CF_TRY(add_label(collector, pairs.data + 2 * i * string_size, pairs.data + (2 * i + 1) * string_size));
    return CF_OK;
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct goc_label *)a)->key, ((const struct goc_label *)b)->key);
}

const struct goc_labels *goc_labels_of(struct goc_runtime *rt, const struct goc_g *g)
{
    static const struct goc_memo memo = { sizeof(struct cf_map), NULL };
    static const struct goc_labels none = { 0 };
    struct cf_map *by_addr = g->labels != 0 ? goc_memo_get(rt->query, &memo, rt, NULL) : NULL;
    if (by_addr == NULL)
        return &none;
    struct goc_labels *labels = cf_map_get(by_addr, g->labels);
    if (labels != NULL)
        return labels;
    labels = CF_NEW(rt->query->arena, struct goc_labels, 1);
    if (labels == NULL || cf_map_put(rt->query->arena, by_addr, g->labels, labels) != CF_OK)
        return &none;
    enum cf_status status = read_labels(&(struct collector){ rt, labels }, g->labels);
    if (status != CF_OK)
        cf_damage_note(rt->query->damage, status, g->labels, "a goroutine's labels");
    CF_SORT(&labels->all, compare_labels);
    return labels;
}
