/* The profiles that the runtime samples as it runs: allocations, blocking and lock contention. */
#include "analyzer/export/profiles.h"
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "corefile/base/walk.h"

#include <math.h>

enum {
    MAX_BUCKETS = 1 << 24
};

static const double nanoseconds_per_second = 1e9;

/* A bucket is a header, then its stack, then its counts. */
struct bucket_walk {
    struct goc_runtime *rt;
    const char *record_type;
    cf_addr next;
    struct cf_walk walk;

    struct goc_value record;
    int64_t size; /* of each object */
    struct goc_recorded_pcs stack;
};

static enum cf_status begin_buckets(struct goc_runtime *rt, const char *list, const char *record_type,
                                    struct cf_error *error, struct bucket_walk *out)
{
    *out = (struct bucket_walk){ rt, record_type, .walk = cf_walk_begin(MAX_BUCKETS) };
    enum cf_status status = goc_read_uint(goc_global(rt, list), &out->next);
    if (status == CF_OK)
        return CF_OK;
    return cf_fail(error, status, "the runtime's samples (%s) cannot be read: %s", list, cf_status_text(status));
}

static enum cf_status read_bucket(struct bucket_walk *buckets)
{
    struct goc_value bucket = goc_struct_at(buckets->rt, "runtime.bucket", buckets->next);
    uint64_t depth;
    CF_TRY(cf_walk_step(&buckets->walk, buckets->next));
    CF_TRY(goc_read_uint(goc_field(bucket, "nstk"), &depth));
    CF_TRY(goc_read_int(goc_field(bucket, "size"), &buckets->size));
    cf_addr stack = bucket.addr + bucket.type->size;
    CF_TRY(goc_recorded_pcs_read(buckets->rt->mem, stack, depth, &buckets->stack));
    buckets->record = goc_struct_at(buckets->rt, buckets->record_type, stack + depth * buckets->rt->arch->word_size);
    CF_TRY(buckets->record.status);
    return goc_read_uint(goc_field(bucket, "allnext"), &buckets->next);
}

static bool next_bucket(struct bucket_walk *buckets)
{
    if (buckets->next == 0 || goc_spend(buckets->rt->query, 1) != CF_OK)
        return false;
    enum cf_status status = read_bucket(buckets);
    if (status != CF_OK)
        cf_damage_note(buckets->rt->query->damage, status, buckets->next, "the list of profile samples");
    return status == CF_OK;
}

/* Damaged counts can be anything, and converting such a double is undefined. */
static int64_t whole(double value)
{
    return fabs(value) < 0x1p63 ? (int64_t)value : 0;
}

struct allocations {
    uint64_t made;
    uint64_t freed;
};

static enum cf_status add_cycle(struct goc_value cycle, struct allocations *sum)
{
    struct allocations counts;
    CF_TRY(goc_read_uint(goc_field(cycle, "allocs"), &counts.made));
    CF_TRY(goc_read_uint(goc_field(cycle, "frees"), &counts.freed));
    sum->made += counts.made;
    sum->freed += counts.freed;
    return CF_OK;
}

/* The runtime publishes counts only after a collection, when the frees that go with them are known. */
static enum cf_status count_allocations(struct goc_value record, bool unpublished, struct allocations *sum)
{
    *sum = (struct allocations){ 0 };
    CF_TRY(add_cycle(goc_field(record, "active"), sum));
    if (!unpublished)
        return CF_OK;
    uint64_t cycles;
    struct goc_value future = goc_field(record, "future");
    CF_TRY(goc_read_length(future, &cycles));
    for (uint64_t i = 0; i < cycles; i++)
        CF_TRY(add_cycle(goc_index(future, i), sum));
    return CF_OK;
}

static bool any_published(struct bucket_walk buckets)
{
    struct allocations sum;
    while (next_bucket(&buckets))
        if (count_allocations(buckets.record, false, &sum) == CF_OK && sum.made != 0)
            return true;
    return false;
}

