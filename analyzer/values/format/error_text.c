#include "analyzer/values/format/error_text.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/strings.h"
#include "corefile/base/limits.h"

#include <inttypes.h>

struct writer {
    struct goc_runtime *rt;
    struct cf_text *out;
    size_t errors; /* bounds the depth too */
};

static enum cf_status write_error(struct writer *w, struct goc_value error);

enum cf_status goc_append_string(struct goc_value string, struct cf_text *out)
{
    const char *text = NULL;
    CF_TRY(goc_read_string(string, &text));
    cf_text_printf(out, "%s", text);
    return CF_OK;
}

static const char *spelling_of(const struct writer *w, cf_addr descriptor)
{
    const struct goc_type *type = goc_type_of_descriptor(w->rt->types, descriptor);
    return type != NULL ? goc_type_spelling(w->rt->types, type) : "?";
}

static enum cf_status write_bounds(struct writer *w, struct goc_value error)
{
    /* By the runtime's code for the check: the brackets, where X and Y stand for its operands, and what Y is if it
     * follows. */
    static const char *const checks[][2] = {
        { "X", "length" },   { ":X", "length" },    { ":X", "capacity" }, { "X:Y" },
        { "::X", "length" }, { "::X", "capacity" }, { ":X:Y" },           { "X:Y:" },
    };
    uint64_t x = 0;
    int64_t y = 0;
    uint64_t is_signed = 0;
    uint64_t code = 0;
    CF_TRY(goc_read_uint(goc_field(error, "x"), &x));
    CF_TRY(goc_read_int(goc_field(error, "y"), &y));
    CF_TRY(goc_read_uint(goc_field(error, "signed"), &is_signed));
    CF_TRY(goc_read_uint(goc_field(error, "code"), &code));
    cf_text_printf(w->out, "runtime error: ");
    if (code >= CF_COUNT(checks)) {
        cf_text_printf(w->out,
                       "cannot convert slice with length %" PRId64 " to %spointer to array with length %" PRIu64, y,
                       w->rt->release.converts_to_arrays ? "array or " : "", x);
        return code == CF_COUNT(checks) ? CF_OK : CF_INVALID;
    }
    bool negative = is_signed && (int64_t)x < 0;
    cf_text_printf(w->out, "%s out of range [", code == 0 ? "index" : "slice bounds");
    for (const char *at = checks[code][0]; *at != '\0'; at++) {
        if (*at == 'X')
            cf_text_printf(w->out, "%s%" PRIu64, negative ? "-" : "", negative ? -x : x);
        else if (*at == ':')
            cf_text_printf(w->out, ":");
        else if (!negative)
            cf_text_printf(w->out, "%" PRId64, y);
    }
    cf_text_printf(w->out, "]");
    if (!negative && checks[code][1] != NULL)
        cf_text_printf(w->out, " with %s %" PRId64, checks[code][1], y);
    return CF_OK;
}

static void write_lookalike_note(struct writer *w, cf_addr concrete, cf_addr asserted)
{
    const struct goc_type *first = goc_type_of_descriptor(w->rt->types, concrete);
    const struct goc_type *second = goc_type_of_descriptor(w->rt->types, asserted);
    if (first == NULL || second == NULL || strcmp(spelling_of(w, concrete), spelling_of(w, asserted)) != 0)
        return;
    size_t path = (size_t)(cf_base_name(first->name) - first->name);
    bool same = strncmp(first->name, second->name, path) == 0 && cf_base_name(second->name) == second->name + path;
    cf_text_printf(w->out, " (types from different %s)", same ? "scopes" : "packages");
}

static enum cf_status write_assertion(struct writer *w, struct goc_value error)
{
    cf_addr interface = 0;
    cf_addr concrete = 0;
    cf_addr asserted = 0;
    uint64_t method_length = 0;
    struct goc_value method = goc_field(error, "missingMethod");
    CF_TRY(goc_read_uint(goc_field(error, "_interface"), &interface));
    CF_TRY(goc_read_uint(goc_field(error, "concrete"), &concrete));
    CF_TRY(goc_read_uint(goc_field(error, "asserted"), &asserted));
    CF_TRY(goc_read_length(method, &method_length));
    if (concrete != 0 && method_length != 0) {
        cf_text_printf(w->out, "interface conversion: %s is not %s: missing method ", spelling_of(w, concrete),
                       spelling_of(w, asserted));
        return goc_append_string(method, w->out);
    }
    cf_text_printf(w->out, "interface conversion: %s is %s, not %s",
                   interface != 0 ? spelling_of(w, interface) : "interface",
                   concrete != 0 ? spelling_of(w, concrete) : "nil", spelling_of(w, asserted));
    write_lookalike_note(w, concrete, asserted);
    return CF_OK;
}

