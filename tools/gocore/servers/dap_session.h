/* What the requests of `gocore dap` share. */
#pragma once

#include <gocore/values.h>
#include <jansson.h>

enum {
    PAGE_ROWS = 1000 /* the most threads or variables in one response */
};

/* What the id of a frame, or a variablesReference, stands for. */
struct node {
    enum node_kind {
        NODE_FRAME,      /* its children are its variables */
        NODE_GLOBALS,    /* those of the package of the frame */
        NODE_VALUE,      /* a struct, an array, a slice or a map */
        NODE_GOROUTINE,  /* its frames */
        NODE_GOROUTINES, /* all of them */
        NODE_REST        /* the children of `parent` from `index` on */
    } kind;
    const gocore_goroutine *goroutine;
    size_t index; /* of the frame */
    size_t parent;
    gocore_value *value; /* its own */
    gocore_list *list;   /* read when first needed */
};

struct session {
    const gocore_call *call;
    gocore_target *target;
    gocore_error error; /* why the request failed */
    /* The one at fault, then the program's, then the runtime's. */
    const gocore_goroutine **goroutines;
    size_t goroutine_count;
    size_t page;           /* of the threads, from 0 */
    json_t *substitutions; /* "substitutePath" of the launch request; may be NULL */
    bool lines_start_at_0;
    bool columns_start_at_0;
    bool opens_first_source; /* the client opens the innermost frame that has a source, whatever its hint */
    gocore_list *globals;    /* read when first needed, and shared by their nodes */
    struct node *nodes;
    size_t node_count;
    size_t node_capacity;
};

/* Gives the body of the response, or else NULL and the session's error. */
typedef json_t *dap_handler(struct session *session, const json_t *arguments);

/* Sets the session's error, and gives NULL. */
__attribute__((format(printf, 2, 3))) json_t *fail_request(struct session *session, const char *format, ...);

/* Its id, from 1. If there is no room that is 0, and the node's value is freed. Pointers to nodes may then be stale. */
json_int_t add_node(struct session *session, struct node node);
/* NULL, with the session's error, unless the argument `key` is the id of a node. */
struct node *node_at(struct session *session, const json_t *arguments, const char *key);

/* 0 unless the argument is a positive integer. */
size_t count_at(const json_t *arguments, const char *key);

void end_session(struct session *session);
