/* Check a file, and print its findings and the verdict.
 *
 *     check_file FILE */
#include <h5quill_toolkit.h>

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: check_file FILE\n", stderr);
        return 2;
    }
    h5q_error error;
    h5q_check_report *report = h5q_check(argv[1], NULL, &error);
    if (!report) {
        fprintf(stderr, "%s: %s\n", argv[1], error.what);
        return 2;
    }
    for (size_t i = 0; i < report->finding_count; i++) puts(report->findings[i].text);
    bool is_sound = report->verdict == H5Q_SOUND;
    puts(is_sound ? "sound" : "not sound");
    h5q_free_check_report(report);
    return is_sound ? 0 : 1;
}