/* An object of `size` bytes is sampled with probability 1 - e^(-size/rate). */
static void estimate(uint64_t samples, int64_t size, int64_t rate, int64_t *objects_and_bytes)
{
    double scale = rate > 1 && size > 0 ? 1 / (1 - exp(-(double)size / (double)rate)) : 1;
    objects_and_bytes[0] = whole((double)samples * scale);
    objects_and_bytes[1] = whole((double)samples * (double)size * scale);
}

/* The allocator's own frames are cut off, unless there is nothing else. */
static size_t first_outside_runtime(struct goc_runtime *rt, const struct goc_recorded_pcs *stack)
{
    for (size_t i = 0; i < stack->len; i++) {
        const struct goc_site *site = goc_site_at(rt->program, stack->pcs[i]);
        const char *name = site != NULL && site->locations[0].symbol != NULL ? site->locations[0].symbol : "";
        if (!cf_has_prefix(name, "runtime.") &&
            !(rt->release.profiles_hide_internals && cf_has_prefix(name, "internal/runtime/")))
            return i;
    }
    return 0;
}

enum cf_status goc_build_allocs_profile(struct goc_target *target, const struct goc_profile_options *options,
                                        struct cf_error *error, struct goc_profile **out)
{
    struct goc_runtime *rt = target->rt;
    struct goc_profile_kind kind = {
        .types = { { "alloc_objects", "count" },
                   { "alloc_space", "bytes" },
                   { "inuse_objects", "count" },
                   { "inuse_space", "bytes" } },
        .default_type = "alloc_space",
        .period_type = { "space", "bytes" },
    };
    struct bucket_walk buckets;
    CF_TRY(begin_buckets(rt, "runtime.mbuckets", "runtime.memRecord", error, &buckets));
    if (goc_read_int(goc_global(rt, "runtime.MemProfileRate"), &kind.period) != CF_OK)
        cf_damage_missing(rt->query->damage, "the sampling rate cannot be read, so samples are not scaled");
    else if (kind.period == 0)
        cf_damage_remark(rt->query->damage,
                         "allocation sampling was off (runtime.MemProfileRate is 0, as in any program that never "
                         "reads a heap profile); --to pprof-heap needs no sampling");
    CF_TRY(goc_profile_open(target, &kind, out));

    bool unpublished = options->all || !any_published(buckets);
    while (next_bucket(&buckets)) {
        struct allocations sampled;
        enum cf_status status = count_allocations(buckets.record, unpublished, &sampled);
        if (status != CF_OK)
            CF_TRY(cf_damage_note(rt->query->damage, status, buckets.record.addr, "a profile sample"));
        if (status != CF_OK || sampled.made == 0)
            continue;
        int64_t values[GOC_MAX_SAMPLE_TYPES];
        estimate(sampled.made, buckets.size, kind.period, &values[0]);
        estimate(sampled.made - CF_MIN(sampled.freed, sampled.made), buckets.size, kind.period, &values[2]);
        struct goc_callers callers;
        size_t first = first_outside_runtime(rt, &buckets.stack);
        goc_callers_of_calls(rt, buckets.stack.pcs + first, buckets.stack.len - first, &callers);
        goc_profile_sample_callers(*out, &callers, values);
        goc_profile_label(*out, (struct goc_sample_label){ "bytes", .number = buckets.size });
    }
    return CF_OK;
}

