#include "analyzer/report/heap/suspects.h"

#include "analyzer/report/common/frames.h"

#include <inttypes.h>

static const char *const kind_names[] = {
    [GOC_SUSPECT_OBJECTS] = "objects",       [GOC_SUSPECT_MAP] = "map",
    [GOC_SUSPECT_SLICE] = "slice",           [GOC_SUSPECT_CHANNEL] = "channel",
    [GOC_SUSPECT_GOROUTINES] = "goroutines", [GOC_SUSPECT_TYPE] = "type",
};

static unsigned percent(uint64_t part, uint64_t whole)
{
    unsigned rounded = (unsigned)(100.0 * (double)part / (double)CF_MAX(whole, 1) + 0.5);
    return part < whole ? CF_MIN(rounded, 99) : rounded;
}

static void say_entries(const struct goc_suspect *suspect, struct goc_doc *doc)
{
    struct goc_human count = goc_human_count(suspect->entries);
    if (suspect->kind == GOC_SUSPECT_GOROUTINES)
        goc_say(doc, GOC_PLAIN, " in %s goroutines", count.text);
    else if (suspect->collections > 0)
        goc_say(doc, GOC_PLAIN, " in %s entr%s", count.text, suspect->entries == 1 ? "y" : "ies");
    else if (suspect->type != NULL)
        goc_say(doc, GOC_PLAIN, " in %s object%s", count.text, goc_plural(suspect->entries));
    if (suspect->entry_type != NULL && suspect->kind != GOC_SUSPECT_TYPE) {
        goc_say(doc, GOC_PLAIN, " of ");
        goc_say(doc, GOC_TYPE, "%s", suspect->entry_type);
    }
    if (suspect->collections > 1)
        goc_say(doc, GOC_PLAIN, ", over %s %ss", goc_human_count(suspect->collections).text, kind_names[suspect->kind]);
    goc_end_line(doc);
}

static void present_keys(const struct goc_keys *keys, struct goc_doc *doc)
{
    for (size_t i = 0; i < keys->prefix_count; i++) {
        goc_say(doc, GOC_PLAIN, i == 0 ? "keys begin with " : ", ");
        goc_say(doc, GOC_DATA, "\"%s\"", keys->prefixes[i].text);
        goc_say(doc, GOC_PLAIN, " %u%%", percent(keys->prefixes[i].count, keys->sampled));
    }
    if (keys->example != NULL || keys->range != NULL) {
        goc_say(doc, GOC_PLAIN, keys->range != NULL ? "keys run from " : "keys share no prefix; one is ");
        goc_say(doc, GOC_DATA, keys->range != NULL ? "%s" : "\"%s\"",
                keys->range != NULL ? keys->range : keys->example);
    }
    if (keys->prefix_count > 0 || keys->example != NULL || keys->range != NULL)
        goc_end_line(doc);
}

static void present_holders(const struct goc_root_set *roots, const struct goc_suspect *suspect, struct goc_doc *doc)
{
    for (size_t i = 0; i < suspect->shared_count; i++) {
        goc_say(doc, GOC_PLAIN, i == 0 ? "together with " : ", ");
        goc_say(doc, GOC_TYPE, "%s", suspect->shared_with[i]);
    }
    if (suspect->shared_count > 0)
        goc_line(doc, GOC_PLAIN, ", which reach%s many of the same objects", suspect->shared_count == 1 ? "es" : "");
    const struct goc_root *root = suspect->path.root;
    if (suspect->kind == GOC_SUSPECT_TYPE)
        goc_line(doc, GOC_PLAIN, "they are held in many places, none of them large");
    else if (suspect->kind == GOC_SUSPECT_GOROUTINES)
        goc_line(doc, GOC_PLAIN, "their stacks take %s more", goc_human_size(root->stack_bytes).text);
    else if (root == &roots->all.items[roots->finalizers])
        goc_line(doc, GOC_PLAIN, "held for finalizers that have not run");
    else if (root != NULL && root->goroutines == 1)
        goc_line(doc, GOC_PLAIN, "held by goroutine %" PRIu64, root->last_goroutine->id);
    else if (root != NULL && root->goroutines > 1)
        goc_line(doc, GOC_PLAIN, "%s goroutines are in that function", goc_human_count(root->goroutines).text);
}

static void say_waste(const struct goc_waste *waste, struct goc_doc *doc)
{
    const char *about = waste->estimated && waste->kind != GOC_WASTE_FINALIZERS ? "about " : "";
    const char *plural = goc_plural(waste->count);
    goc_say(doc, GOC_PLAIN, "%s%s ", about, goc_human_count(waste->count).text);
    switch (waste->kind) {
    case GOC_WASTE_PINNED:
        goc_say(doc, GOC_PLAIN, "buffer%s of %s pinned by substrings or subslices that use %s of each", plural,
                goc_human_size((waste->bytes + waste->used) / waste->count).text,
                goc_human_size(waste->used / waste->count).text);
        break;
    case GOC_WASTE_CAPACITY:
        goc_say(doc, GOC_PLAIN, "slice%s with capacity beyond len; %s in use", plural,
                goc_human_size(waste->used).text);
        break;
    case GOC_WASTE_MAP:
        goc_say(doc, GOC_PLAIN, "emptied or oversized map%s with %s entries; a map never shrinks", plural,
                goc_human_count(waste->used).text);
        break;
    case GOC_WASTE_DUPLICATES:
        goc_say(doc, GOC_PLAIN, "duplicate string%s, such as %s copies of ", plural,
                goc_human_count(waste->copies).text);
        goc_say(doc, GOC_DATA, "\"%s\"", waste->example != NULL ? waste->example : "");
        break;
    case GOC_WASTE_CONTEXTS:
        goc_say(doc, GOC_PLAIN, "contexts never cancelled; each stays until its cancel function is called");
        break;
    default:
        goc_say(doc, GOC_PLAIN, "object%s kept only by a finalizer in a cycle, so never collected", plural);
        break;
    }
}

