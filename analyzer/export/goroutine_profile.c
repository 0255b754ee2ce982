/* The goroutine profile: a count per stack and label set. */
#include "analyzer/export/godebug.h"
#include "analyzer/export/profiles.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/text/log.h"

struct tally {
    const struct goc_labels *labels;
    int64_t count;
};

static uint64_t hash_labels(const struct goc_labels *labels)
{
    uint64_t hash = 0;
    CF_EACH (label, &labels->all)
        hash = cf_hash_mix(cf_hash_mix(hash, cf_hash_text(label->key)), cf_hash_text(label->value));
    return hash;
}

/* For a source that has no runtime to unwind again. */
static enum cf_status sample_stack(const struct goc_stack *stack, int64_t count, struct cf_arena *arena,
                                   struct goc_profile *profile)
{
    uint64_t *ids = CF_NEW(arena, uint64_t, stack->len + 1);
    size_t len = 0;
    if (ids == NULL)
        return CF_NO_MEMORY;
    for (const struct goc_call *call = stack->calls; call < stack->calls + stack->len; call++)
        if (!call->location->wrapper &&
            (call->location->symbol == NULL || strcmp(call->location->symbol, "runtime.goexit") != 0))
            ids[len++] = goc_profile_location(profile, call->pc != 0 ? call->pc - 1 : 0, &call->location, 1);
    goc_profile_sample(profile, ids, len, &count);
    return CF_OK;
}

/* `rt` is NULL for a text. */
static enum cf_status add_group(struct goc_runtime *rt, const struct goc_stack_group *group, size_t depth, bool redact,
                                struct cf_arena *arena, struct goc_profile *profile)
{
    static const struct goc_labels none;
    struct cf_map by_labels = { 0 };
    CF_VEC(struct tally *) tallies = { 0 };
    CF_EACH (g, &group->members) {
        const struct goc_labels *labels = redact ? &none : (*g)->labels;
        uint64_t hash = hash_labels(labels);
        struct tally *tally = cf_map_get(&by_labels, hash);
        if (tally == NULL) {
            tally = cf_arena_copy(arena, &(struct tally){ labels }, sizeof *tally);
            CF_TRY(tally != NULL ? cf_map_put(arena, &by_labels, hash, tally) : CF_NO_MEMORY);
            CF_TRY(CF_PUSH(arena, &tallies, tally));
        }
        tally->count++;
    }

    /* The group's stack will not do: the runtime's profile has other rules for wrappers and depth. */
    struct goc_callers callers;
    if (rt != NULL)
        goc_callers_of_goroutine(rt, group->members.items[0]->g, depth, &callers);
    CF_EACH (tally, &tallies) {
        if (rt != NULL)
            goc_profile_sample_callers(profile, &callers, &(*tally)->count);
        else
            CF_TRY(sample_stack(group->stack, (*tally)->count, arena, profile));
        CF_EACH (label, &(*tally)->labels->all)
            goc_profile_label(profile, (struct goc_sample_label){ label->key, label->value });
    }
    return CF_OK;
}

enum cf_status goc_build_goroutine_profile(struct goc_target *target, const struct goc_profile_options *options,
                                           struct cf_error *error, struct goc_profile **out)
{
    (void)error;
    static const struct goc_profile_kind kind = { { { "goroutine", "count" } },
                                                  .period_type = { "goroutine", "count" },
                                                  .period = 1 };
    enum cf_status status = CF_OK;
    const struct goc_goroutine_list *goroutines =
        target->text != NULL ? &target->text->dump->goroutines : goc_all_goroutines(target->rt, &status);
    CF_TRY(goroutines != NULL ? goc_profile_open(target, &kind, out) : status);
    size_t depth = target->rt != NULL ? goc_profile_depth(target) : 0;
    struct cf_arena arena = { 0 };
    CF_EACH (group, &goroutines->groups)
        if (status == CF_OK && (options->all || !(*group)->members.items[0]->system))
            status = add_group(target->rt, *group, depth, options->redact, &arena, *out);
    cf_arena_fini(&arena);
    return status;
}
