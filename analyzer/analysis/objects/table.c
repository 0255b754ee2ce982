#include "analyzer/analysis/objects/table.h"

#include "analyzer/analysis/heap/dominator_tree.h"
#include "analyzer/values/expr/bind.h"
#include "analyzer/values/expr/evaluate.h"
#include "analyzer/values/expr/scalar.h"

enum {
    /* Values are held until the report is written, so those that nobody named are bounded. */
    MAX_DEFAULT_CELLS = 1000000
};

struct tabulator {
    const struct goc_object_request *request;
    struct goc_instances instances;
    struct goc_evaluator evaluator;
    struct goc_object_table *table;
    CF_VEC(const struct goc_expr *) columns;
};

static enum cf_status add_column(struct tabulator *t, const struct goc_expr *expr)
{
    CF_TRY(expr != NULL ? CF_PUSH(t->evaluator.arena, &t->columns, expr) : CF_NO_MEMORY);
    return CF_PUSH(t->evaluator.arena, &t->table->columns, expr->label);
}

static enum cf_status add_part(struct tabulator *t, const char *label, const struct goc_type *type, uint64_t offset)
{
    struct goc_expr part = { GOC_EXPR_SUBJECT, .label = label, .type = type, .offset = offset };
    return add_column(t, cf_arena_copy(t->evaluator.arena, &part, sizeof part));
}

static enum cf_status choose_columns(struct tabulator *t)
{
    const struct goc_type *type = t->instances.type;
    if (t->request->fields != NULL) {
        const struct goc_expr *list = NULL;
        CF_TRY(goc_compile_list(&t->evaluator, t->request->fields, &list));
        for (; list != NULL; list = list->next)
            CF_TRY(add_column(t, list));
        return CF_OK;
    }
    if (type->kind != GOC_KIND_STRUCT)
        return add_part(t, "self", type, 0);
    const struct goc_type_parts *parts = goc_type_parts(type);
    for (const struct goc_field *field = parts->fields; field < parts->fields + parts->field_count; field++)
        if (field->type->size > 0 && strcmp(field->name, "_") != 0)
            CF_TRY(add_part(t, field->name, field->type, field->offset));
    return CF_OK;
}

/* A step through nil gives nil. Another failure is shown in its cell, unless it is the expression's own fault. */
static enum cf_status fill_cell(struct tabulator *t, const struct goc_expr *expr, bool is_first, struct goc_datum *cell)
{
    struct cf_arena *arena = t->evaluator.arena;
    struct goc_value value;
    enum cf_status status = goc_evaluate(&t->evaluator, expr, &value);
    if (status == CF_USAGE || status == CF_NO_MEMORY || (status == CF_INVALID && is_first))
        return status;
    if (status == CF_NOT_DUMPED || status == CF_TRUNCATED)
        CF_TRY(cf_damage_note(t->instances.rt->query->damage, status, 0, "what an object refers to"));
    if (t->request->as_data && status == CF_OK)
        return goc_read_datum(arena, value, &t->request->limits, cell, &t->table->is_cut);
    if (t->request->as_data)
        return status == CF_NIL ? CF_OK : goc_error_datum(arena, cf_status_text(status), cell);
    const char *text = status == CF_OK    ? goc_format_result(arena, value, &t->request->limits, NULL)
                       : status == CF_NIL ? "nil"
                                          : cf_arena_printf(arena, "<%s>", cf_status_text(status));
    *cell = (struct goc_datum){ .kind = GOC_DATUM_TEXT, .text = text };
    return text != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status fill_cells(struct tabulator *t)
{
    struct goc_object_table *table = t->table;
    const struct goc_object_selection *selection = &table->selection;
    size_t width = t->columns.len;
    bool named = t->request->fields != NULL || t->request->group_by != NULL;
    table->rows_with_cells = named ? table->rows : CF_MIN(table->rows, MAX_DEFAULT_CELLS / CF_MAX(width, 1));
    if (table->rows_with_cells < table->rows)
        cf_damage_remark(t->instances.rt->query->damage,
                         "only the first %zu objects have their fields; name those you need with --fields",
                         table->rows_with_cells);
    table->cells = CF_NEW(t->evaluator.arena, struct goc_datum, table->rows_with_cells * width + 1);
    CF_TRY(table->cells != NULL ? CF_OK : CF_NO_MEMORY);
    for (size_t row = 0; row < table->rows_with_cells; row++) {
        const struct goc_listed_object *object =
            t->request->group_by != NULL ? &selection->groups.items[row].first : &selection->objects.items[row];
        struct goc_header header;
        t->evaluator.subject = goc_instance_value(&t->instances, object->addr, object->size, &header);
        CF_TRY(goc_spend(t->instances.rt->query, width));
        for (size_t i = 0; i < width; i++)
            CF_TRY(fill_cell(t, t->columns.items[i], row == 0 && object->live, &table->cells[row * width + i]));
    }
    return CF_OK;
}

static enum cf_status compile(struct tabulator *t, struct goc_object_filter *filter)
{
    const struct goc_object_request *request = t->request;
    CF_TRY(request->where != NULL ? goc_compile(&t->evaluator, request->where, &filter->where) : CF_OK);
    if (request->group_by == NULL)
        return choose_columns(t);
    CF_TRY(goc_compile(&t->evaluator, request->group_by, &filter->group_by));
    return add_column(t, filter->group_by);
}

enum cf_status goc_tabulate_objects(struct goc_target *target, const struct goc_object_request *request,
                                    struct cf_error *error, struct goc_object_table *out)
{
    struct tabulator t = { request, .table = out };
    CF_TRY(goc_find_instances(target, request->type, error, &t.instances));
    if (request->garbage && !t.instances.is_value)
        return cf_fail(error, CF_USAGE, "--garbage takes the type of a single value, such as a struct, not %s",
                       t.instances.name);
    t.evaluator =
        (struct goc_evaluator){ target->rt,       target->query->arena, error,
                                request->resolve, request->context,     goc_value_at(target->rt, t.instances.type, 0) };
    t.evaluator.missing_keys_are_zero = true;
    struct goc_object_filter filter = { .garbage = request->garbage, .most = request->most };
    CF_TRY(compile(&t, &filter));
    CF_TRY(request->by_retained ? goc_retained_sizes(target, &filter.retained) : CF_OK);
    CF_TRY(goc_select_objects(&t.instances, &t.evaluator, &filter, &out->selection));
    out->type = t.instances.name;
    out->rows =
        request->group_by != NULL ? CF_MIN(out->selection.groups.len, request->most) : out->selection.objects.len;
    return request->without_values ? CF_OK : fill_cells(&t);
}
