#include "corefile/mem/prefault.h"

#include "corefile/base/parallel.h"
#include "corefile/base/vec.h"

enum {
    POINTERS_PER_TURN = 4096,
    FAULT_AROUND = 1 << 16 /* Linux maps about that much of a file at one fault */
};

struct pointers {
    const struct cf_mem *mem;
    cf_addr array;
    size_t count;
};

static enum cf_status touch_turn(void *context, size_t turn, size_t worker)
{
    (void)worker;
    const struct pointers *all = context;
    uintptr_t touched = 0;
    for (size_t i = turn * POINTERS_PER_TURN; i < CF_MIN((turn + 1) * POINTERS_PER_TURN, all->count); i++) {
        cf_addr addr;
        const uint8_t *byte;
        CF_TRY(cf_mem_word(all->mem, all->array + i * all->mem->word_size, &addr));
        CF_TRY(cf_mem_view(all->mem, addr, 1, &byte));
        if ((uintptr_t)byte / FAULT_AROUND != touched)
            (void)*(const volatile uint8_t *)byte;
        touched = (uintptr_t)byte / FAULT_AROUND;
    }
    return CF_OK;
}

void cf_mem_prefault(const struct cf_mem *mem, cf_addr pointers, size_t count, size_t jobs)
{
    struct pointers all = { mem, pointers, count };
    size_t turns = mem->observer.touch == NULL ? (count + POINTERS_PER_TURN - 1) / POINTERS_PER_TURN : 0;
    enum cf_status status = cf_parallel(jobs, turns, touch_turn, &all);
    (void)status; /* the reader meets the same damage, and reports it */
}
