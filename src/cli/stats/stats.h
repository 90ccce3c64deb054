/* The `stats` command: a summary of each numeric dataset or member. */
#ifndef H5Q_STATS_STATS_H
#define H5Q_STATS_STATS_H

int run_stats(int argc, char **argv);

#endif
