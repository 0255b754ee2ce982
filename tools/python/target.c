/* A target, and the questions to it. */
#include "module.h"

/* `pairs` is a list of (name,) and (name, value in bytes). */
static gocore_options *new_options(PyObject *pairs)
{
    gocore_options *options = gocore_options_new();
    if (options == NULL)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyList_Size(pairs) && !PyErr_Occurred(); i++) {
        const char *name;
        const char *value = NULL;
        gocore_error error;
        if (PyArg_ParseTuple(PyList_GetItem(pairs, i), "s|y", &name, &value) &&
            gocore_options_set(options, name, value, &error) != GOCORE_OK)
            fail(gocore_last_code(), &error);
    }
    if (!PyErr_Occurred())
        return options;
    gocore_options_free(options);
    return NULL;
}

PyObject *open_target(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *pairs;
    const char *core = NULL;
    const char *binary = NULL;
    if (!PyArg_ParseTuple(args, "O!|yy", &PyList_Type, &pairs, &core, &binary))
        return NULL;
    gocore_options *options = new_options(pairs);
    struct target *self = options ? (struct target *)PyType_GenericAlloc((PyTypeObject *)classes.target, 0) : NULL;
    if (self != NULL) {
        gocore_error error;
        PyThreadState *state = PyEval_SaveThread();
        gocore_open(core, binary, options, &error, &self->handle);
        PyEval_RestoreThread(state);
        if (self->handle == NULL) {
            fail(gocore_last_code(), &error);
            Py_CLEAR(self);
        }
    }
    gocore_options_free(options);
    return (PyObject *)self;
}

static void free_target(PyObject *self)
{
    gocore_close(((struct target *)self)->handle);
    free_object(self);
}

static PyObject *close_target(struct target *self, PyObject *unused)
{
    (void)unused;
    if (self->handle != NULL && !is_ready(self))
        return NULL;
    gocore_close(self->handle);
    self->handle = NULL;
    Py_RETURN_NONE;
}

static PyObject *cancel(struct target *self, PyObject *unused)
{
    (void)unused;
    if (self->busy)
        gocore_cancel(self->handle);
    Py_RETURN_NONE;
}

static PyObject *warning(struct target *self, PyObject *args)
{
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "n", &index) || !is_ready(self))
        return NULL;
    return new_text(gocore_warning(self->handle, (size_t)index));
}

static gocore_code answer_report(struct question *q)
{
    FILE *stream = open_memstream(&q->report, &q->report_size);
    if (stream == NULL)
        return GOCORE_E_NO_MEMORY;
    gocore_report(q->target, q->text, q->options, stream, &q->error);
    gocore_code code = fclose(stream) == 0 ? gocore_last_code() : GOCORE_E_NO_MEMORY;
    if (code != GOCORE_E_OK)
        free(q->report);
    return code;
}

static PyObject *report(struct target *self, PyObject *args)
{
    struct question q = { 0 };
    PyObject *pairs;
    if (!PyArg_ParseTuple(args, "sO!", &q.text, &PyList_Type, &pairs))
        return NULL;
    gocore_options *options = new_options(pairs);
    PyObject *bytes = NULL;
    q.options = options;
    if (options != NULL && ask(self, answer_report, &q)) {
        bytes = PyBytes_FromStringAndSize(q.report, (Py_ssize_t)q.report_size);
        free(q.report);
    }
    gocore_options_free(options);
    return bytes;
}

static PyObject *read_memory(struct target *self, PyObject *args)
{
    unsigned long long address;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "Kn", &address, &size) || !is_ready(self))
        return NULL;
    PyObject *bytes =
        size >= 0 ? PyBytes_FromStringAndSize(NULL, size) : PyErr_Format(PyExc_ValueError, "negative size");
    if (bytes == NULL)
        return NULL;
    gocore_error error;
    gocore_code code = gocore_read(self->handle, address, PyBytes_AsString(bytes), (size_t)size, &error);
    if (code == GOCORE_E_OK)
        return bytes;
    Py_DECREF(bytes);
    return fail(code, &error);
}

static gocore_code answer_evaluate(struct question *q)
{
    return gocore_evaluate(q->target, q->text, q->goroutine, q->frame, &q->error, &q->value);
}

static PyObject *evaluate(struct target *self, PyObject *args)
{
    struct question q = { 0 };
    bool answered = PyArg_ParseTuple(args, "sLL", &q.text, &q.goroutine, &q.frame) && ask(self, answer_evaluate, &q);
    return answered ? new_value(self, q.value) : NULL;
}

static gocore_code answer_value_at(struct question *q)
{
    const gocore_type *type;
    gocore_code code = gocore_type_named(q->target, q->text, &q->error, &type);
    return code == GOCORE_E_OK ? gocore_value_at(q->target, type, q->address, &q->value) : code;
}

static PyObject *value_at(struct target *self, PyObject *args)
{
    struct question q = { 0 };
    bool answered = PyArg_ParseTuple(args, "sK", &q.text, &q.address) && ask(self, answer_value_at, &q);
    return answered ? new_value(self, q.value) : NULL;
}

static gocore_code answer_variables(struct question *q)
{
    return gocore_variables(q->target, (uint64_t)q->goroutine, (size_t)q->frame, &q->error, &q->list);
}

static PyObject *variables(struct target *self, PyObject *args)
{
    struct question q = { 0 };
    bool answered = PyArg_ParseTuple(args, "LL", &q.goroutine, &q.frame) && ask(self, answer_variables, &q);
    return answered ? new_list(self, q.list) : NULL;
}

