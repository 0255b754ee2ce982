#include "corefile/os/process.h"

void cf_process_close(struct cf_process *process)
{
    if (process == NULL)
        return;
    cf_mem_close(process->mem);
    if (process->close_back_end != NULL)
        process->close_back_end(process->back_end);
    if (process->file != NULL)
        process->close_file(process->file);
    cf_arena_fini(&process->arena);
    free(process);
}

void cf_process_find_signalled(struct cf_process *process)
{
    bool was_killed = process->ending.kind == CF_KILLED;
    if (was_killed) {
        process->signal = process->ending.signal;
        process->signalled_id = process->ending.thread_id;
    }
    if (process->signal.number == 0)
        return;
    process->signalled = was_killed ? NULL : process->threads.items; /* no thread takes SIGKILL */
    CF_EACH (thread, &process->threads)
        if (process->signalled_id != 0 && thread->id == process->signalled_id)
            process->signalled = thread;
}
