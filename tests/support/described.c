#include "tests/support/described.h"

#include "analyzer/runtime/access/layout.h"
#include "analyzer/types/open.h"

enum {
    UNCOMMON = 1,
    NAMED = 4,
    NAMES_AT = 2048,
    MODULEDATA_AT = 3072,
};

struct layer {
    struct described *d;
    size_t word;
    size_t names_used;
};

void described_set(struct described *d, cf_addr addr, size_t width, uint64_t value)
{
    cf_encode_uint(d->bytes + (addr - DESCRIBED_BASE), width, d->mem.big_endian, value);
}

static cf_addr here(const struct layer *l)
{
    return DESCRIBED_BASE + l->d->used;
}

static void put(struct layer *l, size_t width, uint64_t value)
{
    described_set(l->d, here(l), width, value);
    l->d->used += width;
}

/* Names, masks and other bytes that descriptors point to. */
static cf_addr aside(struct layer *l, const void *bytes, size_t size)
{
    memcpy(l->d->bytes + NAMES_AT + l->names_used, bytes, size);
    l->names_used += size;
    return DESCRIBED_BASE + NAMES_AT + l->names_used - size;
}

static cf_addr name(struct layer *l, uint8_t flags, const char *text)
{
    cf_addr addr = aside(l, (uint8_t[]){ flags, strlen(text) }, 2);
    aside(l, text, strlen(text));
    return addr;
}

static cf_addr begin(struct layer *l, const char *text, unsigned kind, unsigned flags, uint64_t words,
                     uint64_t pointer_words, cf_addr gc_data)
{
    cf_addr addr = here(l);
    put(l, l->word, words * l->word);
    put(l, l->word, pointer_words * l->word);
    put(l, 4, 0);
    put(l, 1, flags);
    put(l, 1, l->word);
    put(l, 1, l->word);
    put(l, 1, kind);
    put(l, l->word, 0);
    put(l, l->word, gc_data != 0 ? gc_data : aside(l, "\1", 1));
    put(l, 4, name(l, 0, text) - DESCRIBED_BASE);
    put(l, 4, 0);
    return addr;
}

/* The part of a struct that follows the common one. Its fields come `gap` bytes later. */
static void put_members(struct layer *l, uint64_t count, size_t gap)
{
    put(l, l->word, name(l, 0, "example.com/yaml.v3"));
    put(l, l->word, here(l) + 3 * l->word + gap);
    put(l, l->word, count);
    put(l, l->word, count);
}

static void put_field(struct layer *l, cf_addr field_name, cf_addr type, uint64_t index, bool embedded)
{
    put(l, l->word, field_name);
    put(l, l->word, type);
    put(l, l->word, l->d->release.doubled_field_offsets ? index * l->word * 2 + embedded : index * l->word);
}

static void put_node(struct layer *l)
{
    struct described *d = l->d;
    d->node = begin(l, "yaml.Node", GOC_KIND_STRUCT, NAMED | UNCOMMON, 3, 1, 0);
    put_members(l, 3, 16);
    put(l, 4, name(l, 0, "example.com/yaml.v3") - DESCRIBED_BASE);
    put(l, 2, 1);
    put(l, 2, 1);
    put(l, 4, 16 + 9 * l->word);
    put(l, 4, 0);
    put_field(l, name(l, 0, "next"), d->pointer, 0, false);
    put_field(l, name(l, 1, "ID"), d->integer, 1, false);
    put_field(l, name(l, d->release.doubled_field_offsets ? 0 : 8, "int"), d->integer, 2, true);
    put(l, 4, name(l, 1, "Error") - DESCRIBED_BASE);
    d->used += 12;
}

static void put_nodes(struct layer *l)
{
    struct described *d = l->d;
    /* Its length; the three bits of one node; those repeated 299 times; the end. */
    uint8_t program[] = { 0, 0, 0, 0, 3, 1, 0x83, 0xab, 0x02, 0 };
    cf_encode_uint(program, 4, d->mem.big_endian, sizeof program - 4);
    bool runs = d->release.gc_programs;
    d->nodes = begin(l, "[300]yaml.Node", GOC_KIND_ARRAY | (runs ? 0x40 : 0), runs ? 0 : 0x10, 3 * DESCRIBED_NODES,
                     3 * DESCRIBED_NODES - 2, aside(l, program, sizeof program));
    put(l, l->word, d->node);
    put(l, l->word, d->slice);
    put(l, l->word, DESCRIBED_NODES);
}

