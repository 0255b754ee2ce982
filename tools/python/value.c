/* Values and lists of them. Each keeps its target's object, and asks it whether the target is still open. */
#include "module.h"

static gocore_kind kind_of(const gocore_value *handle)
{
    return gocore_type_kind(gocore_value_type(handle));
}

PyObject *new_value(struct target *target, gocore_value *handle)
{
    PyObject *type = kind_of(handle) == GOCORE_MAP ? classes.map : classes.value;
    struct value *self = (struct value *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self == NULL) {
        gocore_value_free(handle);
        return NULL;
    }
    self->target = (struct target *)Py_NewRef((PyObject *)target);
    self->handle = handle;
    return (PyObject *)self;
}

static void free_value(struct value *self)
{
    gocore_value_free(self->handle);
    Py_XDECREF((PyObject *)self->target);
    free_object((PyObject *)self);
}

static PyObject *read_integer(const gocore_value *handle)
{
    gocore_error error;
    uint64_t bits;
    gocore_code code = gocore_value_integer(handle, &error, &bits);
    gocore_kind kind = kind_of(handle);
    if (code != GOCORE_E_OK)
        return fail(code, &error);
    if (kind == GOCORE_BOOL)
        return PyBool_FromLong(bits != 0);
    return kind <= GOCORE_INT64 ? PyLong_FromLongLong((long long)bits) : PyLong_FromUnsignedLongLong(bits);
}

static PyObject *read_float(const gocore_value *handle)
{
    gocore_error error;
    double real;
    double imaginary;
    gocore_code code = gocore_value_float(handle, &error, &real, &imaginary);
    if (code != GOCORE_E_OK)
        return fail(code, &error);
    return kind_of(handle) <= GOCORE_FLOAT64 ? PyFloat_FromDouble(real) : PyComplex_FromDoubles(real, imaginary);
}

static PyObject *read_bytes(const gocore_value *handle)
{
    gocore_error error;
    const void *bytes;
    size_t size;
    gocore_code code = gocore_value_bytes(handle, &error, &bytes, &size);
    if (code != GOCORE_E_OK)
        return fail(code, &error);
    return kind_of(handle) == GOCORE_STRING ? PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "surrogateescape")
                                            : PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
}

static bool is_nil(const gocore_value *handle)
{
    gocore_kind kind = kind_of(handle);
    uint64_t word;
    return (kind == GOCORE_POINTER || kind == GOCORE_UNSAFE_POINTER || kind == GOCORE_CHAN || kind == GOCORE_FUNC) &&
           gocore_value_integer(handle, NULL, &word) == GOCORE_E_OK && word == 0;
}

/* Python's own object for what has one, or else NULL without an exception. It is not for interfaces. */
static PyObject *read_plain(const gocore_value *handle)
{
    gocore_kind kind = kind_of(handle);
    if (kind >= GOCORE_BOOL && kind <= GOCORE_UINTPTR)
        return read_integer(handle);
    if (kind >= GOCORE_FLOAT32 && kind <= GOCORE_COMPLEX128)
        return read_float(handle);
    if (kind == GOCORE_STRING)
        return read_bytes(handle);
    return is_nil(handle) ? Py_NewRef(Py_None) : NULL;
}

/* Takes over the handle. */
static PyObject *new_plain(struct target *target, gocore_value *handle)
{
    if (kind_of(handle) == GOCORE_INTERFACE) {
        gocore_error error;
        gocore_value *held = NULL;
        gocore_code code = gocore_value_deref(handle, &error, &held);
        gocore_value_free(handle);
        if (code != GOCORE_E_OK)
            return code == GOCORE_E_NIL ? Py_NewRef(Py_None) : fail(code, &error);
        handle = held;
    }
    PyObject *plain = read_plain(handle);
    if (plain == NULL && !PyErr_Occurred())
        return new_value(target, handle);
    gocore_value_free(handle);
    return plain;
}

/* A map's attributes are Python's. Of other values, those that end in an underscore are, unless Python has none such.
 */
