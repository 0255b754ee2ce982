#include "analyzer/report/common/data.h"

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
        goc_put_int(out, key, (int64_t)datum->bits);
        break;
    case GOC_DATUM_UINT:
        goc_put_count(out, key, datum->bits);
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