static gocore_code answer_globals(struct question *q)
{
    return gocore_globals(q->target, &q->error, &q->list);
}

static PyObject *globals(struct target *self, PyObject *unused)
{
    (void)unused;
    struct question q = { 0 };
    return ask(self, answer_globals, &q) ? new_list(self, q.list) : NULL;
}

static gocore_code answer_heap_types(struct question *q)
{
    return gocore_heap_types(q->target, &q->error, &q->list);
}

static PyObject *heap_types(struct target *self, PyObject *unused)
{
    (void)unused;
    struct question q = { 0 };
    return ask(self, answer_heap_types, &q) ? new_list(self, q.list) : NULL;
}

static gocore_code answer_objects(struct question *q)
{
    return gocore_objects(q->target, q->text, q->condition, q->garbage != 0, &q->error, &q->list);
}

static PyObject *objects(struct target *self, PyObject *args)
{
    struct question q = { 0 };
    bool answered = PyArg_ParseTuple(args, "szp", &q.text, &q.condition, &q.garbage) && ask(self, answer_objects, &q);
    return answered ? new_list(self, q.list) : NULL;
}

static gocore_code answer_referrers(struct question *q)
{
    return gocore_referrers(q->target, q->address, (size_t)q->most, &q->error, &q->list);
}

static PyObject *referrers(struct target *self, PyObject *args)
{
    struct question q = { 0 };
    bool answered = PyArg_ParseTuple(args, "Kn", &q.address, &q.most) && ask(self, answer_referrers, &q);
    return answered ? new_list(self, q.list) : NULL;
}

static gocore_code answer_retained_size(struct question *q)
{
    return gocore_retained_size(q->target, q->address, &q->error, &q->size);
}

static PyObject *retained_size(struct target *self, PyObject *args)
{
    struct question q = { 0 };
    bool answered = PyArg_ParseTuple(args, "K", &q.address) && ask(self, answer_retained_size, &q);
    return answered ? PyLong_FromUnsignedLongLong(q.size) : NULL;
}

/* `args` are a number, and whether that is an id rather than an index. NULL without an exception if there is none. */
static const gocore_goroutine *find_goroutine(struct target *self, PyObject *args)
{
    unsigned long long number;
    int is_id;
    if (!PyArg_ParseTuple(args, "Kp", &number, &is_id) || !is_ready(self))
        return NULL;
    const gocore_goroutine *g =
        is_id ? gocore_goroutine_by_id(self->handle, number) : gocore_goroutine_at(self->handle, (size_t)number);
    if (g == NULL && gocore_last_code() != GOCORE_E_OK)
        fail(gocore_last_code(), NULL);
    return g;
}

static PyObject *goroutine(struct target *self, PyObject *args)
{
    const gocore_goroutine *g = find_goroutine(self, args);
    if (g == NULL)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    return Py_BuildValue("KNNN", (unsigned long long)gocore_goroutine_id(g), new_text(gocore_goroutine_status(g)),
                         new_text(gocore_goroutine_wait_reason(g)), PyBool_FromLong(gocore_goroutine_is_system(g)));
}

static PyObject *frames(struct target *self, PyObject *args)
{
    const gocore_goroutine *g = find_goroutine(self, args);
    PyObject *rows = PyErr_Occurred() ? NULL : PyList_New(0);
    for (size_t i = 0; g != NULL && !PyErr_Occurred(); i++) {
        /* Making an object can run a finalizer, which may close the target. */
        const gocore_frame *f = is_ready(self) ? gocore_frame_at(self->handle, g, i) : NULL;
        if (f == NULL)
            break;
        PyObject *row = Py_BuildValue("NNiKNK", new_text(gocore_frame_function(f)), new_text(gocore_frame_file(f)),
                                      gocore_frame_line(f), (unsigned long long)gocore_frame_pc(f),
                                      PyBool_FromLong(gocore_frame_is_inlined(f)),
                                      (unsigned long long)gocore_frames_elided(self->handle, g, i));
        if (row != NULL)
            PyList_Append(rows, row);
        Py_XDECREF(row);
    }
    if (PyErr_Occurred())
        Py_CLEAR(rows);
    return rows;
}

static PyMethodDef methods[] = {
    { "close", (PyCFunction)close_target, METH_NOARGS },
    { "cancel", (PyCFunction)cancel, METH_NOARGS },
    { "warning", (PyCFunction)warning, METH_VARARGS },
    { "report", (PyCFunction)report, METH_VARARGS },
    { "read", (PyCFunction)read_memory, METH_VARARGS },
    { "evaluate", (PyCFunction)evaluate, METH_VARARGS },
    { "value_at", (PyCFunction)value_at, METH_VARARGS },
    { "variables", (PyCFunction)variables, METH_VARARGS },
    { "globals", (PyCFunction)globals, METH_NOARGS },
    { "heap_types", (PyCFunction)heap_types, METH_NOARGS },
    { "objects", (PyCFunction)objects, METH_VARARGS },
    { "referrers", (PyCFunction)referrers, METH_VARARGS },
    { "retained_size", (PyCFunction)retained_size, METH_VARARGS },
    { "goroutine", (PyCFunction)goroutine, METH_VARARGS },
    { "frames", (PyCFunction)frames, METH_VARARGS },
    { NULL },
};

static PyType_Slot slots[] = { { Py_tp_dealloc, free_target }, { Py_tp_methods, methods }, { 0 } };

PyType_Spec target_spec = { "gocore._core.Target", sizeof(struct target), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots };
