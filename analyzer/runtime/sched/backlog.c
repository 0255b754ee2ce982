#include "analyzer/runtime/sched/backlog.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "corefile/base/limits.h"

enum {
    RING_SIZE = 512
};

static const char marker[] = "fatal error: ";

/* The ring, oldest byte first. */
static enum cf_status read_backlog(struct goc_runtime *rt, char **out)
{
    struct goc_value ring = goc_global(rt, "runtime.printBacklog");
    uint64_t size;
    uint64_t oldest;
    const uint8_t *bytes;
    CF_TRY(goc_read_length(ring, &size));
    CF_TRY(goc_read_uint(goc_global(rt, "runtime.printBacklogIndex"), &oldest));
    if (size > CF_MAX_MESSAGE || oldest >= size)
        return CF_INVALID;
    CF_TRY(cf_mem_view(rt->mem, ring.addr, size, &bytes));
    char *text = cf_arena_alloc(rt->query->arena, 1, size + 1);
    if (text == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0, length = 0; i < size; i++)
        if (bytes[(oldest + i) % size] != 0)
            text[length++] = (char)bytes[(oldest + i) % size];
    *out = text;
    return CF_OK;
}

static bool is_runtime_line(const char *line)
{
    return cf_has_prefix(line, "runtime: ") || cf_has_prefix(line, "unexpected fault address ") ||
           cf_has_prefix(line, "accessed data from freed user arena ");
}

/* The run of the runtime's lines that ends `text`. */
static const char *trailing_runtime_lines(char *text)
{
    size_t length = strlen(text);
    if (length == 0 || text[length - 1] != '\n')
        return NULL;
    text[length - 1] = '\0';
    const char *start = NULL;
    for (const char *line = text; line != NULL;) {
        if (!is_runtime_line(line))
            start = NULL;
        else if (start == NULL)
            start = line;
        line = strchr(line, '\n');
        line = line != NULL ? line + 1 : NULL;
    }
    return start;
}

/* A message goes on in lines that start with a tab. */
static void cut_message(char *message)
{
    char *to = message;
    for (const char *from = message; *from != '\0' && (*from != '\n' || from[1] == '\t'); from++) {
        *to++ = *from;
        from += *from == '\n';
    }
    *to = '\0';
}

enum cf_status goc_parse_fatal_text(char *printed, struct goc_fatal_text *out)
{
    /* A second thread may have begun its own message, so take the last that is whole. */
    char *last = NULL;
    for (char *found = strstr(printed, marker); found != NULL; found = strstr(found + 1, marker))
        if (strchr(found, '\n') != NULL)
            last = found;
    if (last == NULL)
        return CF_NOT_FOUND;
    *last = '\0';
    cut_message(last + strlen(marker));
    *out = (struct goc_fatal_text){ last + strlen(marker), trailing_runtime_lines(printed) };
    return CF_OK;
}

enum cf_status goc_read_fatal_text(struct goc_runtime *rt, struct goc_fatal_text *out)
{
    char *printed;
    CF_TRY(read_backlog(rt, &printed));
    if (goc_parse_fatal_text(printed, out) == CF_OK)
        return CF_OK;
    size_t length = strlen(printed);
    if (length < RING_SIZE || printed[length - 1] != '\n')
        return CF_NOT_FOUND;
    char *to = printed;
    for (const char *from = printed; from < printed + length - 1; from++) {
        *to++ = *from;
        from += from[0] == '\n' && from[1] == '\t';
    }
    *to = '\0';
    *out = (struct goc_fatal_text){ printed, .cut = true };
    return CF_OK;
}
