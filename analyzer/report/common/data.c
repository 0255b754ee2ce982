#include "analyzer/report/common/data.h"

#include <inttypes.h>

/* The keys are the program's, so there is no room for a second one: a large integer is a string instead. */
static void describe_integer(struct goc_sink *out, const char *key, const struct goc_datum *datum)
{
    bool negative = datum->kind == GOC_DATUM_INT && (int64_t)datum->bits < 0;
    uint64_t magnitude = negative ? 0 - datum->bits : datum->bits;
    if (magnitude <= GOC_MAX_EXACT) {
        goc_put_int(out, key, (int64_t)datum->bits);
        return;
    }
    char digits[24];
    snprintf(digits, sizeof digits, "%s%" PRIu64, negative ? "-" : "", magnitude);
    goc_put_name(out, key, digits);
}

void goc_describe_datum(struct goc_sink *out, const char *key, const struct goc_datum *datum)
{
    switch (datum->kind) {
    case GOC_DATUM_NULL:
        goc_put_null(out, key);
        break;
    case GOC_DATUM_BOOL:
        goc_put_bool(out, key, datum->bits != 0);
        break;
    case GOC_DATUM_INT:
    case GOC_DATUM_UINT:
        describe_integer(out, key, datum);
        break;
    case GOC_DATUM_REAL:
        goc_put_real(out, key, datum->real);
        break;
    case GOC_DATUM_TEXT:
        goc_put_text(out, key, datum->text);
        break;
    case GOC_DATUM_ADDRESS:
        goc_put_word(out, key, datum->bits);
        break;
    default:
        (datum->kind == GOC_DATUM_LIST ? goc_begin_list : goc_begin_record)(out, key);
        for (size_t i = 0; i < datum->count; i++)
            goc_describe_datum(out, datum->items[i].key, &datum->items[i]);
        (datum->kind == GOC_DATUM_LIST ? goc_end_list : goc_end_record)(out);
    }
}
