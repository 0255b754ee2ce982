#include "analyzer/text/read.h"

#include "analyzer/text/lines.h"
#include "analyzer/text/log_entry.h"
#include "analyzer/text/parser.h"
#include "corefile/input/formats.h"

/* The output of one process. */
struct source {
    uint64_t key;
    uint64_t last_line;
    struct goc_parser parser;
    struct goc_envelope envelope;
    struct cf_text unfinished; /* the parts of a line that is not whole yet */
    struct cf_arena arena;
};

struct reader {
    struct goc_lines lines;
    struct goc_dump_sink counting_sink;
    const struct goc_dump_sink *sink;
    size_t dump_count;
    struct source *sources[GOC_MAX_LOG_SOURCES];
    size_t source_count;
    struct source *latest;
};

static enum cf_status count_dump(void *context, struct goc_dump *dump)
{
    struct reader *reader = context;
    reader->dump_count++;
    return reader->sink->take(reader->sink->context, dump);
}

static bool is_idle(const struct source *source)
{
    return source->unfinished.len == 0 && goc_parser_is_idle(&source->parser);
}

static void clear_source(struct source *source)
{
    goc_parser_fini(&source->parser);
    cf_arena_fini(&source->arena);
}

static void begin_source(struct reader *reader, struct source *source, uint64_t key)
{
    *source = (struct source){ key, .unfinished = cf_text_begin(&source->arena) };
    source->parser.traceback.sink = &reader->counting_sink;
    source->parser.traceback.envelope = &source->envelope;
}

/* Once there are too many, an idle one makes room, or else the one that has been silent longest. */
static enum cf_status find_source(struct reader *reader, uint64_t key, struct source **out)
{
    struct source *spare = NULL;
    *out = reader->latest;
    if (reader->latest != NULL && reader->latest->key == key)
        return CF_OK;
    for (size_t i = 0; i < reader->source_count; i++) {
        *out = reader->latest = reader->sources[i];
        if (reader->latest->key == key)
            return CF_OK;
    }
    if (reader->source_count < GOC_MAX_LOG_SOURCES) {
        if ((spare = calloc(1, sizeof *spare)) == NULL)
            return CF_NO_MEMORY;
        reader->sources[reader->source_count++] = spare;
    } else {
        spare = reader->sources[0];
        for (size_t i = 1; i < reader->source_count; i++) {
            struct source *source = reader->sources[i];
            if (is_idle(source) != is_idle(spare) ? is_idle(source) : source->last_line < spare->last_line)
                spare = source;
        }
        CF_TRY(goc_parser_end(&spare->parser));
        clear_source(spare);
    }
    begin_source(reader, spare, key);
    *out = reader->latest = spare;
    return CF_OK;
}

static bool are_all_idle(const struct reader *reader)
{
    for (size_t i = 0; i < reader->source_count; i++)
        if (!is_idle(reader->sources[i]))
            return false;
    return true;
}

static enum cf_status parse(struct reader *reader, struct source *source, char *line,
                            const struct goc_envelope *envelope)
{
    source->last_line = source->parser.traceback.line = reader->lines.number;
    source->parser.traceback.unterminated = reader->lines.unterminated;
    if (envelope->source != 0)
        source->envelope = *envelope;
    return goc_parse_line(&source->parser, line);
}

/* A traceback within one field is complete in itself. */
static enum cf_status take_stack(struct reader *reader, const struct goc_log_entry *entry,
                                 const struct goc_envelope *envelope)
{
    struct source *source = calloc(1, sizeof *source);
    if (source == NULL)
        return CF_NO_MEMORY;
    begin_source(reader, source, 0);
    source->envelope = *envelope;
    source->parser.traceback.logged_value = entry->panic_value;
    source->parser.traceback.line = reader->lines.number;
    enum cf_status status = CF_OK;
    for (char *rest = entry->text, *line; status == CF_OK && (line = strsep(&rest, "\n")) != NULL;) {
        goc_clean_line(line, strlen(line));
        status = goc_parse_line(&source->parser, line);
    }
    if (status == CF_OK)
        status = goc_parser_end(&source->parser);
    clear_source(source);
    free(source);
    return status;
}

/* These call each other for logs within logs, up to GOC_MAX_LOG_NESTING deep. */
/* NOLINTBEGIN(misc-no-recursion) */
static enum cf_status take_line(struct reader *reader, char *line, struct goc_envelope envelope, size_t depth);

/* Joins the parts of a line that a collector has split, and then unwraps that line in turn. */
static enum cf_status take_part(struct reader *reader, char *part, struct goc_envelope envelope, size_t depth)
{
    struct source *source;
    CF_TRY(find_source(reader, envelope.source, &source));
    if (!envelope.partial && source->unfinished.len == 0)
        return take_line(reader, part, envelope, depth + 1);
    cf_text_append(&source->unfinished, part, strnlen(part, GOC_MAX_LINE - source->unfinished.len));
    if (source->unfinished.failed || envelope.partial)
        return source->unfinished.failed ? CF_NO_MEMORY : CF_OK;
    char *whole = strdup(source->unfinished.data);
    source->unfinished.len = 0;
    enum cf_status status = whole != NULL ? take_line(reader, whole, envelope, depth + 1) : CF_NO_MEMORY;
    free(whole);
    return status;
}

