#include "analyzer/triage/triage.h"

static int compare_builds(const struct goc_crash_record *a, const struct goc_crash_record *b)
{
    int order = goc_compare_optional(a->program, b->program);
    order = order != 0 ? order : goc_compare_optional(a->module_version, b->module_version);
    order = order != 0 ? order : goc_compare_optional(a->vcs_revision, b->vcs_revision);
    return order != 0 ? order : goc_compare_optional(a->go_version, b->go_version);
}

static int compare_versions(const void *left, const void *right)
{
    const struct goc_version *a = left;
    const struct goc_version *b = right;
    return a->count != b->count ? CF_ORDER(b->count, a->count) : compare_builds(a->example, b->example);
}

static int compare_buckets(const void *left, const void *right)
{
    const struct goc_bucket *a = left;
    const struct goc_bucket *b = right;
    int order = CF_ORDER(b->records.len, a->records.len);
    return order != 0 ? order : goc_compare_optional(b->example->signature, a->example->signature);
}

/* Records lie in one array, so their addresses keep the order of the inputs. */
static int compare_signatures(const void *left, const void *right)
{
    const struct goc_crash_record *a = *(const struct goc_crash_record *const *)left;
    const struct goc_crash_record *b = *(const struct goc_crash_record *const *)right;
    int order = goc_compare_optional(a->signature, b->signature);
    return order != 0 ? order : CF_ORDER(a, b);
}

/* The choice does not depend on the order of the inputs. */
static bool is_better_example(const struct goc_crash_record *record, const struct goc_crash_record *example)
{
    if (example == NULL || record->truncated != example->truncated)
        return example == NULL || example->truncated;
    int order = goc_compare_optional(record->time, example->time);
    return order != 0 ? order > 0 : strcmp(record->core, example->core) < 0;
}

static enum cf_status add_to_bucket(struct cf_arena *arena, struct goc_bucket *bucket,
                                    const struct goc_crash_record *record)
{
    CF_TRY(CF_PUSH(arena, &bucket->records, record));
    if (is_better_example(record, bucket->example))
        bucket->example = record;
    if (record->time != NULL && (bucket->first_time == NULL || strcmp(record->time, bucket->first_time) < 0))
        bucket->first_time = record->time;
    if (goc_compare_optional(record->time, bucket->last_time) > 0)
        bucket->last_time = record->time;
    return CF_PUSH(arena, &bucket->versions, (struct goc_version){ record, 1 });
}

/* Each record came with a version of its own. */
static void merge_versions(struct goc_bucket *bucket)
{
    struct goc_version *versions = bucket->versions.items;
    size_t count = 0;
    CF_SORT(&bucket->versions, compare_versions);
    for (size_t i = 0; i < bucket->versions.len; i++) {
        if (count > 0 && compare_builds(versions[count - 1].example, versions[i].example) == 0)
            versions[count - 1].count++;
        else
            versions[count++] = versions[i];
    }
    bucket->versions.len = count;
    CF_SORT(&bucket->versions, compare_versions);
}

enum cf_status goc_triage_fill_buckets(struct goc_triage *triage)
{
    CF_VEC(const struct goc_crash_record *) sorted = { 0 };
    CF_EACH (record, &triage->records.all)
        if (record->error == NULL)
            CF_TRY(CF_PUSH(&triage->arena, &sorted, record));
    CF_SORT(&sorted, compare_signatures);
    for (size_t i = 0; i < sorted.len; i++) {
        if (i == 0 || goc_compare_optional(sorted.items[i]->signature, sorted.items[i - 1]->signature) != 0)
            CF_TRY(CF_PUSH(&triage->arena, &triage->buckets, (struct goc_bucket){ 0 }));
        CF_TRY(add_to_bucket(&triage->arena, &triage->buckets.items[triage->buckets.len - 1], sorted.items[i]));
    }
    CF_EACH (bucket, &triage->buckets)
        merge_versions(bucket);
    CF_SORT(&triage->buckets, compare_buckets);
    return CF_OK;
}
