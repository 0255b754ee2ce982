/*
 * Shows what gocore makes of a binary that has no symbols, so that tests can hold it against DWARF. It needs no core.
 * Each line of standard input is "type NAME", "const NAME" or "global NAME", and gets a line of tab-separated values,
 * which is empty if there is no answer.
 */
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/open.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/types/open.h"
#include "corefile/input/formats.h"
#include "corefile/input/open.h"

#include <inttypes.h>
#include <stdio.h>

struct subject {
    struct cf_image *image;
    struct goc_binary *binary;
    struct cf_process process;
    struct goc_program program;
    struct goc_types *types;
    struct goc_runtime *rt;
    struct goc_query query;
};

static const char *name_of(const struct goc_type *type)
{
    return type != NULL ? type->name : "";
}

static void print_type(const struct goc_type *type)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    printf("%s\t%d\t%" PRIu64 "\t%s\t%s\t%" PRIu64 "\t%d", type->source == GOC_SOURCE_TABLE ? "table" : "descriptor",
           type->kind, type->size, name_of(parts->elem), name_of(parts->key), parts->length, parts->has_methods);
    for (const struct goc_field *field = parts->fields; field != NULL && field < parts->fields + parts->field_count;
         field++)
        printf("\t%s\t%" PRIu64 "\t%d\t%s", field->name, field->offset, field->embedded, field->type->name);
}

static void answer(struct goc_runtime *rt, const char *question)
{
    const char *name = question + strcspn(question, " ");
    name += *name != '\0';
    int64_t value;
    if (cf_has_prefix(question, "type ") && goc_type_named(rt->types, name) != NULL)
        print_type(goc_type_named(rt->types, name));
    else if (cf_has_prefix(question, "const ") && goc_constant(rt, name, &value) == CF_OK)
        printf("%" PRId64, value);
    else if (cf_has_prefix(question, "global ") && goc_global(rt, name).status == CF_OK)
        printf("%" PRIu64 "\t%" PRIu64, goc_global(rt, name).addr, goc_global(rt, name).type->size);
    putchar('\n');
}

/* The binary as it would be just after loading at its link-time address. */
static enum cf_status map_subject(struct subject *subject)
{
    const struct cf_arch *arch = subject->image->arch;
    CF_VEC(struct cf_region) regions = { 0 };
    CF_EACH (segment, &subject->image->segments) {
        struct cf_bytes bytes = cf_image_bytes_at(subject->image, segment->address);
        struct cf_region region = { segment->address, segment->address + bytes.size, .readable = true,
                                    .bytes = bytes.data };
        if (bytes.size > 0)
            CF_TRY(CF_PUSH(&subject->program.arena, &regions, region));
    }
    subject->process.abi = cf_abi_of(cf_os_named("linux"), arch);
    return cf_mem_open(arch->word_size, arch->big_endian, regions.items, regions.len, &subject->process.mem);
}

static enum cf_status open_subject(const char *path, struct cf_error *error, struct subject *subject)
{
    struct cf_file *file;
    CF_TRY(cf_file_open(path, NULL, error, &file));
    CF_TRY(cf_image_open(file, error, &subject->image));
    if (subject->image->has_symbols)
        return cf_fail(error, CF_USAGE, "%s has symbols; strip it first", path);
    CF_TRY(goc_binary_open(subject->image, error, &subject->binary));
    CF_TRY(map_subject(subject));
    CF_TRY(
        CF_PUSH(&subject->program.arena, &subject->program.modules, (struct goc_module){ .binary = subject->binary }));
    CF_TRY(goc_types_open(&subject->program, subject->process.mem, subject->process.abi, NULL, &subject->types));
    goc_query_init(&subject->query);
    return goc_runtime_open(&subject->process, &subject->program, NULL, subject->types, &subject->query, error,
                            &subject->rt);
}

int main(int argc, char **argv)
{
    static struct subject subject; /* it lives until the process ends */
    struct cf_error error = { "usage: gocore-lookup BINARY <QUESTIONS" };
    if (argc != 2 || open_subject(argv[1], &error, &subject) != CF_OK) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        answer(subject.rt, line);
    }
    free(line);
    CF_EACH (warning, &subject.query.damage->warnings)
        fprintf(stderr, "%s\n", warning->text);
    return 0;
}
