#include "analyzer/text/parser.h"

enum {
    MAX_PREAMBLE_GAP = 100, /* foreign lines between a preamble and its stacks */
    MAX_LAST_WORDS = 5      /* and after one that has none */
};

static bool has_pending(const struct goc_parser *parser)
{
    return parser->pending != NULL && !goc_preamble_is_empty(parser->pending);
}

bool goc_parser_is_idle(const struct goc_parser *parser)
{
    return goc_reader_is_idle(&parser->traceback) && parser->race.builder.dump == NULL &&
           parser->profile.builder.dump == NULL && !has_pending(parser);
}

void goc_parser_fini(struct goc_parser *parser)
{
    goc_reader_abandon(&parser->traceback);
    goc_builder_abandon(&parser->race.builder);
    goc_builder_abandon(&parser->profile.builder);
    if (parser->pending != NULL)
        goc_preamble_clear(parser->pending);
    free(parser->pending);
    parser->pending = NULL;
}

static enum cf_status end_reports(struct goc_parser *parser)
{
    parser->foreign_lines = 0;
    CF_TRY(goc_race_end(&parser->race, parser->traceback.sink));
    return goc_profile_end(&parser->profile, parser->traceback.sink);
}

static enum cf_status begin_crash(struct goc_parser *parser)
{
    struct goc_preamble *preamble = parser->pending;
    parser->pending = NULL;
    return goc_reader_begin(&parser->traceback, preamble);
}

enum cf_status goc_parser_end(struct goc_parser *parser)
{
    const struct goc_preamble *pending = parser->pending;
    CF_TRY(end_reports(parser));
    /* A second thread may have begun to die while the first was printing. */
    bool is_echo = parser->traceback.preamble != NULL && parser->traceback.foreign_lines == 0;
    if (has_pending(parser) && pending->kind != GOC_CRASH_NONE && !pending->is_mid_line && !is_echo &&
        pending->foreign_lines <= MAX_LAST_WORDS && (pending->kind != GOC_CRASH_SIGNAL || pending->signal.has_pc))
        CF_TRY(begin_crash(parser));
    if (parser->pending != NULL)
        goc_preamble_clear(parser->pending);
    return goc_reader_end(&parser->traceback);
}

/* `header` is NULL for a runtime stack. `shares_prefix` says that it stood behind what the preamble stood behind. */
static bool leads_to(const struct goc_parser *parser, const struct goc_header_line *header, bool shares_prefix)
{
    const struct goc_preamble *pending = parser->pending;
    const struct goc_traceback_reader *reader = &parser->traceback;
    if (pending->kind == GOC_CRASH_NONE || (pending->is_mid_line && pending->foreign_lines > 0 && !shares_prefix))
        return false;
    if (pending->kind == GOC_CRASH_SIGNAL)
        return pending->signal.has_pc && !(reader->in_other_threads && reader->foreign_lines == 0);
    if (header != NULL && goc_reader_lacks_stack_of(reader, header->id))
        return false;
    if (header == NULL || header->id == 0 || header->status == GOC_STATUS_RUNNING)
        return true;
    /* Otherwise it is the next of the goroutines under way, unless all were asleep. */
    return pending->kind == GOC_CRASH_FATAL &&
           (goc_reader_is_idle(reader) ||
            cf_has_suffix(pending->fatal.len > 0 ? pending->fatal.data : "", "deadlock!"));
}

static enum cf_status take_header(struct goc_parser *parser, const struct goc_header_line *header, bool shares_prefix)
{
    struct goc_traceback_reader *reader = &parser->traceback;
    CF_TRY(end_reports(parser));
    if (has_pending(parser) && leads_to(parser, header, shares_prefix))
        CF_TRY(begin_crash(parser));
    else if (has_pending(parser))
        goc_preamble_clear(parser->pending);
    return header != NULL ? goc_reader_goroutine(reader, header) : goc_reader_runtime_stack(reader);
}

/* On Windows, the stack of an exception has no header. */
static bool begins_exception_stack(const struct goc_preamble *pending, const char *text, size_t length)
{
    struct goc_substring function;
    struct goc_substring arguments;
    return pending != NULL && pending->kind == GOC_CRASH_SIGNAL && pending->signal.has_pc &&
           cf_has_prefix(pending->signal.name, "0x") && goc_parse_call(text, length, &function, &arguments);
}