static enum cf_status take_output(struct reader *reader, const struct goc_log_entry *entry,
                                  struct goc_envelope envelope, size_t depth)
{
    for (char *rest = entry->text, *part; (part = strsep(&rest, "\n")) != NULL;) {
        envelope.partial = rest == NULL && entry->kind == GOC_ENTRY_OUTPUT;
        goc_clean_line(part, strlen(part));
        if (rest != NULL || *part != '\0' || part == entry->text)
            CF_TRY(take_part(reader, part, envelope, depth));
    }
    return CF_OK;
}

/* CF_NOT_FOUND if the line is no entry after all. */
static enum cf_status take_entry(struct reader *reader, const char *line, struct goc_envelope envelope, size_t depth)
{
    struct cf_arena arena = { 0 };
    struct goc_log_entry entry;
    enum cf_status status = goc_read_log_entry(&arena, line, &envelope, &entry);
    if (status == CF_OK && entry.kind == GOC_ENTRY_STACK)
        status = take_stack(reader, &entry, &envelope);
    else if (status == CF_OK)
        status = entry.kind != GOC_ENTRY_NONE ? take_output(reader, &entry, envelope, depth) : CF_NOT_FOUND;
    cf_arena_fini(&arena);
    return status;
}

static enum cf_status take_line(struct reader *reader, char *line, struct goc_envelope envelope, size_t depth)
{
    struct source *source;
    char foreign[] = "{ }";
    uint64_t outer = envelope.source;
    if (depth < GOC_MAX_LOG_NESTING) {
        line = goc_strip_prefixes(line, &envelope);
        if (envelope.source != outer)
            return take_part(reader, line, envelope, depth);
    }
    if (depth <= GOC_MAX_LOG_NESTING && goc_may_be_entry(line, *line == '{' && are_all_idle(reader))) {
        enum cf_status status = take_entry(reader, line, envelope, depth);
        if (status == CF_OK) /* to a bare traceback around it, it is a foreign line */
            line = foreign;
        else if (status != CF_NOT_FOUND)
            return status;
    }
    CF_TRY(find_source(reader, envelope.source, &source));
    return parse(reader, source, line, &envelope);
}
/* NOLINTEND(misc-no-recursion) */

static enum cf_status read_lines(struct reader *reader)
{
    for (char *line; (line = goc_next_line(&reader->lines)) != NULL;)
        CF_TRY(take_line(reader, line, (struct goc_envelope){ 0 }, 0));
    for (size_t i = 0; i < reader->source_count; i++) {
        struct source *source = reader->sources[i];
        source->parser.traceback.unterminated = true;
        if (source->unfinished.len > 0)
            CF_TRY(goc_parse_line(&source->parser, source->unfinished.data));
        CF_TRY(goc_parser_end(&source->parser));
    }
    return reader->dump_count > 0 ? CF_OK : CF_NOT_FOUND;
}

static enum cf_status read_text(const struct cf_file *file, struct cf_stream *stream, const struct goc_dump_sink *sink,
                                struct cf_error *cause)
{
    struct reader reader = { .counting_sink = { count_dump, &reader }, .sink = sink };
    CF_TRY(goc_lines_open(file, stream, &reader.lines));
    enum cf_status status = read_lines(&reader);
    for (size_t i = 0; i < reader.source_count; i++) {
        clear_source(reader.sources[i]);
        free(reader.sources[i]);
    }
    goc_lines_close(&reader.lines);
    *cause = reader.lines.error;
    return reader.lines.status != CF_OK ? reader.lines.status : status;
}

bool goc_is_plain_text(struct cf_bytes start)
{
    /* What has NULs is unpacked instead, which bounds its size. */
    return start.size > 0 && memchr(start.data, 0, CF_MIN(start.size, CF_PROBE_SIZE)) == NULL &&
           cf_core_format_of(start) == NULL && cf_image_format_of(start) == NULL &&
           cf_describe_foreign(start) == NULL && !goc_may_be_binary_profile(start);
}

enum cf_status goc_read_dumps(const struct cf_file *file, struct cf_stream *stream, const struct goc_dump_sink *sink,
                              struct cf_error *error)
{
    struct cf_error cause = { "" };
    enum cf_status status = goc_read_binary_profile(file->bytes, sink);
    if (status == CF_UNSUPPORTED)
        return cf_fail(error, CF_NOT_FOUND, "%s is a profile, but not of goroutines; `go tool pprof` reads it",
                       file->path);
    if (status == CF_LIMIT)
        return cf_fail(error, CF_NOT_FOUND, "%s is no core and no text, and a profile may have at most %d MiB",
                       file->path, GOC_MAX_PROFILE_SIZE >> 20);
    if (status == CF_NOT_FOUND)
        status = read_text(file, stream, sink, &cause);
    if (status == CF_NOT_FOUND)
        return cf_fail(error, status,
                       "%s is not an ELF file, and holds no Go traceback; give a core and its executable, or the "
                       "standard error of the program",
                       file->path);
    if (cause.text[0] != '\0')
        return cf_fail(error, status, "%s", cause.text);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot read %s: %s", file->path, cf_status_text(status));
}
