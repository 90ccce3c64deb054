#include "interrupts.h"

#include "options.h"

#include <signal.h>
#include <string.h>

static void (*volatile handler_of_python)(int);

static void stop_requests(int number) {
    handler_of_python(number);
    h5q_stop_requests(NULL); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe here
}

static bool raises_keyboard_interrupt(void) {
    PyObject *module = PyImport_ImportModule("signal");
    PyObject *present = module ? PyObject_CallMethod(module, "getsignal", "i", SIGINT) : NULL;
    PyObject *usual = present ? PyObject_GetAttrString(module, "default_int_handler") : NULL;
    bool raises = usual && present == usual;
    Py_XDECREF(usual);
    Py_XDECREF(present);
    Py_XDECREF(module);
    PyErr_Clear();
    return raises;
}

/* A library that has put its own handler before ours will call ours, so ours must not be put before that
 * again. */
void watch_for_interrupt(const char *name) {
    struct sigaction action;
    if (!strstr(name, "://") || sigaction(SIGINT, NULL, &action) != 0 || action.sa_flags & SA_SIGINFO) return;
    bool is_pythons = handler_of_python ? action.sa_handler == handler_of_python
                                        : action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
    if (!is_pythons || PyErr_Occurred() || !raises_keyboard_interrupt()) return;
    handler_of_python = action.sa_handler;
    action.sa_handler = stop_requests;
    sigaction(SIGINT, &action, NULL);
}
