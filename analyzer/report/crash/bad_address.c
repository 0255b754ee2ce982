#include "analyzer/report/crash/bad_address.h"

#include "analyzer/analysis/address/address.h"
#include "analyzer/report/address/words.h"

#include <inttypes.h>

enum {
    REFERRERS_SHOWN = 3
};

/* Only a cause that is not plain is worth a walk of the heap. */
static enum cf_status add_address(const struct goc_report *report, struct goc_crash_view *view)
{
    struct goc_address *address = CF_NEW(report->query->arena, struct goc_address, 1);
    if (address == NULL)
        return CF_NO_MEMORY;
    if (!goc_find_bad_address(report->target, view->verdict, &view->bad))
        return CF_OK;
    view->address = address;
    if (!view->bad.known) {
        address->kind = GOC_AT_NON_CANONICAL;
        return CF_OK;
    }
    *address = goc_classify_address(report->target, view->bad.addr);
    bool plain = view->verdict->nil_dereference || (address->kind == GOC_AT_GUARD && address->thread != 0);
    return plain ? CF_OK : goc_explain_address(report->target, view->bad.pointer, address);
}

enum cf_status goc_prepare_bad_address(const struct goc_report *report, struct goc_crash_view *view)
{
    struct goc_runtime *rt = report->target->rt;
    struct goc_nil_pointer *pointer = CF_NEW(report->query->arena, struct goc_nil_pointer, 1);
    struct goc_torn_value *torn = CF_NEW(report->query->arena, struct goc_torn_value, 1);
    if (pointer == NULL || torn == NULL)
        return CF_NO_MEMORY;
    if (goc_find_faulting_pointer(rt, view->verdict, pointer))
        *(view->verdict->nil_dereference ? &view->nil : &view->wild) = pointer;
    else if (goc_find_nil_map(rt, view->verdict, pointer))
        view->nil = pointer;
    const struct goc_call *trapped = view->verdict->trapped;
    CF_EACH (line, &view->source.lines)
        if (trapped != NULL && trapped->location == view->own_call->location && line->number == trapped->location->line)
            goc_choose_expression(pointer, line->text);
    if (view->nil == NULL && goc_find_torn_value(rt, view->verdict, torn))
        view->torn = torn;
    return add_address(report, view);
}

static const char *kind_name(enum goc_kind kind)
{
    return kind == GOC_KIND_STRING ? "string" : kind == GOC_KIND_SLICE ? "slice" : "interface";
}

static void describe_torn(struct goc_sink *out, const struct goc_torn_value *torn)
{
    goc_begin_record(out, "torn");
    goc_put_name(out, "kind", kind_name(torn->kind));
    goc_put_name(out, "certainty", torn->proven ? "proven" : "likely");
    goc_put_name(out, "name", torn->name);
    goc_put_name(out, "function", torn->in->function);
    goc_put_name(out, "origin", torn->origin);
    goc_put_name(out, "type", torn->type);
    goc_begin_list(out, "words");
    for (size_t i = 0; i < torn->word_count; i++)
        goc_put_word(out, NULL, torn->words[i]);
    goc_end_list(out);
    goc_end_record(out);
}

/* The likely reason why a fault hit an address that is not simply wild; NULL if there is none to give. */
static const char *likely_cause(const struct goc_crash_view *view)
{
    const struct goc_address *address = view->address;
    const struct cf_fault *fault = &view->verdict->fault;
    if (address == NULL || view->torn != NULL)
        return NULL;
    if (fault->kind != CF_FAULT_MEMORY)
        return view->verdict->bystander.stack == NULL ? NULL
                                                      : "unsafe code or C hid this pointer from the collector, as in a "
                                                        "uintptr, or a data race wrote it; try -race or -d=checkptr";
    if (address->kind == GOC_AT_FILE && fault->detail != NULL && strcmp(fault->detail, "BUS_ADRERR") == 0)
        return address->has_file_size && address->file_size <= address->file_offset
                   ? "that is past the end of the file: it was truncated while mapped, or was never that long"
                   : "that was past the end of the file, as after it was truncated; else the disk was full or failed";
    if (address->kind == GOC_AT_GUARD && address->thread != 0)
        return "C code overflowed the thread's stack";
    bool readable = !goc_leads_nowhere(address) && address->kind != GOC_AT_NIL && address->kind != GOC_AT_GUARD &&
                    address->kind != GOC_AT_RESERVED;
    if (readable && !address->writable && view->code.access != CF_ACCESS_READ &&
        view->code.access != CF_ACCESS_EXECUTE && fault->detail != NULL && strcmp(fault->detail, "SEGV_ACCERR") == 0)
        return address->kind == GOC_AT_CONSTANTS ? "a write to read-only memory, such as the bytes of a string literal"
                                                 : "a write to memory that is mapped read-only";
    CF_EACH (referrer, &address->referrers)
        if (address->kind == GOC_AT_UNMAPPED && referrer->covers != 0 && address->text == NULL &&
            address->poison == NULL)
            return "a use after munmap: a slice or string still covers memory that is gone";
    return NULL;
}

