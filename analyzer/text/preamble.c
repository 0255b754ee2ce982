#include "analyzer/text/preamble.h"

#include "analyzer/text/limits.h"
#include "analyzer/text/messages.h"
#include "corefile/base/limits.h"
#include "corefile/base/unicode.h"

#include <stdio.h>

enum {
    TAB_WIDTH = 8
};

static const char panic_mark[] = "panic: ";
static const char fatal_mark[] = "fatal error: ";
static const char served_mark[] = "panic serving ";

void goc_preamble_clear(struct goc_preamble *preamble)
{
    cf_arena_fini(&preamble->arena);
    *preamble = (struct goc_preamble){ 0 };
}

static void add_line(struct goc_preamble *preamble, struct cf_text *text, const char *line)
{
    bool is_first = text->arena == NULL;
    text->arena = &preamble->arena;
    if (text->len >= CF_MAX_MESSAGE)
        return;
    cf_text_append(text, "\n", !is_first);
    size_t kept = goc_utf8_prefix(line, strlen(line), CF_MAX_MESSAGE - text->len);
    cf_text_append(text, line, kept);
    if (line[kept] != '\0') /* it is as long as any split character, so no more is added */
        cf_text_printf(text, "…");
    preamble->foreign_lines = 0;
}

static void note_start(struct goc_preamble *preamble, size_t indent, uint64_t number)
{
    preamble->line = preamble->line != 0 ? preamble->line : number;
    preamble->indent = indent;
    preamble->foreign_lines = 0;
}

static void add_panic(struct goc_preamble *preamble, const char *message)
{
    preamble->open_message = NULL;
    if (preamble->panics.len == GOC_MAX_TEXT_PANICS) { /* the newest ended the process, so it must stay */
        preamble->panics.len--;
        preamble->omitted_panics++;
    }
    if (CF_PUSH(&preamble->arena, &preamble->panics, (struct goc_printed_panic){ 0 }) != CF_OK)
        return;
    preamble->kind = GOC_CRASH_PANIC;
    preamble->open_message = &preamble->panics.items[preamble->panics.len - 1].message;
    add_line(preamble, preamble->open_message, message);
}

static void set_fatal(struct goc_preamble *preamble, const char *message)
{
    /* Threads that die at once print into each other's lines. */
    for (const char *again; (again = strstr(message, fatal_mark)) != NULL;)
        message = again + strlen(fatal_mark);
    const char *known = preamble->fatal.data;
    if (known != NULL && *message == '\0')
        return;
    preamble->kind = GOC_CRASH_FATAL;
    preamble->fatal = (struct cf_text){ 0 };
    preamble->open_message = &preamble->fatal;
    add_line(preamble, &preamble->fatal, message);
}

static bool was_recovered(const struct goc_preamble *preamble)
{
    const char *last = preamble->panics.len > 0 ? preamble->panics.items[preamble->panics.len - 1].message.data : NULL;
    return last != NULL && preamble->foreign_lines == 0 && cf_has_suffix(last, " [recovered]");
}

bool goc_preamble_continue(struct goc_preamble *preamble, const char *line, size_t indent)
{
    if (preamble->open_message == NULL || indent <= preamble->indent || preamble->is_served)
        return false;
    const char *text = line + indent;
    if (goc_take(&text, panic_mark)) {
        add_panic(preamble, text);
    } else if (goc_take(&text, fatal_mark)) {
        set_fatal(preamble, text);
    } else {
        text = line + preamble->indent;
        size_t spaces = strspn(text, " ");
        add_line(preamble, preamble->open_message, text + (spaces > 0 ? CF_MIN(spaces, (size_t)TAB_WIDTH) : 1));
    }
    return true;
}

static void set_signal_name(struct goc_printed_signal *signal, const char *name)
{
    snprintf(signal->name, sizeof signal->name, "%.*s", (int)strcspn(name, ": ]"), name);
}

/* "SIGQUIT: quit", or on Windows "Exception 0xc0000005 0x0 0x28 0x46c1a1". */
static bool parse_signal(const char *text, struct goc_printed_signal *out)
{
    const char *at = text;
    uint64_t number;
    *out = (struct goc_printed_signal){ 0 };
    if (goc_take(&at, "Exception ")) {
        set_signal_name(out, at);
        out->has_address = goc_take_hex(&at, &number) && goc_take(&at, " ") && goc_take_hex(&at, &out->code) &&
                           goc_take(&at, " ") && goc_take_hex(&at, &out->address);
        return out->has_address;
    }
    if (!goc_take(&at, "SIG"))
        return false;
    at += strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ12");
    set_signal_name(out, text);
    return goc_take(&at, ": ") && strpbrk(at, ":=0123456789") == NULL;
}

/* The lines that go on with a preamble, and cannot begin one. */
static bool take_signal_detail(struct goc_preamble *preamble, const char *text)
{
    struct goc_printed_signal *signal = &preamble->signal;
    const char *at = text;
    if (goc_take(&at, "[signal ")) {
        set_signal_name(signal, at);
        signal->has_code = goc_find_hex(at, " code=", &signal->code);
        goc_find_hex(at, " pc=", &signal->pc);
    } else if (goc_take(&at, "PC=") && goc_take_hex(&at, &signal->pc)) {
        signal->has_pc = true;
        if (goc_take(&at, " m="))
            goc_take_decimal(&at, &signal->m);
        const char *code = strstr(at, " sigcode=");
        signal->has_code = code != NULL && goc_take(&code, " sigcode=") && goc_take_decimal(&code, &signal->code);
    } else if (goc_take(&at, "signal arrived during ")) {
        signal->in_cgo = true;
    } else if (!goc_take(&at, "instruction bytes:") && !goc_take(&at, "panic during panic")) {
        return false;
    }
    signal->has_address |= goc_find_hex(at, " addr=", &signal->address);
    preamble->open_message = NULL;
    preamble->foreign_lines = 0;
    return true;
}

