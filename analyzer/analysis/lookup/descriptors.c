#include "analyzer/analysis/lookup/descriptors.h"

#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/strings.h"
#include "analyzer/values/format/network.h"

enum {
    MAX_WRAPPERS = 12,
    MAX_IP_SIZE = 16
};

/* Both start with their poll.FD, so its methods point to them. */
static const struct goc_object_spec socket_spec = {
    "internal/poll.(*FD).|net.(*netFD).", "net.netFD", { "net" }, .ahead = { "pfd.Sysfd", "laddr.IP", "raddr.IP" }
};
static const struct goc_object_spec file_spec = { "internal/poll.(*FD).", "os.file", { "name" } };

/* A server has sockets by the ten thousand, so their fields are bound once. */
struct socket_fields {
    const struct goc_type *type;
    struct goc_field network;
    struct goc_field local;
    struct goc_field remote;
};

/* Those of the TCPAddr or UDPAddr that an itab stands for. */
struct address_fields {
    cf_addr itab;
    struct goc_field ip;
    struct goc_field port;
};

/* All connections that have been read, in `query->kept`. */
struct connections {
    const struct goc_connection **by_descriptor; /* the first that was read with each, below `descriptors` */
    size_t descriptors;
    uint32_t count;
    struct cf_map by_address; /* the others */
    struct socket_fields socket;
    struct address_fields address; /* of the socket that was read last, as is the rest */
    cf_addr network_data;
    const char *network;
    const char *local; /* the connections of one listener share it */
};

static void bind_address(struct goc_value addr, cf_addr itab, struct address_fields *out)
{
    struct goc_value pointer = goc_dynamic_value(addr);
    const struct goc_type *type = pointer.type->kind == GOC_KIND_POINTER ? goc_type_parts(pointer.type)->elem : NULL;
    out->itab = itab;
    if (goc_find_field(type, "IP", &out->ip) != CF_OK || goc_find_field(type, "Port", &out->port) != CF_OK ||
        out->ip.type->kind != GOC_KIND_SLICE || out->port.type->kind != GOC_KIND_INT)
        out->ip.type = NULL;
}

/* NULL unless the net.Addr is an IPv4 address with a port, as most are. */
static const char *spell_usual(struct connections *known, struct goc_value addr, struct goc_ipv4_text *room)
{
    const struct cf_mem *mem = addr.rt->mem;
    const struct address_fields *fields = &known->address;
    cf_addr itab;
    cf_addr object;
    cf_addr data;
    uint64_t length;
    uint64_t port;
    const uint8_t *ip;
    if (goc_read_word(addr, 0, &itab) != CF_OK || itab == 0 || goc_read_word(addr, 1, &object) != CF_OK)
        return NULL;
    if (itab != fields->itab)
        bind_address(addr, itab, &known->address);
    if (fields->ip.type == NULL || cf_mem_word(mem, object + fields->port.offset, &port) != CF_OK ||
        cf_mem_word(mem, object + fields->ip.offset, &data) != CF_OK ||
        cf_mem_word(mem, object + fields->ip.offset + mem->word_size, &length) != CF_OK || length > MAX_IP_SIZE ||
        cf_mem_view(mem, data, length, &ip) != CF_OK)
        return NULL;
    return goc_spell_ipv4_endpoint((struct cf_bytes){ ip, length }, (uint16_t)port, room);
}

/* NULL if it has none. It is `same`, which may be NULL, if that reads the same. */
static const char *address_text(struct connections *known, struct goc_value addr, const char *same)
{
    struct goc_ipv4_text room;
    struct cf_text text = cf_text_begin(&addr.rt->query->kept);
    const char *usual = spell_usual(known, addr, &room);
    if (usual != NULL)
        return same != NULL && strcmp(same, usual) == 0 ? same : cf_arena_copy(text.arena, usual, strlen(usual));
    return goc_append_net_addr(addr, &text) == CF_OK && text.len > 0 ? cf_text_finish(&text) : NULL;
}

/* The program's own string may be any, so it is not shown. */
static const char *network_name(struct connections *known, struct goc_value network)
{
    static const char *const names[] = { "tcp", "udp", "unixgram", "unixpacket", "unix", "ip" };
    cf_addr data;
    const char *text;
    if (goc_read_word(network, 0, &data) != CF_OK)
        return "socket";
    if (known->network != NULL && data == known->network_data)
        return known->network;
    known->network_data = data;
    known->network = "socket";
    if (goc_read_string(network, &text) != CF_OK)
        return known->network;
    for (size_t i = 0; i < CF_COUNT(names); i++)
        if (cf_has_prefix(text, names[i]))
            return known->network = names[i];
    return known->network;
}

static struct goc_value field_of(struct goc_value object, const struct goc_field *field)
{
    return goc_value_at(object.rt, field->type, object.addr + field->offset);
}

