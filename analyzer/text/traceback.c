#include "analyzer/text/traceback.h"

#include "analyzer/text/verdict.h"
#include "analyzer/text/wrappers.h"

static const int64_t nanoseconds_per_minute = 60 * (int64_t)1000000000;

void goc_reader_abandon(struct goc_traceback_reader *reader)
{
    if (reader->preamble != NULL)
        goc_preamble_clear(reader->preamble);
    free(reader->preamble);
    goc_builder_abandon(&reader->builder);
    reader->preamble = NULL;
    reader->index_by_id = (struct cf_map){ 0 };
    reader->thread_stack = NULL;
    reader->last_dying = 0;
    reader->block = GOC_BLOCK_NONE;
    reader->in_other_threads = reader->lacks_start = reader->has_garbled_lines = reader->has_addresses = false;
}

static bool has_name(const struct goc_call *call, const char *name)
{
    return call->location->symbol != NULL && strcmp(call->location->symbol, name) == 0;
}

static void end_stack(struct goc_traceback_reader *reader)
{
    struct goc_dump_builder *builder = &reader->builder;
    if (reader->block == GOC_BLOCK_RUNTIME) {
        const struct goc_stack *stack = goc_builder_stack(builder, NULL);
        builder->dump->runtime_stack = builder->dump->runtime_stack != NULL ? builder->dump->runtime_stack : stack;
    } else if (reader->block == GOC_BLOCK_ANCESTOR) {
        reader->printed.ancestors.all.items[reader->printed.ancestors.all.len - 1].stack =
            goc_builder_stack(builder, NULL);
    } else {
        reader->goroutine.stack = goc_builder_stack(builder, &reader->printed.arguments);
    }
}

/* Of the threads that notice one race on a map, the last to print ends the process, and so its core blames that. */
static bool died_of_same_race(const struct goc_traceback_reader *reader)
{
    const char *message = reader->preamble != NULL ? reader->preamble->fatal.data : NULL;
    const struct goc_stack *stack = reader->goroutine.stack;
    return message != NULL && cf_has_prefix(message, "concurrent map ") && !reader->in_other_threads &&
           (goc_find_call(stack, "runtime.throw") != NULL || goc_find_call(stack, "runtime.fatal") != NULL);
}

/* With GOTRACEBACK=crash each thread prints the goroutine that it runs, which the first could not. */
static enum cf_status store_goroutine(struct goc_traceback_reader *reader)
{
    struct goc_dump_builder *builder = &reader->builder;
    uint64_t id = reader->goroutine.id;
    reader->goroutine.printed = cf_arena_copy(&builder->dump->arena, &reader->printed, sizeof reader->printed);
    size_t count = builder->goroutines.len;
    size_t known = (uintptr_t)cf_map_get(&reader->index_by_id, id);
    goc_builder_add(builder, reader->goroutine);
    if (builder->goroutines.len == count || reader->goroutine.printed == NULL)
        return reader->goroutine.printed != NULL ? CF_OK : CF_NO_MEMORY;
    if (known == 0) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        return cf_map_put(&builder->scratch, &reader->index_by_id, id, (const void *)(uintptr_t)(count + 1));
    if (builder->goroutines.items[known - 1].stack->len == 0)
        builder->goroutines.items[known - 1] = builder->goroutines.items[count];
    if (died_of_same_race(reader))
        reader->last_dying = id;
    builder->goroutines.len--;
    return CF_OK;
}

static enum cf_status end_block(struct goc_traceback_reader *reader)
{
    enum goc_block block = reader->block;
    if (block == GOC_BLOCK_NONE)
        return CF_OK;
    end_stack(reader);
    reader->block = GOC_BLOCK_NONE;
    if (block == GOC_BLOCK_RUNTIME)
        return CF_OK;
    if (block == GOC_BLOCK_HEADLESS || reader->goroutine.id != 0)
        return store_goroutine(reader);
    if (reader->builder.goroutines.len == 0 && reader->thread_stack == NULL)
        reader->thread_stack = reader->goroutine.stack;
    return CF_OK;
}

