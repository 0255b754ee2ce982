/* Builds ELF structures in a target's width and byte order. */
#pragma once

#include "corefile/base/text.h"
#include "corefile/os/notes.h"

/* Like its text, it keeps its first failure. */
struct cf_builder {
    struct cf_text text;
    const struct cf_arch *arch;
};

void cf_build_uint(struct cf_builder *builder, size_t width, uint64_t value);
void cf_build_word(struct cf_builder *builder, uint64_t value);
void cf_build_note(struct cf_builder *builder, const struct cf_note *note);

/* Adds zeros up to that length. */
void cf_build_pad_to(struct cf_builder *builder, size_t length);

static inline struct cf_bytes cf_built(const struct cf_builder *builder)
{
    return (struct cf_bytes){ (const uint8_t *)builder->text.data, builder->text.len };
}
