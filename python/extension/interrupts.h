/* Ctrl-C during a remote read. Python runs its handler only once the main thread is back from the library,
 * which a server that stalls would put off for minutes. So a handler of ours goes before Python's, and ends
 * the requests. */
#ifndef H5Q_PYTHON_INTERRUPTS_H
#define H5Q_PYTHON_INTERRUPTS_H

/* Call it with the GIL before each use of `name`, since Jupyter sets the handler anew for every cell. It does
 * nothing unless the name is a URL and Ctrl-C raises KeyboardInterrupt. */
void watch_for_interrupt(const char *name);

#endif
