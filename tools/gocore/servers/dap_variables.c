#include "dap_variables.h"

#include "dap_stacks.h"
#include "messages.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_HOPS = 4, /* through pointers and interfaces, which can form a cycle */
    MAX_CHILDREN = INT32_MAX
};

struct detail {
    unsigned depth;
    uint64_t length;
};

static const struct detail in_brief = { 1, 16 };
static const struct detail in_full = { 5, 64 };
static const struct detail for_clipboard = { 16, 1 << 16 };

static gocore_kind kind_of(const gocore_value *value)
{
    return gocore_type_kind(gocore_value_type(value));
}

static json_t *value_text(const gocore_value *value, struct detail detail)
{
    char *text = gocore_value_format(value, detail.depth, detail.length);
    json_t *shown = text_of(text);
    free(text);
    return shown;
}

static size_t count_members(const gocore_value *value)
{
    gocore_kind kind = kind_of(value);
    uint64_t count = 0;
    while (kind == GOCORE_STRUCT && gocore_type_field(gocore_value_type(value), count, NULL, NULL) != NULL)
        count++;
    if ((kind == GOCORE_ARRAY || kind == GOCORE_SLICE || kind == GOCORE_MAP) &&
        gocore_value_length(value, NULL, &count) != GOCORE_E_OK)
        return 0;
    return count < MAX_CHILDREN ? count : MAX_CHILDREN;
}

/* Takes `value`, and gives what its pointers and interfaces lead to. */
static gocore_value *look_through(gocore_value *value)
{
    for (int hops = 0; hops < MAX_HOPS; hops++) {
        gocore_value *inner;
        if ((kind_of(value) != GOCORE_POINTER && kind_of(value) != GOCORE_INTERFACE) ||
            gocore_value_deref(value, NULL, &inner) != GOCORE_E_OK)
            break;
        gocore_value_free(value);
        value = inner;
    }
    return value;
}

/* Takes `value`. A variable and the result of an expression differ in the `key` of their text. */
static json_t *describe_value(struct session *session, gocore_value *value, const char *key, struct detail detail)
{
    json_t *shown = json_pack("{so so si}", key, value_text(value, detail), "type",
                              text_of(gocore_type_name(gocore_value_type(value))), "variablesReference", 0);
    value = look_through(value);
    size_t count = gocore_value_is_available(value) ? count_members(value) : 0;
    if (count == 0) {
        gocore_value_free(value);
        return shown;
    }
    if (kind_of(value) != GOCORE_STRUCT)
        json_object_set_new(shown, "indexedVariables", json_integer((json_int_t)count));
    json_object_set_new(shown, "variablesReference",
                        json_integer(add_node(session, (struct node){ NODE_VALUE, .value = value })));
    return shown;
}

static json_t *plain_row(json_t *name, json_t *text, json_int_t reference)
{
    return json_pack("{so so sI}", "name", name, "value", text, "variablesReference", reference);
}

/* `value` is NULL if it could not be read, and the session's error says why. */
static json_t *value_row(struct session *session, json_t *name, gocore_value *value)
{
    if (value == NULL)
        return plain_row(name, format_text("<%s>", session->error.text), 0);
    json_t *row = describe_value(session, value, "value", in_brief);
    json_object_set_new(row, "name", name);
    return row;
}

static json_t *field_row(struct session *session, const gocore_value *parent, size_t index)
{
    const gocore_type *type = NULL;
    uint64_t offset = 0;
    uint64_t address = 0;
    gocore_value *field = NULL;
    const char *name = gocore_type_field(gocore_value_type(parent), index, &type, &offset);
    /* By its place where there is one, since blank fields share a name. */
    if (type != NULL && gocore_value_address(parent, &address))
        gocore_value_at(session->target, type, address + offset, &field);
    else
        gocore_value_field(parent, name, &session->error, &field);
    return value_row(session, text_of(name), field);
}

static json_t *item_name(const struct node *node, size_t index)
{
    gocore_value *key;
    if (gocore_list_key(node->list, index, &key) != GOCORE_E_OK) {
        const gocore_item *item = gocore_list_item(node->list, index);
        return format_text(item->is_shadowed ? "(%s)" : "%s", item->name != NULL ? item->name : "?");
    }
    json_t *name = value_text(key, in_full);
    gocore_value_free(key);
    return name;
}

static json_t *goroutine_row(struct session *session, const gocore_goroutine *goroutine, size_t index)
{
    return plain_row(format_text("[%zu]", index), describe_goroutine(session, goroutine),
                     add_node(session, (struct node){ NODE_GOROUTINE, goroutine }));
}

static json_t *frame_row(struct session *session, const gocore_goroutine *goroutine, size_t index)
{
    const gocore_frame *frame = gocore_frame_at(session->target, goroutine, index);
    const char *file = gocore_frame_file(frame);
    return plain_row(frame_name(session, goroutine, index),
                     format_text("%s:%d", file != NULL ? file : "?", gocore_frame_line(frame)),
                     add_node(session, (struct node){ NODE_FRAME, goroutine, index }));
}

static json_t *child_row(struct session *session, const struct node *node, size_t index)
{
    gocore_value *value = NULL;
    fail_request(session, "unreadable");
    if (node->kind == NODE_GOROUTINES)
        return goroutine_row(session, session->goroutines[index], index);
    if (node->kind == NODE_GOROUTINE)
        return frame_row(session, node->goroutine, index);
    if (node->list != NULL) {
        gocore_list_value(node->list, index, &value);
        return value_row(session, item_name(node, index), value);
    }
    if (kind_of(node->value) == GOCORE_STRUCT)
        return field_row(session, node->value, index);
    gocore_value_element(node->value, index, &session->error, &value);
    return value_row(session, format_text("[%zu]", index), value);
}

