#include "analyzer/report/common/service.h"

size_t goc_host_length(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon != NULL ? (size_t)(colon - address) : strlen(address);
}

static void say_part(struct goc_doc *doc, const char *before, const char *text)
{
    if (text == NULL)
        return;
    goc_say(doc, GOC_PLAIN, "%s", before);
    goc_say(doc, GOC_DATA, "%s", text);
}

void goc_say_connection(struct goc_doc *doc, const struct goc_connection *connection)
{
    /* Package os names the ends of a pipe |0 and |1. */
    if (connection->path != NULL && (strcmp(connection->path, "|0") == 0 || strcmp(connection->path, "|1") == 0)) {
        goc_say(doc, GOC_PLAIN, "a pipe");
        return;
    }
    goc_say(doc, GOC_PLAIN, "%s", connection->network);
    say_part(doc, " ", connection->path);
    say_part(doc, connection->listens ? " listener on " : " ", connection->local);
    say_part(doc, " with ", connection->remote);
}

void goc_describe_connection(struct goc_sink *out, const struct goc_connection *connection)
{
    goc_put_name(out, "network", connection->network);
    goc_put_text(out, "local", connection->local);
    goc_put_text(out, "remote", connection->remote);
    goc_put_text(out, "path", connection->path);
    goc_put_bool(out, "listening", connection->listens);
}

void goc_describe_context(struct goc_sink *out, const struct goc_flat_context *context)
{
    if (context == NULL) {
        goc_put_null(out, "context");
        goc_put_null(out, "context_state");
        return;
    }
    goc_begin_record(out, "context");
    CF_EACH (value, &context->values)
        goc_put_text_pair(out, value->key, value->text);
    goc_end_record(out);
    goc_begin_record(out, "context_state");
    goc_put_int_if(out, "deadline_in_ns", context->has_deadline, context->time_left);
    goc_put_bool(out, "cancelled", context->cancelled);
    goc_put_text(out, "cause", context->cause);
    goc_put_count(out, "children", context->children);
    goc_end_record(out);
}
