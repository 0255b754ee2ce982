/* The runtime's functions whose frames do not unwind like others. */
#pragma once

enum goc_frame_role {
    GOC_ROLE_PLAIN,
    GOC_ROLE_SIGNAL_ENTRY,     /* called by the kernel */
    GOC_ROLE_SIGPANIC,         /* made to look called by the instruction that trapped */
    GOC_ROLE_PREEMPT,          /* made to look called by the instruction that was interrupted */
    GOC_ROLE_LEAVES_GOROUTINE, /* goes on on the system stack */
    GOC_ROLE_CALLBACK,         /* comes from C, and goes on on a goroutine's stack */
    GOC_ROLE_FATAL_PANIC,      /* runs when a panic has run every deferred call */
};

enum goc_frame_role goc_frame_role_by_name(const char *function);