static PyObject *get_attribute(struct value *self, PyObject *name)
{
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(name, &length);
    if (text == NULL)
        return NULL;
    bool is_map = (PyObject *)Py_TYPE((PyObject *)self) == classes.map;
    if (is_map || length == 0 || text[length - 1] == '_') {
        PyObject *own = PyObject_GenericGetAttr((PyObject *)self, name);
        /* Python and its tools probe any object for names such as __array__ and _repr_html_. */
        if (own != NULL || is_map || text[0] == '_' || !PyErr_ExceptionMatches(PyExc_AttributeError))
            return own;
        PyErr_Clear();
    }
    if (!is_ready(self->target))
        return NULL;
    gocore_error error;
    gocore_value *field;
    gocore_code code = gocore_value_field(self->handle, text, &error, &field);
    if (code == GOCORE_E_NOT_FOUND)
        return PyErr_Format(PyExc_AttributeError, "%s", error.text);
    return code == GOCORE_E_OK ? new_plain(self->target, field) : fail(code, &error);
}

static PyObject *plain(struct value *self, PyObject *unused)
{
    (void)unused;
    if (!is_ready(self->target))
        return NULL;
    if (kind_of(self->handle) != GOCORE_INTERFACE) {
        PyObject *result = read_plain(self->handle);
        return result != NULL || PyErr_Occurred() ? result : Py_NewRef((PyObject *)self);
    }
    gocore_error error;
    gocore_value *held;
    gocore_code code = gocore_value_deref(self->handle, &error, &held);
    if (code == GOCORE_E_NIL)
        Py_RETURN_NONE;
    return code == GOCORE_E_OK ? new_plain(self->target, held) : fail(code, &error);
}

static PyObject *element(struct value *self, PyObject *index)
{
    uint64_t number = PyLong_AsUnsignedLongLong(index);
    if (PyErr_Occurred() || !is_ready(self->target))
        return NULL;
    gocore_error error;
    gocore_value *result;
    gocore_code code = gocore_value_element(self->handle, number, &error, &result);
    return code == GOCORE_E_OK ? new_plain(self->target, result) : fail(code, &error);
}

static PyObject *deref(struct value *self, PyObject *unused)
{
    (void)unused;
    if (!is_ready(self->target))
        return NULL;
    gocore_error error;
    gocore_value *result;
    gocore_code code = gocore_value_deref(self->handle, &error, &result);
    return code == GOCORE_E_OK ? new_value(self->target, result) : fail(code, &error);
}

static PyObject *length(struct value *self, PyObject *unused)
{
    (void)unused;
    if (!is_ready(self->target))
        return NULL;
    gocore_error error;
    uint64_t count;
    gocore_code code = gocore_value_length(self->handle, &error, &count);
    return code == GOCORE_E_OK ? PyLong_FromUnsignedLongLong(count) : fail(code, &error);
}

static PyObject *word(struct value *self, PyObject *unused)
{
    (void)unused;
    return is_ready(self->target) ? read_integer(self->handle) : NULL;
}

static PyObject *bytes(struct value *self, PyObject *unused)
{
    (void)unused;
    return is_ready(self->target) ? read_bytes(self->handle) : NULL;
}

static PyObject *describe(struct value *self, PyObject *unused)
{
    (void)unused;
    if (!is_ready(self->target))
        return NULL;
    const gocore_type *type = gocore_value_type(self->handle);
    uint64_t address;
    bool has_address = gocore_value_address(self->handle, &address);
    return Py_BuildValue("NiKNN", new_text(gocore_type_name(type)), (int)gocore_type_kind(type),
                         (unsigned long long)gocore_type_size(type),
                         has_address ? PyLong_FromUnsignedLongLong(address) : Py_NewRef(Py_None),
                         PyBool_FromLong(gocore_value_is_available(self->handle)));
}

static PyObject *describe_field(struct value *self, PyObject *index)
{
    size_t number = PyLong_AsSize_t(index);
    if (PyErr_Occurred() || !is_ready(self->target))
        return NULL;
    const gocore_type *type;
    uint64_t offset;
    const char *name = gocore_type_field(gocore_value_type(self->handle), number, &type, &offset);
    if (name == NULL)
        Py_RETURN_NONE;
    return Py_BuildValue("NNK", new_text(name), new_text(gocore_type_name(type)), (unsigned long long)offset);
}

static PyObject *format(struct value *self, PyObject *args)
{
    unsigned depth;
    unsigned long long most;
    if (!PyArg_ParseTuple(args, "IK", &depth, &most) || !is_ready(self->target))
        return NULL;
    char *text = gocore_value_format(self->handle, depth, most);
    PyObject *result = text != NULL ? new_text(text) : PyErr_NoMemory();
    free(text);
    return result;
}

static gocore_code answer_evaluate(struct question *q)
{
    return gocore_value_evaluate(q->subject, q->text, &q->error, &q->value);
}