/* Delays are kept in ticks of the CPU's counter. Gives 0 if nothing tells how fast that runs. */
static double ticks_per_nanosecond(struct goc_runtime *rt)
{
    struct goc_value ticks = goc_global(rt, "runtime.ticks");
    uint64_t measured = 0;
    uint64_t start_ticks = 0;
    uint64_t start_time = 0;
    enum cf_status status = goc_read_uint(goc_field(ticks, "val"), &measured);
    if (status == CF_OK && measured != 0)
        return (double)measured / nanoseconds_per_second;

    if (status == CF_OK && (status = goc_read_optional(ticks, "startTicks", &start_ticks)) == CF_OK)
        status = goc_read_optional(ticks, "startTime", &start_time);
    if (status != CF_OK && status != CF_NOT_FOUND)
        cf_damage_note(rt->query->damage, status, ticks.addr, "the rate of the CPU's clock");
    double rate = start_time != 0 ? (double)start_ticks / (double)start_time : 0;
    const double slowest = 0.001;
    const double fastest = 6;
    if (rate < slowest || rate > fastest) {
        cf_damage_remark(rt->query->damage,
                         "the program had not measured its CPU's clock, so delays are in ticks, not time");
        return 0;
    }
    cf_damage_remark(rt->query->damage,
                     "the program had not measured its CPU's clock, so delays assume %.3f GHz, its ticks since boot "
                     "over the time since boot; their proportions are exact",
                     rate);
    return rate;
}

struct contention {
    const char *list;
    const char *rate;
    const char *switch_name;
    bool is_mutex;
};

static enum cf_status build_contention(struct goc_target *target, const struct contention *source,
                                       struct cf_error *error, struct goc_profile **out)
{
    struct goc_runtime *rt = target->rt;
    struct bucket_walk buckets;
    CF_TRY(begin_buckets(rt, source->list, "runtime.blockRecord", error, &buckets));
    uint64_t rate = 0;
    enum cf_status rate_status = goc_read_uint(goc_global(rt, source->rate), &rate);
    if (rate_status != CF_OK && rate_status != CF_NOT_FOUND)
        CF_TRY(cf_damage_note(rt->query->damage, rate_status, 0, "the sampling rate"));
    else if (rate == 0 && buckets.next == 0)
        cf_damage_remark(rt->query->damage,
                         "sampling was off, so the profile is empty; the program turns it on with runtime.%s",
                         source->switch_name);
    double tick_rate = buckets.next != 0 ? ticks_per_nanosecond(rt) : 1;
    struct goc_profile_kind kind = { { { "contentions", "count" },
                                       { "delay", tick_rate != 0 ? "nanoseconds" : "ticks" } },
                                     .period_type = { "contentions", "count" },
                                     .period = 1 };
    CF_TRY(goc_profile_open(target, &kind, out));

    double scale = source->is_mutex && !rt->release.scaled_mutex_records && rate != 0 ? (double)rate : 1;
    while (next_bucket(&buckets)) {
        struct goc_value count_field = goc_field(buckets.record, "count");
        uint64_t count_bits;
        int64_t ticks;
        enum cf_status status = count_field.status;
        if (status == CF_OK &&
            (status = cf_mem_uint(rt->mem, count_field.addr, sizeof count_bits, &count_bits)) == CF_OK)
            status = goc_read_int(goc_field(buckets.record, "cycles"), &ticks);
        if (status != CF_OK)
            return cf_damage_note(rt->query->damage, status, buckets.record.addr, "the list of profile samples");
        double count;
        memcpy(&count, &count_bits, sizeof count);
        int64_t values[] = { whole(fmax(trunc(count), 1) * scale),
                             whole((double)ticks / (tick_rate != 0 ? tick_rate : 1) * scale) };
        struct goc_callers callers;
        goc_callers_of_calls(rt, buckets.stack.pcs, buckets.stack.len, &callers);
        goc_profile_sample_callers(*out, &callers, values);
    }
    return CF_OK;
}

enum cf_status goc_build_block_profile(struct goc_target *target, const struct goc_profile_options *options,
                                       struct cf_error *error, struct goc_profile **out)
{
    (void)options;
    static const struct contention blocking = { "runtime.bbuckets", "runtime.blockprofilerate", "SetBlockProfileRate" };
    return build_contention(target, &blocking, error, out);
}

enum cf_status goc_build_mutex_profile(struct goc_target *target, const struct goc_profile_options *options,
                                       struct cf_error *error, struct goc_profile **out)
{
    (void)options;
    static const struct contention locking = { "runtime.xbuckets", "runtime.mutexprofilerate",
                                               "SetMutexProfileFraction", true };
    return build_contention(target, &locking, error, out);
}
