#include "reply.h"

#include <stdlib.h>
#include <string.h>

void print_visible(FILE *out, const char *text)
{
    for (; *text != '\0'; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte >= ' ' && byte <= '~')
            fputc(byte, out);
        else
            fprintf(out, "\\x%02x", byte);
    }
}

json_t *json_of_text(const char *text)
{
    json_t *string = text != NULL ? json_string(text) : json_null();
    char *escaped = NULL;
    size_t size;
    FILE *out = string == NULL ? open_memstream(&escaped, &size) : NULL;
    if (out == NULL)
        return string;
    print_visible(out, text);
    string = fclose(out) == 0 ? json_string(escaped) : NULL;
    free(escaped);
    return string;
}

static void write_line(const char *key, json_t *value, json_t *warnings)
{
    json_t *line = json_pack("{s:i, s:o*, s:o}", "schema", 1, key, value, "warnings", warnings);
    if (line != NULL)
        json_dumpf(line, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    else
        fputs("{\"schema\":1,\"error\":\"out of memory\",\"warnings\":[]}", stdout);
    putchar('\n');
    json_decref(line);
}

void reply_json(json_t *details, gocore_target *target)
{
    json_t *warnings = json_array();
    for (size_t i = 0; target != NULL && gocore_warning(target, i) != NULL; i++)
        json_array_append_new(warnings, json_of_text(gocore_warning(target, i)));
    write_line("shell", details, warnings);
}

/* A string of JSON holds no line break, so each one is layout. */
void reply_squeezed(const char *report)
{
    while (*report != '\0') {
        size_t length = strcspn(report, "\n");
        fwrite(report, 1, length, stdout);
        report += length + strspn(report + length, "\n ");
    }
    putchar('\n');
}

void reply_error(const struct session *session, const char *text)
{
    if (session->json) {
        write_line("error", json_of_text(text), json_array());
        return;
    }
    fflush(stdout);
    fputs("gocore: ", stderr);
    /* The library's errors are safe already, but the shell's own quote the line. */
    for (; *text != '\0'; text++)
        fputc((unsigned char)*text < ' ' ? '?' : *text, stderr);
    fputc('\n', stderr);
}
