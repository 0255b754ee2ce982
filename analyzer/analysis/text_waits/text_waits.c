#include "analyzer/analysis/text_waits/text_waits.h"

#include "analyzer/analysis/text_waits/code_locks.h"
#include "analyzer/analysis/text_waits/cycles.h"
#include "analyzer/analysis/text_waits/holders.h"
#include "analyzer/analysis/text_waits/resources.h"
#include "analyzer/analysis/text_waits/source_locks.h"
#include "analyzer/text/log.h"

struct evidence {
    struct cf_arena *arena;
    const char *source_dir;
    struct goc_runtime *code; /* NULL without the binary */
    struct goc_code_reader *reader;
};

/* The source has the names, but only the code shows what helpers unlock. */
static void keep_confirmed(struct goc_call_locks *source, const struct goc_call_locks *code)
{
    size_t kept = 0;
    CF_EACH (use, &source->held) {
        bool is_confirmed = false;
        CF_EACH (other, &code->held)
            is_confirmed |= other->place->line == use->place->line;
        use->in_doubt = false;
        if (is_confirmed)
            source->held.items[kept++] = *use;
    }
    source->held.len = kept;
}

static enum cf_status read_locks(void *context, const struct goc_call *call, struct goc_call_locks *out)
{
    struct evidence *evidence = context;
    struct goc_call_locks in_code = { 0 };
    CF_TRY(goc_locks_in_source(evidence->arena, call->location, evidence->source_dir, out));
    if (evidence->code == NULL || (out->known && out->held.len == 0))
        return CF_OK;
    if (evidence->reader == NULL)
        CF_TRY(goc_code_reader_open(evidence->code, GOC_LOCKS | GOC_UNLOCKS, "lock_owner", evidence->arena,
                                    &evidence->reader));
    CF_TRY(goc_locks_in_code(evidence->code, evidence->reader, call, &in_code));
    if (!out->known)
        *out = in_code;
    else if (in_code.known)
        keep_confirmed(out, &in_code);
    return CF_OK;
}

enum cf_status goc_find_text_waits(struct goc_target *target, const char *source_dir, struct goc_text_waits *out)
{
    const struct goc_goroutine_list *list = &target->text->dump->goroutines;
    struct evidence evidence = { target->query->arena, source_dir, target->code };
    *out = (struct goc_text_waits){ 0 };
    CF_TRY(goc_group_text_waiters(target->query, list, out));
    enum cf_status status =
        goc_find_text_holders(target->query, list, &(struct goc_lock_reader){ read_locks, &evidence }, out);
    if (evidence.reader != NULL)
        goc_code_reader_close(evidence.reader);
    return status == CF_OK ? goc_find_text_cycles(target->query, list, out) : status;
}
