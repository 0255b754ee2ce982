/*
 * Typed values of the target: runtime structs, variables and the results of expressions. A value lies in memory, or was
 * put together from registers and stack slots; all functions take both. Steps lead from one value to another. The first
 * failure travels along them, and is reported by the read that ends the chain:
 *
 *     goc_read_uint(goc_field(goc_global(rt, "runtime.sched"), "runq.size|runqsize"), &size)
 *
 *     CF_NOT_FOUND     no such type, global or field
 *     CF_NIL           a pointer or an interface on the way is nil
 *     CF_UNAVAILABLE   the compiler did not keep those bytes
 *     CF_INVALID       the type does not allow the step, an index is out of range, or the bytes make no sense
 *     CF_UNMAPPED, CF_NOT_DUMPED, CF_TRUNCATED   the memory cannot be read
 *
 * More sources and steps are in globals.h, and in interface.h and strings.h of runtime/data. Each step looks names up.
 * For what is read once per goroutine or span, bind a layout instead (layout.h).
 */
#pragma once

#include "analyzer/runtime/access/fields.h"
#include "analyzer/runtime/access/runtime.h"

/* Make one only with the functions below. */
struct goc_value {
    struct goc_runtime *rt;
    const struct goc_type *type; /* never NULL; of kind INVALID if a failure leaves it unknown */
    cf_addr addr;                /* if goc_has_address */
    enum cf_status status;

    /* For a value that is in no one place. These belong to value.c. */
    uint32_t held; /* the length of both arrays; bytes past it are unavailable */
    const uint8_t *bytes;
    const uint8_t *known;
};

/* The element of a string. */
extern const struct goc_type goc_byte_type;

/* Sources. */

/* Fails with CF_NOT_FOUND if `type` is NULL. */
static inline struct goc_value goc_value_at(struct goc_runtime *rt, const struct goc_type *type, cf_addr addr)
{
    return (struct goc_value){ rt, type != NULL ? type : &goc_unknown_type, addr, type != NULL ? CF_OK : CF_NOT_FOUND };
}

struct goc_value goc_struct_at(struct goc_runtime *rt, const char *type_names, cf_addr addr);
/* Borrows both. `known` has a 0 for each unavailable byte, or is NULL. With no bytes, only the type is known. */
struct goc_value goc_value_of(struct goc_runtime *rt, const struct goc_type *type, struct cf_bytes bytes,
                              const uint8_t *known);

static inline struct goc_value goc_failed_value(struct goc_runtime *rt, enum cf_status status)
{
    return (struct goc_value){ rt, &goc_unknown_type, .status = status };
}

/* Steps. */

/*
 * A dotted path of Go selectors: it finds promoted fields and follows pointers. Of "a|b", the first path that the types
 * have is taken, whatever the memory holds.
 */
struct goc_value goc_field(struct goc_value value, const char *paths);
/* An element of an array, slice or string. */
struct goc_value goc_index(struct goc_value value, uint64_t index);
/* What a typed pointer points to, also one in an atomic wrapper. */
struct goc_value goc_deref(struct goc_value value);
/* The number or pointer in a wrapper such as atomic.Int32; any other value as it is. */
struct goc_value goc_unwrap(struct goc_value value);
/* What lies `offset` bytes into the value, taken as a `type`. */
struct goc_value goc_value_part(struct goc_value value, const struct goc_type *type, uint64_t offset);

/* Reads. */

static inline bool goc_has_address(struct goc_value value)
{
    return value.status == CF_OK && value.bytes == NULL;
}

/* False if it has failed, or if the compiler kept none of its bytes. It reads no memory. */
bool goc_is_available(struct goc_value value);

/* Integers, booleans, pointers and the bits of a float, also in a wrapper. */
CF_MUST enum cf_status goc_read_uint(struct goc_value value, uint64_t *out);
/* The same, with the sign extended if the type has one. */
CF_MUST enum cf_status goc_read_int(struct goc_value value, int64_t *out);
/* A field that some Go releases lack. It gives 0 for those, and fails where the memory cannot be read. */
CF_MUST enum cf_status goc_read_optional(struct goc_value record, const char *paths, uint64_t *out);

/* `width` bytes at `offset`, in the target's byte order. */
CF_MUST enum cf_status goc_read_bits(struct goc_value value, uint64_t offset, size_t width, uint64_t *out);

/* Word number `index`: a pointer, a map, or a part of a slice, string or interface. */
CF_MUST static inline enum cf_status goc_read_word(struct goc_value value, size_t index, uint64_t *out)
{
    const struct cf_mem *mem = value.rt->mem;
    if (goc_has_address(value) && cf_fits(index * mem->word_size, mem->word_size, value.type->size))
        return cf_mem_word(mem, value.addr + index * mem->word_size, out);
    return goc_read_bits(value, index * mem->word_size, mem->word_size, out);
}

/* Borrows the first `size` bytes of a value, or of the elements that start with it. */
CF_MUST enum cf_status goc_read_bytes(struct goc_value value, uint64_t size, struct cf_bytes *out);

/* Of an array, slice or string. CF_INVALID if a slice is longer than its capacity. */
CF_MUST enum cf_status goc_read_length(struct goc_value value, uint64_t *out);

struct goc_elements {
    struct goc_value first;
    uint64_t count;
    bool nil;
};

/* To visit many elements with one reading of the header. The capacity is not checked: a damaged slice can be shown. */
CF_MUST enum cf_status goc_read_elements(struct goc_value value, struct goc_elements *out);

static inline struct goc_value goc_element(const struct goc_elements *elements, uint64_t index)
{
    return goc_value_part(elements->first, elements->first.type, index * elements->first.type->size);
}

struct goc_slice {
    cf_addr data;
    uint64_t len;
};

/* For what only needs the addresses. CF_INVALID if it is longer than its capacity. */
CF_MUST enum cf_status goc_read_slice(struct goc_value value, struct goc_slice *out);
