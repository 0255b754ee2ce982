#include "analyzer/analysis/requests/long_poll.h"

#include "analyzer/analysis/requests/headers.h"

#include <ctype.h>
#include <strings.h>

/* Whether one of `words` is a whole piece of `text`, between characters of `separators`. */
static bool has_piece(const char *text, size_t size, const char *separators, const char *const *words, size_t count)
{
    for (const char *at = text; at < text + size; at += strcspn(at, separators) + 1)
        for (size_t i = 0; i < count; i++)
            if (strcspn(at, separators) == strlen(words[i]) && strncasecmp(at, words[i], strlen(words[i])) == 0)
                return true;
    return false;
}

static bool url_tells(const char *url)
{
    static const char *const segments[] = { "watch",  "poll", "polling", "subscribe",  "subscriptions", "comet",
                                            "cometd", "sse",  "wait",    "getUpdates", "_changes",      "listen" };
    static const char *const parameters[] = { "wait", "waitIndex", "watch", "WaitTimeSeconds", "poll", "polling" };
    static const char *const anywhere[] = { "longpoll", "long-poll", "long_poll" };
    const char *scheme_end = strstr(url, "://");
    const char *path = url[0] != '/' && scheme_end != NULL ? strchrnul(scheme_end + strlen("://"), '/') : url;
    const char *query = strchrnul(path, '?');
    for (size_t i = 0; i < CF_COUNT(anywhere); i++)
        if (strcasestr(path, anywhere[i]) != NULL)
            return true;
    if (has_piece(path, (size_t)(query - path), "/?", segments, CF_COUNT(segments)))
        return true;
    return strstr(query, "watch=false") == NULL && strstr(query, "wait=false") == NULL &&
           has_piece(query, strlen(query), "?&=", parameters, CF_COUNT(parameters));
}

/* PollTaskQueue, but not PollutionLevel. */
static bool method_tells(const char *method)
{
    static const char *const verbs[] = { "Poll", "LongPoll", "Watch", "Wait", "Subscribe" };
    const char *name = cf_base_name(method);
    for (size_t i = 0; i < CF_COUNT(verbs); i++)
        if (cf_has_prefix(name, verbs[i]) && !islower((unsigned char)name[strlen(verbs[i])]))
            return true;
    return false;
}

static bool may_tell(const char *name)
{
    return strcasecmp(name, "Accept") == 0 || strcasecmp(name, "Prefer") == 0 || strcasestr(name, "poll") != NULL;
}

static void check_header(void *tells, const char *name, const char *value)
{
    *(bool *)tells |= strcasestr(name, "poll") != NULL || strstr(value, "text/event-stream") != NULL ||
                      strstr(value, "wait=") != NULL;
}

static bool tells(const struct goc_request *request)
{
    if (request->url == NULL)
        return false;
    if (request->kind == GOC_GRPC_SERVER || request->kind == GOC_GRPC_CLIENT)
        return method_tells(request->url);
    bool found = url_tells(request->url);
    return found ||
           (goc_visit_headers(request, &(struct goc_header_visitor){ may_tell, check_header, &found }) == CF_OK &&
            found);
}

/* A proxy may have rewritten what its client asked for. A statement is never a long poll, whoever it is for. */
bool goc_is_long_poll(const struct goc_request *call)
{
    return tells(call) || (call->kind != GOC_SQL && call->parent != NULL && tells(call->parent));
}
