/*
 * Lets the generator see code exactly as gocore will. For each line "ENTRY SIZE" of standard input, it prints a line
 * with the addresses between START and END that the function mentions.
 */
#include "analyzer/binary/code/operands.h"
#include "corefile/input/formats.h"
#include "corefile/input/open.h"

#include <inttypes.h>
#include <stdio.h>

static enum cf_status print_operands(const struct cf_image *image, struct goc_range within, const char *line)
{
    char *rest;
    cf_addr entry = strtoull(line, &rest, 0);
    struct cf_bytes code = cf_bytes_slice(cf_image_bytes_at(image, entry), 0, strtoull(rest, NULL, 0));
    struct cf_arena arena = { 0 };
    struct goc_operands operands = { 0 };
    enum cf_status status = goc_operands_scan(image->arch, code, entry, within, &arena, &operands);
    CF_EACH (addr, &operands.addrs)
        printf(" %" PRIu64, *addr);
    putchar('\n');
    cf_arena_fini(&arena);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: gocore-operands BINARY START END\n", stderr);
        return 2;
    }
    struct cf_error error;
    struct cf_file *file;
    struct cf_image *image;
    if (cf_file_open(argv[1], NULL, &error, &file) != CF_OK || cf_image_open(file, &error, &image) != CF_OK) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    struct goc_range within = { strtoull(argv[2], NULL, 0), strtoull(argv[3], NULL, 0) };
    enum cf_status status = CF_OK;
    for (char line[64]; status == CF_OK && fgets(line, sizeof line, stdin) != NULL;)
        status = print_operands(image, within, line);
    if (status != CF_OK)
        fprintf(stderr, "cannot scan %s code: %s\n", image->arch->name, cf_status_text(status));
    cf_image_close(image);
    return status != CF_OK;
}
