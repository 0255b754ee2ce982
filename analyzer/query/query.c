#include "analyzer/query/query.h"

#include "corefile/base/unicode.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_CUTOFFS = 200
};

static void write_to(struct goc_query *query, struct cf_arena *arena, struct goc_notes *notes)
{
    query->arena = arena;
    query->notes = notes;
    query->damage = &notes->damage;
}

static void drop_question(struct goc_query *query)
{
    cf_arena_fini(&query->question_arena);
    cf_damage_fini(&query->question.damage);
    query->question = (struct goc_notes){ 0 };
}

void goc_query_init(struct goc_query *query)
{
    *query = (struct goc_query){ .steps_left = GOC_UNLIMITED };
    write_to(query, &query->kept, &query->opening);
}

void goc_query_fini(struct goc_query *query)
{
    drop_question(query);
    cf_damage_fini(&query->opening.damage);
    cf_arena_fini(&query->kept);
}

void goc_query_begin(struct goc_query *query, uint64_t budget)
{
    drop_question(query);
    query->number++;
    /* One more, because work stops at zero and the last step of the budget is allowed. */
    query->steps_left = budget == GOC_UNLIMITED ? budget : budget + 1;
    atomic_store(&query->cancelled, false);
    write_to(query, &query->question_arena, &query->question);
    goc_notes_append(&query->question, &query->opening, 0, query->opening.damage.warnings.len);
}

void goc_query_end(struct goc_query *query)
{
    drop_question(query);
    goc_query_resume(query);
    write_to(query, &query->kept, &query->opening);
}

static void add_cutoff(struct goc_notes *notes, struct goc_cutoff cutoff)
{
    size_t alike = 0;
    CF_EACH (known, &notes->cutoffs) {
        if (strcmp(known->question, cutoff.question) == 0 &&
            (++alike == MAX_CUTOFFS || strcmp(known->reason, cutoff.reason) == 0))
            return;
    }
    cutoff.reason = cf_arena_copy(&notes->damage.arena, cutoff.reason, strlen(cutoff.reason));
    if (cutoff.reason == NULL || CF_PUSH(&notes->damage.arena, &notes->cutoffs, cutoff) != CF_OK)
        notes->damage.partial = true;
}

void goc_note_cutoff(struct goc_query *query, const char *question, const char *format, ...)
{
    char reason[sizeof(struct cf_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    goc_utf8_trim(reason, sizeof reason);
    va_end(args);
    add_cutoff(query->notes, (struct goc_cutoff){ question, reason });
}

void goc_notes_append(struct goc_notes *notes, const struct goc_notes *from, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        cf_damage_add(&notes->damage, from->damage.warnings.items[i]);
    if (end < from->damage.warnings.len)
        return;
    notes->damage.partial |= from->damage.partial;
    CF_EACH (cutoff, &from->cutoffs)
        add_cutoff(notes, *cutoff);
}