/* In the order of their names. */
static void put_listed(struct layer *l)
{
    struct described *d = l->d;
    bool in_flags = d->release.direct_flag_in_tflag;
    d->pointer = begin(l, "*yaml.Node", GOC_KIND_POINTER | (in_flags ? 0 : 0x20), in_flags ? 0x20 : 0, 1, 1, 0);
    put(l, l->word, d->node);
    put_nodes(l);
    d->slice = begin(l, "[]*yaml.Node", GOC_KIND_SLICE, 0, 3, 1, 0);
    put(l, l->word, d->pointer);
    d->channel = begin(l, "chan<- yaml.Node", GOC_KIND_CHAN, 0, 1, 1, 0);
    put(l, l->word, d->node);
    put(l, l->word, 2);
    d->func = begin(l, "func(int, ...*yaml.Node) int", GOC_KIND_FUNC, 0, 1, 1, 0);
    put(l, 2, 2);
    put(l, 2, 0x8001);
    d->used += l->word - 4;
    put(l, l->word, d->integer);
    put(l, l->word, d->slice);
    put(l, l->word, d->integer);
    d->anonymous = begin(l, "struct { n *yaml.Node \"a\" }", GOC_KIND_STRUCT, 0, 1, 1, 0);
    put_members(l, 1, 0);
    put_field(l, name(l, 2, "n"), d->pointer, 0, false);
    aside(l, "\1a", 2);
}

static void put_all(struct described *d)
{
    const struct goc_type *moduledata = goc_type_named(d->types, "runtime.moduledata");
    struct layer l = { d, d->mem.word_size };
    struct goc_field field;
    d->used = l.word;
    put_listed(&l);
    if (goc_find_field(moduledata, "typedesclen", &field) == CF_OK)
        described_set(d, d->module.moduledata + field.offset, l.word, d->used);
    d->integer = begin(&l, "int", GOC_KIND_INT, NAMED, 1, 0, 0);
    put_node(&l);
    if (goc_find_field(moduledata, "typelinks", &field) == CF_OK) {
        const cf_addr listed[] = { d->pointer, d->nodes, d->slice, d->channel, d->func, d->anonymous };
        described_set(d, d->module.moduledata + field.offset, l.word, here(&l));
        described_set(d, d->module.moduledata + field.offset + l.word, l.word, CF_COUNT(listed));
        for (size_t i = 0; i < CF_COUNT(listed); i++)
            put(&l, 4, listed[i] - DESCRIBED_BASE);
    }
}

void described_init(struct described *d, const char *go_version, const char *arch)
{
    *d = (struct described){ .image.arch = cf_arch_named(arch) };
    d->region =
        (struct cf_region){ DESCRIBED_BASE, DESCRIBED_BASE + DESCRIBED_SIZE, .readable = true, .bytes = d->bytes };
    d->mem = (struct cf_mem){ d->image.arch->word_size, d->image.arch->big_endian, &d->region, 1 };
    d->binary = (struct goc_binary){ .image = &d->image, .build.go_version = go_version };
    d->module = (struct goc_module){ .binary = &d->binary, .moduledata = DESCRIBED_BASE + MODULEDATA_AT };
    d->program = (struct goc_program){ .modules = { &d->module, 1, 1 } };
    if (goc_release_of(&d->binary.build, &d->release) != CF_OK ||
        goc_types_open(&d->program, &d->mem, NULL, NULL, &d->types) != CF_OK)
        abort();
    /* The first pass settles the addresses that the second needs for references ahead. */
    put_all(d);
    put_all(d);
    d->module.types = (struct goc_range){ DESCRIBED_BASE, DESCRIBED_BASE + MODULEDATA_AT };
}

void described_fini(struct described *d)
{
    goc_types_close(d->types);
}
