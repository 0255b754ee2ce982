#include "analyzer/values/format/panic_text.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/values/format/error_text.h"
#include "analyzer/values/format/format.h"
#include "analyzer/values/format/literal.h"

#include <inttypes.h>
#include <math.h>

enum {
    PLAIN_FLOAT_DIGITS = 6
};

/* Older releases scale by ten at a time, and so do not round as printf does. */
static void print_seven_digits(double number, struct cf_text *out)
{
    double digits = fabs(number);
    int exponent = 0;
    for (; digits >= 10; exponent++)
        digits /= 10;
    for (; digits != 0 && digits < 1; exponent--)
        digits *= 10;
    digits += 5e-7;
    if (digits >= 10) {
        digits /= 10;
        exponent++;
    }
    cf_text_printf(out, "%c", signbit(number) ? '-' : '+');
    for (int i = 0; i <= PLAIN_FLOAT_DIGITS; i++) {
        cf_text_printf(out, "%d%s", (int)digits, i == 0 ? "." : "");
        digits = (digits - (int)digits) * 10;
    }
    cf_text_printf(out, "e%+04d", exponent);
}

static enum cf_status print_float(struct goc_runtime *rt, struct goc_value value, uint64_t offset, size_t width,
                                  struct cf_text *out)
{
    uint64_t bits = 0;
    CF_TRY(goc_read_bits(value, offset, width, &bits));
    double number = goc_float_from_bits(bits, width);
    if (rt->release.prints_short_floats || !isfinite(number)) {
        cf_text_printf(out, "%s", offset > 0 && !signbit(number) && isfinite(number) ? "+" : "");
        goc_append_float(out, number, width, PLAIN_FLOAT_DIGITS);
        return CF_OK;
    }
    print_seven_digits(number, out);
    return CF_OK;
}

/* As the built-in print does. */
static enum cf_status print_basic(struct goc_runtime *rt, struct goc_value value, struct cf_text *out)
{
    enum goc_kind kind = value.type->kind;
    size_t size = value.type->size;
    if (kind == GOC_KIND_STRING)
        return goc_append_string(value, out);
    if (kind == GOC_KIND_FLOAT32 || kind == GOC_KIND_FLOAT64)
        return print_float(rt, value, 0, size, out);
    if (goc_is_float(kind)) {
        cf_text_printf(out, "(");
        CF_TRY(print_float(rt, value, 0, size / 2, out));
        CF_TRY(print_float(rt, value, size / 2, size / 2, out));
        cf_text_printf(out, "i)");
        return CF_OK;
    }
    uint64_t bits = 0;
    CF_TRY(goc_read_bits(value, 0, size, &bits));
    if (kind == GOC_KIND_BOOL)
        cf_text_printf(out, "%s", bits != 0 ? "true" : "false");
    else if (goc_is_signed(kind))
        cf_text_printf(out, "%" PRId64, cf_sign_extend(bits, size));
    else
        cf_text_printf(out, "%" PRIu64, bits);
    return CF_OK;
}

static enum cf_status print_plain(struct goc_runtime *rt, struct goc_value value, cf_addr data, struct cf_text *out)
{
    enum goc_kind kind = value.type->kind;
    if (kind > GOC_KIND_COMPLEX128 && kind != GOC_KIND_STRING) {
        cf_text_printf(out, "(%s) 0x%" PRIx64, goc_type_spelling(rt->types, value.type), data);
        return CF_OK;
    }
    if (strchr(value.type->name, '.') == NULL)
        return print_basic(rt, value, out);
    bool is_complex = kind == GOC_KIND_COMPLEX64 || kind == GOC_KIND_COMPLEX128;
    const char *quote = kind == GOC_KIND_STRING ? "\"" : "";
    cf_text_printf(out, "%s%s%s", goc_type_spelling(rt->types, value.type), is_complex ? "" : "(", quote);
    CF_TRY(print_basic(rt, value, out));
    cf_text_printf(out, "%s%s", quote, is_complex ? "" : ")");
    return CF_OK;
}

enum cf_status goc_panic_text(struct goc_runtime *rt, cf_addr eface, const char **text)
{
    struct goc_value value = goc_dynamic_value(goc_eface_at(rt, eface));
    cf_addr data = 0;
    CF_TRY(value.status != CF_NIL ? value.status : CF_OK);
    CF_TRY(cf_mem_word(rt->mem, eface + rt->mem->word_size, &data));
    struct cf_text out = cf_text_begin(rt->query->arena);
    if (value.status == CF_NIL) {
        cf_text_printf(&out, "nil");
    } else if (!goc_type_has_method(rt->types, value.type, "Error") &&
               !goc_type_has_method(rt->types, value.type, "String")) {
        CF_TRY(print_plain(rt, value, data, &out));
    } else if (goc_append_error(value, &out) != CF_OK) {
        struct goc_format_limits limits = goc_brief_limits;
        limits.typing = GOC_TYPE_UNKNOWN;
        cf_text_printf(&out, "%s", goc_format_value(rt->query->arena, value, &limits));
    }
    *text = cf_text_finish(&out);
    return *text != NULL ? CF_OK : CF_NO_MEMORY;
}
