#include "_cgo_export.h"

#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

static volatile int calls; /* counted after each call, so that none is a tail call */

static inline __attribute__((always_inline)) void step(int depth)
{
    visit(depth); // CALLBACK
    calls++;
}

void descend(int depth)
{
    step(depth);
    calls++;
}

static inline __attribute__((always_inline)) void store(volatile int *pointer)
{
    *pointer = 1; // FAULT
}

void fault(int *pointer)
{
    store(pointer);
}

void call_null(void)
{
    static void (*volatile handler)(void);
    handler(); // NILCALL
    calls++;
}

static void *thread_main(void *unused)
{
    descend(1);
    calls++;
    return unused;
}

void start_thread_and_wait(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
    calls++;
}

void sleep_for_ever(int *started)
{
    __atomic_store_n(started, 1, __ATOMIC_SEQ_CST);
    for (;;)
        pause();
}

void call_data(void)
{
    static volatile uintptr_t overwritten = 0x1ee7ec0de000;
    ((void (*)(void))overwritten)();
    calls++;
}

int divide(int dividend, int divisor)
{
    return dividend / divisor;
}
