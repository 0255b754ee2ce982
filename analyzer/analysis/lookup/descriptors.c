#include "analyzer/analysis/lookup/descriptors.h"

#include "analyzer/values/format/network.h"

enum {
    MAX_WRAPPERS = 12
};

/* Both start with their poll.FD, so its methods point to them. */
static const struct goc_object_spec socket_spec = { "internal/poll.(*FD).|net.(*netFD).", "net.netFD", { "net" } };
static const struct goc_object_spec file_spec = { "internal/poll.(*FD).", "os.file", { "name" } };

/* All connections that have been read, in `query->kept`. */
struct connections {
    struct cf_map by_address;
    struct cf_text scratch;
    const char *last_local; /* those of one listener share it */
};

/* NULL if it has none. It is `same`, which may be NULL, if that reads the same. */
static const char *address_text(struct connections *known, struct goc_value addr, const char *same)
{
    struct cf_text *text = &known->scratch;
    cf_text_truncate(text, 0);
    if (goc_append_net_addr(addr, text) != CF_OK || text->len == 0 || text->failed)
        return NULL;
    return same != NULL && strcmp(same, text->data) == 0 ? same : cf_arena_copy(text->arena, text->data, text->len);
}

/* The program's own string may be any, so it is not shown. */
static const char *network_name(struct goc_value network)
{
    static const char *const names[] = { "tcp", "udp", "unixgram", "unixpacket", "unix", "ip" };
    struct goc_elements text;
    struct cf_bytes start;
    if (goc_read_elements(network, &text) != CF_OK ||
        goc_read_bytes(text.first, CF_MIN(text.count, sizeof "unixpacket"), &start) != CF_OK)
        return "socket";
    for (size_t i = 0; i < CF_COUNT(names); i++)
        if (start.size >= strlen(names[i]) && memcmp(start.data, names[i], strlen(names[i])) == 0)
            return names[i];
    return "socket";
}

static enum cf_status read_connection(struct connections *known, struct goc_value object,
                                      struct goc_connection *connection)
{
    CF_TRY(goc_follow_int(object, "pfd.Sysfd", &connection->descriptor));
    if (connection->descriptor < 0)
        return CF_NOT_FOUND; /* closed */
    if (goc_is_type(object, "os.file")) {
        const char *path = goc_follow_text(object, "name");
        connection->network = "file";
        connection->path = path != NULL ? cf_arena_copy(known->scratch.arena, path, strlen(path)) : NULL;
        return CF_OK;
    }
    connection->network = network_name(goc_follow(object, "net"));
    connection->local = known->last_local = address_text(known, goc_follow(object, "laddr"), known->last_local);
    connection->remote = address_text(known, goc_follow(object, "raddr"), NULL);
    if (connection->remote != NULL || connection->local == NULL)
        return CF_OK;
    int64_t connected;
    CF_TRY(goc_follow_int(object, "isConnected", &connected));
    connection->listens = !connected && goc_referent(goc_follow(object, "raddr")).status == CF_NIL;
    return CF_OK;
}

static const struct goc_connection *connection_at(struct goc_value object)
{
    static const struct goc_memo memo = { sizeof(struct connections) };
    struct cf_arena *kept = &object.rt->query->kept;
    struct connections *known = goc_has_address(object) ? goc_memo_get(object.rt->query, &memo, NULL, NULL) : NULL;
    const struct goc_connection *found = known != NULL ? cf_map_get(&known->by_address, object.addr) : NULL;
    if (known == NULL || found != NULL)
        return found;
    struct goc_connection connection = { object.addr };
    known->scratch.arena = kept;
    if (read_connection(known, object, &connection) != CF_OK ||
        (found = cf_arena_copy(kept, &connection, sizeof connection)) == NULL)
        return NULL;
    return cf_map_put(kept, &known->by_address, object.addr, found) == CF_OK ? found : NULL;
}

const struct goc_connection *goc_connection_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    const struct goc_call *owner = goc_call_among(rt, goroutine->stack, "net.|os.");
    bool is_file = owner != NULL && cf_has_prefix(owner->location->symbol, "os.");
    return connection_at(goc_object_on_stack(rt, goroutine, is_file ? &file_spec : &socket_spec));
}

const struct goc_connection *goc_connection_in(struct goc_value conn)
{
    for (int i = 0; i < MAX_WRAPPERS && (conn = goc_referent(conn)).status == CF_OK; i++) {
        if (goc_is_type(conn, "net.netFD"))
            return connection_at(conn);
        conn = goc_follow(conn, "fd|Conn|conn|WriteCloser|rawConn");
    }
    return NULL;
}
