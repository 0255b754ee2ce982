#include "analyzer/types/table.h"

#include <limits.h>
#include <stdio.h>

static const char lines[] =
#include "analyzer/types/tables.inc"
    ;
static const char *const lines_end = lines + sizeof lines - 1;

static struct goc_table_entry line_at(const char *start)
{
    return (struct goc_table_entry){ start, strchr(start, '\n') };
}

struct cf_bytes goc_table_text(struct goc_table_entry *entry)
{
    const char *start = entry->at;
    size_t length = strcspn(start, "|\n");
    entry->at = CF_MIN(start + length + 1, entry->end);
    return (struct cf_bytes){ (const uint8_t *)start, length };
}

const char *goc_table_string(struct goc_table_entry *entry, char *buffer, size_t size)
{
    struct cf_bytes text = goc_table_text(entry);
    size_t length = CF_MIN(text.size, size - 1);
    memcpy(buffer, text.data, length);
    buffer[length] = '\0';
    return buffer;
}

int64_t goc_table_number(struct goc_table_entry *entry)
{
    char digits[24];
    return strtoll(goc_table_string(entry, digits, sizeof digits), NULL, 10);
}

/* The first line that does not sort before `key`. */
static const char *lower_bound(const char *key, size_t length)
{
    const char *low = lines;
    const char *high = lines_end;
    while (low < high) {
        const char *middle = low + (high - low) / 2;
        const char *newline = memrchr(low, '\n', middle - low);
        middle = newline != NULL ? newline + 1 : low;
        if (strncmp(middle, key, length) < 0)
            low = line_at(middle).end + 1;
        else
            high = middle;
    }
    return low;
}

static bool set_has(struct cf_bytes set, size_t index)
{
    char *colon;
    size_t skipped = strtoul((const char *)set.data, &colon, 10);
    size_t count = (const char *)set.data + set.size - (colon + 1);
    if (index / 4 < skipped || index / 4 - skipped >= count)
        return false;
    char digit = colon[1 + index / 4 - skipped];
    return ((digit <= '9' ? digit - '0' : digit - 'a' + 10) >> index % 4 & 1) != 0;
}

bool goc_table_find(const struct goc_table *table, const char *section, const char *name, struct goc_table_entry *out)
{
    char key[GOC_TABLE_NAME_SIZE];
    size_t length = snprintf(key, sizeof key, "%s %s|", section, name);
    if (length >= sizeof key || strpbrk(name, "|\n") != NULL)
        return false;
    for (const char *line = lower_bound(key, length); strncmp(line, key, length) == 0;) {
        struct goc_table_entry entry = line_at(line + length);
        struct cf_bytes set = goc_table_text(&entry);
        size_t sharing = 0;
        for (size_t i = 0; i < table->experiment_count; i++)
            sharing += set_has(set, table->experiments[i]);
        if (set_has(set, table->index) ? sharing == table->experiment_count : sharing > 0) {
            *out = entry;
            return true;
        }
        line = entry.end + 1;
    }
    return false;
}

/* Lower is better: the same release first, and of that the nearest patch that is not older. */
static int distance(const struct goc_release *wanted, const struct goc_release *offered)
{
    const int step = 1 << 16;
    int patches = offered->patch - wanted->patch;
    return abs(offered->minor - wanted->minor) * step +
           (offered->minor == wanted->minor && patches >= 0 ? patches : step / 2 - offered->patch);
}

/* Byte order changes neither layouts nor code. */
static bool is_same_family(const char *name, const struct cf_arch *arch)
{
    const struct cf_arch *named = cf_arch_named(name);
    return named != NULL && strcmp(cf_arch_family(named), cf_arch_family(arch)) == 0;
}

/* The directory comes first, and in it a version's plain tables come before those of its experiments. */
static enum cf_status choose_of_system(const struct goc_build_info *build, const char *os, const struct cf_arch *arch,
                                       struct goc_table *out)
{
    static const char directory[] = "@table|";
    struct goc_release wanted;
    CF_TRY(goc_release_of(build, &wanted));
    struct goc_table best = { 0 };
    int least = INT_MAX;
    const char *line = lines;
    for (size_t index = 0; cf_has_prefix(line, directory); index++) {
        char version[32];
        char word[32];
        struct goc_table_entry entry = line_at(line + strlen(directory));
        line = entry.end + 1;
        struct goc_build_info source = { .go_version = goc_table_string(&entry, version, sizeof version) };
        if (strcmp(goc_table_string(&entry, word, sizeof word), os) != 0 ||
            !is_same_family(goc_table_string(&entry, word, sizeof word), arch))
            continue;
        struct goc_table table = { .index = index };
        CF_TRY(goc_release_of(&source, &table.release));
        int away = distance(&wanted, &table.release);
        if (!goc_table_has_more(&entry) && away < least) {
            least = away;
            best = table;
        } else if (goc_table_has_more(&entry) && away == least && best.experiment_count < GOC_TABLE_EXPERIMENTS &&
                   goc_experiment(build, goc_table_string(&entry, word, sizeof word), false)) {
            best.experiments[best.experiment_count++] = index;
        }
    }
    if (least == INT_MAX)
        return CF_NOT_FOUND;
    best.outdated = goc_release_is_newer(&wanted, &best.release);
    *out = best;
    return CF_OK;
}

enum cf_status goc_table_choose(const struct goc_build_info *build, const char *os, const struct cf_arch *arch,
                                struct goc_table *out)
{
    enum cf_status status = choose_of_system(build, os, arch, out);
    return status == CF_NOT_FOUND ? choose_of_system(build, GOC_TABLE_FALLBACK_OS, arch, out) : status;
}
