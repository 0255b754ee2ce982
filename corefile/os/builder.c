#include "corefile/os/builder.h"

void cf_build_uint(struct cf_builder *builder, size_t width, uint64_t value)
{
    uint8_t raw[sizeof value];
    cf_encode_uint(raw, width, builder->arch->big_endian, value);
    cf_text_append(&builder->text, raw, width);
}

void cf_build_word(struct cf_builder *builder, uint64_t value)
{
    cf_build_uint(builder, builder->arch->word_size, value);
}

void cf_build_pad_to(struct cf_builder *builder, size_t length)
{
    while (builder->text.len < length && !builder->text.failed)
        cf_build_uint(builder, CF_MIN(length - builder->text.len, sizeof(uint64_t)), 0);
}

static void append_padded(struct cf_builder *builder, const void *bytes, size_t size)
{
    if (size > 0)
        cf_text_append(&builder->text, bytes, size);
    cf_build_pad_to(builder, cf_align_up(builder->text.len, 4));
}

void cf_build_note(struct cf_builder *builder, const struct cf_note *note)
{
    cf_build_uint(builder, 4, strlen(note->owner) + 1);
    cf_build_uint(builder, 4, note->contents.size);
    cf_build_uint(builder, 4, note->type);
    append_padded(builder, note->owner, strlen(note->owner) + 1);
    append_padded(builder, note->contents.data, note->contents.size);
}
