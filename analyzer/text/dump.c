#include "analyzer/text/dump.h"

void goc_dump_close(struct goc_dump *dump)
{
    if (dump == NULL)
        return;
    cf_damage_fini(&dump->damage);
    cf_arena_fini(&dump->arena);
    free(dump);
}

struct goc_snapshot goc_snapshot_of_dump(const struct goc_dump *dump)
{
    return (struct goc_snapshot){
        .capabilities = GOC_HAS_TEXT | GOC_HAS_GOROUTINES,
        .identity = &dump->identity,
        .verdict = &dump->verdict,
        .goroutines = &dump->goroutines,
        .races = &dump->race,
        .race_count = dump->kind == GOC_DUMP_RACE,
    };
}
