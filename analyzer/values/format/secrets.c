#include "analyzer/values/format/secrets.h"

#include "corefile/base/bytes.h"
#include "corefile/base/text.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_USER = 256 /* so that a text of many colons costs no more than another */
};

bool goc_names_secret(const char *name)
{
    static const char *const words[] = { "authorization", "cookie", "password", "passwd" };
    for (size_t i = 0; i < CF_COUNT(words); i++)
        if (strcasestr(name, words[i]) != NULL)
            return true;
    return false;
}

/* Whether a network, a port or a database follows the "@". A mail address and an image's digest have none. */
static bool starts_data_source(const char *host)
{
    const char *end = host + strcspn(host, "(/: \"");
    return *end == '(' || *end == '/' || (*end == ':' && end[1] >= '0' && end[1] <= '9' && !cf_has_prefix(host, "sha"));
}

/* Whether a sentence goes on at `at`, as in "invalid bearer token" or "cookie: not set". */
static bool is_prose(const char *text, const char *label, const char *at, size_t length)
{
    if (strspn(at, "abcdefghijklmnopqrstuvwxyz ,.:;'") < length)
        return false;
    if (at[-2] == ':') /* a header's value may be one word, or a scheme and one */
        return strncmp(at, "bearer ", strlen("bearer ")) != 0 && strncmp(at, "basic ", strlen("basic ")) != 0 &&
               (*label >= 'a' || memchr(at, ' ', length) != NULL);
    bool is_whole_text = label == text && at[length] == '\0';
    bool says_token = length <= strlen("tokens:") && cf_has_prefix(at, "token");
    return says_token || cf_has_prefix(label, "basic") || (*label == 'b' && !is_whole_text);
}

/* Of "user:password@host", with `at` just past the colon. A slash before it shows that it is part of a path. */
static size_t password_length(const char *text, const char *at)
{
    const char *user = at - 1;
    if (strchr(at, '@') == NULL)
        return 0;
    while (user > text && at - user < MAX_USER && strchr(" /?=&\"", user[-1]) == NULL)
        user--;
    bool in_url = user - text >= 2 && user[-1] == '/' && user[-2] == '/';
    if (cf_has_prefix(at, "//") || (user > text && user[-1] == '/' && !in_url))
        return 0;
    const char *sign = memrchr(at, '@', strcspn(at, in_url ? " /?\"" : " \""));
    if (sign != NULL && !in_url && !starts_data_source(sign + 1))
        return 0;
    if (sign != NULL && !in_url && memchr(at, '/', (size_t)(sign - at)) != NULL && sign[1] == 'v')
        return 0; /* a module's version, as in file:/go/pkg/mod/x@v1.0.0 */
    return sign != NULL ? (size_t)(sign - at) : 0;
}

/* The length of the secret that starts at `at`; 0 if none does. */
static size_t secret_length(const char *text, const char *at)
{
    static const struct {
        const char *before;
        const char *ends;
        bool starts_text;
    } forms[] = {
        { "password=", " &;\"" },    { "passwd=", " &;\"" },     { ";pwd=", " &;\"" },
        { "password='", "'" },       { "bearer ", " \"\\\r\n" }, { "authorization: ", ",\"\\\r\n" },
        { "cookie: ", ",\"\\\r\n" }, { "basic ", "", true },
    };
    for (size_t i = 0; i < CF_COUNT(forms); i++) {
        size_t length = strlen(forms[i].before);
        if ((size_t)(at - text) < length || strncasecmp(at - length, forms[i].before, length) != 0 || *at == '\'')
            continue;
        if (forms[i].starts_text && (at - length != text || strchr(at, ' ') != NULL))
            continue;
        size_t secret = strcspn(at, forms[i].ends);
        return at[-1] == ' ' && is_prose(text, at - length, at, secret) ? 0 : secret;
    }
    return at[-1] == ':' ? password_length(text, at) : 0;
}

const char *goc_conceal(struct cf_arena *arena, const char *text)
{
    if (text == NULL)
        return NULL;
    struct cf_text out = cf_text_begin(arena);
    const char *copied = text;
    for (const char *at = text; (at = strpbrk(at, "=:' ")) != NULL;) {
        size_t length = secret_length(text, ++at);
        if (length == 0)
            continue;
        cf_text_printf(&out, "%.*s" GOC_CONCEALED, (int)(at - copied), copied);
        copied = at += length;
    }
    if (copied == text)
        return text;
    cf_text_append(&out, copied, strlen(copied));
    return out.failed ? GOC_CONCEALED : cf_text_finish(&out);
}