/* Every goroutine ends in a go statement, but for the main one and those of threads that C made. */
static bool is_block_cut(const struct goc_traceback_reader *reader)
{
    const struct goc_dump_builder *builder = &reader->builder;
    if (reader->block == GOC_BLOCK_NONE || reader->block == GOC_BLOCK_HEADLESS)
        return false;
    if (reader->awaiting == GOC_AWAITS_CALL || reader->awaiting == GOC_AWAITS_CREATOR)
        return true;
    if (reader->block != GOC_BLOCK_GOROUTINE || reader->goroutine.id == 0 || reader->has_creator ||
        builder->status != CF_OK || reader->goroutine.locked_to_thread)
        return false;
    if (builder->calls.len == 0)
        return true;
    const struct goc_call *last = builder->calls.items[builder->calls.len - 1];
    const char *name = last->location->symbol != NULL ? last->location->symbol : "";
    return !has_name(last, "main.main") && !has_name(last, "runtime.goexit") && strstr(name, ".init") == NULL;
}

static enum cf_status conclude(struct goc_traceback_reader *reader, struct goc_dump **out)
{
    static const struct goc_preamble none;
    struct goc_dump_builder *builder = &reader->builder;
    if (is_block_cut(reader)) {
        builder->status = reader->has_creator ? CF_OK : CF_TRUNCATED;
        builder->dump->identity.is_cut = builder->dump->goroutines.incomplete = true;
        cf_damage_missing(&builder->dump->damage, "the traceback is cut off at its end; give more of the log");
    }
    if (reader->has_garbled_lines)
        cf_damage_missing(&builder->dump->damage,
                          "lines of the traceback are lost, too long or mixed with others, so some "
                          "frames are missing");
    CF_TRY(end_block(reader));
    if (!reader->has_addresses)
        goc_mark_old_wrappers(builder);
    bool has_first = builder->goroutines.len > 0 && reader->thread_stack == NULL;
    uint64_t first_id = has_first ? builder->goroutines.items[0].id : 0;
    first_id = reader->last_dying != 0 ? reader->last_dying : first_id;
    struct goc_dump_clues clues = { reader->preamble != NULL ? reader->preamble : &none, reader->logged_value, NULL,
                                    reader->thread_stack, reader->lacks_start };
    CF_TRY(goc_builder_finish(builder, out));
    clues.first = has_first ? goc_goroutine_by_id(&(*out)->goroutines, first_id) : NULL;
    return goc_judge_dump(*out, &clues);
}

enum cf_status goc_reader_end(struct goc_traceback_reader *reader)
{
    if (goc_reader_is_idle(reader))
        return CF_OK;
    struct goc_dump *dump = NULL;
    enum cf_status status = conclude(reader, &dump);
    goc_reader_abandon(reader);
    if (status == CF_OK)
        return reader->sink->take(reader->sink->context, dump);
    goc_dump_close(dump);
    return status;
}

enum cf_status goc_reader_begin(struct goc_traceback_reader *reader, struct goc_preamble *preamble)
{
    enum cf_status status = goc_reader_end(reader);
    reader->preamble = preamble;
    reader->foreign_lines = 0;
    CF_TRY(status);
    return goc_builder_begin(&reader->builder, preamble != NULL ? preamble->line : reader->line, reader->envelope);
}

static void begin_block(struct goc_traceback_reader *reader, enum goc_block block)
{
    reader->block = block;
    reader->goroutine = (struct goc_goroutine){ 0 };
    reader->printed = (struct goc_printed){ 0 };
    reader->has_creator = false;
    reader->foreign_lines = 0;
}

static void forget_goroutines(struct goc_traceback_reader *reader)
{
    reader->builder.goroutines.len = 0;
    reader->index_by_id = (struct cf_map){ 0 };
}

