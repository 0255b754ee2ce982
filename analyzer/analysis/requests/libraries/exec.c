/* os/exec: Wait also waits for the goroutines that copy the child's output, and so for all who inherited the pipe. */
#include "analyzer/analysis/requests/libraries/library.h"

#define WAIT "os/exec.(*Cmd).Wait"

enum {
    MAX_PIPES = 8 /* a command has one for each standard stream, so more is damage */
};

static const struct goc_object_spec command_spec = { WAIT "|os/exec.(*Cmd).awaitGoroutines",
                                                     "os/exec.Cmd",
                                                     { "Path", "Process" } };

/* The goroutines of package exec that wait on a pipe, by the address of its file. */
static enum cf_status index_copiers(void *input, void *result)
{
    const struct goc_service_reader *reader = input;
    CF_EACH (group, &reader->service->goroutines->groups) {
        if (goc_call_among(reader->rt, (*group)->stack, "os/exec.(*Cmd).") == NULL)
            continue;
        CF_EACH (member, &(*group)->members) {
            const struct goc_connection *pipe = goc_work_of(reader->service, *member)->connection;
            if (pipe != NULL && (*member)->status == GOC_STATUS_WAITING)
                CF_TRY(cf_map_put(reader->arena, result, pipe->addr, *member));
        }
    }
    return CF_OK;
}

static enum cf_status read_wait(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    static const struct goc_memo memo = { sizeof(struct cf_map), index_copiers };
    if (goroutine->status != GOC_STATUS_WAITING || goc_is_in(reader, goroutine, "os.(*Process)."))
        return CF_OK;
    struct goc_value command = goc_object_on_stack(reader->rt, goroutine, &command_spec);
    struct goc_value state = goc_referent(goc_follow(command, "ProcessState"));
    int64_t delay;
    CF_TRY(goc_follow_optional(command, "WaitDelay", &delay));
    if (state.status == CF_NIL || delay != 0)
        return CF_OK;
    struct goc_outlived_command found = { goroutine, .path = goc_follow_text(command, "Path") };
    struct goc_elements pipes;
    enum cf_status status;
    CF_TRY(goc_follow_int(state, "pid", &found.pid));
    CF_TRY(goc_read_elements(goc_follow(command, "parentIOPipes|closeAfterWait"), &pipes));
    const struct cf_map *copiers = goc_memo_get(reader->rt->query, &memo, reader, &status);
    CF_TRY(pipes.count <= MAX_PIPES ? status : CF_INVALID);
    for (uint64_t i = 0; i < pipes.count && found.copier == NULL; i++)
        found.copier = cf_map_get(copiers, goc_follow_addr(goc_element(&pipes, i), "file"));
    if (found.copier == NULL)
        return CF_OK;
    found.pipe = goc_work_of(reader->service, found.copier)->connection;
    return CF_PUSH(reader->arena, &reader->service->commands, found);
}

const struct goc_library goc_exec_library = { "os/exec", WAIT, read_wait };