static enum cf_status write_nil_panic(struct writer *w, struct goc_value error)
{
    (void)error;
    cf_text_printf(w->out, "%spanic called with nil argument",
                   w->rt->release.prefixes_nil_panic ? "runtime error: " : "");
    return CF_OK;
}

/* The table of texts can be found by name only with DWARF. */
static enum cf_status write_errno(struct writer *w, struct goc_value error)
{
    uint64_t number = 0;
    const char *text = NULL;
    CF_TRY(goc_read_word(error, 0, &number));
    if (goc_read_string(goc_index(goc_global(w->rt, "syscall.errors"), number), &text) != CF_OK || *text == '\0')
        return CF_UNSUPPORTED;
    cf_text_printf(w->out, "%s", text);
    return CF_OK;
}

/* In a pattern, {name} stands for a field, and {} for the value itself. */
static const struct known_error {
    const char *type;
    const char *pattern;
    enum cf_status (*write)(struct writer *w, struct goc_value error);
} known_errors[] = {
    { "runtime.errorString", "runtime error: {}" },
    { "runtime.errorAddressString", "runtime error: {msg}" },
    { "runtime.plainError", "{}" },
    { "runtime.boundsError", .write = write_bounds },
    { "runtime.TypeAssertionError", .write = write_assertion },
    { "runtime.PanicNilError", .write = write_nil_panic },
    { "internal/runtime/maps.unhashableTypeError", "hash of unhashable type: {typ}" },
    { "errors.errorString", "{s}" },
    { "errors.joinError", "{errs}" },
    { "fmt.wrapError", "{msg}" },
    { "fmt.wrapErrors", "{msg}" },
    { "context.deadlineExceededError", "context deadline exceeded" },
    { "io/fs.PathError", "{Op} {Path}: {Err}" },
    { "os.LinkError", "{Op} {Old} {New}: {Err}" },
    { "os.SyscallError", "{Syscall}: {Err}" },
    { "syscall.Errno", .write = write_errno },
};

static enum cf_status write_part(struct writer *w, struct goc_value part)
{
    struct goc_elements list;
    cf_addr descriptor = 0;
    switch (part.type->kind) {
    case GOC_KIND_INTERFACE:
        return write_error(w, goc_dynamic_value(part));
    case GOC_KIND_SLICE:
        CF_TRY(goc_read_elements(part, &list));
        for (uint64_t i = 0; i < list.count; i++) {
            cf_text_printf(w->out, "%s", i > 0 ? "\n" : "");
            CF_TRY(list.first.type->kind == GOC_KIND_INTERFACE ? write_part(w, goc_element(&list, i)) : CF_INVALID);
        }
        return CF_OK;
    case GOC_KIND_POINTER:
        CF_TRY(goc_read_word(part, 0, &descriptor));
        cf_text_printf(w->out, "%s", spelling_of(w, descriptor));
        return CF_OK;
    default:
        return goc_append_string(part, w->out);
    }
}

static enum cf_status write_pattern(struct writer *w, struct goc_value error, const char *at)
{
    for (;;) {
        size_t length = strcspn(at, "{");
        cf_text_append(w->out, at, length);
        if (at[length] == '\0')
            return CF_OK;
        at += length + 1;
        length = strcspn(at, "}");
        char name[16] = { 0 };
        memcpy(name, at, length);
        CF_TRY(write_part(w, length > 0 ? goc_field(error, name) : error));
        at += length + 1;
    }
}

static enum cf_status write_error(struct writer *w, struct goc_value error)
{
    CF_TRY(error.status);
    if (++w->errors > CF_MAX_NESTING || w->out->len > CF_MAX_MESSAGE)
        return CF_LIMIT;
    const char *name = error.type->name + (error.type->name[0] == '*');
    for (const struct known_error *known = known_errors; known < known_errors + CF_COUNT(known_errors); known++) {
        if (strcmp(known->type, name) != 0)
            continue;
        if (error.type->kind == GOC_KIND_POINTER)
            error = goc_deref(error);
        CF_TRY(error.status);
        return known->write != NULL ? known->write(w, error) : write_pattern(w, error, known->pattern);
    }
    return CF_UNSUPPORTED;
}

enum cf_status goc_append_error(struct goc_value error, struct cf_text *out)
{
    size_t start = out->len;
    enum cf_status status = write_error(&(struct writer){ error.rt, out }, error);
    if (status != CF_OK)
        cf_text_truncate(out, start);
    return status;
}
