#include "messages.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    HEADER_BYTES = 256
};

static char body[MAX_MESSAGE_BYTES];

static enum receipt reject(struct inbox *inbox, enum receipt receipt, const char *problem)
{
    snprintf(inbox->problem, sizeof inbox->problem, "%s", problem);
    return receipt;
}

static enum receipt reject_size(struct inbox *inbox)
{
    return reject(inbox, OVERSIZED, "the message is longer than 1 MiB");
}

static enum receipt parse(struct inbox *inbox, size_t size)
{
    json_error_t error;
    inbox->message = json_loadb(body, size, JSON_DECODE_ANY, &error);
    if (inbox->message != NULL)
        return RECEIVED;
    snprintf(inbox->problem, sizeof inbox->problem, "the message is not JSON: %s", error.text);
    return MALFORMED;
}

enum receipt receive_line(struct inbox *inbox)
{
    size_t size = 0;
    for (int c; (c = getchar_unlocked()) != EOF && (c != '\n' || size == 0);) {
        if (size < sizeof body)
            body[size] = (char)c;
        size += size > 0 || !isspace(c);
    }
    if (size == 0)
        return END_OF_INPUT;
    return size > sizeof body ? reject_size(inbox) : parse(inbox, size);
}

/* Of a long line it keeps the end, where the next header follows an unread body. False at the end of input. */
static bool read_header_line(char line[HEADER_BYTES])
{
    size_t size = 0;
    int c;
    while ((c = getchar_unlocked()) != EOF && c != '\n') {
        if (size == HEADER_BYTES - 1) {
            size = HEADER_BYTES / 2;
            memmove(line, line + size - 1, size);
        }
        line[size++] = (char)(c != '\0' ? c : '?');
    }
    line[size - (size > 0 && line[size - 1] == '\r')] = '\0';
    return c != EOF;
}

/* Whether the line ends in a Content-Length header. */
static bool read_content_length(const char *line, unsigned long long *length)
{
    static const char name[] = "Content-Length";
    const char *colon = strrchr(line, ':');
    if (colon == NULL || (size_t)(colon - line) < strlen(name) ||
        strncasecmp(colon - strlen(name), name, strlen(name)) != 0)
        return false;
    const char *digits = colon + 1 + strspn(colon + 1, " ");
    if (*digits == '\0' || digits[strspn(digits, "0123456789")] != '\0')
        return false;
    *length = strtoull(digits, NULL, 10);
    return true;
}

static bool is_header(const char *line)
{
    const char *end = line;
    while (isalnum((unsigned char)*end) || *end == '-')
        end++;
    return end > line && *end == ':';
}

/* A length that is too large is not trusted either, so the next message is found by its header. */
enum receipt receive_framed(struct inbox *inbox)
{
    unsigned long long length = 0;
    bool has_length = false;
    bool has_header = false;
    for (char line[HEADER_BYTES]; read_header_line(line);) {
        if (read_content_length(line, &length)) {
            has_length = true;
        } else if (is_header(line)) {
            has_header = true;
        } else if (line[0] == '\0' && has_length) {
            inbox->is_skipping = length > sizeof body;
            if (inbox->is_skipping)
                return reject_size(inbox);
            return fread(body, 1, length, stdin) == length ? parse(inbox, length) : END_OF_INPUT;
        } else if (!inbox->is_skipping && (line[0] != '\0' || has_header)) {
            inbox->is_skipping = true;
            return reject(inbox, MALFORMED, "the message has no valid Content-Length header");
        }
    }
    return END_OF_INPUT;
}

void send_line(json_t *message)
{
    if (json_dumpf(message, stdout, JSON_COMPACT) == 0)
        putchar('\n');
    fflush(stdout);
    json_decref(message);
}

void send_framed(json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    if (text != NULL)
        printf("Content-Length: %zu\r\n\r\n%s", strlen(text), text);
    fflush(stdout);
    free(text);
    json_decref(message);
}

static bool is_utf8(const char *bytes, size_t size)
{
    json_t *text = json_stringn(bytes, size);
    bool is_valid = text != NULL;
    json_decref(text);
    return is_valid;
}

json_t *text_of(const char *bytes)
{
    json_t *text = json_string(bytes != NULL ? bytes : "");
    char *copy = text == NULL && bytes != NULL ? strdup(bytes) : NULL;
    if (copy == NULL)
        return text;
    for (char *c = copy; *c != '\0'; c++) {
        unsigned char lead = (unsigned char)*c;
        size_t size = strnlen(c, lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4);
        if (lead > 0x7f && is_utf8(c, size))
            c += size - 1;
        else if (lead > 0x7f)
            *c = '?';
    }
    text = json_string(copy);
    free(copy);
    return text;
}

json_t *format_text(const char *format, ...)
{
    char *bytes;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&bytes, format, args);
    va_end(args);
    if (length < 0)
        return NULL;
    json_t *text = text_of(bytes);
    free(bytes);
    return text;
}

const char *string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool has_string(const json_t *object, const char *key, const char *value)
{
    const char *found = string_at(object, key);
    return found != NULL && strcmp(found, value) == 0;
}
