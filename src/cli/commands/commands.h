/* The commands. Each takes its own name as argv[0], may reorder argv, and returns the exit status. */
#ifndef H5Q_CLI_COMMANDS_COMMANDS_H
#define H5Q_CLI_COMMANDS_COMMANDS_H

int run_ls(int argc, char **argv);
int run_find(int argc, char **argv);
int run_show(int argc, char **argv);
int run_export(int argc, char **argv);
int run_stats(int argc, char **argv);
int run_diff(int argc, char **argv);
int run_check(int argc, char **argv);
int run_repack(int argc, char **argv);
int run_recover(int argc, char **argv);
int run_cp(int argc, char **argv);
int run_mv(int argc, char **argv);
int run_rm(int argc, char **argv);
int run_set(int argc, char **argv);
int run_dump(int argc, char **argv);
int run_compile(int argc, char **argv);

#endif
