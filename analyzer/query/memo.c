#include "analyzer/query/memo.h"

#include "analyzer/query/hint.h"

#include <stdalign.h>
#include <string.h>

/* One memo's use of another that has notes. */
struct use {
    struct history *history;
    size_t position; /* the number of the user's own warnings before it */
};

/* What a computation noted, itself and through the memos that it used. */
struct history {
    struct goc_notes notes;
    CF_VEC(struct use) uses;
    uint64_t told_to; /* the number of the last question that heard it */
    bool told_to_all; /* it was heard while opening the target, so every question starts with it */
};

struct entry {
    struct history *history; /* NULL if there is nothing to tell */
    enum cf_status status;
    bool settled; /* false if it has to be computed again */
    alignas(max_align_t) uint8_t result[];
};

struct goc_memo_frame {
    struct history history;
    struct cf_map used;
    struct cf_map hints;
    enum cf_status interruption; /* of a memo that it used, or CF_OK */
};

/* These say nothing about the target, so another try may succeed. */
static bool is_transient(enum cf_status status)
{
    return status == CF_NO_MEMORY || status == CF_CANCELLED;
}

static void tell(struct goc_query *query, struct history *history)
{
    if (history->told_to_all || (query->number != 0 && history->told_to == query->number))
        return;
    history->told_to = query->number;
    history->told_to_all = query->number == 0;
    size_t told = 0;
    CF_EACH (use, &history->uses) {
        goc_notes_append(query->notes, &history->notes, told, use->position);
        told = use->position;
        tell(query, use->history);
    }
    goc_notes_append(query->notes, &history->notes, told, history->notes.damage.warnings.len);
}

static void pass_on(struct goc_query *query, struct history *history)
{
    struct goc_memo_frame *user = query->computing;
    if (user == NULL) {
        tell(query, history);
        return;
    }
    struct cf_damage *damage = &user->history.notes.damage;
    if (cf_map_get(&user->used, (uintptr_t)history) == NULL &&
        (cf_map_put(&damage->arena, &user->used, (uintptr_t)history, history) != CF_OK ||
         CF_PUSH(&query->kept, &user->history.uses, (struct use){ history, damage->warnings.len }) != CF_OK))
        user->interruption = CF_NO_MEMORY;
}

/* Moves the notes out of their own arena, whose blocks are far larger than they are. */
static enum cf_status keep_history(struct cf_arena *arena, const struct history *from, struct history **out)
{
    const struct goc_notes *notes = &from->notes;
    if (!notes->damage.partial && notes->damage.warnings.len == 0 && notes->cutoffs.len == 0 && from->uses.len == 0)
        return CF_OK;
    struct history *kept = CF_NEW(arena, struct history, 1);
    if (kept == NULL)
        return CF_NO_MEMORY;
    kept->uses = from->uses;
    kept->notes.damage.partial = notes->damage.partial;
    CF_EACH (warning, &notes->damage.warnings) {
        struct cf_warning copy = *warning;
        copy.text = cf_arena_copy(arena, warning->text, strlen(warning->text));
        CF_TRY(copy.text != NULL ? CF_PUSH(arena, &kept->notes.damage.warnings, copy) : CF_NO_MEMORY);
    }
    CF_EACH (cutoff, &notes->cutoffs) {
        struct goc_cutoff copy = { cutoff->question, cf_arena_copy(arena, cutoff->reason, strlen(cutoff->reason)) };
        CF_TRY(copy.reason != NULL ? CF_PUSH(arena, &kept->notes.cutoffs, copy) : CF_NO_MEMORY);
    }
    *out = kept;
    return CF_OK;
}

__attribute__((noinline)) static void compute(struct goc_query *query, const struct goc_memo *memo, void *input,
                                              struct entry *entry)
{
    struct cf_arena *outer_arena = query->arena;
    struct goc_notes *outer_notes = query->notes;
    struct goc_memo_frame *outer_frame = query->computing;
    struct goc_memo_frame frame = { 0 };
    query->arena = &query->kept;
    query->notes = &frame.history.notes;
    query->damage = &query->notes->damage;
    query->computing = &frame;

