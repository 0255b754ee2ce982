/* The section of `gocore address`. */
#include "analyzer/analysis/address/address.h"
#include "analyzer/report/address/words.h"

#include <ctype.h>
#include <errno.h>

/* As in Go, a number is decimal unless it starts with 0x. One that has letters can only be hexadecimal. */
static bool parse_address(const char *text, cf_addr *out)
{
    char *end;
    errno = 0;
    *out = strtoull(text, &end, text[strspn(text, "0123456789")] == '\0' ? 10 : 16);
    return isxdigit((unsigned char)text[0]) && errno == 0 && *end == '\0';
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    const char *text = report->options->address != NULL ? report->options->address : "";
    cf_addr addr;
    if (!parse_address(text, &addr))
        return cf_fail(error, CF_USAGE, "'%s' is not an address; write it as 0xc000012345", text);
    struct goc_address *address = CF_NEW(report->query->arena, struct goc_address, 1);
    if (address == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    *address = goc_classify_address(report->target, addr);
    enum cf_status status = goc_explain_address(report->target, addr, address);
    *prepared = address;
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot explain the address: %s", cf_status_text(status));
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)report;
    goc_describe_address(out, "address", prepared, true);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_address *address = prepared;
    goc_begin_section(doc, "");
    goc_present_address(report, doc, address, 0);
    if (address->searched) {
        goc_end_line(doc);
        if (address->referrers.len > 0)
            goc_line(doc, GOC_STRONG, "Pointed to by");
        else if (!address->search_incomplete)
            goc_line(doc, GOC_PLAIN, "No global, stack or live object points to it.");
        goc_present_referrers(doc, address, "  ", SIZE_MAX);
    }
    goc_end_section(doc);
}

const struct goc_section goc_address_section = { prepare, describe, present };
