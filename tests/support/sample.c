#include "tests/support/sample.h"

#include "analyzer/types/open.h"
#include "analyzer/types/source.h"
#include "analyzer/values/expr/bind.h"
#include "analyzer/values/expr/evaluate.h"

enum {
    TEXT_AT = 64,
    ITEMS_AT = 80
};

static const struct goc_type node;
static const struct goc_type text = { "string", GOC_KIND_STRING, .size = 16 };
static const struct goc_type item = { "int16", GOC_KIND_INT16, .size = 2 };
static const struct goc_type duration = { "time.Duration", GOC_KIND_INT64, .size = 8 };
static const struct goc_type list = { "[]int16", GOC_KIND_SLICE, .size = 24, .parts.elem = &item };
static const struct goc_type pointer = { "*main.Node", GOC_KIND_POINTER, .size = 8, .parts.elem = &node };
static const struct goc_field fields[] = {
    { "Name", 0, &text },
    { "Next", 16, &pointer },
    { "list", SAMPLE_LIST_AT, &list },
    { "Took", 48, &duration },
};
static const struct goc_type node = { "main.Node", GOC_KIND_STRUCT, .size = 56,
                                      .parts = { .fields = fields, .field_count = CF_COUNT(fields) } };

static const struct goc_type *type_named(void *self, const char *name)
{
    (void)self;
    const struct goc_type *const all[] = { &node, &text, &item };
    for (size_t i = 0; i < CF_COUNT(all); i++) {
        if (strcmp(all[i]->name, name) == 0)
            return all[i];
    }
    return NULL;
}

void sample_init(struct sample *sample, bool big_endian)
{
    static const struct goc_type_source source = { .type_named = type_named };
    const uint64_t words[] = { SAMPLE_BASE + TEXT_AT, 4, SAMPLE_BASE, SAMPLE_BASE + ITEMS_AT, 3, 4, 1500000000 };
    *sample = (struct sample){ 0 };
    for (size_t i = 0; i < CF_COUNT(words); i++)
        cf_encode_uint(sample->bytes + i * 8, 8, big_endian, words[i]);
    memcpy(sample->bytes + TEXT_AT, "a\1\"\xff", 4);
    for (size_t i = 0; i < 3; i++)
        cf_encode_uint(sample->bytes + ITEMS_AT + i * 2, 2, big_endian, i - 1);
    sample->region =
        (struct cf_region){ SAMPLE_BASE, SAMPLE_BASE + sizeof sample->bytes, .readable = true, .bytes = sample->bytes };
    sample->mem =
        (struct cf_mem){ .word_size = 8, .big_endian = big_endian, .regions = &sample->region, .region_count = 1 };
    sample->image.arch = cf_arch_named("amd64");
    sample->binary.image = &sample->image;
    goc_query_init(&sample->query);
    sample->rt = (struct goc_runtime){ .mem = &sample->mem, .program = &sample->program, .query = &sample->query };
    if (CF_PUSH(sample->query.arena, &sample->program.modules, (struct goc_module){ &sample->binary }) != CF_OK ||
        goc_types_open(&sample->program, &sample->mem, NULL, NULL, &sample->rt.types) != CF_OK ||
        goc_types_add_source(sample->rt.types, &source, NULL) != CF_OK)
        abort();
}

void sample_fini(struct sample *sample)
{
    goc_types_close(sample->rt.types);
    goc_query_fini(&sample->query);
}

static enum cf_status resolve(void *context, const char *name, struct goc_value *out, size_t *used)
{
    const struct goc_evaluator *evaluator = context;
    *out = goc_value_at(evaluator->rt, &node, SAMPLE_BASE);
    *used = strcspn(name, ".");
    return *used == 1 && name[0] == 'x' ? CF_OK : cf_fail(evaluator->error, CF_NOT_FOUND, "no such variable");
}

const char *sample_print(struct sample *sample, const char *expression, const struct goc_format_limits *limits)
{
    struct cf_arena *arena = sample->query.arena;
    struct cf_error error = { "" };
    struct goc_evaluator evaluator = { &sample->rt, arena, &error, resolve, &evaluator };
    const struct goc_expr *expr = NULL;
    struct goc_value value;
    if (goc_compile(&evaluator, expression, &expr) != CF_OK || goc_evaluate(&evaluator, expr, &value) != CF_OK)
        return cf_arena_printf(arena, "error: %s", error.text);
    return goc_format_value(arena, value, limits);
}
