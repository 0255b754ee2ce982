#include "corefile/live/cgroup.h"

#include "corefile/live/procfs.h"

#include <unistd.h>

static const struct {
    const char *limit;
    const char *usage;
    const char *events;
    const char *cache[2];
} files[] = {
    [false] = { "memory.max", "memory.current", "memory.events", { "inactive_file ", "active_file " } },
    [true] = { "memory.limit_in_bytes",
               "memory.usage_in_bytes",
               "memory.oom_control",
               { "total_inactive_file ", "total_active_file " } },
};

static bool lists(char *names, const char *controller)
{
    for (const char *name; (name = strsep(&names, ",")) != NULL;)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

/* A line is "id:controllers:path". Where both versions are mounted, the first has the controller. */
static const char *read_membership(struct cf_arena *arena, int pid, const char *controller, bool *is_v1)
{
    char *rest = (char *)cf_read_pseudo_file(arena, "/proc/%d/cgroup", pid).data;
    const char *unified = NULL;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line != NULL && *controllers == '\0') {
            unified = line;
        } else if (line != NULL && lists(controllers, controller)) {
            *is_v1 = true;
            return line;
        }
    }
    return unified;
}

/* A line is "id parent device root mount-point options... - type source options". Gives NULL for another mount. */
static const char *mount_point(char *line, const char *controller, bool is_v1, const char **root)
{
    char *type = strstr(line, is_v1 ? " - cgroup " : " - cgroup2 ");
    if (type == NULL || (is_v1 && !lists(strrchr(type, ' ') + 1, controller)))
        return NULL;
    for (int field = 0; field < 4; field++)
        *root = strsep(&line, " ");
    return strsep(&line, " ");
}

struct cf_cgroup cf_find_cgroup(struct cf_arena *arena, int pid, const char *controller)
{
    struct cf_cgroup found = { 0 };
    pid = cf_living_thread(pid); /* version 1 lists a main thread that has ended in the root group */
    const char *path = read_membership(arena, pid, controller, &found.is_v1);
    if (path == NULL)
        return found;
    char *rest = (char *)cf_read_pseudo_file(arena, "/proc/self/mountinfo").data;
    for (char *line; !cf_has_prefix(path, "/..") && (line = strsep(&rest, "\n")) != NULL;) {
        const char *root = "";
        const char *mount = mount_point(line, controller, found.is_v1, &root);
        size_t length = mount == NULL || strcmp(root, "/") == 0 ? 0 : strlen(root);
        if (mount == NULL || strncmp(path, root, length) != 0 || (path[length] != '/' && path[length] != '\0'))
            continue;
        found.directory = cf_arena_printf(arena, "%s%s", mount, path + length);
        found.mount_length = strlen(mount);
        if (found.directory != NULL && access(found.directory, X_OK) == 0)
            return found;
    }
    /* From a sidecar, another container's group shows only in that container's own mounts. */
    found.directory = cf_arena_printf(arena, "/proc/%d/root/sys/fs/cgroup/%s", pid, found.is_v1 ? controller : "");
    found.mount_length = found.directory != NULL ? strlen(found.directory) : 0;
    return found;
}

bool cf_next_cgroup_level(const struct cf_cgroup *cgroup, size_t *length)
{
    const char *directory = cgroup->directory;
    if (directory == NULL || directory[*length] == '\0')
        return false;
    *length = *length == 0 ? cgroup->mount_length : (size_t)(strchrnul(directory + *length + 1, '/') - directory);
    return true;
}

/* Takes in the group whose directory is the first `length` bytes of that of `cgroup`. */
static void tighten(struct cf_arena *arena, const struct cf_cgroup *cgroup, int length, struct cf_memory_limit *limit)
{
    const char *directory = cgroup->directory;
    struct cf_bytes stat = cf_read_pseudo_file(arena, "%.*s/memory.stat", length, directory);
    uint64_t bytes = cf_labelled_number(
        cf_read_pseudo_file(arena, "%.*s/%s", length, directory, files[cgroup->is_v1].limit), "", 10);
    uint64_t inherited = cf_labelled_number(stat, "hierarchical_memory_limit ", 10); /* also from beyond the mount */
    bytes = inherited != 0 ? CF_MIN(bytes, inherited) : bytes;
    if (bytes == 0)
        return;
    uint64_t used = cf_labelled_number(
        cf_read_pseudo_file(arena, "%.*s/%s", length, directory, files[cgroup->is_v1].usage), "", 10);
    for (size_t i = 0; i < CF_COUNT(files->cache); i++)
        used -= CF_MIN(used, cf_labelled_number(stat, files[cgroup->is_v1].cache[i], 10));
    limit->spare = CF_MIN(limit->spare, bytes - CF_MIN(bytes, used));
    limit->is_cgroup |= bytes < limit->bytes;
    limit->bytes = CF_MIN(limit->bytes, bytes);
}

struct cf_memory_limit cf_read_memory_limit(const struct cf_cgroup *cgroup)
{
    struct cf_arena arena = { 0 };
    struct cf_bytes machine = cf_read_pseudo_file(&arena, "/proc/meminfo");
    struct cf_memory_limit limit = { cf_labelled_number(machine, "MemTotal:", 10) << 10,
                                     cf_labelled_number(machine, "MemAvailable:", 10) << 10 };
    for (size_t end = 0; cf_next_cgroup_level(cgroup, &end);)
        tighten(&arena, cgroup, (int)end, &limit);
    cf_arena_fini(&arena);
    return limit;
}

uint64_t cf_count_oom_kills(const struct cf_cgroup *cgroup)
{
    struct cf_arena arena = { 0 };
    struct cf_bytes counts = { 0 };
    if (cgroup->directory != NULL)
        counts = cf_read_pseudo_file(&arena, "%s/%s", cgroup->directory, files[cgroup->is_v1].events);
    if (counts.size == 0)
        counts = cf_read_pseudo_file(&arena, "/proc/vmstat");
    uint64_t count = cf_labelled_number(counts, "oom_kill ", 10);
    cf_arena_fini(&arena);
    return count;
}

struct cf_memory_limit cf_memory_limit_of(int pid)
{
    struct cf_arena arena = { 0 };
    struct cf_cgroup cgroup = cf_find_cgroup(&arena, pid, "memory");
    struct cf_memory_limit limit = cf_read_memory_limit(&cgroup);
    cf_arena_fini(&arena);
    return limit;
}
