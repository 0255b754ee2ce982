/* Takes a snapshot of a core or a live process. */
#pragma once

#include "analyzer/analysis/signature/signature.h"
#include "analyzer/target/target.h"

/*
 * Sets the capabilities and adds the `parts` (goc_part bits) to `snapshot`, which starts zeroed. The result lasts for
 * the question. Damage is no failure.
 */
CF_MUST enum cf_status goc_take_snapshot(struct goc_target *target, unsigned parts, struct goc_snapshot *snapshot);

/* goc_sign_crash for a target; it lasts as long as the target. */
struct goc_signature goc_crash_signature(struct goc_target *target);

/* goc_sign_deadlock for the runtime's records, in the question's arena. */
struct goc_signature goc_deadlock_signature(struct goc_runtime *rt, const struct goc_g *const *members, size_t count);
