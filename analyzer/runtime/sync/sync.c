#include "analyzer/runtime/sync/sync.h"

#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/interface.h"

enum {
    MUTEX_LOCKED = 1,
    MUTEX_STARVING = 4,
    WRITER_BIAS = 1 << 30 /* what a writer takes from an RWMutex's count of readers */
};

enum {
    MUTEX_STATE,
    MUTEX_SEMAPHORE
};
static const struct goc_field_spec mutex_fields[] = {
    [MUTEX_STATE] = { "mu.state|state" },
    [MUTEX_SEMAPHORE] = { "mu.sema|sema" },
};
static const struct goc_layout_spec mutex_spec = GOC_LAYOUT_SPEC("sync.Mutex", mutex_fields);

enum {
    RWMUTEX_COUNT = GOC_RWMUTEX_QUEUE + 1,
    RWMUTEX_DEPARTING
};
static const struct goc_field_spec rwmutex_fields[] = {
    [GOC_RWMUTEX_READERS] = { "readerSem" },      [GOC_RWMUTEX_WRITER] = { "writerSem" },
    [GOC_RWMUTEX_QUEUE] = { "w.mu.sema|w.sema" }, [RWMUTEX_COUNT] = { "readerCount" },
    [RWMUTEX_DEPARTING] = { "readerWait" },
};
static const struct goc_layout_spec rwmutex_spec = GOC_LAYOUT_SPEC("sync.RWMutex", rwmutex_fields);

enum {
    GROUP_STATE,
    GROUP_SEMAPHORE
};
static const struct goc_field_spec group_fields[] = {
    [GROUP_STATE] = { "state|state1" },
    [GROUP_SEMAPHORE] = { "sema|state2" },
};
static const struct goc_layout_spec group_spec = GOC_LAYOUT_SPEC("sync.WaitGroup", group_fields);

enum {
    COND_LOCKER,
    COND_HEAD,
    COND_CHECKER
};
static const struct goc_field_spec cond_fields[] = {
    [COND_LOCKER] = { "L" },
    [COND_HEAD] = { "notify.head" },
    [COND_CHECKER] = { "checker" },
};
static const struct goc_layout_spec cond_spec = GOC_LAYOUT_SPEC("sync.Cond", cond_fields);

static const struct goc_field_spec once_fields[] = { { "m" } };
static const struct goc_layout_spec once_spec = GOC_LAYOUT_SPEC("sync.Once", once_fields);

static enum cf_status offset_of(struct goc_runtime *rt, const struct goc_layout_spec *spec, int field, uint64_t *out)
{
    const struct goc_layout *layout = goc_layout(rt, spec);
    if (layout == NULL)
        return CF_NOT_FOUND;
    *out = layout->fields[field].offset;
    return CF_OK;
}

/* Loads the struct whose `field` is at `addr`. */
static enum cf_status load_around(struct goc_runtime *rt, const struct goc_layout_spec *spec, int field, cf_addr addr,
                                  struct goc_record *out)
{
    uint64_t offset;
    CF_TRY(offset_of(rt, spec, field, &offset));
    return goc_record_load(rt, goc_layout(rt, spec), addr - offset, out);
}

enum cf_status goc_read_mutex(struct goc_runtime *rt, cf_addr semaphore, struct goc_mutex *out)
{
    struct goc_record record;
    CF_TRY(load_around(rt, &mutex_spec, MUTEX_SEMAPHORE, semaphore, &record));
    uint64_t state = goc_record_uint(&record, MUTEX_STATE);
    *out = (struct goc_mutex){ record.addr, (state & MUTEX_LOCKED) != 0, (state & MUTEX_STARVING) != 0 };
    return CF_OK;
}

enum cf_status goc_read_rwmutex(struct goc_runtime *rt, enum goc_rwmutex_semaphore which, cf_addr semaphore,
                                struct goc_rwmutex *out)
{
    struct goc_record record;
    CF_TRY(load_around(rt, &rwmutex_spec, (int)which, semaphore, &record));
    int64_t count = (int32_t)goc_record_int(&record, RWMUTEX_COUNT);
    int64_t departing = CF_MAX((int32_t)goc_record_int(&record, RWMUTEX_DEPARTING), 0);
    *out = (struct goc_rwmutex){ .addr = record.addr, .active_readers = count };
    if (count < 0) {
        out->active_readers = departing;
        out->blocked_readers = CF_MAX(count + WRITER_BIAS - departing, 0);
        out->writer_pending = departing > 0;
        out->write_locked = departing == 0;
    }
    return CF_OK;
}

enum cf_status goc_read_wait_group(struct goc_runtime *rt, cf_addr semaphore, struct goc_wait_group *out)
{
    struct goc_record record;
    uint64_t state;
    if (semaphore % sizeof state != 0) {
        /* Up to Go 1.19, one that is not aligned for 64-bit atomics has its semaphore first. */
        record.addr = semaphore;
        CF_TRY(cf_mem_uint(rt->mem, semaphore + sizeof(uint32_t), sizeof state, &state));
    } else {
        CF_TRY(load_around(rt, &group_spec, GROUP_SEMAPHORE, semaphore, &record));
        state = goc_record_uint(&record, GROUP_STATE);
    }
    *out = (struct goc_wait_group){ record.addr, (int32_t)(state >> 32) };
    return CF_OK;
}

enum cf_status goc_read_cond(struct goc_runtime *rt, cf_addr addr, struct goc_cond *out)
{
    struct goc_record record;
    cf_addr itab;
    cf_addr lock;
    struct goc_dynamic locker;
    CF_TRY(goc_record_load(rt, goc_layout(rt, &cond_spec), addr, &record));
    if (goc_record_uint(&record, COND_CHECKER) != goc_record_addr(&record, COND_CHECKER))
        return CF_INVALID;
    CF_TRY(cf_mem_word(rt->mem, goc_record_addr(&record, COND_LOCKER), &itab));
    CF_TRY(cf_mem_word(rt->mem, goc_record_addr(&record, COND_LOCKER) + rt->arch->word_size, &lock));
    bool plain = goc_dynamic_type(rt, true, itab, &locker) == CF_OK && locker.type != NULL &&
                 cf_has_prefix(locker.type->name, "*sync.");
    *out = (struct goc_cond){ goc_record_uint(&record, COND_HEAD), plain ? lock : 0 };
    return CF_OK;
}

enum cf_status goc_rwmutex_offset(struct goc_runtime *rt, enum goc_rwmutex_semaphore which, uint64_t *out)
{
    return offset_of(rt, &rwmutex_spec, (int)which, out);
}

enum cf_status goc_once_mutex_offset(struct goc_runtime *rt, uint64_t *out)
{
    return offset_of(rt, &once_spec, 0, out);
}