static PyObject *evaluate(struct value *self, PyObject *args)
{
    struct question q = { .subject = self->handle };
    bool answered = PyArg_ParseTuple(args, "s", &q.text) && ask(self->target, answer_evaluate, &q);
    return answered ? new_value(self->target, q.value) : NULL;
}

static gocore_code answer_entries(struct question *q)
{
    return gocore_value_entries(q->subject, &q->error, &q->list);
}

static PyObject *entries(struct value *self, PyObject *unused)
{
    (void)unused;
    struct question q = { .subject = self->handle };
    return ask(self->target, answer_entries, &q) ? new_list(self->target, q.list) : NULL;
}

static PyMethodDef value_methods[] = {
    { "_plain_", (PyCFunction)plain, METH_NOARGS },       { "_element_", (PyCFunction)element, METH_O },
    { "_deref_", (PyCFunction)deref, METH_NOARGS },       { "_length_", (PyCFunction)length, METH_NOARGS },
    { "_word_", (PyCFunction)word, METH_NOARGS },         { "_bytes_", (PyCFunction)bytes, METH_NOARGS },
    { "_describe_", (PyCFunction)describe, METH_NOARGS }, { "_describe_field_", (PyCFunction)describe_field, METH_O },
    { "_format_", (PyCFunction)format, METH_VARARGS },    { "_evaluate_", (PyCFunction)evaluate, METH_VARARGS },
    { "_entries_", (PyCFunction)entries, METH_NOARGS },   { NULL },
};

static PyType_Slot value_slots[] = {
    { Py_tp_dealloc, free_value }, { Py_tp_getattro, get_attribute }, { Py_tp_methods, value_methods }, { 0 }
};

PyType_Spec value_spec = { "gocore._core.Value", sizeof(struct value), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, value_slots };

PyObject *new_list(struct target *target, gocore_list *handle)
{
    struct list *self = (struct list *)PyType_GenericAlloc((PyTypeObject *)classes.list, 0);
    if (self == NULL) {
        gocore_list_free(handle);
        return NULL;
    }
    self->target = (struct target *)Py_NewRef((PyObject *)target);
    self->handle = handle;
    return (PyObject *)self;
}

static void free_list(struct list *self)
{
    gocore_list_free(self->handle);
    Py_XDECREF((PyObject *)self->target);
    free_object((PyObject *)self);
}

static Py_ssize_t count_items(struct list *self)
{
    return (Py_ssize_t)gocore_list_count(self->handle);
}

static PyObject *take(struct list *self, PyObject *index,
                      gocore_code (*get)(const gocore_list *, size_t, gocore_value **),
                      PyObject *(*wrap)(struct target *, gocore_value *))
{
    size_t number = PyLong_AsSize_t(index);
    if (PyErr_Occurred() || !is_ready(self->target))
        return NULL;
    gocore_value *handle;
    gocore_code code = get(self->handle, number, &handle);
    return code == GOCORE_E_OK ? wrap(self->target, handle) : fail(code, NULL);
}

static PyObject *item_value(struct list *self, PyObject *index)
{
    return take(self, index, gocore_list_value, new_value);
}

static PyObject *item_plain(struct list *self, PyObject *index)
{
    return take(self, index, gocore_list_value, new_plain);
}

static PyObject *item_key(struct list *self, PyObject *index)
{
    return take(self, index, gocore_list_key, new_plain);
}

static PyObject *item(struct list *self, PyObject *index)
{
    size_t number = PyLong_AsSize_t(index);
    if (PyErr_Occurred() || !is_ready(self->target))
        return NULL;
    const gocore_item *found = gocore_list_item(self->handle, number);
    if (found == NULL)
        return fail(GOCORE_E_NOT_FOUND, NULL);
    return Py_BuildValue("NKKNNN", new_text(found->name), (unsigned long long)found->address,
                         (unsigned long long)found->size, PyBool_FromLong(found->is_shadowed),
                         PyBool_FromLong(found->is_dead), PyBool_FromLong(found->is_guessed));
}

static PyMethodDef list_methods[] = {
    { "value", (PyCFunction)item_value, METH_O },
    { "plain", (PyCFunction)item_plain, METH_O },
    { "key", (PyCFunction)item_key, METH_O },
    { "item", (PyCFunction)item, METH_O },
    { NULL },
};

static PyType_Slot list_slots[] = {
    { Py_tp_dealloc, free_list }, { Py_sq_length, count_items }, { Py_tp_methods, list_methods }, { 0 }
};

PyType_Spec list_spec = { "gocore._core.List", sizeof(struct list), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, list_slots };
