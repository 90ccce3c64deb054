/* What edit.c and edit_peer.c share: the jobs' values, and running one job by its name.
 *
 *     PROGRAM JOB FILE COUNT [sync]
 *
 * prints the seconds that the job took. */
#ifndef H5Q_BENCH_EDIT_JOBS_H
#define H5Q_BENCH_EDIT_JOBS_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIDE = 512, DISTINCT_FRAMES = 4, ROW = 64, CHUNK_ROWS = 256, SMALL = 16, GROUP_SIZE = 200 };

typedef struct {
    const char *name;
    void (*run)(const char *file, long count);
} job;

static float frames[DISTINCT_FRAMES][SIDE][SIDE];
static bool syncs;

/* Each row is a random walk, rounded as an instrument would. */
static void make_frames(void) {
    unsigned long long seed = 1;
    for (int f = 0; f < DISTINCT_FRAMES; f++)
        for (int y = 0; y < SIDE; y++) {
            double position = 0;
            for (int x = 0; x < SIDE; x++) {
                seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
                position += (double)(seed >> 40) / (1 << 22) - 2;
                frames[f][y][x] = (float)(round(position * 10) / 10);
            }
        }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int run_job(const job *jobs, size_t count, int argc, char **argv) {
    for (size_t i = 0; argc >= 4 && i < count; i++) {
        if (strcmp(jobs[i].name, argv[1]) != 0) continue;
        syncs = argc > 4;
        make_frames();
        double start = now();
        jobs[i].run(argv[2], strtol(argv[3], NULL, 10));
        printf("%.6f\n", now() - start);
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "usage: %s JOB FILE COUNT [sync]\n", argv[0]);
    return EXIT_FAILURE;
}

#endif
