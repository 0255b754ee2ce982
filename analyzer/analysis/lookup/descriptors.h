/* What a file descriptor is, from packages net and os. */
#pragma once

#include "analyzer/analysis/lookup/on_stack.h"

/* Addresses and the path are the program's data. Each text is NULL where it does not apply or is lost. */
struct goc_connection {
    cf_addr addr; /* of its netFD or file */
    int64_t descriptor;
    const char *network; /* "tcp", "unix", ..., or "file" */
    const char *local;
    const char *remote;
    const char *path;
    bool listens;
    uint32_t index; /* counts the target's connections as they are read */
};

/* These give one pointer for each connection, or NULL. */

/* The socket or file in which a goroutine waits, reads or writes. `g` is one of goc_goroutines. */
const struct goc_connection *goc_connection_of(struct goc_runtime *rt, const struct goc_g *g);

/* The socket of a net.Conn, through TLS and other wrappers. */
const struct goc_connection *goc_connection_in(struct goc_value conn);
