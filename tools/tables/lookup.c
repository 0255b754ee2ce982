/*
 * Shows what gocore makes of a binary that has no symbols, so that tests can hold it against DWARF. It needs no core.
 * Each line of standard input is "type NAME", "const NAME" or "global NAME", and gets a line of tab-separated values,
 * which is empty if there is no answer.
 */
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/open.h"
#include "analyzer/runtime/access/value.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

struct image {
    struct cf_elf *elf;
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
static enum cf_status map_image(struct image *image)
{
    const struct cf_arch *arch = image->elf->arch;
    CF_VEC(struct cf_region) regions = { 0 };
    CF_EACH (segment, &image->elf->segments) {
        struct cf_bytes bytes = cf_elf_bytes_at(image->elf, segment->address);
        struct cf_region region = { segment->address, segment->address + bytes.size, .readable = true,
                                    .bytes = bytes.data };
        if (segment->type == PT_LOAD && bytes.size > 0)
            CF_TRY(CF_PUSH(&image->program.arena, &regions, region));
    }
    image->process.abi = cf_abi_of(cf_os_named("linux"), arch);
    return cf_mem_open(arch->word_size, arch->big_endian, regions.items, regions.len, &image->process.mem);
}

static enum cf_status open_image(const char *path, struct cf_error *error, struct image *image)
{
    struct cf_file *file;
    CF_TRY(cf_file_open(path, NULL, error, &file));
    CF_TRY(cf_elf_open(file, error, &image->elf));
    if (cf_elf_section(image->elf, ".symtab") != NULL)
        return cf_fail(error, CF_USAGE, "%s has symbols; strip it first", path);
    CF_TRY(goc_binary_open(image->elf, error, &image->binary));
    CF_TRY(map_image(image));
    CF_TRY(CF_PUSH(&image->program.arena, &image->program.modules, (struct goc_module){ .binary = image->binary }));
    CF_TRY(goc_types_open(&image->program, image->process.mem, image->process.abi, NULL, &image->types));
    goc_query_init(&image->query);
    return goc_runtime_open(&image->process, &image->program, NULL, image->types, &image->query, error, &image->rt);
}

int main(int argc, char **argv)
{
    static struct image image; /* it lives until the process ends */
    struct cf_error error = { "usage: gocore-lookup BINARY <QUESTIONS" };
    if (argc != 2 || open_image(argv[1], &error, &image) != CF_OK) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        answer(image.rt, line);
    }
    free(line);
    CF_EACH (warning, &image.query.damage->warnings)
        fprintf(stderr, "%s\n", warning->text);
    return 0;
}
