/* Listeners, and connections counted by peer. */
#include "analyzer/report/requests/words.h"

#include <inttypes.h>

enum {
    ROWS_IN_DIGEST = 3,
    USUAL_ROWS = 20
};

struct peer {
    const char *address;
    size_t length; /* of a client's, without the port */
    size_t count;
    bool inbound;
};

struct peers {
    CF_VEC(struct peer *) all;
    struct cf_map by_key;
    struct cf_map ports; /* that are listened on */
    struct cf_arena arena;
};

static uint64_t port_key(const char *address)
{
    const char *colon = strrchr(address, ':');
    return cf_hash_text(colon != NULL ? colon : address);
}

static enum cf_status count_peer(struct peers *peers, const struct goc_connection *connection)
{
    struct peer found = { connection->remote, strlen(connection->remote) };
    found.inbound = connection->local != NULL && cf_map_get(&peers->ports, port_key(connection->local)) != NULL;
    found.length = found.inbound ? goc_host_length(found.address) : found.length;
    uint64_t key = found.inbound;
    for (size_t i = 0; i < found.length; i++)
        key = cf_hash_mix(key, (uint8_t)found.address[i]);
    struct peer *peer = cf_map_get(&peers->by_key, key);
    if (peer == NULL) {
        if ((peer = cf_arena_copy(&peers->arena, &found, sizeof found)) == NULL)
            return CF_NO_MEMORY;
        CF_TRY(cf_map_put(&peers->arena, &peers->by_key, key, peer));
        CF_TRY(CF_PUSH(&peers->arena, &peers->all, peer));
    }
    peer->count++;
    return CF_OK;
}

static int compare_peers(const void *left, const void *right)
{
    const struct peer *a = *(struct peer *const *)left;
    const struct peer *b = *(struct peer *const *)right;
    return a->count != b->count ? CF_ORDER(b->count, a->count) : strcmp(a->address, b->address);
}

static enum cf_status count_peers(const struct goc_service *service, struct peers *peers)
{
    CF_EACH (connection, &service->connections)
        if ((*connection)->listens)
            CF_TRY(cf_map_put(&peers->arena, &peers->ports, port_key((*connection)->local), *connection));
    CF_EACH (connection, &service->connections)
        CF_TRY((*connection)->remote != NULL ? count_peer(peers, *connection) : CF_OK);
    CF_SORT(&peers->all, compare_peers);
    return CF_OK;
}

static void present_peers(struct goc_doc *doc, const struct peers *peers, size_t most)
{
    for (size_t i = 0; i < peers->all.len && i < most; i++) {
        const struct peer *peer = peers->all.items[i];
        goc_say(doc, GOC_PLAIN, "%s connection%s %s ", goc_human_count(peer->count).text, goc_plural(peer->count),
                peer->inbound ? "from" : "to");
        goc_line(doc, GOC_DATA, "%.*s", (int)peer->length, peer->address);
    }
    if (peers->all.len > most)
        goc_line(doc, GOC_DIM, "and %s more peers", goc_human_count(peers->all.len - most).text);
}

void goc_present_connections(const struct goc_report *report, const struct goc_service *service, struct goc_doc *doc)
{
    bool lists_all = report->options->all && !report->digest;
    size_t most = report->options->all ? SIZE_MAX : report->digest ? ROWS_IN_DIGEST : USUAL_ROWS;
    size_t listed = 0;
    CF_EACH (connection, &service->connections) {
        if (((*connection)->remote != NULL && !lists_all) || listed++ >= most)
            continue;
        goc_say(doc, GOC_PLAIN, "descriptor %" PRId64 ": ", (*connection)->descriptor);
        goc_say_connection(doc, *connection);
        goc_end_line(doc);
    }
    if (listed > most)
        goc_line(doc, GOC_DIM, "and %s more listeners and files", goc_human_count(listed - most).text);
    if (service->connections.len == 0 && !report->digest)
        goc_line(doc, GOC_PLAIN, "No goroutine is using a socket or a file.");
    struct peers peers = { 0 };
    if (count_peers(service, &peers) == CF_OK)
        present_peers(doc, &peers, most);
    cf_arena_fini(&peers.arena);
}
