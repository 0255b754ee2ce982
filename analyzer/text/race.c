#include "analyzer/text/race.h"

#include <strings.h>

enum cf_status goc_race_begin(struct goc_race_reader *reader, uint64_t line, const struct goc_envelope *envelope)
{
    *reader = (struct goc_race_reader){ 0 };
    return goc_builder_begin(&reader->builder, line, envelope);
}

static void end_stack(struct goc_race_reader *reader)
{
    const struct goc_stack *stack = goc_builder_stack(&reader->builder, NULL);
    if (reader->accessing != NULL)
        reader->accessing->stack = stack;
    if (reader->created != NULL && stack->len > 0)
        reader->created->creator = stack->calls;
    reader->accessing = reader->created = NULL;
    reader->function = NULL;
}

/* "Previous write at 0x00c000012118 by goroutine 8:" */
static bool take_access(struct goc_race_reader *reader, const char *at)
{
    static const char *const operations[] = { "read", "write", "atomic read", "atomic write" };
    struct goc_race *race = &reader->builder.dump->race;
    struct goc_race_access access = { .goroutine = 1 };
    cf_addr address;
    goc_take(&at, "Previous ");
    for (size_t i = 0; i < CF_COUNT(operations); i++)
        if (strncasecmp(at, operations[i], strlen(operations[i])) == 0)
            access.operation = operations[i];
    at += access.operation != NULL ? strlen(access.operation) : 0;
    if (access.operation == NULL || !goc_take(&at, " at ") || !goc_take_hex(&at, &address) ||
        reader->access_count == CF_COUNT(race->accesses))
        return false;
    if (goc_take(&at, " by goroutine "))
        goc_take_decimal(&at, &access.goroutine);
    end_stack(reader);
    race->address = reader->access_count == 0 ? address : race->address;
    reader->accessing = &race->accesses[reader->access_count++];
    *reader->accessing = access;
    return true;
}

/* "Goroutine 8 (finished) created at:" */
static bool take_creation(struct goc_race_reader *reader, const char *at)
{
    uint64_t id;
    if (!goc_take(&at, "Goroutine ") || !goc_take_decimal(&at, &id))
        return false;
    end_stack(reader);
    for (size_t i = 0; i < reader->access_count; i++)
        if (reader->builder.dump->race.accesses[i].goroutine == id)
            reader->created = &reader->builder.dump->race.accesses[i];
    return true;
}

bool goc_race_line(struct goc_race_reader *reader, const char *text, size_t length)
{
    struct goc_dump_builder *builder = &reader->builder;
    struct goc_substring function;
    struct goc_substring arguments;
    struct goc_position_line position;
    if (goc_parse_call(text, length, &function, &arguments)) {
        reader->function = goc_builder_string(builder, function);
    } else if (reader->function != NULL && goc_parse_position(text, &position)) {
        function = (struct goc_substring){ reader->function, strlen(reader->function) };
        goc_builder_push(builder, goc_builder_call(builder, function, &position, false), goc_between(text, text));
        reader->function = NULL;
    } else {
        return take_access(reader, text) || take_creation(reader, text);
    }
    return true;
}

enum cf_status goc_race_end(struct goc_race_reader *reader, const struct goc_dump_sink *sink)
{
    struct goc_dump *dump = reader->builder.dump;
    if (dump == NULL)
        return CF_OK;
    end_stack(reader);
    if (reader->access_count == 0) {
        goc_builder_abandon(&reader->builder);
        return CF_OK;
    }
    dump->kind = GOC_DUMP_RACE;
    dump->identity.is_cut = reader->access_count < CF_COUNT(dump->race.accesses);
    if (dump->identity.is_cut)
        cf_damage_missing(&dump->damage, "a race report is cut off at its end; give more of the log");
    CF_TRY(goc_builder_finish(&reader->builder, &dump));
    return sink->take(sink->context, dump);
}