static enum cf_status read_socket(struct connections *known, struct goc_value socket, struct goc_connection *out)
{
    struct socket_fields *fields = &known->socket;
    if (fields->type != socket.type) {
        fields->type = NULL;
        CF_TRY(goc_find_field(socket.type, "net", &fields->network));
        CF_TRY(goc_find_field(socket.type, "laddr", &fields->local));
        CF_TRY(goc_find_field(socket.type, "raddr", &fields->remote));
        fields->type = socket.type;
    }
    out->network = network_name(known, field_of(socket, &fields->network));
    out->local = known->local = address_text(known, field_of(socket, &fields->local), known->local);
    out->remote = address_text(known, field_of(socket, &fields->remote), NULL);
    if (out->remote != NULL || out->local == NULL)
        return CF_OK;
    int64_t connected;
    CF_TRY(goc_follow_int(socket, "isConnected", &connected));
    out->listens = !connected && goc_referent(field_of(socket, &fields->remote)).status == CF_NIL;
    return CF_OK;
}

static enum cf_status read_file(struct goc_value file, struct goc_connection *out)
{
    const char *path = goc_follow_text(file, "name");
    out->network = "file";
    out->path = path != NULL ? cf_arena_copy(&file.rt->query->kept, path, strlen(path)) : NULL;
    return path == NULL || out->path != NULL ? CF_OK : CF_NO_MEMORY;
}

/* Descriptors are small numbers, and most have a goroutine. */
static enum cf_status begin_connections(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct connections *known = result;
    known->descriptors = goc_goroutines(rt)->gs.len;
    known->by_descriptor = CF_NEW(rt->query->arena, const struct goc_connection *, known->descriptors + 1);
    return known->by_descriptor != NULL ? CF_OK : CF_NO_MEMORY;
}

/* NULL if it is closed, or cannot be read. */
static const struct goc_connection *connection_at(struct goc_value object, bool is_file)
{
    static const struct goc_memo memo = { sizeof(struct connections), begin_connections };
    struct goc_connection connection = { object.addr };
    if (goc_follow_int(object, "pfd.Sysfd", &connection.descriptor) != CF_OK || connection.descriptor < 0)
        return NULL;
    struct connections *known = goc_memo_get(object.rt->query, &memo, object.rt, NULL);
    if (known == NULL)
        return NULL;
    const struct goc_connection **first =
        (uint64_t)connection.descriptor < known->descriptors ? &known->by_descriptor[connection.descriptor] : NULL;
    if (first != NULL && *first != NULL && (*first)->addr == object.addr)
        return *first;
    connection.index = known->count;
    struct cf_arena *kept = &object.rt->query->kept;
    const struct goc_connection *found = cf_map_get(&known->by_address, object.addr);
    if (found != NULL)
        return found;
    /* In a question that was stopped, an address may be missing, and later ones must not inherit that. */
    if ((is_file ? read_file(object, &connection) : read_socket(known, object, &connection)) != CF_OK ||
        goc_query_status(object.rt->query) != CF_OK ||
        (found = cf_arena_copy(kept, &connection, sizeof connection)) == NULL)
        return NULL;
    known->count++;
    if (first != NULL && *first == NULL)
        return *first = found;
    return cf_map_put(kept, &known->by_address, object.addr, found) == CF_OK ? found : NULL;
}

struct users {
    const struct goc_g *first;
    const struct goc_connection **connections; /* parallel to the goroutines */
};

static enum cf_status find_users(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct users *users = result;
    enum cf_status status = CF_NO_MEMORY;
    const struct goc_goroutine_list *list = goc_all_goroutines(rt, &status);
    if (list == NULL)
        return status;
    const struct goc_goroutines *all = goc_goroutines(rt);
    *users = (struct users){ all->gs.items, CF_NEW(rt->query->arena, const struct goc_connection *, all->gs.len + 1) };
    if (users->connections == NULL)
        return CF_NO_MEMORY;
    CF_EACH (group, &list->groups) {
        if (goc_call_among(rt, (*group)->stack, socket_spec.functions) == NULL)
            continue;
        const struct goc_call *owner = goc_call_among(rt, (*group)->stack, "net.|os.");
        bool is_file = owner != NULL && cf_has_prefix(owner->location->symbol, "os.");
        const struct goc_object_spec *spec = is_file ? &file_spec : &socket_spec;
        CF_TRY(goc_spend(rt->query, (*group)->members.len));
        for (size_t i = 0; i < (*group)->members.len; i++) {
            const struct goc_goroutine *member = (*group)->members.items[i];
            goc_prefetch_objects(rt, *group, i, spec);
            users->connections[member->g - users->first] =
                connection_at(goc_object_on_stack(rt, member, spec), is_file);
        }
    }
    return CF_OK;
}

const struct goc_connection *goc_connection_of(struct goc_runtime *rt, const struct goc_g *g)
{
    static const struct goc_memo memo = { sizeof(struct users), find_users };
    const struct users *users = goc_memo_get(rt->query, &memo, rt, NULL);
    return users != NULL ? users->connections[g - users->first] : NULL;
}

const struct goc_connection *goc_connection_in(struct goc_value conn)
{
    for (int i = 0; i < MAX_WRAPPERS && conn.status == CF_OK; i++) {
        struct goc_value socket = goc_referent(goc_follow(conn, "fd"));
        if (goc_is_type(socket, "net.netFD"))
            return connection_at(socket, false);
        conn = goc_follow(conn, "Conn|conn|WriteCloser|rawConn");
    }
    return NULL;
}