bool goc_reader_lacks_stack_of(const struct goc_traceback_reader *reader, uint64_t id)
{
    if (reader->preamble == NULL || reader->foreign_lines > 0)
        return false;
    size_t known = (uintptr_t)cf_map_get(&reader->index_by_id, id);
    if (known != 0)
        return reader->builder.goroutines.items[known - 1].stack->status == CF_UNAVAILABLE;
    return reader->block == GOC_BLOCK_GOROUTINE && reader->goroutine.id == id &&
           reader->builder.status == CF_UNAVAILABLE;
}

/* Call it between two goroutines. */
static bool starts_another_dump(const struct goc_traceback_reader *reader, const struct goc_header_line *header)
{
    const struct goc_dump_builder *builder = &reader->builder;
    if (builder->goroutines.len == 0 || reader->in_other_threads || header->id == 0 ||
        goc_reader_lacks_stack_of(reader, header->id))
        return false;
    if (builder->goroutines.items[0].id == 0 || cf_map_get(&reader->index_by_id, header->id) != NULL)
        return true;
    /* A program that prints stacks stops the others, so only the first of them runs. */
    bool is_dying = reader->preamble != NULL && !reader->preamble->is_served &&
                    !goc_prints_itself(builder->goroutines.items[0].stack);
    return header->status == GOC_STATUS_RUNNING && reader->foreign_lines > 0 && !is_dying;
}

/* Before Go 1.23, a stack within a panic's message looks like the start of the traceback. */
static bool follows_quoted_stack(const struct goc_traceback_reader *reader, const struct goc_header_line *header)
{
    const struct goc_dump_builder *builder = &reader->builder;
    return reader->preamble != NULL && !reader->preamble->is_mid_line && !reader->preamble->is_served &&
           builder->goroutines.len == 1 && goc_prints_itself(builder->goroutines.items[0].stack) &&
           header->status == GOC_STATUS_RUNNING && reader->foreign_lines == 0;
}

enum cf_status goc_reader_goroutine(struct goc_traceback_reader *reader, const struct goc_header_line *header)
{
    struct goc_dump_builder *builder = &reader->builder;
    bool follows_remnant = reader->block == GOC_BLOCK_HEADLESS && reader->lacks_start && reader->foreign_lines == 0;
    reader->has_garbled_lines |= reader->block != GOC_BLOCK_NONE && reader->awaiting == GOC_AWAITS_CALL;
    reader->awaiting = GOC_AWAITS_NOTHING;
    CF_TRY(end_block(reader));
    if (follows_remnant || follows_quoted_stack(reader, header))
        forget_goroutines(reader);
    if (goc_reader_is_idle(reader) || starts_another_dump(reader, header))
        CF_TRY(goc_reader_begin(reader, NULL));
    begin_block(reader, GOC_BLOCK_GOROUTINE);
    reader->has_addresses |= header->has_addresses;
    builder->dump->labels_in_brackets |= header->labels_in_brackets;
    reader->printed.bubble = header->bubble;
    reader->goroutine = (struct goc_goroutine){
        .id = header->id,
        .wait_reason = header->wait_reason.length > 0 ? goc_builder_string(builder, header->wait_reason) : NULL,
        .waited =
            (int64_t)CF_MIN(header->minutes, (uint64_t)(INT64_MAX / nanoseconds_per_minute)) * nanoseconds_per_minute,
        .labels = header->labels != NULL ? goc_builder_labels(builder, header->labels) : NULL,
        .status = header->status,
        .locked_to_thread = header->locked_to_thread,
    };
    return CF_OK;
}

enum cf_status goc_reader_runtime_stack(struct goc_traceback_reader *reader)
{
    CF_TRY(goc_reader_is_idle(reader) ? goc_reader_begin(reader, NULL) : end_block(reader));
    begin_block(reader, GOC_BLOCK_RUNTIME);
    reader->awaiting = GOC_AWAITS_NOTHING;
    return CF_OK;
}

static void await_position(struct goc_traceback_reader *reader, struct goc_substring function,
                           struct goc_substring arguments)
{
    reader->function =
        (struct goc_substring){ memcpy(reader->awaited, function.start, function.length), function.length };
    reader->arguments =
        (struct goc_substring){ memcpy(reader->awaited + function.length, arguments.start, arguments.length),
                                arguments.length };
}

