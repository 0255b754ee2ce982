/* A frame's argument words, as the runtime's traceback prints them. It needs no DWARF. */
#pragma once

#include "analyzer/runtime/stack/unwind.h"
#include "corefile/base/text.h"

enum {
    GOC_MAX_ARGUMENT_WORDS = 16 /* the compiler describes no more than ten */
};

struct goc_argument_word {
    uint64_t offset; /* among the arguments */
    uint64_t value;
    uint8_t size;
    uint8_t group_size; /* in the first word of a string, slice, interface or plain struct: its words; else 0 */
    bool stale;         /* its slot may hold something else, or cannot be read */
    bool in_register;
    bool is_pointer; /* by the function's map of pointers */
};

struct goc_argument_words {
    struct goc_argument_word items[GOC_MAX_ARGUMENT_WORDS];
    size_t len;
};

void goc_read_argument_words(struct goc_runtime *rt, const struct goc_frame *frame, struct goc_argument_words *out);

/* As the traceback groups them, with the values of `words`. */
void goc_append_read_words(struct cf_text *out, const struct goc_frame *frame, const struct goc_argument_words *words);

/* Such as "{0x4a2f60, 0x5}, 0x1?", where a question mark follows a slot that may be stale. */
void goc_append_argument_words(struct cf_text *out, const struct cf_mem *mem, const struct goc_frame *frame);

/* One of the leading arguments that are each one word. CF_NOT_FOUND if its slot may be stale. */
CF_MUST enum cf_status goc_argument_word(const struct cf_mem *mem, const struct goc_frame *frame, unsigned index,
                                         uint64_t *out);

/*
 * Where part `index` of the arguments lies, as an offset from `argp`. Parts count as in the traceback, so a string has
 * two. CF_NOT_FOUND past the last that is described, and CF_UNAVAILABLE if its slot may be stale.
 */
CF_MUST enum cf_status goc_argument_offset(const struct goc_site *site, unsigned index, uint64_t *out);
