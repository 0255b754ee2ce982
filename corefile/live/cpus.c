#include "corefile/live/cpus.h"

#include "corefile/live/cgroup.h"
#include "corefile/live/procfs.h"

#include <sched.h>
#include <unistd.h>

static size_t cpus_in_mask(void)
{
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0)
        return (size_t)CPU_COUNT(&mask);
    long online = sysconf(_SC_NPROCESSORS_ONLN); /* more CPUs than a cpu_set_t holds */
    return online > 0 ? (size_t)online : 1;
}

/* Of the group whose directory is the first `length` bytes of that of `cgroup`, rounded up. No quota is "max" or -1. */
static size_t quota_in_cpus(struct cf_arena *arena, const struct cf_cgroup *cgroup, int length)
{
    const char *directory = cgroup->directory;
    const char *file = cgroup->is_v1 ? "cpu.cfs_quota_us" : "cpu.max";
    struct cf_bytes text = cf_read_pseudo_file(arena, "%.*s/%s", length, directory, file);
    long long quota = text.data != NULL ? strtoll((const char *)text.data, NULL, 10) : 0;
    if (quota <= 0)
        return SIZE_MAX;
    if (cgroup->is_v1)
        text = cf_read_pseudo_file(arena, "%.*s/cpu.cfs_period_us", length, directory);
    uint64_t period = cf_labelled_number(text, "", 10);
    return period > 0 ? (size_t)(((uint64_t)quota - 1) / period + 1) : SIZE_MAX;
}

size_t cf_usable_cpus(void)
{
    size_t cpus = cpus_in_mask();
    if (cpus == 1)
        return cpus;
    struct cf_arena arena = { 0 };
    struct cf_cgroup cgroup = cf_find_cgroup(&arena, getpid(), "cpu");
    for (size_t end = 0; cf_next_cgroup_level(&cgroup, &end);) {
        size_t quota = quota_in_cpus(&arena, &cgroup, (int)end);
        cpus = CF_MIN(cpus, quota);
    }
    cf_arena_fini(&arena);
    return cpus;
}
