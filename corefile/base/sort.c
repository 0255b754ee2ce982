#include "corefile/base/sort.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

struct pair {
    uint64_t key;
    const void *item;
};

static void sort_by_digit(const struct pair *from, struct pair *to, size_t count, unsigned shift)
{
    size_t next[DIGITS + 1] = { 0 };
    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        next[digit + 1] += next[digit];
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* A radix sort, which passes over the digits that all keys share. */
enum cf_status cf_sort_by_key(void *items, size_t count, uint64_t (*key_of)(const void *item))
{
    struct pair *room = count > 1 ? calloc(count, 2 * sizeof *room) : NULL;
    if (room == NULL)
        return count > 1 ? CF_NO_MEMORY : CF_OK;
    struct pair *pairs = room;
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        memcpy(&pairs[i].item, (char *)items + i * sizeof(void *), sizeof(void *));
        pairs[i].key = key_of(pairs[i].item);
        differing |= pairs[i].key ^ pairs[0].key;
        sorted &= i == 0 || pairs[i - 1].key <= pairs[i].key;
    }
    for (unsigned shift = 0; !sorted && shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift) % DIGITS == 0)
            continue;
        struct pair *spare = pairs == room ? room + count : room;
        sort_by_digit(pairs, spare, count, shift);
        pairs = spare;
    }
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * sizeof(void *), &pairs[i].item, sizeof(void *));
    free(room);
    return CF_OK;
}
