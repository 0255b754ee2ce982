#include "analyzer/report/address/words.h"

#include "analyzer/report/common/frames.h"

#include <inttypes.h>

static const struct {
    const char *kind;
    const char *detail;
    const char *words;
} kinds[] = {
    [GOC_AT_NIL] = { "nil", NULL, "in the page at 0: a nil pointer, or a small number taken for a pointer" },
    [GOC_AT_NON_CANONICAL] = { "non_canonical", NULL, "no valid address on this CPU (non-canonical)" },
    [GOC_AT_UNMAPPED] = { "unmapped", NULL, "not mapped" },
    [GOC_AT_FILE] = { "file", NULL, "in the mapping of" },
    [GOC_AT_OBJECT] = { "object", NULL, "in" },
    [GOC_AT_FREE_SLOT] = { "free_slot", NULL, "in a free slot of Go's heap" },
    [GOC_AT_FREE_PAGE] = { "free_slot", "free_page", "in a free page of Go's heap" },
    [GOC_AT_SPAN_TAIL] = { "other", "span_tail", "in Go's heap, past the last object of a span" },
    [GOC_AT_STACK] = { "stack", NULL, "on the stack of" },
    [GOC_AT_SYSTEM_STACK] = { "stack", "system_stack", "on the system or signal stack of" },
    [GOC_AT_FREE_STACK] = { "other", "free_stack",
                            "in the runtime's memory for stacks and work buffers, but in no goroutine's stack" },
    [GOC_AT_GLOBAL] = { "global", NULL, "in" },
    [GOC_AT_CONSTANTS] = { "global", "read_only", "in the program's read-only data: constants, literals and types" },
    [GOC_AT_CODE] = { "code", NULL, "in the code of" },
    [GOC_AT_GUARD] = { "other", "guard_page", "in a guard page" },
    [GOC_AT_RESERVED] = { "other", "reserved", "in address space that is reserved, but may not be accessed" },
    [GOC_AT_MALLOC] = { "other", "c_memory", "in C memory, from malloc" },
    [GOC_AT_ANONYMOUS] = { "other", "anonymous",
                           "outside Go's heap, in memory that C, a call of mmap or the runtime itself has mapped" },
    [GOC_AT_UNKNOWN] = { "other", NULL, "mapped, but Go's records that would tell its use cannot be read" },
};

static uint64_t size_of(struct goc_range range)
{
    return range.end - range.start;
}

