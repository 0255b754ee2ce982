#include "analyzer/text/profile.h"

#include "analyzer/text/limits.h"

#include <inttypes.h>
#include <profile.pb-c.h>

bool goc_parse_profile_header(const char *text, uint64_t *total, enum goc_status *status)
{
    if (!goc_take(&text, "goroutine"))
        return false;
    *status = goc_take(&text, "leak") ? GOC_STATUS_LEAKED : GOC_STATUS_UNKNOWN;
    return goc_take(&text, " profile: total ") && goc_take_decimal(&text, total);
}

static void end_sample(struct goc_profile_reader *reader)
{
    struct goc_dump_builder *builder = &reader->builder;
    struct goc_goroutine goroutine = { .stack = goc_builder_stack(builder, NULL),
                                       .labels = reader->labels,
                                       .status = reader->status };
    if (goroutine.status == GOC_STATUS_UNKNOWN && goc_find_call(goroutine.stack, "runtime.gopark") != NULL)
        goroutine.status = GOC_STATUS_WAITING;
    for (; reader->count > 0 && !builder->dump->goroutines.incomplete && !builder->failed; reader->count--)
        goc_builder_add(builder, goroutine);
    reader->count = 0;
    reader->labels = NULL;
}

/* "0x46c1a1	main.worker+0x21	/src/main.go:12" */
static bool take_frame(struct goc_dump_builder *builder, const char *at)
{
    cf_addr pc;
    uint64_t offset;
    struct goc_position_line position;
    if (!goc_take_hex(&at, &pc))
        return false;
    const char *function = at + strspn(at, " \t");
    const char *end = strstr(function, "+0x");
    if (end == NULL)
        return true;
    at = end + 1;
    if (!goc_take_hex(&at, &offset) || !goc_parse_position(at + strspn(at, " \t"), &position))
        return false;
    /* It prints the address of the call's last byte, and a traceback the one after it. */
    position.pc = pc + 1;
    position.offset = offset + 1;
    goc_builder_push(builder, goc_builder_call(builder, goc_between(function, end), &position, false),
                     goc_between(at, at));
    return true;
}

bool goc_profile_line(struct goc_profile_reader *reader, const char *text)
{
    uint64_t count;
    if (goc_take(&text, "# labels: ")) {
        reader->labels = goc_builder_labels(&reader->builder, text);
        return true;
    }
    if (goc_take(&text, "#")) {
        while (goc_take(&text, "#011") || goc_take(&text, "\t") || goc_take(&text, " "))
            continue;
        return take_frame(&reader->builder, text);
    }
    if (!goc_take_decimal(&text, &count) || !goc_take(&text, " @"))
        return false;
    end_sample(reader);
    reader->count = count;
    return true;
}

enum cf_status goc_profile_end(struct goc_profile_reader *reader, const struct goc_dump_sink *sink)
{
    struct goc_dump *dump = reader->builder.dump;
    if (dump == NULL)
        return CF_OK;
    end_sample(reader);
    dump->kind = GOC_DUMP_GOROUTINES;
    if (reader->builder.goroutines.len < reader->total) {
        dump->identity.is_cut = dump->goroutines.incomplete = true;
        cf_damage_missing(&dump->damage, "the profile is cut off after %zu of its %" PRIu64 " goroutines",
                          reader->builder.goroutines.len, reader->total);
    }
    CF_TRY(goc_builder_finish(&reader->builder, &dump));
    return sink->take(sink->context, dump);
}

struct message {
    const Pprof__Profile *profile;
    struct cf_map locations; /* by id, as is the next */
    struct cf_map functions;
};

static struct goc_substring string_at(const Pprof__Profile *profile, int64_t index)
{
    const char *text = (uint64_t)index < profile->n_string_table ? profile->string_table[index] : "";
    return (struct goc_substring){ text, strlen(text) };
}

