/*
 * A logger keeps no record of its last line. But the functions between it and the system call saved the line's address
 * and length on the stack, and exiting takes too little stack to overwrite them. So the line is the slice, just beyond
 * the stack pointer, of which both parts occur most often.
 */
#include "analyzer/analysis/crash/last_write.h"

#include <ctype.h>

enum {
    NEAR_WORDS = 160, /* what package log reaches by itself */
    FAR_WORDS = 640,  /* and through a structured logger */
    LEAST_COPIES = 2,
    MAX_LINE = 1 << 16
};

static const uint8_t *line_at(const struct cf_mem *mem, cf_addr data, uint64_t length)
{
    const uint8_t *bytes;
    if (length < 2 || length > MAX_LINE || cf_mem_view(mem, data + length - 1, 1, &bytes) != CF_OK || *bytes != '\n' ||
        cf_mem_view(mem, data, length, &bytes) != CF_OK)
        return NULL;
    return bytes;
}

static size_t copies_of(uint64_t word, const uint64_t *words, size_t count)
{
    size_t copies = 0;
    for (size_t i = 0; i < count; i++)
        copies += words[i] == word;
    return copies;
}

/* Empty if there is none. */
static struct cf_bytes likeliest_line(const struct cf_mem *mem, const uint64_t *words, size_t count)
{
    struct cf_bytes best = { 0 };
    size_t best_copies = LEAST_COPIES - 1;
    for (size_t i = 0; i + 1 < count; i++) {
        size_t copies = CF_MIN(copies_of(words[i], words, count), copies_of(words[i + 1], words, count));
        const uint8_t *line = copies > best_copies ? line_at(mem, words[i + 1], words[i]) : NULL;
        if (line != NULL) {
            best = (struct cf_bytes){ line, words[i] };
            best_copies = copies;
        }
    }
    return best;
}

/* In `pattern`, 0 stands for any digit. */
static const char *skip(const char *text, const char *pattern)
{
    size_t i = 0;
    while (pattern[i] != '\0' && (pattern[i] == '0' ? isdigit((unsigned char)text[i]) != 0 : text[i] == pattern[i]))
        i++;
    return pattern[i] == '\0' ? text + i : text;
}

const char *goc_last_written_line(struct goc_runtime *rt, const struct goc_g *g)
{
    if (g->m == NULL || g->m->thread == NULL)
        return NULL;
    const struct cf_mem *mem = rt->mem;
    cf_addr sp = cf_regs_get(&g->m->thread->regs, rt->process->abi->arch->sp_reg);
    if (sp < g->stack.start || sp > g->stack.end)
        return NULL;
    uint64_t words[FAR_WORDS]; /* downwards, so a length comes before its pointer */
    size_t count = 0;
    size_t most = CF_MIN((sp - g->stack.start) / mem->word_size, (size_t)FAR_WORDS);
    while (count < most && cf_mem_word(mem, sp - (count + 1) * mem->word_size, &words[count]) == CF_OK)
        count++;

    struct cf_bytes line = likeliest_line(mem, words, CF_MIN(count, (size_t)NEAR_WORDS));
    line = line.size > 0 ? line : likeliest_line(mem, words, count);
    const char *text = line.size > 0 ? cf_arena_copy(rt->query->arena, line.data, line.size - 1) : NULL;
    return text != NULL ? skip(skip(skip(text, "0000/00/00 "), "00:00:00 "), "00:00:00.000000 ") : NULL;
}
