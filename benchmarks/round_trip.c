/* The client's half of round_trip.py.
 *
 * Usage: round_trip PYTHON FILE
 *
 * For each line of input, which is a count, this requests the file's first shader that many times and prints
 * the median time in microseconds. It sends no guest state.
 */
#include "shaderlift.h"

#include <stdio.h>
#include <time.h>

enum { MOST = 1000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *const command[] = {argv[1], "-m", "shaderlift", "serve", NULL};
    slift_client client;
    if (!slift_start(&client, command)) return 1;
    slift_put_text(slift_request(&client), "source", argv[2]);
    const slift_value shader = slift_at(slift_get(slift_load(&client).value, "shaders"), 0);
    slift_put_value(slift_request(&client), "shader", shader);

    static double times[MOST];
    for (size_t count; scanf("%zu", &count) == 1 && count <= MOST;) {
        for (size_t i = 0; i < count; i++) {
            const double start = now();
            if (slift_compile(&client, NULL).status != SLIFT_OK) return 1;
            times[i] = now() - start;
        }
        qsort(times, count, sizeof *times, ascending);
        printf("%f\n", times[count / 2]);
        fflush(stdout);
    }
    slift_close(&client);
    return 0;
}
