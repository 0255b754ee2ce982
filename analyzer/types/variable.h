/* A function's arguments and locals, and where they are at one instruction. */
#pragma once

#include "analyzer/types/types.h"

enum {
    GOC_MAX_PIECES = 64
};

enum goc_storage {
    GOC_IN_FRAME,    /* `where` counts from the frame's cfa */
    GOC_IN_REGISTER, /* `where` is its DWARF number */
};

struct goc_piece {
    uint64_t offset; /* within the variable */
    uint64_t size;
    enum goc_storage storage;
    int64_t where;
    /* If the instruction is a call that returns, the register's value is in this slot too, counted from the cfa. */
    bool spilled;
    int64_t slot;
};

/* For a frame that is in a call. */
static inline bool goc_piece_has_slot(const struct goc_piece *piece)
{
    return piece->storage == GOC_IN_FRAME || piece->spilled;
}

static inline int64_t goc_piece_slot(const struct goc_piece *piece)
{
    return piece->storage == GOC_IN_FRAME ? piece->where : piece->slot;
}

enum goc_variable_role {
    GOC_ROLE_ARGUMENT,
    GOC_ROLE_RESULT,
    GOC_ROLE_LOCAL,
};

static inline const char *goc_role_name(enum goc_variable_role role)
{
    return role == GOC_ROLE_ARGUMENT ? "argument" : role == GOC_ROLE_RESULT ? "result" : "local";
}

struct goc_variable {
    const char *name;
    const struct goc_type *type;
    enum goc_variable_role role;
    size_t call;    /* whose it is: an index into the site's locations */
    int32_t line;   /* of its declaration */
    unsigned block; /* how deeply it is nested; the deepest of a name hides the others */
    int dict_index; /* where the dictionary of a generic function has its real type; -1 if `type` is real */
    bool in_scope;
    bool boxed;                     /* it was moved to the heap: the pieces hold a pointer to it */
    bool fixed;                     /* its slot is named for the whole function, even where it holds something else */
    bool doubtful;                  /* pieces are missing, so each of the rest may be any one word of it */
    const struct goc_piece *pieces; /* only those that exist here */
    size_t piece_count;
};

struct goc_scope {
    CF_VEC(struct goc_variable) variables; /* each call's in the order of their declaration */
    bool optimized;
};

/* Both give CF_NOT_FOUND where there is no DWARF. */
CF_MUST enum cf_status goc_read_scope(struct goc_types *types, const struct goc_site *site, struct cf_arena *arena,
                                      struct goc_scope *out);
CF_MUST enum cf_status goc_read_closure(struct goc_types *types, const struct goc_func *func, struct cf_arena *arena,
                                        struct goc_type *out);

/* False for the names that the compiler makes up, such as ~r0, .dict and x.len. */
static inline bool goc_is_source_name(const char *name)
{
    return strpbrk(name, ".~#") == NULL && strcmp(name, "_") != 0;
}

static inline bool goc_is_declared(const struct goc_site *site, const struct goc_variable *variable)
{
    return variable->in_scope &&
           (variable->role != GOC_ROLE_LOCAL || variable->line <= site->locations[variable->call].line);
}
