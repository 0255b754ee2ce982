/* The loop of a server. One thread reads and another answers, in order, so that a request can be cancelled. */
#pragma once

#include "messages.h"

#include <gocore/gocore.h>
#include <stdatomic.h>

struct request {
    enum receipt receipt;
    struct inbox inbox;
    atomic_bool is_cancelled;
    _Atomic(gocore_target *) target; /* set it before a question that cancelling is to stop */
};

struct protocol {
    enum receipt (*receive)(struct inbox *inbox);
    bool (*answer)(void *server, struct request *request); /* false ends the server */
    const char *id_key;
    /* These two run on the reading thread. */
    const json_t *(*cancelled_id)(const json_t *message); /* of the request that it cancels; else NULL */
    bool (*may_end)(const json_t *message);               /* NULL if no message does */
};

/* Until the input ends, `answer` says so, or the output fails. */
gocore_status serve(const struct protocol *protocol, void *server, gocore_error *error);
