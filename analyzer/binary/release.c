#include "analyzer/binary/release.h"

#include <ctype.h>

static int read_number(const char **text)
{
    int value = 0;
    for (int digits = 0; digits < 4 && isdigit((unsigned char)**text); digits++)
        value = value * 10 + *(*text)++ - '0';
    return value;
}

/* Takes "go1.26.3", "go1.21rc2", "devel go1.28-0a1b2c3 ..." and "go1.22.5 (Red Hat 1.22.5-1.el9)". */
static bool read_version(const char *version, struct goc_release *release)
{
    const char *at = version != NULL ? strstr(version, "go1.") : NULL;
    if (at == NULL)
        return false;
    at += strlen("go1.");
    release->minor = read_number(&at);
    if (*at == '.') {
        at++;
        release->patch = read_number(&at);
    }
    return true;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

bool goc_experiment(const struct goc_build_info *build, const char *name, bool by_default)
{
    const char *list = build->experiments;
    CF_EACH (setting, &build->settings) {
        if (list == NULL && strcmp(setting->key, "GOEXPERIMENT") == 0)
            list = setting->value;
    }
    bool on = by_default;
    while (list != NULL && *list != '\0') {
        size_t length = strcspn(list, ", :");
        if (is_word(list, length, name))
            on = true;
        else if (is_word(list, length, "none") || (cf_has_prefix(list, "no") && is_word(list + 2, length - 2, name)))
            on = false;
        list += length + (list[length] != '\0');
    }
    return on;
}

/* A feature that was an experiment from release `first` to `last`, on by default from `standard`, and then fixed. */
static bool feature(const struct goc_build_info *build, int minor, const char *name, int first, int standard, int last)
{
    return minor > last || (minor >= first && goc_experiment(build, name, minor >= standard));
}

static bool passes_registers(const struct goc_build_info *build, int minor)
{
    const char *arch = goc_build_setting(build, "GOARCH");
    if (arch == NULL)
        return true;
    if (strcmp(arch, "riscv64") == 0)
        return feature(build, minor, "regabiargs", 19, 19, 19);
    if (strcmp(arch, "s390x") == 0)
        return feature(build, minor, "regabiargs", 26, 26, 26);
    if (strcmp(arch, "loong64") == 0)
        return feature(build, minor, "regabiargs", 22, 23, 22);
    return strcmp(arch, "386") != 0 && strcmp(arch, "arm") != 0 && !cf_has_prefix(arch, "mips");
}

static int trace_version(const struct goc_build_info *build, int minor)
{
    static const int versions[] = { 26, 25, 23, 22 };
    for (size_t i = 0; feature(build, minor, "exectracer2", 22, 22, 22) && i < CF_COUNT(versions); i++)
        if (minor >= versions[i])
            return versions[i];
    return 0;
}

enum cf_status goc_release_of(const struct goc_build_info *build, struct goc_release *out)
{
    enum {
        STILL_OPTIONAL = 9999
    };
    struct goc_release release = { 0 };
    if (!read_version(build->go_version, &release) || release.minor < GOC_OLDEST_MINOR)
        return CF_UNSUPPORTED;
    int minor = release.minor;
    release.malloc_headers = feature(build, minor, "allocheaders", 22, 22, 22);
    release.swiss_maps = feature(build, minor, "swissmap", 24, 24, 25);
    release.traceback_shows_both_ends = minor >= 21;
    release.traceback_shows_addresses = minor >= 22;
    release.scaled_mutex_records = minor >= 20;
    release.profiles_hide_internals = minor >= 24;
    release.profile_depth = minor >= 23 ? 128 : 32;
    release.settable_profile_depth = minor >= 23;
    release.traceback_labels = minor >= 26;
    release.labels_after_state = minor >= 27;
    release.trace_version = trace_version(build, minor);
    release.green_tea = feature(build, minor, "greenteagc", 25, 26, STILL_OPTIONAL);
    release.closures_named_by_caller = minor <= 20;
    release.generic_methods = minor >= 27;
    release.label_list = minor >= 24;
    release.direct_flag_in_tflag = minor >= 26;
    release.doubled_field_offsets = minor == 18;
    release.prints_short_floats = minor >= 26;
    release.converts_to_arrays = minor >= 20;
    release.prefixes_nil_panic = minor >= 27;
    release.gc_programs = minor <= 23;
    release.register_arguments = passes_registers(build, minor);
    release.adjacent_defer_slots = minor >= 22;
    release.relative_limit_headroom = minor >= 21;
    *out = release;
    return CF_OK;
}

bool goc_release_is_newer(const struct goc_release *release, const struct goc_release *other)
{
    return release->minor > other->minor;
}
