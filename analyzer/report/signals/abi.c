/* A target's signal structs and numbers. */
#include "analyzer/report/common/section.h"
#include "corefile/base/text.h"

enum {
    LAYOUT_COUNT = 6
};

struct layouts {
    const struct cf_layout *all[LAYOUT_COUNT + 1]; /* up to the first NULL */
};

static struct layouts layouts_of(const struct cf_abi *abi)
{
    return (struct layouts){ { abi->sigset, abi->siginfo, abi->stack, &abi->context, abi->timespec,
                               abi->machine_context != NULL ? abi->machine_context : abi->thread_parameters } };
}

/* The targets with signal layouts, by index; NULL past the last. */
static const struct cf_abi *target_at(size_t index)
{
    const struct cf_os *os;
    for (size_t i = 0; (os = cf_os_at(i)) != NULL; i++)
        for (const struct cf_abi *abi = os->abis; abi < os->abis + os->abi_count; abi++)
            if (abi->siginfo != NULL && index-- == 0)
                return abi;
    return NULL;
}

static struct goc_human name_of(const struct cf_abi *abi)
{
    struct goc_human name;
    snprintf(name.text, sizeof name.text, "%s/%s", abi->os->name, abi->arch->name);
    return name;
}

static const struct cf_abi *chosen(const struct goc_report *report)
{
    const struct cf_abi *abi;
    for (size_t i = 0; (abi = target_at(i)) != NULL && strcmp(name_of(abi).text, report->options->abi) != 0;)
        i++;
    return abi;
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    (void)prepared;
    if (chosen(report) != NULL)
        return CF_OK;
    struct cf_arena arena = { 0 };
    struct cf_text known = cf_text_begin(&arena);
    for (size_t i = 0; target_at(i) != NULL; i++)
        cf_text_printf(&known, "%s%s", i > 0 ? ", " : "", name_of(target_at(i)).text);
    cf_fail(error, CF_USAGE, "gocore does not know the target '%.100s'; choose from %s", report->options->abi,
            known.failed ? "" : cf_text_finish(&known));
    cf_arena_fini(&arena);
    return CF_USAGE;
}

