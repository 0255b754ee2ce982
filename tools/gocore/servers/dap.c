/* `gocore dap`: the course of a session of the Debug Adapter Protocol, with a program that is stopped for good. */
#include "arguments.h"
#include "dap_stacks.h"
#include "dap_variables.h"
#include "serve.h"
#include "target.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>

#define CONSOLE_PREFIX "gocore "

enum stage {
    NEW = 1 << 0,
    INITIALIZED = 1 << 1,
    LAUNCHED = 1 << 2,
    STOPPED = 1 << 3,
    ENDED = 1 << 4,
    OPEN = LAUNCHED | STOPPED
};

struct adapter {
    struct session session; /* first, so that a handler finds its adapter */
    enum stage stage;
    json_int_t sent;
    json_t *events; /* those that follow the response */
    char *analysis; /* NULL if it failed */
};

static struct adapter *adapter_of(struct session *session)
{
    return (struct adapter *)session;
}

static void add_event(struct session *session, const char *name, json_t *body)
{
    json_array_append_new(adapter_of(session)->events,
                          json_pack("{ss ss so*}", "type", "event", "event", name, "body", body));
}

static json_t *initialize(struct session *session, const json_t *arguments)
{
    session->lines_start_at_0 = json_is_false(json_object_get(arguments, "linesStartAt1"));
    session->columns_start_at_0 = json_is_false(json_object_get(arguments, "columnsStartAt1"));
    session->opens_first_source = has_string(arguments, "clientID", "neovim");
    adapter_of(session)->stage = INITIALIZED;
    return json_pack("{sb sb sb sb sb sb}", "supportsConfigurationDoneRequest", true, "supportsEvaluateForHovers", true,
                     "supportsExceptionInfoRequest", true, "supportsDelayedStackTraceLoading", true,
                     "supportsClipboardContext", true, "supportsCancelRequest", true);
}

static const char *path_at(const json_t *arguments, const char *key)
{
    const char *path = string_at(arguments, key);
    return path != NULL && path[0] != '\0' ? path : NULL;
}

static gocore_status open_target(struct session *session, const json_t *arguments)
{
    const gocore_call *call = session->call;
    if (call->operand_count > 0 || gocore_options_get(call->options, "pid") != NULL)
        return open_operands(call, &session->error, &session->target);
    const char *core = path_at(arguments, "coreFilePath");
    if (core == NULL)
        return wrong_usage(&session->error,
                           "name the core as \"coreFilePath\" and its binary as \"program\"; gocore runs no program");
    return open_served(call, core, path_at(arguments, "program"), &session->error, &session->target);
}

static json_t *launch(struct session *session, const json_t *arguments)
{
    if (session->target == NULL && open_target(session, arguments) != GOCORE_OK)
        return NULL;
    if (!list_goroutines(session))
        return fail_request(session, "out of memory");
    session->substitutions = json_incref(json_object_get(arguments, "substitutePath"));
    adapter_of(session)->stage = LAUNCHED;
    add_event(session, "initialized", NULL);
    return json_object();
}

/* The analysis up to `end`, which is "\n" for its headline and "\n\n" for the verdict. */
static json_t *analysis_until(struct session *session, const char *end)
{
    const char *analysis = adapter_of(session)->analysis;
    if (analysis == NULL)
        return text_of("the core could not be analyzed");
    const char *found = strstr(analysis, end);
    return format_text("%.*s", (int)(found != NULL ? (size_t)(found - analysis) : strlen(analysis)), analysis);
}

/* An editor asks for the threads anew on each such event. Only the first page starts with the goroutine at fault. */
static void announce_stop(struct session *session)
{
    const char *kind = gocore_crash_kind(session->target);
    bool at_crash = session->page == 0 && kind != NULL && strcmp(kind, "none") != 0 &&
                    gocore_crash_goroutine(session->target) != NULL;
    add_event(session, "stopped",
              json_pack("{ss so sI sb}", "reason", at_crash ? "exception" : "pause", "description",
                        analysis_until(session, "\n"), "threadId", first_thread(session), "allThreadsStopped", true));
}

static json_t *configuration_done(struct session *session, const json_t *arguments)
{
    (void)arguments;
    struct adapter *adapter = adapter_of(session);
    adapter->stage = STOPPED;
    gocore_call call = { gocore_command_named("analyze"), session->call->options, .target = session->target };
    adapter->analysis = report_text(call, &session->error);
    json_t *output = adapter->analysis != NULL ? text_of(adapter->analysis) : format_text("%s\n", session->error.text);
    add_event(session, "output", json_pack("{ss so}", "category", "console", "output", output));
    announce_stop(session);
    return json_object();
}

