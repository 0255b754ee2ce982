/* The input is a function's offsets of funcdata, then the stack maps, stack objects and masks that they lead to. */
#include "tests/fuzz/fuzz.h"

#include "analyzer/runtime/stack/frame_map.h"

enum {
    OFFSETS_SIZE = 4 * (GOC_FUNCDATA_STACK_OBJECTS + 1)
};

/* So that the sanitizer sees a mask that claims more words than it has. */
static void touch(struct goc_word_mask mask)
{
    if (mask.bits != NULL && mask.words > 0)
        (void)*(const volatile uint8_t *)&mask.bits[(mask.words - 1) / 8];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool big_endian = size % 2 != 0;
    struct cf_region region = { .end = size, .readable = true, .bytes = data };
    struct cf_mem *mem;
    if (size < OFFSETS_SIZE || cf_mem_open(size % 4 < 2 ? 8 : 4, big_endian, &region, 1, &mem) != CF_OK)
        return 0;
    struct cf_file file = { .path = "input", .bytes = { data, size } };
    struct cf_segment segment = { .memory_size = size, .bytes = file.bytes };
    struct cf_image image = { .file = &file, .segments = { &segment, 1, 1 } };
    struct goc_binary binary = { .image = &image, .pclntab.big_endian = big_endian };
    struct goc_module module = { .binary = &binary };
    struct goc_site site = { .func = { .module = &module, .funcdata = { data, OFFSETS_SIZE } } };
    struct goc_query query;
    goc_query_init(&query);
    struct goc_runtime rt = { .mem = mem, .query = &query };
    const struct goc_frame_map *map;
    if (goc_frame_map_of(&rt, &site, &map) == CF_OK) {
        touch(map->locals);
        touch(map->arguments);
        CF_EACH (object, &map->objects)
            touch(object->mask);
    }
    goc_query_fini(&query);
    cf_mem_close(mem);
    return 0;
}