static bool read_globals(struct session *session, struct node *node)
{
    if (session->globals == NULL && gocore_globals(session->target, &session->error, &session->globals) != GOCORE_E_OK)
        return false;
    node->list = session->globals;
    return true;
}

/* False, with the session's error, if the children cannot be listed. */
static bool read_list(struct session *session, struct node *node)
{
    if (node->list != NULL)
        return true;
    if (node->kind == NODE_FRAME)
        return gocore_variables(session->target, gocore_goroutine_id(node->goroutine), node->index, &session->error,
                                &node->list) == GOCORE_E_OK;
    if (node->kind == NODE_GLOBALS)
        return read_globals(session, node);
    if (node->kind == NODE_VALUE && kind_of(node->value) == GOCORE_MAP)
        return gocore_value_entries(node->value, &session->error, &node->list) == GOCORE_E_OK;
    return true;
}

static size_t count_children(const struct session *session, const struct node *node)
{
    if (node->list != NULL)
        return gocore_list_count(node->list);
    if (node->kind == NODE_VALUE)
        return count_members(node->value);
    return node->kind == NODE_GOROUTINE ? count_frames(session, node->goroutine) : session->goroutine_count;
}

/* Whether a global is of the package of the node's frame. Type arguments and receivers hold dots and slashes too. */
static bool is_in_package(const struct session *session, const struct node *node, size_t index)
{
    const char *function = gocore_frame_function(gocore_frame_at(session->target, node->goroutine, node->index));
    if (function == NULL)
        return false;
    size_t start = strcspn(function, "[(");
    while (start > 0 && function[start - 1] != '/')
        start--;
    size_t length = start + strcspn(function + start, ".") + 1;
    const char *name = gocore_list_item(node->list, index)->name;
    return strncmp(name, function, length) == 0;
}

json_t *answer_variables(struct session *session, const json_t *arguments)
{
    struct node *found = node_at(session, arguments, "variablesReference");
    if (found == NULL)
        return NULL;
    size_t next = count_at(arguments, "start");
    if (found->kind == NODE_REST) {
        next += found->index;
        found = &session->nodes[found->parent];
    }
    if (!read_list(session, found))
        return json_pack("{s[o]}", "variables", plain_row(text_of("(unknown)"), text_of(session->error.text), 0));
    const struct node node = *found;
    size_t parent = (size_t)(found - session->nodes);
    bool is_indexed = node.kind == NODE_GOROUTINES || (node.kind == NODE_VALUE && kind_of(node.value) != GOCORE_STRUCT);
    size_t end = has_string(arguments, "filter", is_indexed ? "named" : "indexed") ? 0 : count_children(session, &node);
    size_t count = count_at(arguments, "count");
    if (count > 0 && next < end && count < end - next)
        end = next + count;
    json_t *rows = json_array();
    for (; next < end && json_array_size(rows) < PAGE_ROWS; next++)
        if (node.kind != NODE_GLOBALS || is_in_package(session, &node, next))
            json_array_append_new(rows, child_row(session, &node, next));
    /* For a client that does not page. */
    if (next < end)
        json_array_append_new(
            rows, plain_row(format_text("[%zu:]", next), text_of("more"),
                            add_node(session, (struct node){ NODE_REST, .index = next, .parent = parent })));
    return json_pack("{so}", "variables", rows);
}

static const struct node *frame_at(struct session *session, const json_t *arguments)
{
    const struct node *node = node_at(session, arguments, "frameId");
    if (node == NULL || node->kind == NODE_FRAME)
        return node;
    fail_request(session, "there is no such frameId");
    return NULL;
}

json_t *answer_scopes(struct session *session, const json_t *arguments)
{
    const struct node *frame = frame_at(session, arguments);
    if (frame == NULL)
        return NULL;
    json_int_t globals = add_node(session, (struct node){ NODE_GLOBALS, frame->goroutine, frame->index });
    json_int_t goroutines = add_node(session, (struct node){ NODE_GOROUTINES });
    return json_pack("{s[{ss ss sI sb} {ss sI sb} {ss sI sI sb}]}", "scopes", "name", "Locals", "presentationHint",
                     "locals", "variablesReference", (json_int_t)count_at(arguments, "frameId"), "expensive", false,
                     "name", "Globals", "variablesReference", globals, "expensive", true, "name", "Goroutines",
                     "variablesReference", goroutines, "indexedVariables", (json_int_t)session->goroutine_count,
                     "expensive", true);
}

json_t *answer_expression(struct session *session, const json_t *arguments)
{
    int64_t goroutine = -1;
    int64_t index = -1;
    if (count_at(arguments, "frameId") > 0) {
        const struct node *frame = frame_at(session, arguments);
        if (frame == NULL)
            return NULL;
        goroutine = (int64_t)gocore_goroutine_id(frame->goroutine);
        index = (int64_t)frame->index;
    }
    gocore_value *value;
    if (gocore_evaluate(session->target, string_at(arguments, "expression"), goroutine, index, &session->error,
                        &value) != GOCORE_E_OK)
        return NULL;
    bool is_brief = has_string(arguments, "context", "hover") || has_string(arguments, "context", "watch");
    bool is_copied = has_string(arguments, "context", "clipboard");
    return describe_value(session, value, "result", is_brief ? in_brief : is_copied ? for_clipboard : in_full);
}
