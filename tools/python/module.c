/* The module, its errors, and how a question shares the interpreter with other threads and with Ctrl-C. */
#include "module.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    BUSY_POLL_US = 200
};

struct classes classes;

static PyObject *raise_error(int code, const char *text)
{
    PyObject *error = PyObject_CallFunction(classes.make_error, "iN", code, new_text(text));
    if (error != NULL)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

PyObject *fail(gocore_code code, const gocore_error *error)
{
    return raise_error((int)code, error != NULL ? error->text : NULL);
}

PyObject *new_text(const char *text)
{
    return text != NULL ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape") : Py_NewRef(Py_None);
}

void free_object(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

bool is_ready(struct target *target)
{
    while (target->busy) {
        PyThreadState *state = PyEval_SaveThread();
        usleep(BUSY_POLL_US);
        PyEval_RestoreThread(state);
        if (PyErr_CheckSignals() != 0)
            return false;
    }
    if (target->handle == NULL)
        raise_error(-1, "the target is closed");
    return target->handle != NULL;
}

/* Python runs signal handlers on the main thread alone, so only its question is interrupted. */
static _Atomic(gocore_target *) interruptible;
static atomic_int handlers_running;
static atomic_bool interrupted;
static struct sigaction python_action;

static void on_interrupt(int number)
{
    handlers_running++;
    gocore_target *target = interruptible;
    if (target != NULL)
        gocore_cancel(target);
    interrupted = true;
    handlers_running--;
    python_action.sa_handler(number);
}

static bool catch_interrupt(gocore_target *target)
{
    if (gettid() != getpid() || sigaction(SIGINT, NULL, &python_action) != 0 || python_action.sa_handler == SIG_DFL ||
        python_action.sa_handler == SIG_IGN || (python_action.sa_flags & SA_SIGINFO) != 0)
        return false;
    struct sigaction action = python_action;
    action.sa_handler = on_interrupt;
    interrupted = false;
    interruptible = target;
    return sigaction(SIGINT, &action, NULL) == 0;
}

/* Whether there was one. */
static bool release_interrupt(void)
{
    sigaction(SIGINT, &python_action, NULL);
    interruptible = NULL;
    while (handlers_running > 0)
        sched_yield();
    return interrupted;
}

bool ask(struct target *target, gocore_code (*answer)(struct question *), struct question *question)
{
    while (PyErr_CheckSignals() == 0 && is_ready(target)) {
        question->target = target->handle;
        target->busy = true;
        bool catches = catch_interrupt(target->handle);
        PyThreadState *state = PyEval_SaveThread();
        gocore_code code = answer(question);
        PyEval_RestoreThread(state);
        target->busy = false;
        /* If the script's handler raises nothing, the question is asked again. */
        if (catches && release_interrupt() && code == GOCORE_E_CANCELLED)
            continue;
        if (code != GOCORE_E_OK)
            fail(code, &question->error);
        return code == GOCORE_E_OK;
    }
    return false;
}

static PyObject *set_classes(PyObject *module, PyObject *args)
{
    (void)module;
    if (!PyArg_ParseTuple(args, "OOO", &classes.value, &classes.map, &classes.make_error))
        return NULL;
    Py_INCREF(args); /* keeps all three */
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    { "open", open_target, METH_VARARGS },
    { "set_classes", set_classes, METH_VARARGS },
    { NULL },
};

static PyObject *add_class(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    return type != NULL && PyModule_AddType(module, (PyTypeObject *)type) == 0 ? type : NULL;
}

PyMODINIT_FUNC PyInit__core(void); // NOLINT(bugprone-reserved-identifier)
PyMODINIT_FUNC PyInit__core(void)  // NOLINT(bugprone-reserved-identifier)
{
    static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "gocore._core", NULL, -1, functions };
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL &&
        ((classes.target = add_class(module, &target_spec)) == NULL ||
         (classes.list = add_class(module, &list_spec)) == NULL || add_class(module, &value_spec) == NULL ||
         PyModule_AddStringConstant(module, "version", gocore_version()) != 0))
        Py_CLEAR(module);
    return module;
}
