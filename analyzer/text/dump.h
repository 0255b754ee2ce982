/* One crash, goroutine dump or race report of a text. */
#pragma once

#include "analyzer/snapshot/snapshot.h"

/* By rising interest. */
enum goc_dump_kind {
    GOC_DUMP_LOGGED_STACK, /* of one goroutine that went on */
    GOC_DUMP_GOROUTINES,
    GOC_DUMP_RACE,
    GOC_DUMP_CRASH, /* a recovered panic too */
};

struct goc_dump {
    enum goc_dump_kind kind;
    struct goc_identity identity;
    struct goc_verdict verdict;
    struct goc_goroutine_list goroutines;
    const struct goc_stack *runtime_stack; /* NULL unless one was printed */
    const struct goc_goroutine *first;     /* in the text; may be NULL */
    cf_addr signal_pc;
    int64_t signal_m;
    bool labels_in_brackets; /* as in Go 1.26 */
    struct goc_race race;
    struct cf_damage damage;
    struct cf_arena arena;
};

/* Gets each dump as it ends, and takes it over. */
struct goc_dump_sink {
    enum cf_status (*take)(void *context, struct goc_dump *dump);
    void *context;
};

/* Takes NULL too. */
void goc_dump_close(struct goc_dump *dump);

/* All that the dump knows. It borrows from the dump. */
struct goc_snapshot goc_snapshot_of_dump(const struct goc_dump *dump);
