/* The tools of `gocore mcp`. Each is a report, and each of its parameters an option of that report. */
#pragma once

#include <gocore/gocore.h>
#include <jansson.h>

struct tool;

struct toolbox {
    gocore_target *target;
    const gocore_options *options;
    bool redact;
    /* The latest answer, so that its further pages cost nothing. */
    struct {
        const struct tool *tool;
        json_t *arguments; /* without the page */
        char *text;
    } latest;
};

json_t *list_tools(const struct toolbox *box);

/* NULL if none of that name is offered. */
const struct tool *find_tool(const struct toolbox *box, const char *name);

/* A CallToolResult, also for a failure. `arguments` is an object or NULL. */
json_t *call_tool(struct toolbox *box, const struct tool *tool, json_t *arguments);

void forget_answer(struct toolbox *box);
