/* Runs a command as its row says. */
#include "analyzer/api/command.h"
#include "analyzer/api/option.h"

#include <sys/stat.h>

static gocore_status refuse(const struct cf_error *cause, gocore_error *error)
{
    return goc_conclude(CF_USAGE, cause, NULL, error);
}

static enum cf_status check_required(const gocore_call *call, struct cf_error *error)
{
    const char *name = call->command->name;
    for (const struct goc_option *option = goc_option_table; option->shown.name != NULL; option++) {
        if (!goc_has_word(option->required_by, name))
            continue;
        bool is_pid_of_target = call->target != NULL && option->field == offsetof(gocore_options, target.pid);
        if (is_pid_of_target ? !gocore_is_live(call->target)
                             : gocore_options_get(call->options, option->shown.name) == NULL)
            return cf_fail(error, CF_USAGE, "%s needs --%s %s%s", name, option->shown.name, option->shown.value,
                           is_pid_of_target ? " when the target is opened" : "");
    }
    return CF_OK;
}

/* No expression starts as a path to a missing file does. */
static bool is_file(const char *operand)
{
    struct stat info;
    return operand[0] == '/' || cf_has_prefix(operand, "./") || cf_has_prefix(operand, "../") ||
           strcmp(operand, "-") == 0 || (stat(operand, &info) == 0 && !S_ISDIR(info.st_mode));
}

/* How many of the operands name the target. The rest are the command's own. */
static size_t count_files(const gocore_call *call)
{
    const struct goc_command *command = goc_command_of(call->command);
    if (call->target != NULL)
        return 0;
    size_t most = call->operand_count - (command->operand.option != NULL);
    if (command->operand.next_option == NULL)
        return most;
    size_t count = call->options->target.pid == 0;
    return count < most && is_file(call->operands[count]) ? count + 1 : count;
}

static enum cf_status check_operands(const gocore_call *call, struct cf_error *error)
{
    const struct goc_command *command = goc_command_of(call->command);
    const char *name = call->command->name;
    size_t own = command->operand.option != NULL;
    bool has_pid = call->options->target.pid != 0;
    if ((command->flags & GOC_READS_TARGET) == 0) {
        if (own > 0 && call->operand_count != own)
            return cf_fail(error, CF_USAGE, "%s needs %s", name, command->operand.noun);
        return CF_OK;
    }
    if (call->target != NULL && call->operand_count > own && command->operand.next_option == NULL)
        return cf_fail(error, CF_USAGE, "%s does not take '%s', since the target is open", name, call->operands[own]);
    if (call->target == NULL && own > 0 && call->operand_count < own + !has_pid)
        return cf_fail(error, CF_USAGE, "%s needs a core or --pid, and then %s", name, command->operand.noun);
    if (count_files(call) > (has_pid ? 1 : 2))
        return cf_fail(error, CF_USAGE, has_pid ? "--pid takes the place of the core" : "too many operands");
    return CF_OK;
}

static void notice_warnings(const gocore_call *call, gocore_target *target)
{
    if (gocore_pause_ns(target) > 0)
        goc_notice(call, "the process was paused for %.1f ms", (double)gocore_pause_ns(target) / 1e6);
    const char *warning;
    for (size_t i = 0; (warning = gocore_warning(target, i)) != NULL; i++)
        goc_notice(call, "warning: %s", warning);
}

static gocore_status ask(const gocore_call *call, gocore_target *target, gocore_error *error)
{
    const struct goc_command *command = goc_command_of(call->command);
    /* `top` has both. It would refresh the target, so the caller's own gets the report once. */
    bool reports = command->ask == NULL || (target == call->target && command->sections != 0);
    gocore_status status = reports ? goc_answer_report(command, target, call->options, call->stream, error)
                                   : command->ask(target, call->options, error);
    bool is_bare = ((command->flags | call->options->command_flags) & GOC_BARE_OUTPUT) != 0;
    if (is_bare && status != GOCORE_FAILED && status != GOCORE_USAGE)
        notice_warnings(call, target);
    return status;
}

/* The first `count` operands name the target. */
static gocore_status open_and_ask(const gocore_call *call, size_t count, gocore_error *error)
{
    gocore_target *target;
    gocore_status status = gocore_options_set(call->options, "purpose", call->command->name, error);
    if (status == GOCORE_OK)
        status = gocore_open(count > 0 ? call->operands[0] : NULL, count > 1 ? call->operands[1] : NULL, call->options,
                             error, &target);
    if (status != GOCORE_OK)
        return status;
    status = ask(call, target, error);
    gocore_close(target);
    return status;
}

static gocore_status run(const gocore_call *call, gocore_error *error)
{
    const struct goc_command *command = goc_command_of(call->command);
    struct cf_error cause = { "" };
    if (check_required(call, &cause) != CF_OK)
        return refuse(&cause, error);
    if (command->run != NULL)
        return command->run(call, error);
    if (command->ask == NULL && command->sections == 0) {
        cf_fail(&cause, CF_USAGE, "%s is part of the gocore command, not of the library", call->command->name);
        return refuse(&cause, error);
    }
    if (check_operands(call, &cause) != CF_OK)
        return refuse(&cause, error);
    size_t count = count_files(call);
    gocore_status status = GOCORE_OK;
    for (size_t i = count; status == GOCORE_OK && i < call->operand_count; i++)
        status = gocore_options_set(call->options, i == count ? command->operand.option : command->operand.next_option,
                                    call->operands[i], error);
    if (status != GOCORE_OK)
        return status;
    if ((command->flags & GOC_READS_TARGET) == 0)
        return goc_answer_report(command, NULL, call->options, call->stream, error);
    return call->target != NULL ? ask(call, call->target, error) : open_and_ask(call, count, error);
}

static enum cf_status write_error(const void *subject, const struct goc_format *format, FILE *stream,
                                  struct cf_error *error)
{
    (void)error;
    struct goc_sink *out;
    CF_TRY(goc_begin_report(stream, (struct goc_sink_options){ .one_line = format->one_line }, &out));
    goc_put_name(out, "error", subject);
    return goc_end_report(out, &(struct cf_damage){ 0 });
}

gocore_status gocore_run(const gocore_call *call, gocore_error *error)
{
    const gocore_options *options = call->options;
    gocore_error own = { "" };
    error = error != NULL ? error : &own;
    gocore_status status = run(call, error);
    /* An output file is written whole or not at all, and an error can quote the program's data. */
    bool wants_json = (call->command->flags & GOCORE_EVALUATES) != 0 && options->output == NULL &&
                      (options->format == GOC_FORMAT_JSON || options->format == GOC_FORMAT_JSONL);
    if (wants_json && (status == GOCORE_FAILED || status == GOCORE_USAGE) &&
        goc_write_output(options, call->stream, write_error, options->report.redact ? "[redacted]" : error->text,
                         NULL) != CF_OK)
        return GOCORE_FAILED;
    return status;
}

gocore_status gocore_report(gocore_target *target, const char *name, const gocore_options *options, FILE *stream,
                            gocore_error *error)
{
    const struct goc_command *command = goc_command_of(gocore_command_named(name));
    options = goc_options_or_defaults(options);
    if (command != NULL && command->sections != 0)
        return goc_answer_report(command, target, options, stream, error);
    /* A question that is refused is still the latest, so the warnings of the one before it go. */
    if (target != NULL)
        goc_begin_question(target->inner, options);
    struct cf_error cause;
    cf_fail(&cause, CF_USAGE, "there is no report named '%s'", name);
    return refuse(&cause, error);
}