static void describe_layout(struct goc_sink *out, const struct cf_layout *layout)
{
    goc_begin_record(out, NULL);
    goc_put_name(out, "name", layout->name);
    goc_put_count(out, "size", layout->size);
    goc_begin_list(out, "fields");
    for (const struct cf_field *field = layout->fields; field->name != NULL; field++) {
        goc_begin_record(out, NULL);
        goc_put_name(out, "name", field->name);
        goc_put_count(out, "offset", field->offset);
        goc_put_count(out, "size", field->size);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

struct saved_register {
    struct goc_human name;
    size_t offset;
    const char *rest;
};

static const struct cf_layout *holder_of_registers(const struct cf_abi *abi)
{
    return abi->machine_context != NULL ? abi->machine_context : &abi->context;
}

static struct saved_register before_first_register(const struct cf_abi *abi)
{
    size_t offset = cf_layout_field(holder_of_registers(abi), CF_ROLE_REGISTERS)->offset;
    return (struct saved_register){ .offset = offset - abi->arch->word_size, .rest = abi->context_regs };
}

static bool next_register(const struct cf_abi *abi, struct saved_register *at)
{
    for (; *at->rest == ' '; at->rest++)
        at->offset += abi->arch->word_size;
    size_t length = strcspn(at->rest, " ");
    snprintf(at->name.text, sizeof at->name.text, "%.*s", (int)length, at->rest);
    at->offset += abi->arch->word_size;
    at->rest += length + (at->rest[length] == ' ');
    return length > 0;
}

static void describe_numbers(struct goc_sink *out, const struct cf_os *os)
{
    goc_begin_list(out, "signals");
    for (int number = 1; number < os->signal_count; number++) {
        goc_begin_record(out, NULL);
        goc_put_int(out, "number", number);
        goc_put_name(out, "name", cf_signal_name(os, number));
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_put_int_if(out, "first_realtime_signal", os->first_realtime != 0, os->first_realtime);
    goc_put_int_if(out, "last_realtime_signal", os->first_realtime != 0, os->last_realtime);
    goc_put_count(out, "ss_disable", os->stack_disabled);
    goc_begin_list(out, "codes");
    const struct cf_signal_code *code;
    for (size_t i = 0; (code = cf_signal_code_at(os, i)) != NULL; i++) {
        goc_begin_record(out, NULL);
        goc_put_name(out, "signal", code->signal);
        goc_put_int(out, "number", code->code);
        goc_put_name(out, "name", code->name);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)prepared;
    const struct cf_abi *abi = chosen(report);
    struct layouts layouts = layouts_of(abi);
    goc_begin_record(out, "abi");
    goc_put_name(out, "os", abi->os->name);
    goc_put_name(out, "arch", abi->arch->name);
    goc_put_count(out, "word_size", abi->arch->word_size);
    goc_put_name(out, "byte_order", abi->arch->big_endian ? "big" : "little");
    goc_begin_list(out, "structs");
    for (size_t i = 0; layouts.all[i] != NULL; i++)
        describe_layout(out, layouts.all[i]);
    goc_end_list(out);
    goc_begin_record(out, "saved_registers");
    for (struct saved_register at = before_first_register(abi); next_register(abi, &at);)
        goc_put_count(out, at.name.text, at.offset);
    goc_end_record(out);
    describe_numbers(out, abi->os);
    goc_begin_list(out, "notes");
    goc_put_name(out, NULL, abi->os->go_difference);
    if (abi->go_difference != NULL)
        goc_put_name(out, NULL, abi->go_difference);
    goc_end_list(out);
    goc_end_record(out);
}

static void present_layout(struct goc_doc *doc, const struct cf_layout *layout)
{
    goc_begin_group(doc);
    goc_say(doc, GOC_TYPE, "%s", layout->name);
    goc_line(doc, GOC_PLAIN, ", %u bytes", layout->size);
    goc_begin_table(doc, ">Offset|>Size|Field");
    for (const struct cf_field *field = layout->fields; field->name != NULL; field++) {
        goc_cell(doc, GOC_PLAIN, "%u", field->offset);
        goc_cell(doc, GOC_PLAIN, "%u", field->size);
        goc_cell(doc, GOC_PLAIN, "%s", field->name);
    }
    goc_end_table(doc);
    goc_end_group(doc);
    goc_end_line(doc);
}

static void fill_row(struct goc_doc *doc, size_t pairs, size_t pairs_per_row)
{
    for (size_t cells = 2 * pairs; cells % (2 * pairs_per_row) != 0; cells++)
        goc_cell(doc, GOC_PLAIN, "%s", "");
    goc_end_table(doc);
}

static void present_structs(struct goc_doc *doc, const struct cf_abi *abi)
{
    struct layouts layouts = layouts_of(abi);
    goc_begin_section(doc, name_of(abi).text);
    goc_line(doc, GOC_PLAIN, "%d-bit, %s-endian. Members of a union share an offset.", abi->arch->word_size * 8,
             abi->arch->big_endian ? "big" : "little");
    goc_end_line(doc);
    for (size_t i = 0; layouts.all[i] != NULL; i++)
        present_layout(doc, layouts.all[i]);
    goc_begin_group(doc);
    goc_line(doc, GOC_PLAIN, "Registers, by offset in the %s", holder_of_registers(abi)->name);
    goc_begin_table(doc, ">||>||>||>|");
    size_t count = 0;
    for (struct saved_register at = before_first_register(abi); next_register(abi, &at); count++) {
        goc_cell(doc, GOC_DIM, "%zu", at.offset);
        goc_cell(doc, GOC_PLAIN, "%s", at.name.text);
    }
    fill_row(doc, count, 4);
    goc_end_group(doc);
    goc_end_section(doc);
}

static void present_numbers(struct goc_doc *doc, const struct cf_os *os)
{
    goc_begin_section(doc, "Signals");
    goc_begin_table(doc, ">||>||>||>|");
    for (int number = 1; number < os->signal_count; number++) {
        goc_cell(doc, GOC_DIM, "%d", number);
        goc_cell(doc, GOC_PLAIN, "%s", cf_signal_name(os, number));
    }
    fill_row(doc, os->signal_count - 1, 4);
    if (os->first_realtime != 0)
        goc_line(doc, GOC_PLAIN, "Real-time signals: %d to %d.", os->first_realtime, os->last_realtime);
    goc_line(doc, GOC_PLAIN, "Signal n is bit n - 1 of a sigset. In ss_flags, SS_ONSTACK is 1 and SS_DISABLE is %u.",
             os->stack_disabled);
    goc_end_section(doc);

    goc_begin_section(doc, "Codes");
    goc_begin_table(doc, "Signal|>si_code|Name");
    for (int number = 0; number < os->signal_count; number++) {
        const char *signal = number > 0 ? cf_signal_name(os, number) : "any";
        const struct cf_signal_code *code;
        for (size_t i = 0; (code = cf_signal_code_at(os, i)) != NULL; i++) {
            if (strcmp(code->signal != NULL ? code->signal : "any", signal) != 0)
                continue;
            goc_cell(doc, GOC_PLAIN, "%s", signal);
            goc_cell(doc, GOC_PLAIN, "%d", code->code);
            goc_cell(doc, GOC_PLAIN, "%s", code->name);
        }
    }
    goc_end_table(doc);
    goc_end_section(doc);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    (void)prepared;
    const struct cf_abi *abi = chosen(report);
    present_structs(doc, abi);
    present_numbers(doc, abi->os);
    goc_begin_section(doc, "Where Go's definitions differ");
    goc_line(doc, GOC_PLAIN, "%s", abi->os->go_difference);
    if (abi->go_difference != NULL)
        goc_line(doc, GOC_PLAIN, "%s", abi->go_difference);
    goc_end_section(doc);
}

const struct goc_section goc_abi_section = { .prepare = prepare, .describe = describe, .present = present };
