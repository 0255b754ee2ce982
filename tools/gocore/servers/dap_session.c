#include "dap_session.h"

#include <stdlib.h>

enum {
    MAX_NODES = 1 << 22
};

json_t *fail_request(struct session *session, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(session->error.text, sizeof session->error.text, format, args);
    va_end(args);
    return NULL;
}

json_int_t add_node(struct session *session, struct node node)
{
    if (session->node_count == session->node_capacity) {
        size_t capacity = session->node_capacity > 0 ? 2 * session->node_capacity : 1024;
        struct node *nodes = capacity <= MAX_NODES ? realloc(session->nodes, capacity * sizeof *nodes) : NULL;
        if (nodes == NULL) {
            gocore_value_free(node.value);
            return 0;
        }
        session->nodes = nodes;
        session->node_capacity = capacity;
    }
    session->nodes[session->node_count++] = node;
    return (json_int_t)session->node_count;
}

struct node *node_at(struct session *session, const json_t *arguments, const char *key)
{
    size_t id = count_at(arguments, key);
    if (id > 0 && id <= session->node_count)
        return &session->nodes[id - 1];
    fail_request(session, "there is no such %s", key);
    return NULL;
}

size_t count_at(const json_t *arguments, const char *key)
{
    json_int_t number = json_integer_value(json_object_get(arguments, key));
    return number > 0 ? (size_t)number : 0;
}

void end_session(struct session *session)
{
    for (size_t i = 0; i < session->node_count; i++) {
        if (session->nodes[i].list != session->globals)
            gocore_list_free(session->nodes[i].list);
        gocore_value_free(session->nodes[i].value);
    }
    free(session->nodes);
    gocore_list_free(session->globals);
    free((void *)session->goroutines);
    json_decref(session->substitutions);
    gocore_close(session->target);
}
