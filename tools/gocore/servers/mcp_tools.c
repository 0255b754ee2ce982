#include "mcp_tools.h"

#include "arguments.h"
#include "messages.h"
#include "target.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 16000,
    MAX_PARAMETERS = 8
};

enum type {
    FLAG,
    NUMBER,
    TEXT
};

static const char *const type_names[] = { "boolean", "integer", "string" };

struct parameter {
    const char *name; /* of an option; no other reaches the library, so a client can name no file */
    enum type type;
    const char *description;
    bool is_required;
    const char *choice; /* the only value of a TEXT; may be NULL */
};

struct tool {
    const char *name;
    const char *description;
    struct parameter parameters[MAX_PARAMETERS + 1];
    /* Whether a question succeeds, or how many objects match, tells a value bit by bit even if none is shown. */
    bool probes_data;
};

/* clang-format off */
#define TOP { "top", NUMBER, "Show this many rows of each list." }
#define ALL { "all", FLAG, "Show the runtime's own goroutines and frames, and lists in full." }
#define LEAKS { "leaks", FLAG, "Also prove which goroutines can never wake. Walks the heap." }
/* clang-format on */

static const struct tool tools[] = {
    { "analyze",
      "Start here. Tells what ended or hung the Go process (a panic, a fatal error, a signal, a deadlock, lack of "
      "memory) with the stack and variables at fault, then digests goroutines, waits, the scheduler and memory.",
      { LEAKS, { "heap", FLAG, "Add what most likely leaks memory. Walks the heap." } } },
    { "goroutines",
      "Lists goroutines with their stacks; identical stacks are shown once. Give an id and locals to see the "
      "variables of each frame.",
      { { "id", NUMBER, "Only this goroutine." },
        { "status", TEXT, "Only those with this status (running, runnable, waiting, syscall) or wait reason." },
        { "match", TEXT, "Only those with a frame that matches this regular expression, in Go's syntax." },
        { "locals", FLAG, "Show arguments and locals. Needs a binary with DWARF." },
        { "tree", FLAG, "Show who started whom." },
        TOP,
        ALL } },
    { "waits",
      "For a hang: each channel, lock, timer and descriptor that goroutines wait on, who holds each lock, and the "
      "deadlocks among them.",
      { LEAKS, TOP, ALL } },
    { "requests",
      "For a stuck service: the requests of net/http, gRPC and database/sql that are in flight, their age and what "
      "each waits for, then pools and connections.",
      { TOP, ALL } },
    { "memory", "Accounts for all memory of the process: Go's heap, stacks, and what is not Go's.", { TOP } },
    { "heap",
      "For a memory leak: live objects by type, and the globals and goroutines that keep them alive.",
      { { "path", TEXT, "A Go type such as main.Session, or an address: show the chain of pointers that reaches it." },
        { "tree", FLAG, "Show the dominator tree." },
        TOP } },
    { "objects",
      "Lists, filters or counts the live heap objects of a type, with their fields. Works on stripped binaries. "
      "Expressions are Go's, with the object's fields in scope and the object as self.",
      { { "type", TEXT, "A type as the heap tool names it, such as main.Quote.", true },
        { "where", TEXT, "A condition, such as: Method == \"POST\" && len(Items) > 3" },
        { "fields", TEXT, "Expressions to show of each object, separated by commas." },
        { "group-by", TEXT, "Count the objects by the value of this expression. Not with fields." },
        { "sort", TEXT, "List first those that keep the most memory alive.", .choice = "retained" },
        { "top", NUMBER, "Show this many objects or groups; 20 by default." } },
      .probes_data = true },
    { "print",
      "Evaluates a Go expression: a global or a local with fields, indexes, map keys and operators, or "
      "(*main.T)(0xADDR). Names of variables need a binary with DWARF. Functions cannot be called.",
      { { "expression", TEXT, "Such as: main.config.Limits[\"acme\"]", true },
        { "goroutine", NUMBER, "Look for locals in this goroutine; by default the one that crashed." },
        { "frame", NUMBER, "And in this frame, 0 being the innermost; by default the innermost that has the name." },
        { "depth", NUMBER, "Follow this many levels." },
        { "length", NUMBER, "Show this many elements of each string, slice or map." } },
      .probes_data = true },
    { "address",
      "Tells what lies at an address (a heap object, a free slot, a stack, a global, code, C memory or nothing), and "
      "which variables and fields point to it.",
      { { "address", TEXT, "In hexadecimal, such as 0xc000123456.", true } },
      .probes_data = true },
};

static const struct tool *const tools_end = tools + sizeof tools / sizeof *tools;

static bool is_offered(const struct toolbox *box, const struct tool *tool)
{
    return !box->redact || !tool->probes_data;
}

static json_t *describe_parameter(const struct parameter *parameter)
{
    json_t *schema = json_pack("{ss ss}", "type", type_names[parameter->type], "description", parameter->description);
    if (parameter->type == NUMBER)
        json_object_set_new(schema, "minimum", json_integer(strcmp(parameter->name, "top") == 0));
    if (parameter->choice != NULL)
        json_object_set_new(schema, "enum", json_pack("[s]", parameter->choice));
    return schema;
}

static json_t *describe_tool(const struct tool *tool)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const struct parameter *parameter = tool->parameters; parameter->name != NULL; parameter++) {
        json_object_set_new(properties, parameter->name, describe_parameter(parameter));
        if (parameter->is_required)
            json_array_append_new(required, json_string(parameter->name));
    }
    json_object_set_new(properties, "page",
                        json_pack("{ss si ss}", "type", "integer", "minimum", 1, "description",
                                  "Which page of a long answer to give; 1 by default."));
    return json_pack("{ss ss s{ss so so sb} s{sb sb sb}}", "name", tool->name, "description", tool->description,
                     "inputSchema", "type", "object", "properties", properties, "required", required,
                     "additionalProperties", false, "annotations", "readOnlyHint", true, "idempotentHint", true,
                     "openWorldHint", false);
}

