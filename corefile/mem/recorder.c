#include "corefile/mem/recorder.h"

enum {
    PAGE = 4096
};

static enum cf_status record(void *context, const struct cf_region *region, cf_addr addr, size_t size)
{
    struct cf_recorder *recorder = context;
    if (recorder->next.touch != NULL)
        CF_TRY(recorder->next.touch(recorder->next.context, region, addr, size));
    if (region->from_file)
        return CF_OK;
    enum cf_status status = CF_OK;
    pthread_mutex_lock(&recorder->lock);
    for (uint64_t page = addr / PAGE; page <= (addr + size - 1) / PAGE && status == CF_OK; page++)
        status = cf_map_put(&recorder->arena, &recorder->pages, page, recorder);
    pthread_mutex_unlock(&recorder->lock);
    return status;
}

void cf_recorder_init(struct cf_recorder *recorder, struct cf_mem *mem)
{
    *recorder = (struct cf_recorder){ .next = mem->observer };
    pthread_mutex_init(&recorder->lock, NULL);
    mem->observer = (struct cf_mem_observer){ record, recorder };
}

void cf_recorder_fini(struct cf_recorder *recorder)
{
    pthread_mutex_destroy(&recorder->lock);
    cf_arena_fini(&recorder->arena);
}

enum cf_status cf_recorder_extents(struct cf_recorder *recorder, struct cf_extents *out)
{
    *out = (struct cf_extents){ 0 };
    for (size_t i = 0; i < recorder->pages.cap; i++) {
        cf_addr start = recorder->pages.slots[i].key * PAGE;
        if (recorder->pages.slots[i].value != NULL)
            CF_TRY(cf_extents_add(&recorder->arena, out, start, start + CF_MIN(PAGE, UINT64_MAX - start)));
    }
    cf_extents_merge(out);
    return CF_OK;
}