static bool is_runtime_detail(const char *text)
{
    static const char *const starts[] = { "runtime: ", "unexpected fault address ",
                                          "accessed data from freed user arena " };
    return (*text == 'r' || *text == 'u' || *text == 'a') && cf_has_any_prefix(text, starts, CF_COUNT(starts));
}

static bool is_c_complaint(const char *text)
{
    static const char *const starts[] = { "free(): ",
                                          "malloc(): ",
                                          "realloc(): ",
                                          "double free or ",
                                          "munmap_chunk(): ",
                                          "corrupted size ",
                                          "corrupted double-linked ",
                                          "*** stack smashing",
                                          "*** buffer overflow" };
    return strstr(text, ": Assertion `") != NULL ||
           (strchr("fmrdc*", *text) != NULL && cf_has_any_prefix(text, starts, CF_COUNT(starts)));
}

bool goc_preamble_take(struct goc_preamble *preamble, const char *text, size_t indent, uint64_t number)
{
    struct goc_printed_signal signal;
    if (preamble->kind != GOC_CRASH_NONE && take_signal_detail(preamble, text))
        return true;
    if (goc_take(&text, panic_mark) || strcmp(text, "panic:") == 0) {
        bool is_chained = preamble->kind == GOC_CRASH_PANIC && (indent > preamble->indent || was_recovered(preamble));
        if (!is_chained) {
            goc_preamble_clear(preamble);
            note_start(preamble, indent, number);
        }
        add_panic(preamble, strcmp(text, "panic:") == 0 ? "" : text);
        return true;
    }
    if (goc_take(&text, fatal_mark)) {
        if (preamble->kind != GOC_CRASH_NONE && (preamble->is_mid_line || preamble->open_message == NULL))
            goc_preamble_clear(preamble);
        set_fatal(preamble, text);
    } else if (parse_signal(text, &signal)) {
        if (preamble->kind != GOC_CRASH_NONE)
            goc_preamble_clear(preamble);
        preamble->kind = GOC_CRASH_SIGNAL;
        preamble->signal = signal;
    } else if (is_runtime_detail(text)) {
        if (preamble->kind != GOC_CRASH_NONE) /* as before "unknown pc", which the stacks follow */
            return true;
        add_line(preamble, &preamble->detail, text);
    } else {
        return false;
    }
    note_start(preamble, indent, number);
    return true;
}

/* Before Go 1.23 the further lines of a message are not indented, so they are told from a log's by their looks. */
static bool looks_logged(const char *text)
{
    static const char *const levels[] = { "INFO", "WARN", "ERROR", "DEBUG", "TRACE", "info", "warn", "debug" };
    for (const char *at = text; *at != '\0'; at++)
        if (goc_take_shape(&at, "99:99:99"))
            return true;
    return *text == '{' || *text == '[' || strstr(text, "level=") != NULL || strstr(text, "msg=") != NULL ||
           cf_has_any_prefix(text, levels, CF_COUNT(levels));
}

static bool take_unindented(struct goc_preamble *preamble, const char *line, size_t indent)
{
    const struct cf_text *message = preamble->open_message;
    if (message == NULL || preamble->kind != GOC_CRASH_PANIC || preamble->is_mid_line || looks_logged(line + indent) ||
        goc_runtime_words(message->data) != NULL || was_recovered(preamble))
        return false;
    add_line(preamble, preamble->open_message, line + CF_MIN(indent, preamble->indent));
    return true;
}

/* "2026/03/01 03:00:00 http: panic serving 10.0.0.7:4711: boom", and http2's. */
static bool take_served(struct goc_preamble *preamble, const char *mark, uint64_t number)
{
    const char *message = cf_has_prefix(mark, served_mark) ? strstr(mark, ": ") : NULL;
    if (message == NULL)
        return false;
    goc_preamble_clear(preamble);
    note_start(preamble, 0, number);
    add_panic(preamble, message + strlen(": "));
    preamble->is_served = true;
    return true;
}

/* Behind a prefix of no known kind, or after output that lacked its newline. */
static const char *find_start(const char *text, const char *panic)
{
    struct goc_printed_signal signal;
    const char *found = panic != NULL ? strstr(panic, panic_mark) : NULL;
    found = found != NULL ? found : strstr(text, fatal_mark);
    const char *name = found == NULL ? strstr(text, "SIG") : NULL;
    return name != NULL && parse_signal(name, &signal) ? name : found;
}

bool goc_preamble_take_other(struct goc_preamble *preamble, const char *line, size_t indent, uint64_t number)
{
    const char *text = line + indent;
    const char *panic = strstr(text, "panic");
    if (panic != NULL && take_served(preamble, panic, number))
        return true;
    if (take_unindented(preamble, line, indent))
        return true;
    if (is_c_complaint(text)) {
        goc_preamble_clear(preamble);
        note_start(preamble, indent, number);
        add_line(preamble, &preamble->assertion, text);
        return true;
    }
    const char *start = find_start(text, panic);
    bool is_settled = preamble->kind != GOC_CRASH_NONE && !preamble->is_mid_line && !preamble->is_served;
    bool mends_fatal = preamble->open_message == &preamble->fatal && start != NULL && *start == 'f';
    if (start == NULL || (is_settled && !mends_fatal))
        return false;
    if (preamble->kind != GOC_CRASH_NONE)
        goc_preamble_clear(preamble);
    goc_preamble_take(preamble, start, 0, number);
    preamble->is_mid_line = true;
    goc_learn_prefix(&preamble->prefix, line, start);
    return true;
}
