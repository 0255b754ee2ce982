#include "target.h"

#include "arguments.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool is_stream(const char *path)
{
    struct stat info;
    return path != NULL &&
           (strcmp(path, "-") == 0 || (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)));
}

gocore_status open_served(const gocore_call *call, const char *core, const char *binary, gocore_error *error,
                          gocore_target **target)
{
    if (is_stream(core) || is_stream(binary))
        return wrong_usage(error, "%s reads files, not standard input or a pipe; save it to a file first",
                           call->command->name);
    gocore_status status = gocore_options_set(call->options, "purpose", call->command->name, error);
    return status == GOCORE_OK ? gocore_open(core, binary, call->options, error, target) : status;
}

gocore_status open_operands(const gocore_call *call, gocore_error *error, gocore_target **target)
{
    size_t count = call->operand_count;
    if (count > (gocore_options_get(call->options, "pid") != NULL ? 1 : 2))
        return wrong_usage(error, "too many operands");
    return open_served(call, count > 0 ? call->operands[0] : NULL, count > 1 ? call->operands[1] : NULL, error, target);
}

char *report_text(gocore_call call, gocore_error *error)
{
    char *text = NULL;
    size_t size = 0;
    out_of_memory(error);
    if ((call.stream = open_memstream(&text, &size)) == NULL)
        return NULL;
    gocore_status status = gocore_run(&call, error);
    if (fclose(call.stream) == 0 && status != GOCORE_FAILED && status != GOCORE_USAGE)
        return text;
    free(text);
    return NULL;
}
