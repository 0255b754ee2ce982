/* What the parts of `gocore shell` share. */
#pragma once

#include <gocore/values.h>

struct session {
    const gocore_call *call; /* the shell's own operands and options */
    gocore_target *target;
    bool json; /* each line gets one line of JSON */
    bool done;
    /* What the user chose. -1 stands for the goroutine that crashed, and for the innermost frame that has a name. */
    int64_t goroutine;
    int64_t frame;
};

/* Opens the shell's files or process. */
static inline gocore_status open_session_target(const struct session *session, const gocore_options *options,
                                                gocore_error *error, gocore_target **target)
{
    const gocore_call *call = session->call;
    return gocore_open(call->operand_count > 0 ? call->operands[0] : NULL,
                       call->operand_count > 1 ? call->operands[1] : NULL, options, error, target);
}

static inline bool has_result(gocore_status status)
{
    return status != GOCORE_FAILED && status != GOCORE_USAGE;
}
