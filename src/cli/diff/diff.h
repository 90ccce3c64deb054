/* The `diff` command: what differs between two files, or two objects. */
#ifndef H5Q_DIFF_DIFF_H
#define H5Q_DIFF_DIFF_H

int run_diff(int argc, char **argv);

#endif
