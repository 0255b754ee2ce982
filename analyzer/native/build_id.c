#include "analyzer/native/build_id.h"

#include "corefile/base/cursor.h"

#include <elf.h>
#include <stdio.h>

enum {
    NOTE_GO_BUILD_ID = 4,
    NOTE_ALIGNMENT = 4
};

static void set_go(struct goc_build_ids *ids, struct cf_bytes id)
{
    size_t length = CF_MIN(id.size, sizeof ids->go - 1);
    for (size_t i = 0; i < length; i++)
        ids->go[i] = (char)(id.data[i] == 0 || (id.data[i] >= ' ' && id.data[i] <= '~') ? id.data[i] : '?');
    ids->go[length] = '\0';
}

static void set_gnu(struct goc_build_ids *ids, struct cf_bytes id)
{
    for (size_t i = 0; i < id.size && 2 * i + 2 < sizeof ids->gnu; i++)
        snprintf(ids->gnu + 2 * i, 3, "%02x", id.data[i]);
}

void goc_build_ids_of_file(const struct cf_elf *elf, struct goc_build_ids *out)
{
    *out = (struct goc_build_ids){ 0 };
    set_go(out, cf_elf_note(elf, "Go", NOTE_GO_BUILD_ID));
    set_gnu(out, cf_elf_note(elf, "GNU", NT_GNU_BUILD_ID));
}

void goc_build_ids_of_notes(struct cf_bytes notes, bool big_endian, struct goc_build_ids *ids)
{
    struct cf_cursor cursor = cf_cursor_at(notes, 0, big_endian);
    while (cf_cursor_left(&cursor) > 0) {
        uint64_t owner_size = cf_cursor_uint(&cursor, 4);
        uint64_t size = cf_cursor_uint(&cursor, 4);
        uint64_t type = cf_cursor_uint(&cursor, 4);
        const char *owner = cf_bytes_string(cf_cursor_take(&cursor, cf_align_up(owner_size, NOTE_ALIGNMENT)), 0);
        struct cf_bytes contents = cf_cursor_take(&cursor, size);
        if (cursor.failed || owner == NULL)
            return;
        if (type == NOTE_GO_BUILD_ID && strcmp(owner, "Go") == 0)
            set_go(ids, contents);
        if (type == NT_GNU_BUILD_ID && strcmp(owner, "GNU") == 0)
            set_gnu(ids, contents);
        cf_cursor_take(&cursor, -size % NOTE_ALIGNMENT);
    }
}

enum goc_match goc_build_ids_match(const struct goc_build_ids *a, const struct goc_build_ids *b)
{
    if (a->go[0] != '\0' && b->go[0] != '\0') {
        if (strcmp(a->go, b->go) != 0)
            return GOC_MATCH_DIFFERENT;
        /* The go command's own IDs are hashes joined by slashes. */
        if (strchr(a->go, '/') != NULL)
            return GOC_MATCH_SAME;
    }
    if (a->gnu[0] == '\0' || b->gnu[0] == '\0')
        return GOC_MATCH_UNKNOWN;
    if (strcmp(a->gnu, b->gnu) != 0)
        return GOC_MATCH_DIFFERENT;
    /* Go's linker derives the GNU ID from the Go ID, so a fixed one proves nothing twice. */
    bool fixed = (a->go[0] != '\0' && strchr(a->go, '/') == NULL) || (b->go[0] != '\0' && strchr(b->go, '/') == NULL);
    return fixed ? GOC_MATCH_UNKNOWN : GOC_MATCH_SAME;
}

/* The third of a Go build ID's four parts hashes the compiled main package. */
static struct cf_bytes code_hash(const char *id)
{
    const char *last = strrchr(id, '/');
    const char *before = last != NULL ? memrchr(id, '/', last - id) : NULL;
    return before != NULL ? (struct cf_bytes){ (const uint8_t *)before, last - before } : (struct cf_bytes){ 0 };
}

bool goc_build_ids_share_code(const struct goc_build_ids *a, const struct goc_build_ids *b)
{
    struct cf_bytes first = code_hash(a->go);
    struct cf_bytes second = code_hash(b->go);
    return first.size > 0 && first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

const char *goc_build_ids_text(struct cf_arena *arena, const struct goc_build_ids *ids)
{
    bool go = ids->go[0] != '\0';
    bool gnu = ids->gnu[0] != '\0';
    const char *text = cf_arena_printf(arena, "%s%s%s%s%s", go ? "Go build ID " : "", ids->go, go && gnu ? ", " : "",
                                       gnu ? "GNU build ID " : "", ids->gnu);
    return text != NULL && text[0] != '\0' ? text : "no build ID";
}