static void take_creator(struct goc_traceback_reader *reader, const char *name, const char *end)
{
    static const char mark[] = " in goroutine ";
    const char *parent = strstr(name, mark);
    await_position(reader, goc_between(name, parent != NULL ? parent : end), goc_between(end, end));
    reader->awaiting = GOC_AWAITS_CREATOR;
    if (parent != NULL && reader->block != GOC_BLOCK_ANCESTOR && !reader->has_creator && goc_take(&parent, mark))
        goc_take_decimal(&parent, &reader->goroutine.parent_id);
}

static void place_creator(struct goc_traceback_reader *reader, const struct goc_position_line *position)
{
    const struct goc_call *creator = goc_builder_call(&reader->builder, reader->function, position, false);
    if (reader->block == GOC_BLOCK_ANCESTOR) {
        reader->printed.ancestors.all.items[reader->printed.ancestors.all.len - 1].creator = creator;
    } else if (!reader->has_creator) {
        reader->goroutine.creator = creator;
    }
    reader->has_creator = true;
}

/* Frames with no header above them. The runtime's have arguments, and those of loggers do not. */
static enum cf_status begin_headless(struct goc_traceback_reader *reader, bool has_arguments)
{
    CF_TRY(goc_reader_begin(reader, NULL));
    begin_block(reader, GOC_BLOCK_HEADLESS);
    reader->lacks_start = has_arguments;
    return CF_OK;
}

static bool is_source_file(struct goc_substring file)
{
    return (file.length > strlen(".go") && memcmp(file.start + file.length - strlen(".go"), ".go", 3) == 0) ||
           (file.length > strlen(".s") && memcmp(file.start + file.length - strlen(".s"), ".s", 2) == 0) ||
           (file.length > 0 && *file.start == '<');
}

static enum cf_status take_position(struct goc_traceback_reader *reader, struct goc_position_line *position)
{
    bool is_call = reader->awaiting == GOC_AWAITS_CALL;
    bool is_creator = reader->awaiting == GOC_AWAITS_CREATOR;
    bool is_open = reader->block != GOC_BLOCK_NONE && !reader->has_creator;
    bool is_inlined = is_call && reader->arguments.length == strlen("...") && *reader->arguments.start == '.';
    /* Loggers end lines with "file.go:12" too. */
    if (!position->native && position->offset == 0 && position->pc == 0 && !is_source_file(position->file))
        return CF_NOT_FOUND;
    if (reader->unterminated && position->offset == 0 && is_call && !is_inlined)
        return CF_NOT_FOUND; /* its line number may have lost digits */
    if (!is_call && !is_creator && !position->native) {
        if (memchr(reader->function.start, ' ', reader->function.length) != NULL ||
            memchr(reader->function.start, '.', reader->function.length) == NULL || position->offset != 0)
            return CF_NOT_FOUND;
        is_open = reader->block == GOC_BLOCK_HEADLESS && reader->foreign_lines <= 1;
    }
    reader->awaiting = GOC_AWAITS_NOTHING;
    if (!is_open && is_call && reader->block != GOC_BLOCK_NONE && reader->foreign_lines == 0) {
        reader->has_garbled_lines = true;
        return CF_OK;
    }
    if (!is_open && !(is_creator && reader->block != GOC_BLOCK_NONE))
        CF_TRY(begin_headless(reader, is_call || is_creator));
    if (is_creator)
        place_creator(reader, position);
    else
        goc_builder_push(&reader->builder,
                         goc_builder_call(&reader->builder, reader->function, position,
                                          is_inlined && position->offset == 0 && position->pc == 0),
                         reader->arguments);
    reader->foreign_lines = 0;
    return CF_OK;
}

