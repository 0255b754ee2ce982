/* A frame's argument words, as the runtime's traceback prints them. It needs no DWARF. */
#pragma once

#include "analyzer/runtime/stack/unwind.h"
#include "corefile/base/text.h"

/* Such as "{0x4a2f60, 0x5}, 0x1?", where a question mark follows a slot that may be stale. */
void goc_append_argument_words(struct cf_text *out, const struct cf_mem *mem, const struct goc_frame *frame);

/* One of the leading arguments that are each one word. CF_NOT_FOUND if its slot may be stale. */
CF_MUST enum cf_status goc_argument_word(const struct cf_mem *mem, const struct goc_frame *frame, unsigned index,
                                         uint64_t *out);
