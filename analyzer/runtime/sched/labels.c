#include "analyzer/runtime/sched/labels.h"

#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/runtime/data/strings.h"

enum {
    MAX_LABELS = 1024
};

struct collector {
    struct goc_runtime *rt;
    cf_addr addr;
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
static enum cf_status read_labels(struct collector *collector)
{
    struct goc_runtime *rt = collector->rt;
    cf_addr addr = collector->addr;
    if (!rt->release.label_list) {
        const struct goc_type *type = goc_type_named(rt->types, "map[string]string");
        cf_addr map;
        CF_TRY(cf_mem_word(rt->mem, addr, &map));
        struct goc_map_visitor visitor = { .entry = add_label, .context = collector };
        return type != NULL ? goc_map_walk(rt, type, map, &visitor) : CF_NOT_FOUND;
    }
    uint64_t string_size = 2 * rt->arch->word_size;
    const struct goc_type header = { .kind = GOC_KIND_SLICE, .size = 3 * (uint64_t)rt->arch->word_size };
    struct goc_slice pairs;
    CF_TRY(goc_read_slice(goc_value_at(rt, &header, addr), &pairs));
    for (uint64_t i = 0; i < pairs.len; i++)
        CF_TRY(add_label(collector, pairs.data + 2 * i * string_size, pairs.data + (2 * i + 1) * string_size));
    return CF_OK;
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct goc_label *)a)->key, ((const struct goc_label *)b)->key);
}

static enum cf_status collect_labels(void *input, void *result)
{
    struct collector *collector = input;
    collector->labels = result;
    enum cf_status status = read_labels(collector);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(collector->rt->query->damage, status, collector->addr, "a goroutine's labels"));
    CF_SORT(&collector->labels->all, compare_labels);
    return CF_OK;
}

const struct goc_labels *goc_labels_of(struct goc_runtime *rt, const struct goc_g *g)
{
    return goc_labels_at(rt, g->labels);
}

const struct goc_labels *goc_labels_at(struct goc_runtime *rt, cf_addr addr)
{
    static const struct goc_memo memo = { sizeof(struct goc_labels), collect_labels };
    static const struct goc_labels none = { 0 };
    const struct goc_labels *labels =
        addr != 0 ? goc_memo_at(rt->query, &memo, addr, &(struct collector){ rt, addr }, NULL) : NULL;
    return labels != NULL ? labels : &none;
}
