/* os/exec: Wait also waits for the goroutines that copy the child's output, and so for all who inherited the pipe. */
#include "analyzer/analysis/requests/libraries/library.h"

#define WAIT "os/exec.(*Cmd).Wait"

enum {
    MAX_PIPES = 8
};

static const struct goc_object_spec command_spec = { WAIT "|os/exec.(*Cmd).awaitGoroutines",
                                                     "os/exec.Cmd",
                                                     { "Path", "Process" } };

static const struct goc_goroutine *user_of(const struct goc_service *service, cf_addr file)
{
    for (size_t i = 0; file != 0 && i < service->goroutines->len; i++) {
        const struct goc_connection *connection = service->work[i].connection;
        if (connection != NULL && connection->addr == file &&
            service->goroutines->items[i].status == GOC_STATUS_WAITING)
            return &service->goroutines->items[i];
    }
    return NULL;
}

static enum cf_status read_wait(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    if (goroutine->status != GOC_STATUS_WAITING || goc_is_in(reader, goroutine, "os.(*Process)."))
        return CF_OK;
    struct goc_value command = goc_object_on_stack(reader->rt, goroutine, &command_spec);
    struct goc_value state = goc_referent(goc_follow(command, "ProcessState"));
    if (state.status != CF_OK || goc_follow_int(command, "WaitDelay") != 0)
        return state.status == CF_NIL ? CF_OK : state.status;
    struct goc_elements pipes;
    CF_TRY(goc_read_elements(goc_follow(command, "parentIOPipes|closeAfterWait"), &pipes));
    for (uint64_t i = 0; i < pipes.count && i < MAX_PIPES; i++) {
        CF_TRY(goc_spend(reader->rt->query, reader->service->goroutines->len));
        const struct goc_goroutine *copier = user_of(reader->service, goc_follow_addr(goc_element(&pipes, i), "file"));
        if (copier == NULL || !goc_is_in(reader, copier, "os/exec.(*Cmd)."))
            continue;
        struct goc_outlived_command found = { goroutine, copier, goc_work_of(reader->service, copier)->connection,
                                              goc_follow_text(command, "Path"), goc_follow_int(state, "pid") };
        return CF_PUSH(reader->arena, &reader->service->commands, found);
    }
    return CF_OK;
}

const struct goc_library goc_exec_library = { "os/exec", WAIT, read_wait };