void goc_describe_bad_address(struct goc_sink *out, const struct goc_crash_view *view)
{
    goc_describe_address(out, "address", view->address, view->bad.known);
    goc_put_name(out, "address_cause", likely_cause(view));
    goc_put_name(out, "pointer_expression", goc_sure_expression(view->wild));
    if (view->torn != NULL)
        describe_torn(out, view->torn);
    else
        goc_put_null(out, "torn");
}

static void say_words(struct goc_doc *doc, const struct goc_torn_value *torn)
{
    if (torn->kind == GOC_KIND_INTERFACE) {
        goc_say(doc, GOC_PLAIN, "type ");
        goc_say(doc, GOC_TYPE, "%s", torn->dynamic_type);
        goc_say(doc, GOC_PLAIN, " and a nil pointer to its value");
        return;
    }
    goc_say(doc, GOC_PLAIN, torn->words[0] == 0 ? "a nil pointer" : "pointer ");
    if (torn->words[0] != 0)
        goc_say(doc, GOC_DATA, "0x%" PRIx64, torn->words[0]);
    goc_say(doc, GOC_PLAIN, torn->word_count == 1 ? " and a length that is not 0" : "%slength ",
            torn->word_count == 2 ? " and " : ", ");
    if (torn->word_count > 1)
        goc_say(doc, GOC_DATA, "%" PRIu64, torn->words[1]);
    if (torn->word_count > 2) {
        goc_say(doc, GOC_PLAIN, " and capacity ");
        goc_say(doc, GOC_DATA, "%" PRIu64, torn->words[2]);
    }
}

static void present_torn(struct goc_doc *doc, const struct goc_torn_value *torn)
{
    goc_say(doc, GOC_ALERT, "  %sa torn %s", torn->proven ? "" : "likely ", kind_name(torn->kind));
    goc_say(doc, torn->name != NULL ? GOC_TYPE : GOC_PLAIN, ": %s", torn->name != NULL ? torn->name : "an argument");
    goc_say(doc, GOC_PLAIN, " in ");
    goc_say(doc, GOC_FUNCTION, "%s", torn->in->function);
    if (torn->origin != NULL) {
        goc_say(doc, GOC_PLAIN, ", from ");
        goc_say(doc, GOC_TYPE, "%s", torn->origin);
        goc_say(doc, GOC_PLAIN, ",");
    }
    goc_say(doc, GOC_PLAIN, " has ");
    say_words(doc, torn);
    goc_end_line(doc);
    goc_line(doc, GOC_PLAIN, "  only a data race or unsafe code makes such a value; go build -race finds the race");
}

void goc_say_expression(struct goc_doc *doc, const struct goc_nil_pointer *pointer)
{
    goc_say(doc, GOC_TYPE, "  %s", pointer->expression);
    if (!pointer->ambiguous)
        return;
    goc_say(doc, GOC_PLAIN, " or ");
    goc_say(doc, GOC_TYPE, "%s", pointer->alternative);
}

static void present_wild(struct goc_doc *doc, const struct goc_crash_view *view)
{
    const struct goc_nil_pointer *wild = view->wild;
    goc_say_expression(doc, wild);
    goc_say(doc, GOC_ALERT, " is the bad pointer");
    if (wild->field != NULL) {
        goc_say(doc, GOC_PLAIN, ", %s ", wild->use == GOC_NIL_WRITTEN ? "writing" : "reading");
        goc_say(doc, GOC_TYPE, "%s", wild->field);
    }
    goc_end_line(doc);
}

void goc_present_bad_address(const struct goc_report *report, struct goc_doc *doc, const struct goc_crash_view *view)
{
    const struct goc_address *address = view->address;
    if (view->torn != NULL)
        present_torn(doc, view->torn);
    if (view->wild != NULL)
        present_wild(doc, view);
    if (address == NULL || view->verdict->nil_dereference)
        return;
    if (view->bad.known)
        goc_present_address(report, doc, address, 2);
    else
        goc_line(doc, GOC_PLAIN,
                 "  likely a non-canonical address, which is no nil pointer; its register was not saved");
    goc_present_referrers(doc, address, "  held by ", report->options->all ? SIZE_MAX : REFERRERS_SHOWN);
    const char *cause = likely_cause(view);
    if (cause != NULL)
        goc_line(doc, GOC_PLAIN, "  likely cause: %s", cause);
}
