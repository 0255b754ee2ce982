/* What changed since --base, for scripts and for people. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/goroutines/view.h"

enum {
    ROWS_SHOWN = 20,
    IDS_SHOWN = 6
};

void goc_describe_comparison(struct goc_sink *out, const struct goc_comparison *comparison)
{
    goc_begin_record(out, "goroutine_growth");
    goc_put_count(out, "before", comparison->before);
    goc_put_count(out, "after", comparison->after);
    goc_begin_list(out, "groups");
    CF_EACH (item, &comparison->changes) {
        const struct goc_change *change = *item;
        goc_begin_record(out, NULL);
        goc_describe_call(out, "frame", goc_waiting_call(change->example->stack));
        goc_put_name(out, "wait_reason", change->example->wait_reason);
        goc_put_count(out, "before", change->before);
        goc_put_count(out, "after", change->after);
        goc_put_int(out, "growth", (int64_t)change->after - (int64_t)change->before);
        if (comparison->has_ids) {
            goc_begin_list(out, "unmoved");
            CF_EACH (g, &change->unmoved)
                goc_put_count(out, NULL, (*g)->id);
            goc_end_list(out);
        } else {
            goc_put_null(out, "unmoved");
        }
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

static void put_place(struct goc_doc *doc, const struct goc_change *change)
{
    goc_cell(doc, GOC_PLAIN, "%s", goc_state_name(change->example));
    goc_cell(doc, GOC_PLAIN, "%s", "");
    goc_say_call(doc, goc_waiting_call(change->example->stack));
}

static void end_rows(struct goc_doc *doc, size_t rows, size_t most)
{
    if (rows > 0)
        goc_end_table(doc);
    if (rows > most)
        goc_line(doc, GOC_DIM, "... and %s more; --all lists them", goc_human_count(rows - most).text);
}

static void present_growth(const struct goc_comparison *comparison, size_t most, struct goc_doc *doc)
{
    size_t rows = 0;
    goc_line(doc, GOC_PLAIN, "The program had %s goroutine%s, and has %s.", goc_human_count(comparison->before).text,
             goc_plural(comparison->before), goc_human_count(comparison->after).text);
    CF_EACH (item, &comparison->changes) {
        const struct goc_change *change = *item;
        bool grew = change->after > change->before;
        if (change->after == change->before || rows++ >= most)
            continue;
        if (rows == 1)
            goc_begin_table(doc, ">Change|>Before|>After|State|Where");
        goc_cell(doc, grew ? GOC_ALERT : GOC_PLAIN, "%c%s", grew ? '+' : '-',
                 goc_human_count(grew ? change->after - change->before : change->before - change->after).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(change->before).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(change->after).text);
        put_place(doc, change);
    }
    end_rows(doc, rows, most);
}

static void present_unmoved(const struct goc_comparison *comparison, size_t most, struct goc_doc *doc)
{
    size_t rows = 0;
    CF_EACH (item, &comparison->changes) {
        if ((*item)->unmoved.len == 0 || rows++ >= most)
            continue;
        if (rows == 1)
            goc_begin_table(doc, ">Count|State|Where|Ids");
        goc_cell(doc, GOC_STRONG, "%s", goc_human_count((*item)->unmoved.len).text);
        put_place(doc, *item);
        goc_cell(doc, GOC_PLAIN, "%s", "");
        goc_say_ids(doc, (*item)->unmoved.items, (*item)->unmoved.len, IDS_SHOWN);
    }
    end_rows(doc, rows, most);
    goc_line(doc, GOC_DIM, "%s",
             !comparison->has_ids ? "Unknown: that takes the goroutine ids of one process, and a profile has none."
             : rows == 0          ? "None."
                                  : "These wait at the same place in both. One in a loop may have run in between.");
}

void goc_present_comparison(const struct goc_report *report, const struct goc_comparison *comparison,
                            struct goc_doc *doc)
{
    const struct goc_report_options *options = report->options;
    size_t most = options->top > 0 ? (size_t)options->top : options->all ? SIZE_MAX : ROWS_SHOWN;
    goc_begin_section(doc, "Growth");
    present_growth(comparison, most, doc);
    goc_end_section(doc);
    goc_begin_section(doc, "Not moved");
    present_unmoved(comparison, most, doc);
    goc_end_section(doc);
}
