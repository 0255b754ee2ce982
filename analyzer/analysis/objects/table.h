/* Answers `gocore objects`: the selected objects or their groups, with the values to show for each. */
#pragma once

#include "analyzer/analysis/objects/selection.h"
#include "analyzer/values/expr/data.h"

/* Expressions that are NULL are absent. */
struct goc_object_request {
    const char *type;
    const char *where;
    const char *fields; /* by default, those of the struct */
    const char *group_by;
    bool garbage;
    bool by_retained;
    uint64_t most; /* rows */
    bool as_data;  /* else the cells are text */
    bool without_values;
    struct goc_format_limits limits;
    /* Finds globals, as the evaluator's. */
    enum cf_status (*resolve)(void *context, const char *name, struct goc_value *out, size_t *used);
    void *context;
};

struct goc_object_table {
    const char *type;
    struct goc_object_selection selection;
    size_t rows; /* of objects or groups */
    CF_VEC(const char *) columns;
    struct goc_datum *cells; /* row after row */
    size_t rows_with_cells;
    bool is_cut; /* a limit left some of a cell out */
};

CF_MUST enum cf_status goc_tabulate_objects(struct goc_target *target, const struct goc_object_request *request,
                                            struct cf_error *error, struct goc_object_table *out);
