/* A lock that goroutines wait for, and that nothing is going to release. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/held_lock.h"

static enum cf_status find(struct goc_finder *finder)
{
    return goc_add_held_locks(finder, true);
}

static void present_missed(const struct goc_report *report, struct goc_doc *doc,
                           const struct goc_missed_unlocks *missed)
{
    enum {
        FUNCTIONS_SHOWN = 3
    };
    static const char *const verbs[] = {
        [GOC_MISS_ON_PANIC] = "keeps it after a panic, as its Unlock is not deferred",
        [GOC_MISS_LEFT_TO_PEER] = "returns with it held, for another function to release",
        [GOC_MISS_ALWAYS] = "returns with it held",
        [GOC_MISS_ON_SOME_PATH] = "can return with it held",
    };
    size_t shown = report->options->all || report->json ? missed->all.len : CF_MIN(missed->all.len, FUNCTIONS_SHOWN);
    if (missed->incomplete)
        goc_line(doc, GOC_PLAIN, "not all code was searched for functions that return with it held");
    else if (missed->how <= GOC_MISS_ON_PANIC)
        goc_line(
            doc, GOC_PLAIN,
            "no function was found that returns with it held; look for a recovered panic, or a copy of a locked value");
    for (size_t i = 0; i < shown; i++) {
        const struct goc_missed_unlock *one = &missed->all.items[i];
        goc_say_call(doc, &one->lock);
        goc_say(doc, GOC_PLAIN, " locks %s and %s", missed->by_offset ? "what may be it" : "it", verbs[missed->how]);
        if (one->exit.location != NULL && one->exit.location->line > 0)
            goc_say(doc, GOC_PLAIN, ", at line %d", (int)one->exit.location->line);
        goc_end_line(doc);
    }
    if (shown < missed->all.len)
        goc_line(doc, GOC_DIM, "and %zu more such places", missed->all.len - shown);
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_held_lock *held = finding->subject;
    goc_begin_held_lock(report, finding, doc, "LOCK NOT RELEASED");
    if (held->owner != NULL) {
        goc_say_goroutines(doc, &held->owner->g, 1, 1);
        goc_say(doc, GOC_PLAIN, " took it in ");
        goc_say_call(doc, &held->owner->call);
        goc_say(doc, GOC_PLAIN, " and has no Unlock ahead");
    } else {
        goc_say(doc, GOC_PLAIN, "it is %s, and %s",
                held->lock->kind == GOC_WAIT_RWMUTEX && !held->lock->rwmutex.write_locked ? "read-locked" : "locked",
                held->lock->possible_owners != NULL && held->lock->possible_owners->at_lock
                    ? "only a waiter may have taken it earlier"
                    : "no live frame holds it");
    }
    goc_line(doc, GOC_PLAIN, ": an Unlock was probably missed");
    present_missed(report, doc, &held->missed);
    if (finding->certainty == GOC_PROVEN)
        goc_line(doc, GOC_PLAIN, "nothing that can still run can reach it, so its waiters can never wake");
    goc_end_held_lock(report, finding, doc);
}

const struct goc_finding_kind goc_lock_not_released_finding = { "lock_not_released", GOC_SECTION_WAITS, find, present };