static void push_location(struct goc_dump_builder *builder, const struct message *message,
                          const Pprof__Location *location)
{
    for (size_t i = 0; location != NULL && i < location->n_line; i++) {
        const Pprof__Function *function = cf_map_get(&message->functions, location->line[i]->function_id);
        if (function == NULL)
            continue;
        struct goc_position_line position = { string_at(message->profile, function->filename),
                                              (uint64_t)location->line[i]->line & INT32_MAX,
                                              .pc = location->address != 0 ? location->address + 1 : 0 };
        struct goc_substring name = string_at(message->profile, function->name);
        goc_builder_push(builder, goc_builder_call(builder, name, &position, i + 1 < location->n_line),
                         (struct goc_substring){ "" });
    }
}

static const struct goc_labels *labels_of(struct goc_dump_builder *builder, const Pprof__Profile *profile,
                                          const Pprof__Sample *sample)
{
    struct goc_labels *labels = sample->n_label > 0 ? CF_NEW(&builder->dump->arena, struct goc_labels, 1) : NULL;
    for (size_t i = 0; labels != NULL && i < sample->n_label; i++) {
        struct goc_label label = { goc_builder_string(builder, string_at(profile, sample->label[i]->key)),
                                   goc_builder_string(builder, string_at(profile, sample->label[i]->str)) };
        builder->failed |= CF_PUSH(&builder->dump->arena, &labels->all, label) != CF_OK;
    }
    return labels;
}

static void read_samples(struct goc_profile_reader *reader, const Pprof__Profile *profile)
{
    struct goc_dump_builder *builder = &reader->builder;
    struct message message = { profile };
    for (size_t i = 0; i < profile->n_location; i++)
        builder->failed |=
            cf_map_put(&builder->scratch, &message.locations, profile->location[i]->id, profile->location[i]) != CF_OK;
    for (size_t i = 0; i < profile->n_function; i++)
        builder->failed |=
            cf_map_put(&builder->scratch, &message.functions, profile->function[i]->id, profile->function[i]) != CF_OK;
    for (size_t i = 0; i < profile->n_sample; i++) {
        const Pprof__Sample *sample = profile->sample[i];
        for (size_t j = 0; j < sample->n_location_id && builder->status == CF_OK; j++)
            push_location(builder, &message, cf_map_get(&message.locations, sample->location_id[j]));
        reader->count = sample->n_value > 0 && sample->value[0] > 0 ? (uint64_t)sample->value[0] : 0;
        reader->labels = labels_of(builder, profile, sample);
        end_sample(reader);
    }
}

static enum cf_status read_message(const Pprof__Profile *profile, const struct goc_dump_sink *sink)
{
    static const int64_t nanoseconds_per_second = 1000000000;
    if (profile->n_sample_type == 0 || profile->n_string_table == 0)
        return CF_NOT_FOUND;
    const char *kind = string_at(profile, profile->sample_type[0]->type).start;
    if (!cf_has_prefix(kind, "goroutine"))
        return CF_UNSUPPORTED;
    struct goc_profile_reader reader = { .status =
                                             cf_has_suffix(kind, "leak") ? GOC_STATUS_LEAKED : GOC_STATUS_UNKNOWN };
    CF_TRY(goc_builder_begin(&reader.builder, 1, &(struct goc_envelope){ 0 }));
    reader.builder.dump->identity.time = profile->time_nanos / nanoseconds_per_second;
    read_samples(&reader, profile);
    return goc_profile_end(&reader, sink);
}

/* Go starts with the time or a sample type: a tag, and then a byte that no text has there. */
bool goc_may_be_binary_profile(struct cf_bytes start)
{
    return start.size > 2 &&
           ((start.data[0] == 'H' && start.data[1] >= 0x80) || (start.data[0] < 'a' && start.data[1] < '\t'));
}

enum cf_status goc_read_binary_profile(struct cf_bytes bytes, const struct goc_dump_sink *sink)
{
    if (!goc_may_be_binary_profile(bytes))
        return CF_NOT_FOUND;
    if (bytes.size > GOC_MAX_PROFILE_SIZE)
        return CF_LIMIT;
    Pprof__Profile *profile = pprof__profile__unpack(NULL, bytes.size, bytes.data);
    if (profile == NULL)
        return CF_NOT_FOUND;
    enum cf_status status = read_message(profile, sink);
    pprof__profile__free_unpacked(profile, NULL);
    return status;
}
