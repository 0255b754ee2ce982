/* The first byte picks a format. The rest are changes to well-formed descriptors, so no input is far from valid. */
#include "tests/fuzz/fuzz.h"

#include "tests/support/described.h"

enum {
    LARGEST_MASKED = 1 << 20 /* larger masks are only slower */
};

static void visit(struct described *d, cf_addr addr, struct cf_arena *arena)
{
    struct goc_descriptor raw;
    const uint8_t *mask;
    if (goc_descriptor_read(&d->mem, &d->release, addr, &raw) == CF_OK && raw.pointer_bytes <= LARGEST_MASKED)
        (void)!goc_descriptor_mask(&d->mem, &d->release, &raw, arena, &mask);
    const struct goc_type *type = goc_type_of_descriptor(d->types, addr);
    if (type == NULL)
        return;
    const struct goc_type_parts *parts = goc_type_parts(type);
    for (size_t i = 0; i < parts->field_count; i++) {
        if (!cf_fits(parts->fields[i].offset, parts->fields[i].type->size, type->size))
            abort();
    }
    goc_type_has_method(d->types, type, "Error");
    goc_type_named(d->types, type->name);
    goc_type_named(d->types, goc_type_spelling(d->types, type));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const versions[] = { "go1.18.10", "go1.22.0", "go1.26.0", "go1.27.0" };
    static const char *const cpus[] = { "amd64", "arm", "s390x" };
    static struct described d;
    if (size == 0)
        return 0;
    described_init(&d, versions[data[0] % CF_COUNT(versions)], cpus[data[0] / CF_COUNT(versions) % CF_COUNT(cpus)]);
    /* Three bytes per change: where, and which bits. */
    for (size_t i = 1; i + 3 <= size; i += 3)
        d.bytes[cf_decode_uint(data + i, 2, false) % DESCRIBED_SIZE] ^= data[i + 2];
    struct cf_arena arena = { 0 };
    const cf_addr roots[] = { d.integer, d.node, d.pointer, d.slice, d.nodes, d.channel, d.func, d.anonymous };
    for (size_t i = 0; i < CF_COUNT(roots); i++)
        visit(&d, roots[i], &arena);
    cf_arena_fini(&arena);
    described_fini(&d);
    return 0;
}
