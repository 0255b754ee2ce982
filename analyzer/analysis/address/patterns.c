#include "analyzer/analysis/address/patterns.h"

#include <ctype.h>

enum {
    MAX_FIELD_OFFSET = 4096,
    MIN_SHORT_TEXT = 5
};

static const struct {
    uint32_t pattern;
    const char *meaning;
} poisons[] = {
    { 0xdeadbeef, "0xdeadbeef, which marks freed memory (GODEBUG=clobberfree=1 and many C libraries)" },
    { 0xdeaddead, "0xdeaddead, which the compiler's -clobberdead puts in dead variables" },
    { 0x5a5a5a5a, "0x5a, which jemalloc puts in freed memory" },
    { 0xa5a5a5a5, "0xa5, which jemalloc puts in memory that is not initialized" },
    { 0xbebebebe, "0xbe, which AddressSanitizer puts in memory that is not initialized" },
    { 0xaaaaaaaa, "0xaa, which Clang can put in variables that are not initialized" },
    { 0xfefefefe, "0xfe, which GCC can put in variables that are not initialized" },
    { 0xabababab, "0xab, which debugging allocators put in or around their blocks" },
    { 0xcccccccc, "0xcc, which debug builds of C put in variables that are not initialized" },
    { 0xcdcdcdcd, "0xcd, which debugging allocators put in new or freed memory" },
    { 0xdddddddd, "0xdd, which debugging allocators put in freed memory" },
    { 0xfdfdfdfd, "0xfd, which debugging allocators put around their blocks" },
    { 0xfeeefeee, "0xfeeefeee, which Windows puts in freed memory" },
    { 0xbaadf00d, "0xbaadf00d, which Windows puts in memory that is not initialized" },
};

const char *goc_pointer_as_text(struct cf_arena *arena, const struct cf_mem *mem, uint64_t pointer)
{
    char bytes[sizeof pointer + 1] = { 0 };
    cf_encode_uint((uint8_t *)bytes, mem->word_size, mem->big_endian, pointer);
    size_t length = strlen(bytes);
    if (length < CF_MIN((size_t)MIN_SHORT_TEXT, (size_t)mem->word_size))
        return NULL;
    /* A real address has a few printable bytes too often, so less than eight must be letters, digits or spaces. */
    for (size_t i = 0; i < mem->word_size; i++) {
        unsigned char c = (unsigned char)bytes[i];
        bool printable = c <= '~' && (length == sizeof pointer ? isprint(c) || isspace(c) : isalnum(c) || c == ' ');
        if (i < length ? !printable : c != 0)
            return NULL;
    }
    return cf_arena_copy(arena, bytes, length);
}

const char *goc_poison_of(const struct cf_mem *mem, uint64_t pointer)
{
    for (size_t i = 0; i < CF_COUNT(poisons); i++) {
        uint64_t once = poisons[i].pattern;
        if (pointer - once < MAX_FIELD_OFFSET ||
            (mem->word_size == sizeof pointer && pointer - (once << 32 | once) < MAX_FIELD_OFFSET))
            return poisons[i].meaning;
    }
    return NULL;
}
