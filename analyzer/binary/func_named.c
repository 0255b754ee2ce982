/* Finds functions by name. The first few searches are linear, since the runtime's functions come early. */
#include "analyzer/binary/program.h"

enum {
    PASSES_BEFORE_INDEX = 6, /* making it costs about as much as these */
    HASHED_BYTES = 256,
};

/* Both arrays hold a function's index plus 1, or 0 at the end of a chain. */
struct goc_func_index {
    uint64_t compared;
    uint32_t *first; /* by hash; NULL until it is made */
    uint32_t *next;
};

static size_t slot_of(struct cf_bytes text, size_t slot_count)
{
    text.size = strnlen((const char *)text.data, CF_MIN(text.size, (size_t)HASHED_BYTES));
    return (uint32_t)cf_hash_bytes(text) * (uint64_t)slot_count >> 32;
}

static void make_index(const struct goc_module *module, struct cf_arena *arena, struct goc_func_index *index)
{
    size_t count = module->binary->pclntab.func_count;
    index->first = count < UINT32_MAX ? CF_NEW(arena, uint32_t, 2 * count) : NULL;
    if (index->first == NULL)
        return;
    index->next = index->first + count;
    for (size_t i = count; i-- > 0;) {
        struct cf_bytes text = goc_func_name_start(module, i);
        uint32_t *first = &index->first[text.data != NULL ? slot_of(text, count) : 0];
        index->next[i] = *first;
        *first = (uint32_t)i + 1;
    }
}

/* Of the functions that may have this name, the one after `previous`. Both count from 1. */
static size_t next_candidate(const struct goc_module *module, struct goc_func_index *index, struct cf_bytes name,
                             size_t previous)
{
    size_t count = module->binary->pclntab.func_count;
    if (index->first != NULL)
        return previous == 0 ? index->first[slot_of(name, count)] : index->next[previous - 1];
    index->compared++;
    return previous < count ? previous + 1 : 0;
}

bool goc_func_named(struct goc_program *program, const char *name, struct goc_func *out)
{
    struct cf_bytes wanted = { (const uint8_t *)name, strlen(name) + 1 };
    if (program->func_indexes == NULL)
        program->func_indexes = CF_NEW(&program->arena, struct goc_func_index, program->modules.len);
    bool found = false;
    for (size_t m = 0; m < program->modules.len; m++) {
        const struct goc_module *module = &program->modules.items[m];
        struct goc_func_index *index =
            program->func_indexes != NULL ? &program->func_indexes[m] : &(struct goc_func_index){ 0 };
        if (index->first == NULL && index->compared / PASSES_BEFORE_INDEX > module->binary->pclntab.func_count)
            make_index(module, &program->arena, index);
        for (size_t i = 0; (i = next_candidate(module, index, wanted, i)) != 0;) {
            struct cf_bytes text = goc_func_name_start(module, i - 1);
            if (text.size < wanted.size || memcmp(text.data, wanted.data, wanted.size) != 0 ||
                !goc_func_by_index(module, i - 1, out))
                continue;
            if (out->id != program->wrapper_id)
                return true;
            found = true;
        }
    }
    return found;
}
