#include "corefile/os/process.h"

void cf_process_close(struct cf_process *process)
{
    if (process == NULL)
        return;
    cf_mem_close(process->mem);
    if (process->close_back_end != NULL)
        process->close_back_end(process->back_end);
    cf_arena_fini(&process->arena);
    free(process);
}