static void describe_referrers(struct goc_sink *out, const struct goc_address *address)
{
    goc_begin_list(out, "referrers");
    CF_EACH (referrer, &address->referrers)
        goc_put_name(out, NULL, referrer->name);
    goc_end_list(out);
    goc_begin_list(out, "referrer_details");
    CF_EACH (referrer, &address->referrers) {
        goc_begin_record(out, NULL);
        goc_put_addr(out, "at", referrer->at);
        goc_put_word(out, "value", referrer->value);
        goc_put_name(out, "type", referrer->type);
        goc_put_count(out, "count", referrer->count);
        goc_put_count_if(out, "goroutine", referrer->goroutine != 0, referrer->goroutine);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_put_count(out, "referrers_omitted", address->more_referrers);
    goc_put_bool(out, "referrers_complete", address->searched && !address->search_incomplete);
}

static void describe_extent(struct goc_sink *out, const struct goc_address *address)
{
    bool known = address->extent.end != 0;
    goc_put_addr_if(out, "start", known, address->extent.start);
    goc_put_count_if(out, "size", known, size_of(address->extent));
    goc_put_count_if(out, "offset", known,
                     address->kind == GOC_AT_FILE ? address->file_offset : address->addr - address->extent.start);
    if (address->previous.end == 0) {
        goc_put_null(out, "follows");
        return;
    }
    goc_begin_record(out, "follows");
    goc_put_addr(out, "start", address->previous.start);
    goc_put_name(out, "type", address->previous_type);
    goc_end_record(out);
}

void goc_describe_address(struct goc_sink *out, const char *key, const struct goc_address *address, bool known)
{
    if (address == NULL) {
        goc_put_null(out, key);
        return;
    }
    goc_begin_record(out, key);
    if (known && address->kind != GOC_AT_NIL)
        goc_put_word(out, "address", address->addr);
    else
        goc_put_addr_if(out, "address", known, address->addr);
    goc_put_name(out, "kind", kinds[address->kind].kind);
    goc_put_name(out, "detail", address->past_end ? "past_end" : kinds[address->kind].detail);
    goc_put_name(out, "name", address->name);
    goc_put_name(out, "type", address->type);
    goc_put_bool(out, "type_guessed", address->guessed);
    goc_put_name(out, "field", address->field);
    if (address->live || address->garbage)
        goc_put_bool(out, "live", address->live);
    else
        goc_put_null(out, "live");
    describe_extent(out, address);
    goc_put_text(out, "path", address->path);
    goc_put_count_if(out, "file_size", address->has_file_size, address->file_size);
    goc_put_count_if(out, "goroutine", address->goroutine != 0, address->goroutine);
    goc_put_int_if(out, "thread", address->thread != 0, address->thread);
    goc_describe_call(out, "frame", &address->call);
    goc_put_text(out, "text", address->text);
    goc_put_name(out, "poison", address->poison);
    describe_referrers(out, address);
    goc_end_record(out);
}

static void say_typed_part(struct goc_doc *doc, const struct goc_address *address)
{
    if (address->name != NULL)
        goc_say(doc, GOC_TYPE, " %s", address->name);
    if (address->type == NULL)
        return;
    goc_say(doc, GOC_PLAIN, address->field != NULL ? ", in a " : ", a ");
    goc_say(doc, GOC_TYPE, "%s", address->type);
}

static void say_object(struct goc_doc *doc, const struct goc_address *address)
{
    if (address->field != NULL) {
        goc_say(doc, GOC_TYPE, " %s", address->field);
        goc_say(doc, GOC_PLAIN, " of");
    }
    if (address->past_end)
        goc_say(doc, GOC_ALERT, " the slot, but past the end, of");
    goc_say(doc, GOC_PLAIN, " %s heap object", address->live ? "a live" : address->garbage ? "an unreachable" : "a");
    if (address->type != NULL) {
        goc_say(doc, GOC_PLAIN, address->guessed ? ", probably of type " : " of type ");
        goc_say(doc, GOC_TYPE, "%s", address->type);
    }
}

static void say_stack(struct goc_doc *doc, const struct goc_address *address)
{
    goc_say(doc, GOC_STRONG, " goroutine %" PRIu64, address->goroutine);
    if (address->call.location == NULL) {
        goc_say(doc, GOC_PLAIN, ", %s", address->searched ? "in no frame: that part is not in use" : "in some frame");
        return;
    }
    goc_say(doc, GOC_PLAIN, ", in the frame of ");
    goc_say_call(doc, &address->call);
}

static void say_particulars(struct goc_doc *doc, const struct goc_address *address)
{
    enum goc_address_kind kind = address->kind;
    if (kind == GOC_AT_FILE) {
        goc_say(doc, GOC_DATA, " %s", address->path);
        goc_say(doc, GOC_PLAIN, ", at offset 0x%" PRIx64, address->file_offset);
    } else if (kind == GOC_AT_OBJECT) {
        say_object(doc, address);
    } else if (kind == GOC_AT_STACK) {
        say_stack(doc, address);
    } else if (kind == GOC_AT_GLOBAL) {
        goc_say(doc, GOC_PLAIN, address->name != NULL ? " the global" : " a global that has no name");
        say_typed_part(doc, address);
    } else if (kind == GOC_AT_CODE) {
        goc_say(doc, GOC_PLAIN, " ");
        goc_say_call(doc, &address->call);
    } else if (kind == GOC_AT_SYSTEM_STACK) {
        goc_say(doc, GOC_PLAIN, address->thread != 0 ? " thread %" PRId64 : " a thread", address->thread);
    } else if (kind == GOC_AT_GUARD) {
        goc_say(doc, GOC_PLAIN,
                address->thread != 0 ? " below the system stack of thread %" PRId64 : ", which may not be accessed",
                address->thread);
    }
    if (kind == GOC_AT_OBJECT || kind == GOC_AT_FREE_SLOT)
        goc_say(doc, GOC_DIM, " (%s at 0x%" PRIx64 ")", goc_human_size(size_of(address->extent)).text,
                address->extent.start);
}

static void present_previous(struct goc_doc *doc, const struct goc_address *address, int indent)
{
    bool in_object = address->kind == GOC_AT_OBJECT && address->live;
    goc_say(doc, in_object ? GOC_DIM : GOC_PLAIN, "%*sit is %sone past the end of the %s at 0x%" PRIx64, indent, "",
            in_object ? "also " : "", address->previous_type != NULL ? address->previous_type : "object",
            address->previous.start);
    goc_end_line(doc);
}

void goc_present_address(const struct goc_report *report, struct goc_doc *doc, const struct goc_address *address,
                         int indent)
{
    goc_say(doc, GOC_PLAIN, "%*s", indent, "");
    goc_say(doc, address->kind == GOC_AT_NIL ? GOC_ADDRESS : GOC_DATA, "0x%" PRIx64, address->addr);
    goc_say(doc, GOC_PLAIN, " is %s", kinds[address->kind].words);
    say_particulars(doc, address);
    goc_end_line(doc);
    if (address->name != NULL && (address->kind == GOC_AT_OBJECT || address->kind == GOC_AT_STACK)) {
        goc_say(doc, GOC_PLAIN, "  %s", address->kind == GOC_AT_OBJECT ? "reached as " : "it is in ");
        goc_line(doc, GOC_TYPE, "%s", address->name);
    }
    if (address->previous.end != 0)
        present_previous(doc, address, 2);
    if (address->text != NULL) {
        goc_say(doc, GOC_PLAIN, "  the pointer's bytes are the text ");
        goc_say(doc, GOC_DATA, report->options->redact ? "%s" : "\"%s\"", address->text);
        goc_line(doc, GOC_PLAIN, ": likely a buffer overran, or memory was used as two types");
    }
    if (address->poison != NULL)
        goc_line(doc, GOC_PLAIN, "  the pointer is the poison pattern %s", address->poison);
}

static void present_referrer(struct goc_doc *doc, const struct goc_referrer_row *referrer)
{
    goc_say(doc, GOC_TYPE, "%s", referrer->name);
    if (referrer->type != NULL || referrer->covers != 0)
        goc_say(doc, GOC_DIM, " (%s%s%s)", referrer->type != NULL ? referrer->type : "a slice",
                referrer->covers != 0 ? " of " : "",
                referrer->covers != 0 ? goc_human_size(referrer->covers).text : "");
    if (referrer->goroutine != 0)
        goc_say(doc, GOC_PLAIN, " in goroutine %" PRIu64, referrer->goroutine);
    if (referrer->count > 1)
        goc_say(doc, GOC_PLAIN, ", and %s more like it", goc_human_count(referrer->count - 1).text);
    goc_end_line(doc);
}

void goc_present_referrers(struct goc_doc *doc, const struct goc_address *address, const char *lead, size_t most)
{
    uint64_t more = address->more_referrers;
    CF_EACH (referrer, &address->referrers) {
        if ((size_t)(referrer - address->referrers.items) >= most) {
            more += referrer->count;
            continue;
        }
        goc_say(doc, GOC_PLAIN, "%s", lead);
        present_referrer(doc, referrer);
    }
    if (more > 0)
        goc_line(doc, GOC_DIM, "%s%s more", lead, goc_human_count(more).text);
    if (address->search_incomplete)
        goc_line(doc, GOC_DIM, "  not all memory could be searched for pointers to it");
}
