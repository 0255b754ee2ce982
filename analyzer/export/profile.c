#include "analyzer/export/profile.h"

#include "analyzer/export/protobuf.h"
#include "corefile/base/intern.h"
#include "corefile/base/limits.h"

#include <profile.pb-c.h>

struct goc_profile {
    Pprof__Profile message;
    Pprof__ValueType *types[GOC_MAX_SAMPLE_TYPES];
    CF_VEC(Pprof__Sample *) samples;
    CF_VEC(Pprof__Mapping *) mappings;
    CF_VEC(Pprof__Location *) locations;
    CF_VEC(Pprof__Function *) functions;
    CF_VEC(Pprof__Label *) labels; /* of all samples, in order */
    CF_VEC(char *) strings;
    CF_VEC(int64_t) comments;
    struct cf_intern_table string_ids;
    struct cf_intern_table function_ids;
    struct cf_intern_table location_ids;
    bool failed;
    struct cf_arena arena;
};

#define APPEND(profile, vec, value) ((profile)->failed |= CF_PUSH(&(profile)->arena, &(profile)->vec, (value)) != CF_OK)

static void *keep(struct goc_profile *profile, const void *bytes, size_t size)
{
    void *copy = size > 0 ? cf_arena_copy(&profile->arena, bytes, size) : NULL;
    profile->failed |= size > 0 && copy == NULL;
    return copy;
}

/* Gives the id, from 1, and whether the caller has to add the item. */
static bool is_new(struct goc_profile *profile, struct cf_intern_table *table, const void *key, size_t size,
                   uint64_t *id)
{
    bool added;
    const struct cf_interned *entry = cf_intern(&profile->arena, table, key, size, &added);
    profile->failed |= entry == NULL;
    *id = entry != NULL ? entry->index + 1 : 0;
    return entry != NULL && added;
}

static int64_t string_index(struct goc_profile *profile, const char *text)
{
    uint64_t id;
    text = text != NULL ? text : "";
    if (is_new(profile, &profile->string_ids, text, strlen(text), &id))
        APPEND(profile, strings, keep(profile, text, strlen(text) + 1));
    return (int64_t)id - 1;
}

static Pprof__ValueType *value_type(struct goc_profile *profile, struct goc_sample_type type)
{
    Pprof__ValueType message = PPROF__VALUE_TYPE__INIT;
    message.type = string_index(profile, type.name);
    message.unit = string_index(profile, type.unit);
    return keep(profile, &message, sizeof message);
}

/* The file's code, in whole pages as the kernel maps it; all of it if the file is not at hand. */
static void set_extent(Pprof__Mapping *mapping, const struct goc_loaded *loaded)
{
    enum {
        PAGE = 4096
    };
    mapping->memory_start = loaded->start;
    mapping->memory_limit = loaded->end;
    if (loaded->image == NULL)
        return;
    CF_EACH (segment, &loaded->image->segments)
        if (segment->executable) {
            cf_addr start = loaded->bias + segment->address;
            mapping->memory_start = start - start % PAGE;
            mapping->memory_limit = cf_align_up(start + segment->memory_size, PAGE);
            mapping->file_offset = segment->offset - start % PAGE;
            return;
        }
}

static void add_mapping(struct goc_profile *profile, const struct goc_loaded *loaded)
{
    struct cf_build_ids ids = loaded->ids;
    if (!loaded->has_header && loaded->image != NULL)
        ids = loaded->image->ids;
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = profile->mappings.len + 1;
    set_extent(&mapping, loaded);
    mapping.filename = string_index(profile, loaded->path);
    mapping.build_id = string_index(profile, ids.gnu[0] != '\0' ? ids.gnu : ids.go);
    /* All that can be named already is, so pprof need not look for the file. */
    mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames = true;
    APPEND(profile, mappings, keep(profile, &mapping, sizeof mapping));
}

enum cf_status goc_profile_open(const struct goc_target *target, const struct goc_profile_kind *kind,
                                struct goc_profile **out)
{
    struct goc_profile *profile = calloc(1, sizeof *profile);
    if (profile == NULL)
        return CF_NO_MEMORY;

    Pprof__Profile *message = &profile->message;
    pprof__profile__init(message);
    string_index(profile, "");
    message->sample_type = profile->types;
    for (size_t i = 0; i < GOC_MAX_SAMPLE_TYPES && kind->types[i].name != NULL; i++)
        profile->types[message->n_sample_type++] = value_type(profile, kind->types[i]);
    message->default_sample_type = string_index(profile, kind->default_type);
    message->period_type = value_type(profile, kind->period_type);
    message->period = kind->period;
    *out = profile;
    if (target->text != NULL)
        return CF_OK;
    if (__builtin_mul_overflow(target->process->time, 1000000000, &message->time_nanos))
        message->time_nanos = 0;

    /* pprof takes the first mapping for the program. */
    add_mapping(profile, target->loaded.executable);
    CF_EACH (loaded, &target->loaded.all)
        if (*loaded != target->loaded.executable)
            add_mapping(profile, *loaded);
    return CF_OK;
}

void goc_profile_close(struct goc_profile *profile)
{
    if (profile != NULL)
        cf_arena_fini(&profile->arena);
    free(profile);
}

