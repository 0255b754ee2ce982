/* gocore._core: the handles of the C library, and the steps that a script takes by the million. The rest is Python. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <gocore/values.h>

struct target {
    PyObject_HEAD gocore_target *handle; /* NULL once closed */
    bool busy;                           /* a question runs, without the interpreter's lock */
};

struct value {
    PyObject_HEAD struct target *target;
    gocore_value *handle;
};

struct list {
    PyObject_HEAD struct target *target;
    gocore_list *handle;
};

struct classes {
    PyObject *target;
    PyObject *list;
    /* These come from Python. */
    PyObject *value;
    PyObject *map;
    PyObject *make_error;
};

extern struct classes classes;
extern PyType_Spec target_spec, value_spec, list_spec;

/* Raises, and gives NULL. `error` may be NULL. */
PyObject *fail(gocore_code code, const gocore_error *error);
/* None for NULL. */
PyObject *new_text(const char *text);
void free_object(PyObject *object);

/* Waits for another thread's question. False, with an exception, if the target is closed. */
bool is_ready(struct target *target);

/* The arguments and results of a question; each kind uses a few. */
struct question {
    gocore_target *target;
    const gocore_value *subject;
    const char *text;
    const char *condition;
    const gocore_options *options;
    unsigned long long address;
    long long goroutine;
    long long frame;
    Py_ssize_t most;
    int garbage;

    gocore_error error;
    gocore_value *value;
    gocore_list *list;
    char *report;
    size_t report_size;
    uint64_t size;
};

/* Runs `answer` while other threads go on, and lets Ctrl-C cancel it. False with an exception. */
bool ask(struct target *target, gocore_code (*answer)(struct question *), struct question *question);

PyObject *open_target(PyObject *module, PyObject *args);

/* Each takes over the handle. */
PyObject *new_value(struct target *target, gocore_value *handle);
PyObject *new_list(struct target *target, gocore_list *handle);
