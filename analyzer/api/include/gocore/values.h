/*
 * libgocore: the types, variables, memory and heap objects of a target.
 *
 * Values and lists are the caller's to free, at any time. For all else they need their target to be open, and so do
 * types. Outputs are set only on success. A call that says "is a question" can be cancelled with gocore_cancel, and
 * replaces the warnings of gocore_warning.
 */
#ifndef GOCORE_VALUES_H
#define GOCORE_VALUES_H

#include <gocore/gocore.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Why a call failed. Later releases may add more. */
typedef enum gocore_code {
    GOCORE_E_OK = 0,
    GOCORE_E_USAGE = 1,       /* the request is malformed */
    GOCORE_E_NOT_FOUND = 2,   /* no such name, type, field, key, element, goroutine or frame */
    GOCORE_E_INVALID = 3,     /* the types do not allow it, or the bytes make no sense */
    GOCORE_E_NIL = 4,         /* a pointer or an interface on the way is nil */
    GOCORE_E_UNAVAILABLE = 5, /* the compiler did not keep the value */
    GOCORE_E_UNMAPPED = 6,    /* the process had no memory there */
    GOCORE_E_NOT_DUMPED = 7,  /* it had, but the core leaves it out */
    GOCORE_E_TRUNCATED = 8,   /* the core should hold it, but the file ends first */
    GOCORE_E_UNSUPPORTED = 9, /* this input cannot tell, as a text dump cannot of memory */
    GOCORE_E_LIMIT = 10,
    GOCORE_E_CANCELLED = 11,
    GOCORE_E_NO_MEMORY = 12,
    GOCORE_E_IO = 13
} gocore_code;

/* Why the latest call on this thread that gives a gocore_status failed; GOCORE_E_OK if it had a result. */
GOCORE_API gocore_code gocore_last_code(void);

typedef struct gocore_type gocore_type;
typedef struct gocore_value gocore_value;
typedef struct gocore_list gocore_list;

/* Memory. */

GOCORE_API gocore_code gocore_read(gocore_target *target, uint64_t address, void *buffer, size_t size,
                                   gocore_error *error);

/* Types. */

/* Numbered as Go's reflect.Kind is. */
typedef enum gocore_kind {
    GOCORE_INVALID,
    GOCORE_BOOL,
    GOCORE_INT,
    GOCORE_INT8,
    GOCORE_INT16,
    GOCORE_INT32,
    GOCORE_INT64,
    GOCORE_UINT,
    GOCORE_UINT8,
    GOCORE_UINT16,
    GOCORE_UINT32,
    GOCORE_UINT64,
    GOCORE_UINTPTR,
    GOCORE_FLOAT32,
    GOCORE_FLOAT64,
    GOCORE_COMPLEX64,
    GOCORE_COMPLEX128,
    GOCORE_ARRAY,
    GOCORE_CHAN,
    GOCORE_FUNC,
    GOCORE_INTERFACE,
    GOCORE_MAP,
    GOCORE_POINTER,
    GOCORE_SLICE,
    GOCORE_STRING,
    GOCORE_STRUCT,
    GOCORE_UNSAFE_POINTER
} gocore_kind;

/* `name` is spelled as in an expression: "main.Order", "*net/http.Server", "[]byte". This is a question. */
GOCORE_API gocore_code gocore_type_named(gocore_target *target, const char *name, gocore_error *error,
                                         const gocore_type **type);

GOCORE_API const char *gocore_type_name(const gocore_type *type);
GOCORE_API gocore_kind gocore_type_kind(const gocore_type *type);
GOCORE_API uint64_t gocore_type_size(const gocore_type *type);
GOCORE_API const gocore_type *gocore_type_elem(const gocore_type *type); /* NULL if it has none, as is the next */
GOCORE_API const gocore_type *gocore_type_key(const gocore_type *type);

/* The name of a struct's field; NULL past the last. The outputs may be NULL. */
GOCORE_API const char *gocore_type_field(const gocore_type *type, size_t index, const gocore_type **field_type,
                                         uint64_t *offset);

/* Values. */

/*
 * An expression of `gocore print`, with the locals of frame `frame` of that goroutine. -1 stands for the goroutine that
 * crashed, and for the innermost frame that has the name. This is a question. What Go would not compile, such as a
 * field that the type lacks, is GOCORE_E_INVALID.
 */
GOCORE_API gocore_code gocore_evaluate(gocore_target *target, const char *expression, int64_t goroutine, int64_t frame,
                                       gocore_error *error, gocore_value **result);

/* The same with the fields of `value` in scope, and itself as `self`: "self[\"key\"]", "len(Items) > 3". */
GOCORE_API gocore_code gocore_value_evaluate(const gocore_value *value, const char *expression, gocore_error *error,
                                             gocore_value **result);

/* `type` is from gocore_type_named, or else must outlast the value. It reads nothing yet. */
GOCORE_API gocore_code gocore_value_at(gocore_target *target, const gocore_type *type, uint64_t address,
                                       gocore_value **result);
GOCORE_API void gocore_value_free(gocore_value *value);

/* It lasts as long as the value. */
GOCORE_API const gocore_type *gocore_value_type(const gocore_value *value);
/* False if it is in no one place, as a variable in registers is. */
GOCORE_API bool gocore_value_address(const gocore_value *value, uint64_t *address);
/* False if the compiler kept none of it. */
GOCORE_API bool gocore_value_is_available(const gocore_value *value);

/* These three look through pointers, interfaces and atomics, as x.name, x[index] and len(x) do in an expression. */
GOCORE_API gocore_code gocore_value_field(const gocore_value *value, const char *name, gocore_error *error,
                                          gocore_value **result);
GOCORE_API gocore_code gocore_value_element(const gocore_value *value, uint64_t index, gocore_error *error,
                                            gocore_value **result);
GOCORE_API gocore_code gocore_value_length(const gocore_value *value, gocore_error *error, uint64_t *length);
/* What a pointer points to, or what an interface holds. */
GOCORE_API gocore_code gocore_value_deref(const gocore_value *value, gocore_error *error, gocore_value **result);

/* Of an integer, a boolean, or the word of a pointer, map, channel or func. A signed one is sign-extended. */
GOCORE_API gocore_code gocore_value_integer(const gocore_value *value, gocore_error *error, uint64_t *bits);
/* Of a float or a complex number. `imaginary` may be NULL. */
GOCORE_API gocore_code gocore_value_float(const gocore_value *value, gocore_error *error, double *real,
                                          double *imaginary);
/* Of a string, or a slice or array of bytes. No NUL follows them. They last as long as the value and its target. */
GOCORE_API gocore_code gocore_value_bytes(const gocore_value *value, gocore_error *error, const void **bytes,
                                          size_t *size);
/*
 * On one line in Go's syntax, cut at `depth` levels, `length` elements, 16 times as many bytes of a string, and 1 MiB
 * in all. Release it with free(). NULL when out of memory.
 */
GOCORE_API char *gocore_value_format(const gocore_value *value, unsigned depth, uint64_t length);

/* Lists. Making one is a question. */

/* What a list does not use is NULL, 0 or false. Later releases may add members at the end. */
typedef struct gocore_item {
    const char *name;
    const char *role; /* of a variable: "argument", "result" or "local" */
    uint64_t address;
    uint64_t size;
    bool is_shadowed; /* a variable further in has the same name */
    bool is_dead;
    bool is_guessed; /* its bytes only fit the type */
} gocore_item;

/* A frame's arguments and locals, with `name`, `role` and a value. GOCORE_E_UNSUPPORTED without DWARF, or in C. */
GOCORE_API gocore_code gocore_variables(gocore_target *target, uint64_t goroutine, size_t frame, gocore_error *error,
                                        gocore_list **list);
/* The globals, with `name`, `address`, `size` and a value. GOCORE_E_UNSUPPORTED without DWARF. */
GOCORE_API gocore_code gocore_globals(gocore_target *target, gocore_error *error, gocore_list **list);
/* A map's entries, each with a key and a value. Strings and integers come in order. */
GOCORE_API gocore_code gocore_value_entries(const gocore_value *map, gocore_error *error, gocore_list **list);
/* The types of live objects, the most bytes first, with `name` and their total `size`. */
GOCORE_API gocore_code gocore_heap_types(gocore_target *target, gocore_error *error, gocore_list **list);
/* The objects of a type, as `gocore objects` selects them, with `address`, `size` and a value. `where` may be NULL. */
GOCORE_API gocore_code gocore_objects(gocore_target *target, const char *type, const char *where, bool garbage,
                                      gocore_error *error, gocore_list **list);
/*
 * The pointers to the heap object at `address`, with a `name` in source terms and the `address` that holds each. Past
 * `most` of them, a warning counts the rest.
 */
GOCORE_API gocore_code gocore_referrers(gocore_target *target, uint64_t address, size_t most, gocore_error *error,
                                        gocore_list **list);

GOCORE_API size_t gocore_list_count(const gocore_list *list);
/* NULL past the last. It lasts until the next call on the list; its strings last as long as the list. */
GOCORE_API const gocore_item *gocore_list_item(gocore_list *list, size_t index);
GOCORE_API gocore_code gocore_list_value(const gocore_list *list, size_t index, gocore_value **result);
GOCORE_API gocore_code gocore_list_key(const gocore_list *list, size_t index, gocore_value **result);
GOCORE_API void gocore_list_free(gocore_list *list);

/* What would be freed without the heap object at `address`. A question; the first builds the dominator tree. */
GOCORE_API gocore_code gocore_retained_size(gocore_target *target, uint64_t address, gocore_error *error,
                                            uint64_t *size);

#ifdef __cplusplus
}
#endif

#endif
