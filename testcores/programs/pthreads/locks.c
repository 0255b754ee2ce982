#include "locks.h"

#include "_cgo_export.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

static pthread_mutex_t mutexes[] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                     PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };

void pass(int mutex)
{
    pthread_mutex_lock(&mutexes[mutex]);
    pthread_mutex_unlock(&mutexes[mutex]);
}

void visit_holding(int mutex, int lock)
{
    pthread_mutex_lock(&mutexes[mutex]);
    visit(lock);
    pthread_mutex_unlock(&mutexes[mutex]);
}

void rest_holding(int mutex)
{
    pthread_mutex_lock(&mutexes[mutex]);
    for (;;)
        pause();
}

void cross(int first, int second)
{
    static atomic_int arrived;
    pthread_mutex_lock(&mutexes[first]);
    for (arrived++; arrived < 2;)
        usleep(1000);
    pass(second);
}

static void *run_visitor(void *lock)
{
    visit((int)(intptr_t)lock);
    return NULL;
}

static void *run_passer(void *mutex)
{
    pass((int)(intptr_t)mutex);
    return NULL;
}

static void join(void *(*run)(void *), int argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, (void *)(intptr_t)argument);
    pthread_join(thread, NULL);
}

void join_visitor(int lock)
{
    join(run_visitor, lock);
}

void join_passer_holding(int mutex)
{
    pthread_mutex_lock(&mutexes[mutex]);
    join(run_passer, mutex);
    pthread_mutex_unlock(&mutexes[mutex]);
}
