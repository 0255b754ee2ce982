/* A process's control groups, of either version, and the limits that they and the machine set on its memory. */
#pragma once

#include "corefile/base/arena.h"

struct cf_cgroup {
    const char *directory; /* NULL if that cannot be found */
    size_t mount_length;   /* the start of `directory` that is the mount point */
    bool is_v1;
};

struct cf_memory_limit {
    uint64_t bytes; /* the tightest */
    uint64_t spare; /* how much more may be used, once the page cache has given way */
    bool is_cgroup; /* else it is the machine's memory */
};

/* `controller` is "memory" or "cpu". */
struct cf_cgroup cf_find_cgroup(struct cf_arena *arena, int pid, const char *controller);

/* Steps `*length`, from 0, over the starts of `directory` that are the outermost group down to this one. */
bool cf_next_cgroup_level(const struct cf_cgroup *cgroup, size_t *length);

struct cf_memory_limit cf_read_memory_limit(const struct cf_cgroup *cgroup);

/* How many of the group's processes the OOM killer has ended; of the machine's where the group keeps no count. */
uint64_t cf_count_oom_kills(const struct cf_cgroup *cgroup);

/* The two in one, for a single look. */
struct cf_memory_limit cf_memory_limit_of(int pid);
