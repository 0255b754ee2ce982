#include "run.h"

#include "terminal.h"

#include <stdarg.h>

typedef gocore_status target_action(gocore_target *target, const gocore_options *options, gocore_error *error);

gocore_status wrong_usage(gocore_error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->text, sizeof error->text, format, args);
    va_end(args);
    return GOCORE_USAGE;
}

static void print_warnings(gocore_target *target)
{
    const char *warning;
    clear_progress();
    if (gocore_pause_ns(target) > 0)
        fprintf(stderr, "gocore: the process was paused for %.1f ms\n", (double)gocore_pause_ns(target) / 1e6);
    for (size_t i = 0; (warning = gocore_warning(target, i)) != NULL; i++)
        fprintf(stderr, "gocore: warning: %s\n", warning);
}

/* Runs `action` on the target that the operands name. Without one, it writes the command's report. */
static gocore_status run_on_target(const struct invocation *call, target_action *action, gocore_error *error)
{
    size_t count = call->operand_count;
    if (count > (call->has_pid ? 1 : 2))
        return wrong_usage(error, call->has_pid ? "--pid takes the place of the core" : "too many operands");
    gocore_target *target;
    gocore_status status = gocore_options_set(call->options, "purpose", call->command->name, error);
    if (status == GOCORE_OK)
        status = gocore_open(count > 0 ? call->operands[0] : NULL, count > 1 ? call->operands[1] : NULL, call->options,
                             error, &target);
    if (status != GOCORE_OK)
        return status;
    status = action != NULL ? action(target, call->options, error)
                            : gocore_report(target, call->command->name, call->options, NULL, error);
    if (status != GOCORE_FAILED && status != GOCORE_USAGE && action != gocore_top &&
        (action != NULL || call->plain_output))
        print_warnings(target);
    gocore_close(target);
    return status;
}

gocore_status run_report(const struct invocation *call, gocore_error *error)
{
    return run_on_target(call, NULL, error);
}

gocore_status run_print(const struct invocation *call, gocore_error *error)
{
    if (call->operand_count < (call->has_pid ? 1 : 2))
        return wrong_usage(error, "print needs a core or --pid, and then an expression");
    struct invocation rest = *call;
    gocore_status status = gocore_options_set(call->options, "expression", call->operands[--rest.operand_count], error);
    return status == GOCORE_OK ? run_report(&rest, error) : status;
}

gocore_status run_abi(const struct invocation *call, gocore_error *error)
{
    if (call->operand_count != 1)
        return wrong_usage(error, "abi needs one OS/ARCH, such as linux/arm64");
    gocore_status status = gocore_options_set(call->options, "abi", call->operands[0], error);
    return status == GOCORE_OK ? gocore_report(NULL, "abi", call->options, NULL, error) : status;
}

gocore_status run_export(const struct invocation *call, gocore_error *error)
{
    return run_on_target(call, gocore_export, error);
}

gocore_status run_shrink(const struct invocation *call, gocore_error *error)
{
    return run_on_target(call, gocore_shrink, error);
}

gocore_status run_dump(const struct invocation *call, gocore_error *error)
{
    return run_on_target(call, gocore_dump, error);
}

gocore_status run_top(const struct invocation *call, gocore_error *error)
{
    return run_on_target(call, gocore_top, error);
}

gocore_status run_triage(const struct invocation *call, gocore_error *error)
{
    gocore_status status =
        gocore_triage((const char *const *)call->operands, call->operand_count, call->options, NULL, error);
    if (status == GOCORE_PARTIAL && call->plain_output)
        fprintf(stderr, "gocore: warning: %s; --format text says why\n", error->text);
    return status;
}