/* CF_NOT_FOUND unless the text begins a stack, a race report or a profile. */
static enum cf_status take_start(struct goc_parser *parser, const char *text, bool shares_prefix)
{
    struct goc_traceback_reader *reader = &parser->traceback;
    struct goc_header_line header;
    uint64_t total;
    enum goc_status status;
    if (goc_parse_header(text, &header))
        return take_header(parser, &header, shares_prefix);
    if (*text == 'r' && strcmp(text, "runtime stack:") == 0)
        return take_header(parser, NULL, shares_prefix);
    if (*text == 'W' && strcmp(text, "WARNING: DATA RACE") == 0) {
        CF_TRY(end_reports(parser));
        return goc_race_begin(&parser->race, reader->line, reader->envelope);
    }
    if (!goc_parse_profile_header(text, &total, &status))
        return CF_NOT_FOUND;
    CF_TRY(goc_parser_end(parser));
    parser->profile = (struct goc_profile_reader){ .total = total, .status = status };
    return goc_builder_begin(&parser->profile.builder, reader->line, reader->envelope);
}

/* The same behind other text, which may then stand before the following lines too. */
static enum cf_status take_start_mid_line(struct goc_parser *parser, const char *line, const char *text)
{
    static const char *const marks[] = { "goroutine ", "runtime stack:", "WARNING: DATA RACE" };
    for (size_t i = 0; i < CF_COUNT(marks); i++) {
        const char *start = strstr(text, marks[i]);
        enum cf_status status = start != NULL ? take_start(parser, start, false) : CF_NOT_FOUND;
        if (status == CF_OK)
            goc_learn_prefix(&parser->prefix, line, start);
        if (status != CF_NOT_FOUND)
            return status;
    }
    return CF_NOT_FOUND;
}

static enum cf_status take_report_line(struct goc_parser *parser, const char *text, size_t length)
{
    bool in_race = parser->race.builder.dump != NULL;
    if (in_race && cf_has_prefix(text, "=================="))
        return end_reports(parser);
    if (in_race ? !goc_race_line(&parser->race, text, length)
                : parser->profile.builder.dump == NULL || !goc_profile_line(&parser->profile, text))
        return CF_NOT_FOUND;
    parser->foreign_lines = 0;
    return CF_OK;
}

/* What `go run`, `go test` and Markdown put after a traceback. */
static bool is_end_mark(const char *text)
{
    return goc_take(&text, "exit status ") || goc_take(&text, "FAIL\t") || goc_take(&text, "```");
}

static enum cf_status count_foreign_line(struct goc_parser *parser)
{
    if (has_pending(parser) && ++parser->pending->foreign_lines > MAX_PREAMBLE_GAP)
        goc_preamble_clear(parser->pending);
    if (++parser->foreign_lines > GOC_MAX_FOREIGN_LINES)
        CF_TRY(end_reports(parser));
    return ++parser->traceback.foreign_lines > GOC_MAX_FOREIGN_LINES ? goc_reader_end(&parser->traceback) : CF_OK;
}

static enum cf_status take_other(struct goc_parser *parser, const char *line, size_t indent)
{
    const char *text = line + indent;
    uint64_t number = parser->traceback.line;
    if (parser->pending == NULL && (parser->pending = calloc(1, sizeof *parser->pending)) == NULL)
        return CF_NO_MEMORY;
    if (goc_preamble_take(parser->pending, text, indent, number))
        return CF_OK;
    enum cf_status status = take_start_mid_line(parser, line, text);
    if (status != CF_NOT_FOUND)
        return status;
    if (is_end_mark(text))
        return goc_parser_end(parser);
    if (goc_preamble_take_other(parser->pending, line, indent, number)) {
        parser->traceback.foreign_lines++;
        return CF_OK;
    }
    return count_foreign_line(parser);
}

enum cf_status goc_parse_line(struct goc_parser *parser, char *line)
{
    struct goc_preamble *pending = has_pending(parser) ? parser->pending : NULL;
    char *behind = pending != NULL ? goc_strip_learnt_prefix(&pending->prefix, line) : NULL;
    bool shares_prefix = behind != NULL;
    if (shares_prefix)
        parser->prefix = pending->prefix;
    else if (parser->prefix.example[0] != '\0')
        behind = goc_strip_learnt_prefix(&parser->prefix, line);
    line = behind != NULL ? behind : line;
    size_t indent = 0;
    while (goc_is_blank(line[indent]))
        indent++;
    char *text = line + indent;
    size_t length = strlen(text);
    while (length > 0 && goc_is_blank(text[length - 1]))
        text[--length] = '\0';

    if (pending != NULL && (length > 0 || strchr(line, '\t') != NULL) && goc_preamble_continue(pending, line, indent))
        return CF_OK;
    if (length == 0) {
        if (pending != NULL)
            pending->open_message = NULL;
        return CF_OK;
    }
    if (begins_exception_stack(pending, text, length))
        CF_TRY(take_header(parser, &(struct goc_header_line){ 0 }, shares_prefix));
    enum cf_status status = take_report_line(parser, text, length);
    if (status == CF_NOT_FOUND)
        status = take_start(parser, text, shares_prefix);
    if (status == CF_NOT_FOUND)
        status = goc_reader_line(&parser->traceback, text, length);
    return status == CF_NOT_FOUND ? take_other(parser, line, indent) : status;
}