static json_t *exception_info(struct session *session, const json_t *arguments)
{
    (void)arguments;
    return json_pack("{so so ss}", "exceptionId", text_of(gocore_crash_kind(session->target)), "description",
                     analysis_until(session, "\n\n"), "breakMode", "unhandled");
}

static json_t *console_result(json_t *text)
{
    return json_pack("{so si}", "result", text, "variablesReference", 0);
}

static json_t *turn_page(struct session *session, const char *digits)
{
    char *end;
    unsigned long long page = strtoull(digits, &end, 10);
    if (*end != '\0' || page < 1 || page > count_pages(session))
        return fail_request(session, "the pages are 1 to %zu", count_pages(session));
    session->page = page - 1;
    announce_stop(session);
    return console_result(format_text("page %llu of %zu", page, count_pages(session)));
}

static gocore_status parse_report(struct session *session, char *line, struct words *words, gocore_call *call)
{
    gocore_error *error = &session->error;
    gocore_status status = split_words(line, words, error);
    if (status != GOCORE_OK)
        return status;
    call->command = gocore_command_named(words->items[0]);
    if (call->command == NULL || !takes_option(call->command, "fail-on"))
        return wrong_usage(error, "enter 'gocore page N', or a report, such as 'gocore waits --leaks'");
    bool wants_help;
    status = parse_arguments(call, words->count, words->items, &wants_help, error);
    if (status == GOCORE_OK && (wants_help || gocore_options_get(call->options, "output") != NULL ||
                                is_stream(gocore_options_get(call->options, "base"))))
        return wrong_usage(error, "the console takes no --help, no --output, and only a file for --base");
    const char *misplaced = status == GOCORE_OK ? opening_option(call->options, session->call->options) : NULL;
    if (misplaced != NULL)
        return wrong_usage(error, "the target is open already, so the console takes no --%s", misplaced);
    return status;
}

static json_t *answer_report(struct session *session, const char *line)
{
    char *copy = strdup(line);
    struct words words = { 0 };
    gocore_call call = { .options = gocore_options_copy(session->call->options), .target = session->target };
    bool is_parsed = copy != NULL && parse_report(session, copy, &words, &call) == GOCORE_OK;
    char *text = is_parsed ? report_text(call, &session->error) : NULL;
    json_t *body = text != NULL ? console_result(text_of(text)) : NULL;
    free(text);
    gocore_options_free(call.options);
    free((void *)words.items);
    free(copy);
    return body;
}

static json_t *evaluate(struct session *session, const json_t *arguments)
{
    const char *line = string_at(arguments, "expression");
    if (line == NULL)
        return fail_request(session, "evaluate needs an expression");
    if (strncmp(line, CONSOLE_PREFIX, strlen(CONSOLE_PREFIX)) != 0)
        return answer_expression(session, arguments);
    const char *command = line + strlen(CONSOLE_PREFIX);
    if (strncmp(command, "page ", strlen("page ")) == 0)
        return turn_page(session, command + strlen("page "));
    return answer_report(session, command);
}

/* Editors send the breakpoints that they have to any adapter. */
static json_t *decline_breakpoints(struct session *session, const json_t *arguments)
{
    (void)session;
    json_t *declined = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(arguments, "breakpoints")); i++)
        json_array_append_new(declined, json_pack("{sb ss}", "verified", false, "message", "a core cannot run"));
    return json_pack("{so}", "breakpoints", declined);
}

/* An editor may take the program to be running as soon as it has asked. */
static json_t *refuse_to_run(struct session *session, const json_t *arguments)
{
    (void)arguments;
    announce_stop(session);
    return fail_request(session, "a core cannot run");
}

/* The reading thread has done it. */
static json_t *acknowledge_cancel(struct session *session, const json_t *arguments)
{
    (void)session;
    (void)arguments;
    return json_object();
}

static json_t *disconnect(struct session *session, const json_t *arguments)
{
    (void)arguments;
    adapter_of(session)->stage = ENDED;
    return json_object();
}