static uint64_t function_id(struct goc_profile *profile, const struct goc_location *call)
{
    const char *name = call->native || call->symbol == NULL ? call->function : call->symbol;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.name = function.system_name = string_index(profile, name != NULL ? name : "?");
    function.filename = string_index(profile, call->file);
    function.start_line = call->start_line;
    const int64_t key[] = { function.name, function.filename };
    if (is_new(profile, &profile->function_ids, key, sizeof key, &function.id))
        APPEND(profile, functions, keep(profile, &function, sizeof function));
    return function.id;
}

static uint64_t mapping_id(const struct goc_profile *profile, cf_addr pc)
{
    CF_EACH (mapping, &profile->mappings)
        if (*mapping != NULL && pc >= (*mapping)->memory_start && pc < (*mapping)->memory_limit)
            return (*mapping)->id;
    return 0;
}

uint64_t goc_profile_location(struct goc_profile *profile, cf_addr pc, const struct goc_location *const *calls,
                              size_t count)
{
    struct {
        cf_addr pc;
        struct {
            uint64_t function;
            int64_t line;
        } lines[CF_MAX_NESTING];
    } key;
    key.pc = pc;
    count = CF_MIN(count, CF_COUNT(key.lines));
    for (size_t i = 0; i < count; i++) {
        key.lines[i].function = function_id(profile, calls[i]);
        key.lines[i].line = calls[i]->line;
    }
    Pprof__Location location = PPROF__LOCATION__INIT;
    if (!is_new(profile, &profile->location_ids, &key, sizeof key.pc + count * sizeof key.lines[0], &location.id))
        return location.id;

    Pprof__Line *lines[CF_MAX_NESTING];
    for (size_t i = 0; i < count; i++) {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = key.lines[i].function;
        line.line = key.lines[i].line;
        lines[i] = keep(profile, &line, sizeof line);
    }
    location.address = pc;
    location.mapping_id = mapping_id(profile, pc);
    location.n_line = count;
    location.line = keep(profile, lines, count * sizeof lines[0]);
    APPEND(profile, locations, keep(profile, &location, sizeof location));
    return location.id;
}

uint64_t goc_profile_named_location(struct goc_profile *profile, const char *name)
{
    const struct goc_location *call = &(struct goc_location){ .function = name };
    return goc_profile_location(profile, 0, &call, 1);
}

void goc_profile_sample(struct goc_profile *profile, const uint64_t *locations, size_t count, const int64_t *values)
{
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_location_id = count;
    sample.location_id = keep(profile, locations, count * sizeof *locations);
    sample.n_value = profile->message.n_sample_type;
    sample.value = keep(profile, values, sample.n_value * sizeof *values);
    APPEND(profile, samples, keep(profile, &sample, sizeof sample));
}

void goc_profile_sample_callers(struct goc_profile *profile, const struct goc_callers *callers, const int64_t *values)
{
    uint64_t ids[GOC_MAX_CALLERS];
    size_t count = 0;
    const struct goc_location *const *calls = callers->calls;
    for (size_t start = 0, end; start < callers->len; start = end) {
        end = start + 1;
        while (end < callers->len && callers->sites[end] == callers->sites[start] && calls[end] > calls[end - 1])
            end++;
        if (calls[start]->symbol == NULL || strcmp(calls[start]->symbol, "runtime.goexit") != 0)
            ids[count++] = goc_profile_location(profile, calls[start]->pc, calls + start, end - start);
    }
    goc_profile_sample(profile, ids, count, values);
}

void goc_profile_label(struct goc_profile *profile, struct goc_sample_label label)
{
    Pprof__Label message = PPROF__LABEL__INIT;
    message.key = string_index(profile, label.key);
    message.str = string_index(profile, label.text);
    message.num = label.number;
    APPEND(profile, labels, keep(profile, &message, sizeof message));
    if (!profile->failed)
        profile->samples.items[profile->samples.len - 1]->n_label++;
}

void goc_profile_comment(struct goc_profile *profile, const char *text)
{
    int64_t index = string_index(profile, text);
    APPEND(profile, comments, index);
}

enum cf_status goc_profile_write(struct goc_profile *profile, bool text, FILE *stream)
{
    if (profile->failed)
        return CF_NO_MEMORY;
    size_t labels = 0;
    CF_EACH (sample, &profile->samples) {
        (*sample)->label = (*sample)->n_label > 0 ? profile->labels.items + labels : NULL;
        labels += (*sample)->n_label;
    }
    Pprof__Profile *message = &profile->message;
    message->sample = profile->samples.items;
    message->n_sample = profile->samples.len;
    message->mapping = profile->mappings.items;
    message->n_mapping = profile->mappings.len;
    message->location = profile->locations.items;
    message->n_location = profile->locations.len;
    message->function = profile->functions.items;
    message->n_function = profile->functions.len;
    message->string_table = profile->strings.items;
    message->n_string_table = profile->strings.len;
    message->comment = profile->comments.items;
    message->n_comment = profile->comments.len;
    if (!text)
        return goc_protobuf_write_gzip(&message->base, stream);
    goc_protobuf_write_text(&message->base, stream);
    return CF_OK;
}
