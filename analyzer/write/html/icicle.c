/* An icicle chart goes into the page as a list of its nodes, which icicle.js draws. */
#include "analyzer/write/html/pictures.h"
#include "analyzer/write/markup.h"
#include "corefile/base/unicode.h"
#include "corefile/base/vec.h"

#include <inttypes.h>

enum {
    MOST_BYTES = 1 << 20,
    LONGEST_LABEL = 160,
};

/* A child is never larger than its parent and comes after it, so any first part of this order is a tree. */
static int largest_first(const void *left, const void *right)
{
    const struct goc_icicle_node *a = *(const struct goc_icicle_node *const *)left;
    const struct goc_icicle_node *b = *(const struct goc_icicle_node *const *)right;
    return a->value != b->value ? CF_ORDER(b->value, a->value) : CF_ORDER(a, b);
}

static void append_node(struct cf_text *out, const struct goc_icicle_node *node, size_t parent)
{
    char label[LONGEST_LABEL];
    snprintf(label, sizeof label, "%s%s%s", node->step, *node->step != '\0' ? " " : "", node->name);
    goc_utf8_trim(label, sizeof label);
    cf_text_printf(out, "%zu %" PRIu64 " %" PRIu64 " %" PRId64 " ", parent, node->value, node->count, node->growth);
    for (char *c = label; *c != '\0'; c++)
        *c = (char)(*c == '\t' || *c == '\n' ? ' ' : *c);
    goc_append_label(out, label);
    goc_append_markup(out, "\n");
}

void goc_append_icicle(struct cf_text *out, const struct goc_icicle *icicle)
{
    const struct goc_icicle_node **order = CF_NEW(out->arena, const struct goc_icicle_node *, icicle->count);
    size_t *place = CF_NEW(out->arena, size_t, icicle->count);
    out->failed |= order == NULL || place == NULL;
    if (order == NULL || place == NULL)
        return;
    for (size_t i = 0; i < icicle->count; i++)
        order[i] = &icicle->nodes[i];
    qsort(order, icicle->count, sizeof *order, largest_first);
    cf_text_printf(out, "<figure class=icicle%s%s hidden><figcaption>", icicle->in_bytes ? " data-bytes" : "",
                   icicle->has_growth ? " data-growth" : "");
    goc_append_label(out, icicle->title);
    goc_append_markup(out, "</figcaption><template>");
    size_t start = out->len;
    for (size_t i = 0; i < icicle->count && order[i]->value > 0 && out->len - start < MOST_BYTES; i++) {
        place[order[i] - icicle->nodes] = i;
        append_node(out, order[i], place[order[i]->parent]);
    }
    goc_append_markup(out, "</template></figure>");
}