static const struct {
    const char *command;
    unsigned stages; /* in which it may come */
    dap_handler *handler;
    bool is_stoppable; /* it can take long, and leaves nothing half done if its question fails */
} requests[] = {
    { "initialize", NEW, initialize },
    { "launch", INITIALIZED, launch },
    { "attach", INITIALIZED, launch },
    { "setBreakpoints", INITIALIZED | OPEN, decline_breakpoints },
    { "setFunctionBreakpoints", INITIALIZED | OPEN, decline_breakpoints },
    { "setExceptionBreakpoints", INITIALIZED | OPEN, decline_breakpoints },
    { "configurationDone", LAUNCHED, configuration_done },
    { "threads", OPEN, answer_threads },
    { "stackTrace", OPEN, answer_stack_trace },
    { "scopes", OPEN, answer_scopes },
    { "variables", OPEN, answer_variables, true },
    { "evaluate", STOPPED, evaluate, true },
    { "exceptionInfo", STOPPED, exception_info },
    { "continue", STOPPED, refuse_to_run },
    { "next", STOPPED, refuse_to_run },
    { "stepIn", STOPPED, refuse_to_run },
    { "stepOut", STOPPED, refuse_to_run },
    { "cancel", INITIALIZED | OPEN, acknowledge_cancel },
    { "disconnect", NEW | INITIALIZED | OPEN, disconnect },
};

static const char *next_step(enum stage stage)
{
    return stage == NEW ? "initialize" : stage == INITIALIZED ? "launch or attach" : "configurationDone";
}

static json_t *answer(struct adapter *adapter, struct request *received)
{
    struct session *session = &adapter->session;
    const json_t *request = received->inbox.message;
    if (received->receipt != RECEIVED)
        return fail_request(session, "%s", received->inbox.problem);
    const char *command = string_at(request, "command");
    const json_t *arguments = json_object_get(request, "arguments");
    if (!has_string(request, "type", "request") || command == NULL || !json_is_integer(json_object_get(request, "seq")))
        return fail_request(session, "a request is an object with \"type\": \"request\", a seq and a command");
    if (arguments != NULL && !json_is_object(arguments) && !json_is_null(arguments))
        return fail_request(session, "the arguments must be an object");
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        if (strcmp(requests[i].command, command) != 0)
            continue;
        if (requests[i].stages < adapter->stage)
            return fail_request(session, "%s comes only once, at the start", command);
        if ((requests[i].stages & adapter->stage) == 0)
            return fail_request(session, "%s must wait for %s", command, next_step(adapter->stage));
        received->target = requests[i].is_stoppable ? session->target : NULL;
        fail_request(session, "out of memory");
        return requests[i].handler(session, arguments);
    }
    return fail_request(session, "the request '%.100s' is not supported", command);
}

static void send_message(struct adapter *adapter, json_t *message)
{
    json_object_set_new(message, "seq", json_integer(++adapter->sent));
    send_framed(message);
}

static bool respond(void *context, struct request *received)
{
    struct adapter *adapter = context;
    const json_t *request = received->inbox.message;
    json_t *body = received->is_cancelled ? NULL : answer(adapter, received);
    /* The protocol prescribes this word. What was stopped may lack rows. */
    if (received->is_cancelled && (body == NULL || received->target != NULL)) {
        json_decref(body);
        body = fail_request(&adapter->session, "cancelled");
    }
    json_int_t seq = json_integer_value(json_object_get(request, "seq"));
    json_t *response = json_pack("{ss sI so sb}", "type", "response", "request_seq", seq, "command",
                                 text_of(string_at(request, "command")), "success", body != NULL);
    if (body == NULL) {
        json_t *why = text_of(adapter->session.error.text);
        body = json_pack("{s{si sO}}", "error", "id", 1, "format", why);
        json_object_set_new(response, "message", why);
    }
    json_object_set_new(response, "body", body);
    send_message(adapter, response);
    for (size_t i = 0; i < json_array_size(adapter->events); i++)
        send_message(adapter, json_incref(json_array_get(adapter->events, i)));
    json_array_clear(adapter->events);
    return adapter->stage != ENDED;
}

static const json_t *cancelled_id(const json_t *request)
{
    bool cancels = has_string(request, "command", "cancel");
    return cancels ? json_object_get(json_object_get(request, "arguments"), "requestId") : NULL;
}

static bool may_end(const json_t *request)
{
    return has_string(request, "command", "disconnect");
}

gocore_status goc_serve_dap(const gocore_call *call, gocore_error *error);

gocore_status goc_serve_dap(const gocore_call *call, gocore_error *error)
{
    gocore_status status = gocore_options_set(call->options, "color", "never", error);
    if (status != GOCORE_OK)
        return status;
    struct adapter adapter = { { call }, NEW, .events = json_array() };
    status = serve(&(struct protocol){ receive_framed, respond, "seq", cancelled_id, may_end }, &adapter, error);
    json_decref(adapter.events);
    free(adapter.analysis);
    end_session(&adapter.session);
    return status;
}
