#include "analyzer/report/objects/view.h"

#include <inttypes.h>

enum {
    DEFAULT_COLUMNS = 6,
    MAX_COLUMNS = GOC_MAX_COLUMNS - 4 /* beside the address, the sizes and the state */
};

static void present_summary(const struct goc_report *report, const struct goc_object_table *table, struct goc_doc *doc)
{
    const struct goc_object_selection *selection = &table->selection;
    goc_say(doc, GOC_STRONG, "%s", goc_human_count(selection->count).text);
    if (selection->count != selection->examined)
        goc_say(doc, GOC_PLAIN, " of %s", goc_human_count(selection->examined).text);
    goc_say(doc, GOC_PLAIN, " %sobject%s of ", report->options->garbage ? "" : "live ",
            goc_plural(selection->examined));
    goc_say(doc, GOC_TYPE, "%s", table->type);
    goc_say(doc, GOC_PLAIN, ", %s", goc_human_size(selection->bytes).text);
    if (report->options->garbage)
        goc_say(doc, GOC_PLAIN, "; %s dead", goc_human_count(selection->dead).text);
    if (report->options->group_by != NULL)
        goc_say(doc, GOC_PLAIN, ", in %s group%s", goc_human_count(selection->groups.len).text,
                goc_plural(selection->groups.len));
    goc_end_line(doc);
    if (selection->guessed > 0)
        goc_line(doc, GOC_DIM, "the type of %s is a guess: their bytes only fit it",
                 goc_human_count(selection->guessed).text);
    if (selection->failures > 0) {
        goc_say(doc, GOC_ALERT, "%s left out", goc_human_count(selection->failures).text);
        goc_say(doc, GOC_PLAIN, ", since the expression has no value for them; for the first, ");
        goc_line(doc, GOC_DATA, "%s", selection->first_failure);
    }
}

static size_t shown_columns(const struct goc_report *report, const struct goc_object_table *table)
{
    const struct goc_report_options *options = report->options;
    return options->redact ? 0
                           : CF_MIN(table->columns.len,
                                    options->fields != NULL || options->all ? (size_t)MAX_COLUMNS : DEFAULT_COLUMNS);
}

/* An expression can hold the bar that separates titles, so they are the first row. */
static void begin_table(struct goc_doc *doc, const char *const *titles, const char *alignment,
                        const struct goc_object_table *table, size_t columns)
{
    char layout[3 * GOC_MAX_COLUMNS];
    char *end = stpcpy(layout, alignment);
    for (size_t i = 0; i < columns; i++)
        end = stpcpy(end, "|");
    goc_begin_table(doc, layout);
    for (; *titles != NULL; titles++)
        goc_cell(doc, GOC_DIM, "%s", *titles);
    for (size_t i = 0; i < columns; i++)
        goc_cell(doc, GOC_DIM, "%s", table->columns.items[i]);
}

static void present_cells(struct goc_doc *doc, const struct goc_object_table *table, size_t row, size_t columns)
{
    for (size_t i = 0; i < columns; i++)
        goc_cell(doc, GOC_DATA, "%s",
                 row < table->rows_with_cells ? table->cells[row * table->columns.len + i].text : "");
}

static void present_objects(const struct goc_report *report, const struct goc_object_table *table, struct goc_doc *doc)
{
    bool retained = report->options->sort == GOC_SORT_RETAINED;
    size_t columns = shown_columns(report, table);
    begin_table(doc, (const char *[]){ "Address", retained ? "Retained" : "Size", NULL }, "|>", table, columns);
    for (size_t row = 0; row < table->rows; row++) {
        const struct goc_listed_object *object = &table->selection.objects.items[row];
        goc_cell(doc, GOC_ADDRESS, "0x%" PRIx64, object->addr);
        goc_say(doc, GOC_DIM, "%s%s", object->live ? "" : " dead", object->guessed ? " ?" : "");
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(retained ? object->retained : object->size).text);
        present_cells(doc, table, row, columns);
    }
    goc_end_table(doc);
    if (columns == 0 || columns == table->columns.len)
        return;
    goc_say(doc, GOC_DIM, "more for --fields:");
    for (size_t i = columns; i < table->columns.len; i++)
        goc_say(doc, GOC_TYPE, " %s", table->columns.items[i]);
    goc_end_line(doc);
}

static void present_groups(const struct goc_report *report, const struct goc_object_table *table, struct goc_doc *doc)
{
    bool retained = report->options->sort == GOC_SORT_RETAINED;
    size_t columns = shown_columns(report, table);
    begin_table(doc, (const char *[]){ "Count", "Share", retained ? "Retained" : "Size", NULL }, ">|>|>", table,
                columns);
    for (size_t row = 0; row < table->rows; row++) {
        const struct goc_object_group *group = &table->selection.groups.items[row];
        goc_cell(doc, GOC_STRONG, "%s", goc_human_count(group->count).text);
        goc_cell(doc, GOC_PLAIN, "%.1f%%", 100.0 * (double)group->count / (double)table->selection.count);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(retained ? group->retained : group->bytes).text);
        present_cells(doc, table, row, columns);
    }
    goc_end_table(doc);
}

void goc_present_objects(const struct goc_report *report, const void *view, struct goc_doc *doc)
{
    const struct goc_object_table *table = view;
    bool grouped = report->options->group_by != NULL;
    uint64_t all = grouped ? table->selection.groups.len : table->selection.count;
    goc_begin_section(doc, "Objects");
    present_summary(report, table, doc);
    goc_end_line(doc);
    if (table->rows > 0)
        (grouped ? present_groups : present_objects)(report, table, doc);
    if (table->rows < all)
        goc_line(doc, GOC_DIM, "and %s more; --top N or --all lists them", goc_human_count(all - table->rows).text);
    goc_end_section(doc);
}
