#include "analyzer/native/build_id.h"

enum goc_match goc_build_ids_match(const struct cf_build_ids *a, const struct cf_build_ids *b)
{
    if (a->go[0] != '\0' && b->go[0] != '\0') {
        if (strcmp(a->go, b->go) != 0)
            return GOC_MATCH_DIFFERENT;
        /* The go command's own IDs are hashes joined by slashes. */
        if (strchr(a->go, '/') != NULL)
            return GOC_MATCH_SAME;
    }
    if (a->pe[0] != '\0' && b->pe[0] != '\0') {
        if (strcmp(a->pe, b->pe) != 0)
            return GOC_MATCH_DIFFERENT;
        return cf_has_prefix(a->pe, "00000000") ? GOC_MATCH_UNKNOWN : GOC_MATCH_SAME;
    }
    if (a->gnu[0] == '\0' || b->gnu[0] == '\0')
        return GOC_MATCH_UNKNOWN;
    if (strcmp(a->gnu, b->gnu) != 0)
        return GOC_MATCH_DIFFERENT;
    /* Go's linker derives the GNU ID from the Go ID, so if that was fixed by the builder, equal GNU IDs prove nothing
     * either. */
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

bool goc_build_ids_share_code(const struct cf_build_ids *a, const struct cf_build_ids *b)
{
    struct cf_bytes first = code_hash(a->go);
    struct cf_bytes second = code_hash(b->go);
    return first.size > 0 && first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

const char *goc_build_ids_text(struct cf_arena *arena, const struct cf_build_ids *ids)
{
    bool go = ids->go[0] != '\0';
    bool gnu = ids->gnu[0] != '\0';
    const char *text = !go && ids->pe[0] != '\0'
                           ? cf_arena_printf(arena, "PE time stamp and size %s", ids->pe)
                           : cf_arena_printf(arena, "%s%s%s%s%s", go ? "Go build ID " : "", ids->go,
                                             go && gnu ? ", " : "", gnu ? "GNU build ID " : "", ids->gnu);
    return text != NULL && text[0] != '\0' ? text : "no build ID";
}
