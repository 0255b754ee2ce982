#include "analyzer/report/common/data.h"
#include "analyzer/report/objects/view.h"

static void describe_summary(struct goc_sink *out, const struct goc_object_table *table)
{
    const struct goc_object_selection *selection = &table->selection;
    goc_begin_record(out, "object_summary");
    goc_put_name(out, "type", table->type);
    goc_put_count(out, "examined", selection->examined);
    goc_put_count(out, "count", selection->count);
    goc_put_count(out, "bytes", selection->bytes);
    goc_put_count(out, "dead", selection->dead);
    goc_put_count(out, "guessed", selection->guessed);
    goc_put_count(out, "failures", selection->failures);
    goc_put_text(out, "first_failure", selection->first_failure);
    goc_put_bool(out, "data_is_cut", table->is_cut);
    goc_end_record(out);
}

static void describe_object(struct goc_sink *out, const struct goc_object_table *table, size_t row, bool has_retained)
{
    const struct goc_listed_object *object = &table->selection.objects.items[row];
    goc_begin_record(out, NULL);
    goc_put_addr(out, "address", object->addr);
    goc_put_count(out, "size", object->size);
    goc_put_count_if(out, "retained", has_retained, object->retained);
    goc_put_bool(out, "live", object->live);
    goc_put_bool(out, "guessed", object->guessed);
    if (row < table->rows_with_cells) {
        goc_begin_record(out, "fields");
        for (size_t i = 0; i < table->columns.len; i++)
            goc_describe_datum(out, table->columns.items[i], &table->cells[row * table->columns.len + i]);
        goc_end_record(out);
    } else {
        goc_put_null(out, "fields");
    }
    goc_end_record(out);
}

static void describe_group(struct goc_sink *out, const struct goc_object_table *table, size_t row, bool has_retained)
{
    const struct goc_object_group *group = &table->selection.groups.items[row];
    goc_begin_record(out, NULL);
    goc_describe_datum(out, "value", row < table->rows_with_cells ? &table->cells[row] : &(struct goc_datum){ 0 });
    goc_put_count(out, "count", group->count);
    goc_put_count(out, "bytes", group->bytes);
    goc_put_count_if(out, "retained", has_retained, group->retained);
    goc_put_addr(out, "example", group->first.addr);
    goc_end_record(out);
}

void goc_describe_objects(const struct goc_report *report, const void *view, struct goc_sink *out)
{
    const struct goc_object_table *table = view;
    bool grouped = report->options->group_by != NULL;
    describe_summary(out, table);
    goc_put_null(out, grouped ? "objects" : "object_groups");
    goc_begin_list(out, grouped ? "object_groups" : "objects");
    for (size_t row = 0; row < table->rows; row++)
        (grouped ? describe_group : describe_object)(out, table, row, report->options->sort == GOC_SORT_RETAINED);
    goc_end_list(out);
}