json_t *list_tools(const struct toolbox *box)
{
    json_t *list = json_array();
    for (const struct tool *tool = tools; tool < tools_end; tool++)
        if (is_offered(box, tool))
            json_array_append_new(list, describe_tool(tool));
    return list;
}

const struct tool *find_tool(const struct toolbox *box, const char *name)
{
    for (const struct tool *tool = tools; tool < tools_end; tool++)
        if (strcmp(tool->name, name) == 0 && is_offered(box, tool))
            return tool;
    return NULL;
}

/* To JSON Schema, 5.0 is an integer too. */
static bool read_integer(const json_t *value, json_int_t *out)
{
    double real = json_real_value(value);
    *out = json_is_real(value) && real > -0x1p53 && real < 0x1p53 ? (json_int_t)real : json_integer_value(value);
    return json_is_integer(value) || (json_is_real(value) && (double)*out == real);
}

static gocore_status set_argument(const struct tool *tool, const char *name, const json_t *value,
                                  gocore_options *options, gocore_error *error)
{
    const struct parameter *parameter = tool->parameters;
    while (parameter->name != NULL && strcmp(parameter->name, name) != 0)
        parameter++;
    if (parameter->name == NULL)
        return wrong_usage(error, "%s has no parameter '%.100s'", tool->name, name);
    /* Models often fill in every parameter, and give an empty string for those that they do not want. */
    if (json_is_null(value) || (parameter->type == FLAG && json_is_false(value)) ||
        (parameter->type == TEXT && json_is_string(value) && json_string_length(value) == 0))
        return GOCORE_OK;
    if (parameter->type == FLAG && json_is_true(value))
        return gocore_options_set(options, name, NULL, error);
    if (parameter->type == TEXT && json_is_string(value))
        return gocore_options_set(options, name, json_string_value(value), error);
    json_int_t number;
    if (parameter->type != NUMBER || !read_integer(value, &number))
        return wrong_usage(error, "'%s' must be of type %s", name, type_names[parameter->type]);
    char digits[32];
    snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, number);
    return gocore_options_set(options, name, digits, error);
}

/* NULL on failure. */
static char *ask(const struct toolbox *box, const struct tool *tool, json_t *arguments, gocore_error *error)
{
    gocore_options *options = gocore_options_copy(box->options);
    gocore_status status = options != NULL ? gocore_options_set(options, "color", "never", error) : GOCORE_FAILED;
    for (void *at = json_object_iter(arguments); at != NULL && status == GOCORE_OK;
         at = json_object_iter_next(arguments, at))
        status = set_argument(tool, json_object_iter_key(at), json_object_iter_value(at), options, error);
    gocore_call call = { gocore_command_named(tool->name), options, .target = box->target };
    char *text = status == GOCORE_OK ? report_text(call, error) : NULL;
    gocore_options_free(options);
    return text;
}

/* A page ends after a line, or else between two characters. */
static size_t page_size(const char *text)
{
    size_t most = strnlen(text, PAGE_BYTES);
    if (text[most] == '\0')
        return most;
    for (size_t size = most; size > most / 2; size--)
        if (text[size - 1] == '\n')
            return size;
    size_t size = most;
    while (size > most - 3 && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

static json_t *text_block(json_t *text)
{
    return json_pack("{ss so}", "type", "text", "text", text);
}

static json_t *failure(json_t *why)
{
    return json_pack("{s[o] sb}", "content", text_block(why), "isError", true);
}

static json_t *page_of(const char *text, long long page)
{
    long long pages = 0;
    char chosen[PAGE_BYTES + 1] = "";
    do {
        size_t size = page_size(text);
        if (++pages == page)
            memcpy(chosen, text, size);
        text += size;
    } while (*text != '\0');
    if (page > pages)
        return failure(format_text("there is no page %lld; the last is %lld", page, pages));
    json_t *content = json_pack("[o]", text_block(text_of(chosen)));
    if (pages > 1)
        json_array_append_new(
            content, text_block(format_text("[page %lld of %lld%s]", page, pages,
                                            page < pages ? "; repeat the call with the next page, or narrow it" : "")));
    return json_pack("{so sb}", "content", content, "isError", false);
}

void forget_answer(struct toolbox *box)
{
    json_decref(box->latest.arguments);
    free(box->latest.text);
    memset(&box->latest, 0, sizeof box->latest);
}

json_t *call_tool(struct toolbox *box, const struct tool *tool, json_t *arguments)
{
    const json_t *page = json_object_get(arguments, "page");
    json_int_t number = 1;
    if (page != NULL && !json_is_null(page) && (!read_integer(page, &number) || number < 1))
        return failure(text_of("'page' must be an integer from 1"));
    json_t *question = arguments != NULL ? json_copy(arguments) : json_object();
    json_object_del(question, "page");
    gocore_error error = { "out of memory" };
    if (box->latest.text == NULL || box->latest.tool != tool || !json_equal(box->latest.arguments, question)) {
        forget_answer(box);
        box->latest.tool = tool;
        box->latest.arguments = json_incref(question);
        box->latest.text = question != NULL ? ask(box, tool, question, &error) : NULL;
    }
    json_decref(question);
    return box->latest.text != NULL ? page_of(box->latest.text, number) : failure(text_of(error.text));
}