void goc_present_waste(const struct goc_waste *waste, struct goc_doc *doc)
{
    goc_say(doc, GOC_STRONG, "WASTE %s%s", waste->estimated ? "about " : "", goc_human_size(waste->bytes).text);
    goc_say(doc, GOC_PLAIN, " in ");
    goc_say(doc, GOC_TYPE, "%s", waste->path);
    goc_say(doc, GOC_PLAIN, ": ");
    say_waste(waste, doc);
    goc_end_line(doc);
}

void goc_present_suspect(const struct goc_heap_view *view, const struct goc_suspect *suspect, struct goc_doc *doc)
{
    goc_say(doc, GOC_TYPE, " %s", suspect->path.text);
    goc_say(doc, GOC_PLAIN, " retains ");
    goc_say(doc, GOC_STRONG, "%s (%u%%)", goc_human_size(suspect->retained).text,
            percent(suspect->retained, view->census->live.bytes));
    say_entries(suspect, doc);
    if (view->growth != NULL)
        goc_line(doc, GOC_STRONG, "%s and %s entries since the older core", goc_size_change(suspect->growth).text,
                 goc_count_change(suspect->entries_growth).text);
    present_keys(&suspect->keys, doc);
    present_holders(&view->census->root_set, suspect, doc);
    const struct goc_location *site = suspect->allocated_at;
    if (site != NULL) {
        goc_say(doc, GOC_PLAIN, "allocated mostly in ");
        goc_say(doc, GOC_FUNCTION, "%s", site->function);
        goc_line(doc, GOC_LOCATION, " %s:%" PRId32, site->file != NULL ? basename(site->file) : "?", site->line);
    }
}

static void describe_keys(const struct goc_keys *keys, struct goc_sink *out)
{
    goc_put_count(out, "keys_sampled", keys->sampled);
    goc_begin_list(out, "key_prefixes");
    for (size_t i = 0; i < keys->prefix_count; i++) {
        goc_begin_record(out, NULL);
        goc_put_text(out, "prefix", keys->prefixes[i].text);
        goc_put_count(out, "count", keys->prefixes[i].count);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_put_text(out, "key_example", keys->example);
    goc_put_text(out, "key_range", keys->range);
}

static void describe_suspect(const struct goc_heap_view *view, const struct goc_suspect *suspect, struct goc_sink *out)
{
    goc_begin_record(out, NULL);
    goc_put_name(out, "path", suspect->path.text);
    goc_put_count(out, "retained", suspect->retained);
    goc_put_count(out, "entries", suspect->entries);
    goc_put_name(out, "kind", kind_names[suspect->kind]);
    goc_put_name(out, "type", suspect->type);
    goc_put_name(out, "entry_type", suspect->entry_type);
    goc_put_count_if(out, "collections", suspect->collections > 0, suspect->collections);
    goc_put_name(out, "expression", suspect->expression);
    goc_put_names(out, "shared_with", suspect->shared_with, suspect->shared_count);
    describe_keys(&suspect->keys, out);
    goc_describe_call(out, "allocated_at",
                      &(struct goc_call){ suspect->allocated_at,
                                          .pc = suspect->allocated_at != NULL ? suspect->allocated_at->pc : 0 });
    goc_put_int_if(out, "growth", view->growth != NULL, suspect->growth);
    goc_put_int_if(out, "entries_growth", view->growth != NULL, suspect->entries_growth);
    goc_end_record(out);
}

void goc_describe_suspects(const struct goc_heap_view *view, struct goc_sink *out)
{
    static const char *const waste_names[] = { "pinned_buffer",    "spare_capacity",      "emptied_map",
                                               "duplicate_string", "uncancelled_context", "finalizer_cycle" };
    goc_begin_list(out, "suspects");
    CF_EACH (suspect, &view->suspects.all)
        describe_suspect(view, suspect, out);
    goc_end_list(out);
    goc_put_bool(out, "waste_sampled", view->waste.sampled);
    goc_begin_list(out, "waste");
    CF_EACH (waste, &view->waste.all) {
        goc_begin_record(out, NULL);
        goc_put_name(out, "kind", waste_names[waste->kind]);
        goc_put_name(out, "path", waste->path);
        goc_put_count(out, "bytes", waste->bytes);
        goc_put_count(out, "count", waste->count);
        goc_put_bool(out, "estimated", waste->estimated);
        goc_put_text(out, "example", waste->example);
        goc_end_record(out);
    }
    goc_end_list(out);
}
