#include "analyzer/analysis/address/argument_words.h"

#include "analyzer/analysis/address/classify.h"
#include "analyzer/analysis/heap/lookup.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/stack/arguments.h"
#include "analyzer/values/format/literal.h"
#include "analyzer/values/variables/liveness.h"
#include "analyzer/values/variables/stale_words.h"
#include "corefile/base/unicode.h"

#include <inttypes.h>

enum {
    MAX_TEXT = 80
};

static struct goc_typed_word typed_value(const struct goc_word_reader *r, const char *prefix, struct goc_value value)
{
    struct cf_arena *arena = r->target->query->arena;
    return (struct goc_typed_word){ .what = cf_arena_printf(arena, "%s%s", prefix, value.type->name),
                                    .text = goc_format_value(arena, value, r->limits) };
}

/* An itab starts with the address of a type, and a type with its size. */
static bool as_interface(const struct goc_word_reader *r, const struct goc_argument_word *word,
                         struct goc_typed_word *out)
{
    struct goc_runtime *rt = r->target->rt;
    struct goc_range types = rt->program->modules.items[0].types;
    struct goc_dynamic dynamic;
    cf_addr leader;
    if (word[-1].group_size != 2 || word[-1].is_pointer || word[-1].stale ||
        cf_mem_word(rt->mem, word[-1].value, &leader) != CF_OK ||
        (!goc_range_has(types, leader) && !goc_range_has(types, word[-1].value)) ||
        goc_dynamic_type(rt, goc_range_has(types, leader), word[-1].value, &dynamic) != CF_OK || dynamic.type == NULL)
        return false;
    uint8_t bytes[sizeof word->value];
    cf_encode_uint(bytes, rt->mem->word_size, rt->mem->big_endian, word->value);
    *out = typed_value(r, "an interface that holds a ",
                       dynamic.direct
                           ? goc_value_of(rt, dynamic.type, (struct cf_bytes){ bytes, rt->mem->word_size }, NULL)
                           : goc_value_at(rt, dynamic.type, word->value));
    return true;
}

static bool as_text(const struct goc_word_reader *r, const struct goc_argument_word *word, struct goc_typed_word *out)
{
    if ((word->group_size != 2 && word->group_size != 3) || word[1].is_pointer || word[1].stale || word[1].value == 0)
        return false;
    struct cf_bytes bytes = { .size = CF_MIN(word[1].value, (uint64_t)MAX_TEXT) };
    bool cut = bytes.size < word[1].value;
    if (cf_mem_view(r->target->rt->mem, word->value, bytes.size, &bytes.data) != CF_OK || !goc_is_text(bytes, cut))
        return false;
    bytes.size = goc_utf8_prefix(bytes.data, word[1].value, bytes.size);
    struct cf_text text = cf_text_begin(r->target->query->arena);
    goc_append_quoted(&text, bytes);
    cf_text_printf(&text, "%s", cut ? "..." : "");
    *out =
        (struct goc_typed_word){ .what = word->group_size == 2 ? "string" : "[]byte", .text = cf_text_finish(&text) };
    return true;
}

/* A method's name tells the type of its first argument. */
static bool as_receiver(const struct goc_word_reader *r, const char *function, cf_addr addr, struct goc_typed_word *out)
{
    struct goc_runtime *rt = r->target->rt;
    size_t package = goc_package_of(function).length;
    const char *start = function + package + strlen(".(*");
    const char *end = cf_has_prefix(function + package, ".(*") ? strstr(start, ").") : NULL;
    if (end == NULL || strpbrk(end + strlen(")."), ".-") != NULL) /* a closure within the method */
        return false;
    const char *name =
        cf_arena_printf(rt->query->arena, "*%.*s.%.*s", (int)package, function, (int)(end - start), start);
    const struct goc_type *type = name != NULL ? goc_type_named(rt->types, name + 1) : NULL;
    *out = type != NULL ? typed_value(r, "*", goc_value_at(rt, type, addr)) : (struct goc_typed_word){ .what = name };
    return true;
}

static bool as_object(const struct goc_word_reader *r, cf_addr addr, struct goc_typed_word *out)
{
    struct goc_heap_object object;
    if (r->census == NULL || !goc_heap_object_at(r->census, addr, &object) || object.layout == NULL)
        return false;
    const struct goc_object_layout *layout = object.layout;
    if (layout->role == GOC_ONE_VALUE && layout->type != NULL && addr == object.addr)
        *out = typed_value(r, object.guessed ? "probably *" : "*", goc_value_at(r->target->rt, layout->type, addr));
    else
        out->what = cf_arena_printf(r->target->query->arena, "in a %s", layout->name->bytes);
    return true;
}

static const char *describe_target(struct goc_target *target, cf_addr addr)
{
    struct cf_arena *arena = target->query->arena;
    struct goc_address address = goc_classify_address(target, addr);
    struct goc_func func;
    cf_addr code;
    if (cf_mem_word(target->rt->mem, addr, &code) == CF_OK && goc_func_at(target->rt->program, code, &func) &&
        func.entry == code)
        return cf_arena_printf(arena, "func %s", func.name);
    if (address.kind == GOC_AT_OBJECT && address.type != NULL)
        return cf_arena_printf(arena, "in one or more %s", address.type);
    if (address.kind == GOC_AT_OBJECT)
        return cf_arena_printf(arena, "in a heap object of %" PRIu64 " bytes",
                               address.extent.end - address.extent.start);
    if (address.kind == GOC_AT_STACK)
        return cf_arena_printf(arena, "on the stack of goroutine %" PRIu64, address.goroutine);
    return address.kind == GOC_AT_GLOBAL      ? "in a global"
           : address.kind == GOC_AT_CONSTANTS ? "in read-only data"
           : address.kind == GOC_AT_FILE      ? "in a mapped file"
           : goc_leads_nowhere(&address)      ? "no memory"
                                              : NULL;
}

enum cf_status goc_read_call_words(const struct goc_word_reader *reader, const struct goc_call_walk *walk,
                                   struct goc_call_variables *out)
{
    const struct goc_unwinder *u = &walk->u;
    struct goc_argument_words words;
    goc_read_argument_words(u->rt, &u->frame, &words);
    if (words.len == 0 || walk->level + 1 != u->frame.site->depth)
        return CF_OK;
    unsigned guessed = goc_refresh_stale_words(walk, &words);
    struct cf_text text = cf_text_begin(u->rt->query->arena);
    goc_append_read_words(&text, &u->frame, &words);
    out->words = cf_text_finish(&text);
    for (size_t i = 0; i < words.len; i++) {
        const struct goc_argument_word *word = &words.items[i];
        struct goc_typed_word typed = { 0 };
        if (!word->is_pointer || (word->stale && (guessed >> i & 1) == 0) || word->value == 0 ||
            (!goc_is_live_in_frame(u->rt, &u->frame, word->value) && !goc_dead_pointer_is_valid(u, word->value)))
            continue;
        if (!(i > 0 && as_interface(reader, word, &typed)) && !(i + 1 < words.len && as_text(reader, word, &typed)) &&
            !(i == 0 && as_receiver(reader, u->frame.site->func.name, word->value, &typed)) &&
            !as_object(reader, word->value, &typed))
            typed.what = describe_target(reader->target, word->value);
        typed.value = word->value;
        typed.guessed = word->stale;
        if (typed.what != NULL)
            CF_TRY(CF_PUSH(u->rt->query->arena, &out->pointers, typed));
    }
    return goc_spend(u->rt->query, words.len);
}
