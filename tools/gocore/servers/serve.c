#include "serve.h"

#include "arguments.h"

#include <pthread.h>
#include <time.h>

enum {
    MAX_WAITING = 64, /* with more requests than this, reading waits */
    CANCEL_AGAIN_NS = 2 * 1000 * 1000
};

/* Requests [answered, received) are in the ring, and the first of them is being answered. */
struct queue {
    const struct protocol *protocol;
    void *server;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct request ring[MAX_WAITING];
    size_t answered;
    size_t received;
    bool input_ended;
    bool server_ended;
};

static void *answer_requests(void *context)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->answered < queue->received || !queue->input_ended) {
        if (queue->answered == queue->received) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        struct request *request = &queue->ring[queue->answered % MAX_WAITING];
        pthread_mutex_unlock(&queue->lock);
        bool goes_on = !queue->server_ended && queue->protocol->answer(queue->server, request) && !ferror(stdout);
        pthread_mutex_lock(&queue->lock);
        json_decref(request->inbox.message);
        queue->answered++;
        queue->server_ended = !goes_on;
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* With the lock. gocore_cancel misses a question that has not yet begun, so it is repeated. */
static void stop_current(struct queue *queue)
{
    const size_t current = queue->answered;
    while (queue->answered == current) {
        gocore_target *target = queue->ring[current % MAX_WAITING].target;
        if (target != NULL)
            gocore_cancel(target);
        pthread_mutex_unlock(&queue->lock);
        nanosleep(&(struct timespec){ 0, CANCEL_AGAIN_NS }, NULL);
        pthread_mutex_lock(&queue->lock);
    }
}

/* With the lock. */
static void cancel(struct queue *queue, const json_t *id)
{
    for (size_t i = queue->answered; i < queue->received; i++) {
        struct request *request = &queue->ring[i % MAX_WAITING];
        if (!json_equal(id, json_object_get(request->inbox.message, queue->protocol->id_key)))
            continue;
        request->is_cancelled = true;
        if (i == queue->answered)
            stop_current(queue);
        return;
    }
}

/* False once the server has ended. */
static bool hand_over(struct queue *queue, enum receipt receipt, const struct inbox *inbox)
{
    const struct protocol *protocol = queue->protocol;
    /* A read cannot be broken off, so none begins before it is known whether the server goes on. */
    size_t room = protocol->may_end != NULL && protocol->may_end(inbox->message) ? 1 : MAX_WAITING;
    pthread_mutex_lock(&queue->lock);
    cancel(queue, protocol->cancelled_id(inbox->message));
    queue->ring[queue->received++ % MAX_WAITING] = (struct request){ receipt, *inbox };
    pthread_cond_broadcast(&queue->changed);
    while (queue->received - queue->answered >= room)
        pthread_cond_wait(&queue->changed, &queue->lock);
    bool goes_on = !queue->server_ended;
    pthread_mutex_unlock(&queue->lock);
    return goes_on;
}

gocore_status serve(const struct protocol *protocol, void *server, gocore_error *error)
{
    struct queue queue = { protocol, server, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
    pthread_t answerer;
    if (pthread_create(&answerer, NULL, answer_requests, &queue) != 0)
        return out_of_memory(error);
    struct inbox inbox = { 0 };
    for (enum receipt receipt; (receipt = protocol->receive(&inbox)) != END_OF_INPUT; inbox.message = NULL)
        if (!hand_over(&queue, receipt, &inbox))
            break;
    pthread_mutex_lock(&queue.lock);
    queue.input_ended = true;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    pthread_join(answerer, NULL);
    if (!ferror(stdout))
        return GOCORE_OK;
    *error = (gocore_error){ "cannot write to the client" };
    return GOCORE_FAILED;
}
