#include "analyzer/text/messages.h"

#include "analyzer/text/scan.h"

/* What follows these comes from the program. */
static const char *const heads[] = {
    "panic while printing panic value",
    "interface conversion",
    "value method",
    "runtime error: index out of range",
    "runtime error: slice bounds out of range",
    "runtime error: cannot convert slice",
};

/* Some have "runtime error: " before them, depending on the release. */
static const char *const messages[] = {
    "invalid memory address or nil pointer dereference",
    "integer divide by zero",
    "integer overflow",
    "floating point error",
    "negative shift amount",
    "assignment to entry in nil map",
    "close of closed channel",
    "close of nil channel",
    "send on closed channel",
    "makeslice: len out of range",
    "makeslice: cap out of range",
    "makechan: size out of range",
    "growslice: len out of range",
    "growslice: cap out of range",
    "unsafe.Slice: len out of range",
    "unsafe.Slice: ptr is nil and len is not zero",
    "unsafe.String: len out of range",
    "unsafe.String: ptr is nil and len is not zero",
    "range function continued iteration after function for loop body returned false",
    "range function continued iteration after loop body panic",
    "range function continued iteration after whole loop exit",
    "range function recovered a loop body panic and did not resume panicking",
    "panic called with nil argument",
    "panic called with nil argument (obsolete and should not happen)",
    "sync: negative WaitGroup counter",
    "sync: WaitGroup misuse: Add called concurrently with Wait",
    "sync: WaitGroup is reused before previous Wait has returned",
    "deadlock: all goroutines in bubble are blocked",
    "deadlock: main bubble goroutine has exited but blocked goroutines remain",
};

const char *goc_runtime_words(const char *message)
{
    if (message == NULL)
        return NULL;
    for (size_t i = 0; i < CF_COUNT(heads); i++)
        if (cf_has_prefix(message, heads[i]))
            return heads[i];
    const char *words = message;
    goc_take(&words, "runtime error: ");
    for (size_t i = 0; i < CF_COUNT(messages); i++)
        if (strcmp(words, messages[i]) == 0)
            return message;
    return NULL;
}
