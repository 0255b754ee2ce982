/* The goroutine profile: a count per stack and label set. */
#include "analyzer/export/profiles.h"
#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/sched/labels.h"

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

static enum cf_status add_group(struct goc_runtime *rt, const struct goc_group *group, bool redact,
                                struct cf_arena *arena, struct goc_profile *profile)
{
    static const struct goc_labels none;
    struct cf_map by_labels = { 0 };
    CF_VEC(struct tally *) tallies = { 0 };
    CF_EACH (g, &group->members) {
        const struct goc_labels *labels = redact ? &none : goc_labels_of(rt, *g);
        uint64_t hash = hash_labels(labels);
        struct tally *tally = cf_map_get(&by_labels, hash);
        if (tally == NULL) {
            tally = cf_arena_copy(arena, &(struct tally){ labels }, sizeof *tally);
            CF_TRY(tally != NULL ? cf_map_put(arena, &by_labels, hash, tally) : CF_NO_MEMORY);
            CF_TRY(CF_PUSH(arena, &tallies, tally));
        }
        tally->count++;
    }

    struct goc_callers callers;
    goc_callers_of_goroutine(rt, group->members.items[0], rt->release.profile_depth, &callers);
    CF_EACH (tally, &tallies) {
        goc_profile_sample_callers(profile, &callers, &(*tally)->count);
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
    const struct goc_stacks *stacks = goc_stacks(target->rt);
    CF_TRY(stacks != NULL ? goc_profile_open(target, &kind, out) : CF_NO_MEMORY);
    struct cf_arena arena = { 0 };
    enum cf_status status = CF_OK;
    CF_EACH (group, &stacks->groups)
        if (status == CF_OK && (options->all || !(*group)->members.items[0]->system))
            status = add_group(target->rt, *group, options->redact, &arena, *out);
    cf_arena_fini(&arena);
    return status;
}