    *entry = (struct entry){ .status = CF_NOT_FOUND, .settled = true };
    enum cf_status status = memo->compute != NULL ? memo->compute(input, entry->result) : CF_OK;
    if (keep_history(&query->kept, &frame.history, &entry->history) != CF_OK)
        status = CF_NO_MEMORY;
    /* Work that was stopped may have gone on with less, so its result is not to be trusted. */
    enum cf_status stopped = frame.interruption != CF_OK ? frame.interruption : goc_query_status(query);
    entry->status = stopped != CF_OK ? stopped : status;
    entry->settled = stopped == CF_OK && !is_transient(status);
    if (!entry->settled)
        memset(entry->result, 0, memo->size);

    cf_damage_fini(&frame.history.notes.damage);
    query->arena = outer_arena;
    query->notes = outer_notes;
    query->damage = &outer_notes->damage;
    query->computing = outer_frame;
}

__attribute__((noinline)) static void *add(struct cf_arena *arena, struct cf_map *map, uint64_t key, size_t size)
{
    void *value = cf_arena_alloc(arena, 1, size);
    return value != NULL && cf_map_put(arena, map, key, value) == CF_OK ? value : NULL;
}

/* The value of `key` in a map of `arena`, added as `size` zeroed bytes if it is absent. */
static inline void *find_or_add(struct cf_arena *arena, struct cf_map *map, uint64_t key, size_t size)
{
    void *value = cf_map_get(map, key);
    return value != NULL ? value : add(arena, map, key, size);
}

__attribute__((noinline)) static void *settle(struct goc_query *query, const struct goc_memo *memo, uint64_t key,
                                              void *input, enum cf_status *status)
{
    struct cf_map *entries = find_or_add(&query->kept, &query->memos, (uintptr_t)memo, sizeof *entries);
    struct entry *entry = entries != NULL ? find_or_add(&query->kept, entries, key, sizeof *entry + memo->size) : NULL;
    enum cf_status outcome = entry == NULL ? CF_NO_MEMORY : entry->settled ? CF_OK : goc_query_status(query);
    if (outcome == CF_OK) {
        if (!entry->settled)
            compute(query, memo, input, entry);
        if (entry->history != NULL)
            pass_on(query, entry->history);
        outcome = entry->status;
    }
    if (query->computing != NULL && is_transient(outcome))
        query->computing->interruption = outcome;
    if (status != NULL)
        *status = outcome;
    return outcome == CF_OK ? entry->result : NULL;
}

void *goc_memo_at(struct goc_query *query, const struct goc_memo *memo, uint64_t key, void *input,
                  enum cf_status *status)
{
    const struct cf_map *entries = cf_map_get(&query->memos, (uintptr_t)memo);
    struct entry *entry = entries != NULL ? cf_map_get(entries, key) : NULL;
    if (entry == NULL || !entry->settled || entry->history != NULL || entry->status != CF_OK)
        return settle(query, memo, key, input, status);
    if (status != NULL)
        *status = CF_OK;
    return entry->result;
}

/* The map itself lies in the question's arena, so it is forgotten when the number changes. */
static struct cf_map *hints_of_question(struct goc_query *query)
{
    static const char name = 0;
    struct {
        uint64_t number;
        struct cf_map map;
    } *hints = find_or_add(&query->kept, &query->memos, (uintptr_t)&name, sizeof *hints);
    if (hints == NULL)
        return NULL;
    if (hints->number != query->number)
        hints->map = (struct cf_map){ 0 };
    hints->number = query->number;
    return &hints->map;
}

void *goc_hint_at(struct goc_query *query, const struct goc_hint_kind *kind, uint64_t key)
{
    struct goc_memo_frame *frame = query->computing;
    struct cf_arena *arena = frame != NULL ? &frame->history.notes.damage.arena : &query->question_arena;
    struct cf_map *kinds = frame != NULL ? &frame->hints : hints_of_question(query);
    struct cf_map *hints = kinds != NULL ? find_or_add(arena, kinds, (uintptr_t)kind, sizeof *hints) : NULL;
    void *hint = hints != NULL ? find_or_add(arena, hints, key, kind->size) : NULL;
    if (hint == NULL && frame != NULL)
        frame->interruption = CF_NO_MEMORY;
    return hint;
}
