/* Puts a dump together, a call and a goroutine at a time. It keeps its first failure for goc_builder_finish. */
#pragma once

#include "analyzer/text/dump.h"
#include "analyzer/text/prefixes.h"
#include "analyzer/text/syntax.h"
#include "corefile/base/intern.h"
#include "corefile/base/text.h"

/* Things that are stored once, by the bytes that describe them. */
struct goc_pool {
    struct cf_intern_table keys;
    CF_VEC(const void *) values;
};

/* A zeroed one has no dump. */
struct goc_dump_builder {
    struct goc_dump *dump;
    CF_VEC(struct goc_goroutine) goroutines; /* in the order of the text */
    bool has_cut_stack;
    bool failed;

    /* The stack in the making. */
    CF_VEC(const struct goc_call *) calls;
    struct cf_text arguments;
    uint64_t elided;
    size_t elided_at;
    enum cf_status status;

    struct goc_pool call_pool;
    struct goc_pool stack_pool;
    struct goc_pool label_pool;
    struct cf_intern_table strings;
    struct cf_text key;
    struct cf_arena scratch;
};

CF_MUST enum cf_status goc_builder_begin(struct goc_dump_builder *builder, uint64_t line,
                                         const struct goc_envelope *envelope);

/* Sorts and groups the goroutines, and gives up the dump, also on failure. */
CF_MUST enum cf_status goc_builder_finish(struct goc_dump_builder *builder, struct goc_dump **out);
void goc_builder_abandon(struct goc_dump_builder *builder);

/* These give equal pointers for equal arguments, and never NULL. */
const char *goc_builder_string(struct goc_dump_builder *builder, struct goc_substring text);
const struct goc_labels *goc_builder_labels(struct goc_dump_builder *builder, const char *text);
const struct goc_call *goc_builder_call(struct goc_dump_builder *builder, struct goc_substring function,
                                        const struct goc_position_line *position, bool inlined);

/* Of such a call, in bytes; 0 unless the text has its addresses. */
uint64_t goc_printed_frame_size(const struct goc_call *call);

/* Adds the next call outwards. */
void goc_builder_push(struct goc_dump_builder *builder, const struct goc_call *call, struct goc_substring arguments);

/* Ends the stack in the making. `arguments` may be NULL; it gets what goc_printed holds. */
const struct goc_stack *goc_builder_stack(struct goc_dump_builder *builder, const char **arguments);

/* Fills in what is NULL of its stack, creator, start and labels, and tells whether it is the runtime's. */
void goc_builder_add(struct goc_dump_builder *builder, struct goc_goroutine goroutine);
