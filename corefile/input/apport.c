#include "corefile/input/apport.h"

#include "corefile/input/unpack.h"

#include <unistd.h>

/* A field goes on in lines that start with a space. Each is encoded by itself. */
struct decoder {
    const uint8_t *at;
    const uint8_t *end;
    uint32_t bits;
    int bit_count;
};

bool cf_is_apport_report(struct cf_bytes start)
{
    static const char first[] = "ProblemType: ";
    return start.size >= strlen(first) && memcmp(start.data, first, strlen(first)) == 0;
}

/* -1 for anything else. */
static int digit_value(uint8_t c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    return c == '+' ? 62 : c == '/' ? 63 : -1;
}

static ssize_t decode(void *context, void *buffer, size_t size)
{
    struct decoder *d = context;
    uint8_t *out = buffer;
    size_t made = 0;
    for (; made < size && d->at < d->end; d->at++) {
        int value = digit_value(*d->at);
        if (*d->at == '\n' && (d->at + 1 == d->end || d->at[1] != ' '))
            d->end = d->at + 1;
        d->bits = d->bits << 6 | (value & 63);
        d->bit_count = value >= 0 ? d->bit_count + 6 : 0;
        if (d->bit_count >= 8) {
            d->bit_count -= 8;
            out[made++] = (uint8_t)(d->bits >> d->bit_count);
        }
    }
    return (ssize_t)made;
}

enum cf_status cf_apport_open_core(const struct cf_file *report, const struct cf_progress *progress,
                                   struct cf_error *error, struct cf_file **out)
{
    static const char field[] = "\nCoreDump: base64";
    const uint8_t *found = memmem(report->bytes.data, report->bytes.size, field, strlen(field));
    if (found == NULL)
        return cf_fail(error, CF_INVALID,
                       "%s is an apport report without a CoreDump field; look for the core in "
                       "/var/lib/apport/coredump, or with coredumpctl",
                       report->path);
    struct decoder decoder = { found + strlen(field), report->bytes.data + report->bytes.size };
    struct cf_source source = { decode, &decoder, (uint64_t)(decoder.end - decoder.at) / 4 * 3, .progress = progress };
    struct cf_file *core = cf_file_of_bytes(report->path, (struct cf_bytes){ 0 });
    if (core == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    core->modified = report->modified;
    int fd;
    enum cf_status status = cf_unpack(core, &source, error, &fd);
    if (status == CF_OK) {
        status = cf_file_map(core, fd, error);
        close(fd);
    }
    if (status == CF_OK)
        *out = core;
    else
        cf_file_close(core);
    return status;
}