static enum cf_status begin_ancestor(struct goc_traceback_reader *reader, uint64_t id)
{
    static const struct goc_call no_call;
    if (reader->block != GOC_BLOCK_GOROUTINE && reader->block != GOC_BLOCK_ANCESTOR)
        return CF_NOT_FOUND;
    end_stack(reader);
    CF_TRY(CF_PUSH(&reader->builder.dump->arena, &reader->printed.ancestors.all,
                   (struct goc_ancestor){ id, .creator = &no_call }));
    if (reader->goroutine.parent_id == 0)
        reader->goroutine.parent_id = id;
    reader->block = GOC_BLOCK_ANCESTOR;
    reader->has_creator = false;
    return CF_OK;
}

/* "rax    0x0" */
static bool is_register(const char *text)
{
    uint64_t value;
    const char *at = text + strcspn(text, " \t");
    bool is_short = at - text <= (ptrdiff_t)strlen("oldmask");
    at += strspn(at, " \t");
    return is_short && goc_take_hex(&at, &value) && (*at == '\0' || goc_is_blank(*at));
}

/* The lines of a traceback that are neither calls nor positions. */
static enum cf_status take_remark(struct goc_traceback_reader *reader, const char *text)
{
    struct goc_dump_builder *builder = &reader->builder;
    const char *at = text;
    uint64_t number;
    if (goc_take(&at, "...additional frames elided")) {
        builder->status = CF_LIMIT;
    } else if (goc_take(&at, "...") && goc_take_decimal(&at, &number) && goc_take(&at, " frames elided")) {
        builder->elided = number & UINT32_MAX;
        builder->elided_at = builder->calls.len;
    } else if (goc_take(&at, "goroutine running on other thread")) {
        builder->status = CF_UNAVAILABLE;
    } else if (goc_take(&at, "[originating from goroutine ") && goc_take_decimal(&at, &number)) {
        return begin_ancestor(reader, number);
    } else if (goc_take(&at, "non-Go function at pc=") && goc_take_hex(&at, &number)) {
        struct goc_substring none = goc_between(at, at);
        struct goc_position_line position = { none, .pc = number, .native = true };
        goc_builder_push(builder, goc_builder_call(builder, none, &position, false), none);
    } else if (strcmp(text, "-----") == 0) {
        reader->in_other_threads = reader->preamble != NULL && reader->preamble->kind == GOC_CRASH_SIGNAL;
    } else if (!is_register(text)) {
        return CF_NOT_FOUND;
    }
    return CF_OK;
}

enum cf_status goc_reader_line(struct goc_traceback_reader *reader, const char *text, size_t length)
{
    struct goc_position_line position;
    struct goc_substring function;
    struct goc_substring arguments;
    const char *at = text;
    if (length >= GOC_MAX_FRAME_LINE) {
        reader->has_garbled_lines |=
            reader->block != GOC_BLOCK_NONE && (goc_parse_call(text, length, &function, &arguments) ||
                                                (goc_parse_position(text, &position) && position.offset != 0));
        return CF_NOT_FOUND;
    }
    if (goc_parse_call(text, length, &function, &arguments)) {
        await_position(reader, function, arguments);
        reader->awaiting = GOC_AWAITS_CALL;
        return CF_OK;
    }
    if (goc_take(&at, "created by ")) {
        take_creator(reader, at, text + length);
        return CF_OK;
    }
    if (reader->awaiting != GOC_AWAITS_NOTHING && goc_parse_position(text, &position))
        return take_position(reader, &position);
    enum cf_status status = reader->block != GOC_BLOCK_NONE ? take_remark(reader, text) : CF_NOT_FOUND;
    if (status != CF_NOT_FOUND || (reader->awaiting > GOC_AWAITS_NAME && reader->block != GOC_BLOCK_NONE))
        return status;
    bool may_be_name = reader->block != GOC_BLOCK_NONE || memchr(text, ' ', length) == NULL;
    reader->awaiting = may_be_name ? GOC_AWAITS_NAME : GOC_AWAITS_NOTHING;
    if (may_be_name)
        await_position(reader, goc_between(text, text + length), goc_between(text, text));
    return CF_NOT_FOUND;
}
