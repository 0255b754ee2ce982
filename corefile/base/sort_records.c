#include "corefile/base/sort_records.h"

#include <stdlib.h>
#include <string.h>

/* A key has the record's index in the bits below its number. Keys are far cheaper to move than records. */
enum {
    INDEX_BITS = 26,
    INDEX_MASK = (1 << INDEX_BITS) - 1,
    DIGIT_BITS = 9,
    DIGITS = 1 << DIGIT_BITS
};

/* A radix sort; `bits` is all numbers or-ed together. Gives that one of the two arrays which has the result. */
static uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count, uint64_t bits)
{
    for (unsigned shift = INDEX_BITS; bits != 0; shift += DIGIT_BITS, bits >>= DIGIT_BITS) {
        size_t next[DIGITS + 1] = { 0 };
        for (size_t i = 0; i < count; i++)
            next[(keys[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < count; i++)
            spare[next[(keys[i] >> shift) % DIGITS]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

/* Moves each record to the place of its key, one cycle of the permutation at a time. */
static void permute(uint8_t *records, size_t count, size_t size, uint64_t *keys, void *saved)
{
    for (size_t first = 0; first < count; first++) {
        if ((keys[first] & INDEX_MASK) == first)
            continue;
        memcpy(saved, records + first * size, size);
        for (size_t to = first, from = SIZE_MAX; from != first; to = from) {
            from = keys[to] & INDEX_MASK;
            memcpy(records + to * size, from == first ? saved : records + from * size, size);
            keys[to] = to;
        }
    }
}

bool cf_sort_records(void *records, size_t count, size_t size, size_t key_offset)
{
    uint64_t *room = count <= INDEX_MASK ? malloc(2 * count * sizeof *room + size) : NULL;
    if (room == NULL)
        return false;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t number;
        memcpy(&number, (uint8_t *)records + i * size + key_offset, sizeof number);
        room[i] = number << INDEX_BITS | i;
        bits |= number;
    }
    bool usable = bits >> (64 - INDEX_BITS) == 0;
    uint64_t *keys = usable ? sort_keys(room, room + count, count, bits) : room;
    for (size_t i = 1; i < count; i++)
        usable &= keys[i] >> INDEX_BITS != keys[i - 1] >> INDEX_BITS;
    if (usable)
        permute(records, count, size, keys, room + 2 * count);
    free(room);
    return usable;
}
