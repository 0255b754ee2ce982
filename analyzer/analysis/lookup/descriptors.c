#include "analyzer/analysis/lookup/descriptors.h"

#include "analyzer/values/format/network.h"

enum {
    MAX_WRAPPERS = 12
};

/* Both start with their poll.FD, so its methods point to them. */
static const struct goc_object_spec socket_spec = { "internal/poll.(*FD).|net.(*netFD).", "net.netFD", { "net" } };
static const struct goc_object_spec file_spec = { "internal/poll.(*FD).", "os.file", { "name" } };

static const char *address_text(struct goc_value addr)
{
    struct cf_text text = cf_text_begin(addr.rt->query->arena);
    return goc_append_net_addr(addr, &text) == CF_OK && text.len > 0 ? cf_text_finish(&text) : NULL;
}

/* The program's own string may be any, so it is not shown. */
static const char *network_name(const char *network)
{
    static const char *const names[] = { "tcp", "udp", "unixgram", "unixpacket", "unix", "ip" };
    for (size_t i = 0; network != NULL && i < CF_COUNT(names); i++)
        if (cf_has_prefix(network, names[i]))
            return names[i];
    return "socket";
}

static enum cf_status read_connection(void *input, void *result)
{
    struct goc_value object = *(struct goc_value *)input;
    struct goc_connection *connection = result;
    connection->addr = object.addr;
    CF_TRY(goc_read_int(goc_follow(object, "pfd.Sysfd"), &connection->descriptor));
    if (connection->descriptor < 0)
        return CF_NOT_FOUND; /* closed */
    if (goc_is_type(object, "os.file")) {
        connection->network = "file";
        connection->path = goc_follow_text(object, "name");
        return CF_OK;
    }
    connection->network = network_name(goc_follow_text(object, "net"));
    connection->local = address_text(goc_follow(object, "laddr"));
    connection->remote = address_text(goc_follow(object, "raddr"));
    if (connection->remote != NULL || connection->local == NULL)
        return CF_OK;
    int64_t connected;
    CF_TRY(goc_follow_int(object, "isConnected", &connected));
    connection->listens = !connected && goc_referent(goc_follow(object, "raddr")).status == CF_NIL;
    return CF_OK;
}

static const struct goc_connection *connection_at(struct goc_value object)
{
    static const struct goc_memo memo = { sizeof(struct goc_connection), read_connection };
    return goc_has_address(object) ? goc_memo_at(object.rt->query, &memo, object.addr, &object, NULL) : NULL;
}

const struct goc_connection *goc_connection_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    if (goc_call_among(rt, goroutine->stack, socket_spec.functions) == NULL)
        return NULL;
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
