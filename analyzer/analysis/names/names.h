/* Says what an address is in source terms, by a bounded search from typed variables. */
#pragma once

#include "analyzer/analysis/names/name.h"
#include "analyzer/runtime/access/value.h"

struct goc_name_query {
    cf_addr addr;          /* of a value in memory; for a channel or a map, its own word */
    const char *type_name; /* of that value, which tells it from a struct around it; NULL for a channel or a map */
    const struct goc_name *name; /* the answer; NULL if none was found */
};

typedef CF_VEC(struct goc_value) goc_value_vec;

struct goc_name_search {
    struct goc_name_query *queries;
    size_t query_count;
    size_t steps;                          /* how many pointers to follow at most */
    const struct goc_g *const *goroutines; /* whose variables to try after the globals, for what is still unnamed */
    size_t goroutine_count;
    bool in_own_code; /* leaves out the variables of the standard library, whose names for its objects say nothing */
    /* Without DWARF there are no variables. A name can still start at the type of one of these: main.Server.db. */
    goc_value_vec objects;
};

/* Shorter paths win, and the program's own globals come before those of its dependencies. */
CF_MUST enum cf_status goc_name_addresses(struct goc_runtime *rt, const struct goc_name_search *search);
