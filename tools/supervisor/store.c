#include "store.h"

#include "corefile/live/cgroup.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <regex.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_PROGRAM_NAME = 64,
    DAY = 24 * 60 * 60,
    RESERVED_SHARE = 20, /* of the disk, for everything else */
    MOST_RESERVED = 1 << 30
};

static const char *const suffixes[] = { ".core", ".core.zst", ".bin", ".json" };
static const char file_pattern[] =
    "^(.+-([0-9]{8}T[0-9]{6}\\.[0-9]{3}Z)-[0-9]+-([0-9a-f]{16}|dump))\\.(core|core\\.zst|bin|json)$";

bool make_store(const struct settings *settings)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", settings->directory);
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST && access(path, F_OK) != 0)
            return false;
    }
    return access(path, W_OK | X_OK) == 0;
}

bool store_is_in_memory(const struct settings *settings)
{
    struct statfs disk;
    return statfs(settings->directory, &disk) == 0 && (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC);
}

uint64_t store_free_space(const struct settings *settings)
{
    struct statfs disk;
    if (statfs(settings->directory, &disk) != 0)
        return 0;
    if (disk.f_blocks == 0) /* it does not tell */
        return settings->max_size;
    uint64_t available = disk.f_bavail * (uint64_t)disk.f_frsize;
    if (store_is_in_memory(settings)) {
        uint64_t spare = cf_memory_limit_of(getpid()).spare;
        available = CF_MIN(available, spare / 2);
    }
    uint64_t reserved = CF_MIN(disk.f_blocks * (uint64_t)disk.f_frsize / RESERVED_SHARE, MOST_RESERVED);
    return available - CF_MIN(available / 2, reserved);
}

static const char *matched(struct store *store, const char *text, regmatch_t match)
{
    return cf_arena_copy(&store->arena, text + match.rm_so, (size_t)(match.rm_eo - match.rm_so));
}

static bool add_file(struct store *store, const regex_t *pattern, const char *file)
{
    regmatch_t parts[5];
    struct stat info;
    if (regexec(pattern, file, CF_COUNT(parts), parts, 0) != 0 ||
        fstatat(store->directory, file, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode))
        return true;
    struct stored found = { matched(store, file, parts[1]), matched(store, file, parts[2]),
                            matched(store, file, parts[3]), info.st_mtime,
                            (uint64_t)info.st_blocks * 512, cf_has_prefix(file + parts[4].rm_so, "core") };
    return found.name != NULL && found.time != NULL && found.tag != NULL &&
           CF_PUSH(&store->arena, &store->captures, found) == CF_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct stored *)a)->name, ((const struct stored *)b)->name);
}

/* Turns a row for each file into one for each capture. */
static void merge_files(struct store *store)
{
    CF_SORT(&store->captures, compare_names);
    struct stored *rows = store->captures.items;
    size_t count = 0;
    for (size_t i = 0; i < store->captures.len; i++) {
        store->size += rows[i].size;
        if (count > 0 && compare_names(&rows[count - 1], &rows[i]) == 0) {
            rows[count - 1].size += rows[i].size;
            rows[count - 1].has_core |= rows[i].has_core;
        } else {
            rows[count++] = rows[i];
        }
    }
    store->captures.len = count;
}

/* The reports of a crash loop must not push out its one core. */
static int compare_worth(const void *a, const void *b)
{
    const struct stored *left = a;
    const struct stored *right = b;
    return left->has_core != right->has_core ? CF_ORDER(left->has_core, right->has_core)
                                             : strcmp(left->time, right->time);
}

static bool list_captures(struct store *store)
{
    regex_t pattern;
    if (regcomp(&pattern, file_pattern, REG_EXTENDED) != 0)
        return false;
    DIR *listing = opendir(store->settings->directory);
    bool listed = listing != NULL;
    for (const struct dirent *entry; listed && (entry = readdir(listing)) != NULL;)
        listed = add_file(store, &pattern, entry->d_name);
    if (listing != NULL)
        closedir(listing);
    regfree(&pattern);
    merge_files(store);
    CF_SORT(&store->captures, compare_worth);
    return listed;
}

bool store_open(struct store *store, const struct settings *settings)
{
    *store = (struct store){ settings, -1 };
    if (!make_store(settings) || (store->directory = open(settings->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return false;
    flock(store->directory, LOCK_EX);
    return list_captures(store);
}

void store_close(struct store *store)
{
    if (store->directory >= 0)
        close(store->directory);
    cf_arena_fini(&store->arena);
}

const char *store_new_path(struct cf_arena *arena, const struct settings *settings, const char *program, int64_t pid,
                           const char *signature)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    char name[MAX_PROGRAM_NAME];
    snprintf(name, sizeof name, "%s", program);
    for (char *c = name; *c != '\0'; c++)
        if (strchr(plain, *c) == NULL || (c == name && strchr(".-", *c) != NULL))
            *c = '_';
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &parts));
    return cf_arena_printf(arena, "%s%s%s-%s.%03ldZ-%" PRId64 "-%s", settings->directory,
                           cf_has_suffix(settings->directory, "/") ? "" : "/", name, seconds, now.tv_nsec / 1000000,
                           pid, signature != NULL ? signature : "dump");
}

const char *store_find_core(const struct store *store, const char *path)
{
    const char *name = cf_base_name(path);
    const char *tag = strrchr(name, '-') + 1;
    CF_EACH (capture, &store->captures) {
        size_t program_length = (size_t)(strstr(capture->name, capture->time) - capture->name);
        if (capture->has_core && strcmp(capture->tag, tag) == 0 && time(NULL) - capture->written < DAY &&
            strncmp(capture->name, name, program_length) == 0 && isdigit((unsigned char)name[program_length]))
            return capture->name;
    }
    return NULL;
}

uint64_t store_capacity(const struct store *store)
{
    return CF_MIN(store->settings->max_size, store_free_space(store->settings) + store->size);
}

bool store_make_room(struct store *store, uint64_t size)
{
    uint64_t capacity = store_capacity(store);
    if (size > capacity)
        return false;
    while (store->captures.len >= store->settings->max_count || store->size > capacity - size) {
        for (size_t i = 0; i < CF_COUNT(suffixes); i++) {
            char file[NAME_MAX + 1];
            snprintf(file, sizeof file, "%s%s", store->captures.items->name, suffixes[i]);
            unlinkat(store->directory, file, 0);
        }
        store->size -= store->captures.items->size;
        store->captures.items++;
        store->captures.len--;
    }
    return true;
}
