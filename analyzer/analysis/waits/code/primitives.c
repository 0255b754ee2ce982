#include "analyzer/analysis/waits/code/primitives.h"

static const struct goc_primitive primitives[] = {
    { "sync.(*Mutex).Lock", GOC_DO_LOCK },
    { "sync.(*Mutex).lockSlow", GOC_DO_LOCK, .slow_path = true },
    { "sync.(*Mutex).Unlock", GOC_DO_UNLOCK },
    { "sync.(*Mutex).unlockSlow", GOC_DO_UNLOCK, .slow_path = true },
    { "sync.(*RWMutex).Lock", GOC_DO_LOCK },
    { "sync.(*RWMutex).Unlock", GOC_DO_UNLOCK },
    { "sync.(*RWMutex).RLock", GOC_DO_READ_LOCK },
    { "sync.runtime_SemacquireRWMutexR", GOC_DO_READ_LOCK, .slow_path = true, .reader_semaphore = true },
    { "sync.runtime_SemacquireMutex", GOC_DO_READ_LOCK, .slow_path = true, .reader_semaphore = true },
    { "sync.(*RWMutex).RUnlock", GOC_DO_READ_UNLOCK },
    { "sync.(*RWMutex).rUnlockSlow", GOC_DO_READ_UNLOCK, .slow_path = true },
    { "sync.(*Mutex).TryLock", GOC_DO_LOCK, .may_fail = true },
    { "sync.(*RWMutex).TryLock", GOC_DO_LOCK, .may_fail = true },
    { "sync.(*RWMutex).TryRLock", GOC_DO_READ_LOCK, .may_fail = true },
    { "sync.(*rlocker).Lock", GOC_DO_READ_LOCK },
    { "sync.(*rlocker).Unlock", GOC_DO_READ_UNLOCK },
    { "sync.(*WaitGroup).Add", GOC_DO_ADD },
    { "sync.(*WaitGroup).Done", GOC_DO_DONE },
    /* A Cond and a weighted semaphore wake their waiters as a channel does. */
    { "sync.(*Cond).Signal", GOC_DO_SEND },
    { "sync.runtime_notifyListNotifyOne", GOC_DO_SEND },
    { "sync.(*Cond).Broadcast", GOC_DO_CLOSE },
    { "sync.runtime_notifyListNotifyAll", GOC_DO_CLOSE },
    { "golang.org/x/sync/semaphore.(*Weighted).Release", GOC_DO_RECEIVE },
    { "runtime.chansend1", GOC_DO_SEND },
    { "runtime.selectnbsend", GOC_DO_SEND },
    { "runtime.chanrecv1", GOC_DO_RECEIVE },
    { "runtime.chanrecv2", GOC_DO_RECEIVE },
    { "runtime.selectnbrecv", GOC_DO_RECEIVE, .argument = 1 },
    { "runtime.closechan", GOC_DO_CLOSE },
    { "runtime.selectgo", GOC_DO_SELECT },
    { "runtime.newproc", GOC_DO_GO },
    { "time.AfterFunc", GOC_DO_GO },
};

const struct goc_primitive *goc_primitive_named(const char *symbol)
{
    /* From Go 1.24 the mutex lives in internal/sync. */
    const char *name = symbol + (cf_has_prefix(symbol, "internal/sync.(") ? strlen("internal/") : 0);
    for (size_t i = 0; i < CF_COUNT(primitives); i++)
        if (strcmp(name, primitives[i].name) == 0)
            return &primitives[i];
    return NULL;
}
