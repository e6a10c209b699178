/* inject DEVICE SCENARIO KIND STRIDE: plays a scenario once for each request that the library makes in it, or for every
 * STRIDE-th, with that request failing. KIND is "requests", "arena" or "kills". test_injection.py prepares its folder.
 *
 * It prints only the count of the faults that came, or else what went wrong with the first that was not withstood. */
#include "injection.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_VISITS = 16 }; /* to one site, which may be in a loop */

typedef struct {
    const char *device;
    const Scenario *scenario;
    uint64_t right_hash;
} Sweep;

/* Empties the folder, and returns how many of its files had `part` in their names. */
static int clear_folder(const char *path, const char *part) {
    DIR *folder = opendir(path);
    if (!folder) return 0;
    held[HELD_FILES]++;
    int count = 0;
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder)) {
        count += strstr(file->d_name, part) != NULL;
        unlinkat(dirfd(folder), file->d_name, 0);
    }
    closedir(folder);
    return count;
}

/* A driver's callback may free its memory a moment late. */
static void check_holdings(const long *before) {
    static const char *const names[] = {"blocks of memory", "files", "libraries", "threads", "children", "handles"};
    for (Holding kind = 0; kind < HOLDINGS; kind++) {
        if (kind == HELD_BY_DRIVER && was_shut_out) continue;
        for (int naps = 0; held[kind] != before[kind] && naps < 5000; naps++)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        if (held[kind] != before[kind]) give_up("%ld %s were not given back", held[kind] - before[kind], names[kind]);
    }
}

static uint64_t play(const Sweep *sweep, Fault fault) {
    long before[HOLDINGS];
    for (Holding kind = 0; kind < HOLDINGS; kind++) before[kind] = held[kind];
    run_begin(fault);
    uint64_t hash = scenario_play(sweep->scenario, sweep->device);
    run_end();
    check_holdings(before);
    return hash;
}

/* Returns whether the fault came. */
static bool play_here(const Sweep *sweep, Fault fault) {
    if (play(sweep, fault) != sweep->right_hash) give_up("the results are wrong");
    return fault_has_come();
}

static bool play_in_child(const Sweep *sweep, Fault fault) {
    enum { CAME = 10, DID_NOT_COME };
    pid_t child = fork();
    if (child == 0) _exit(play_here(sweep, fault) ? CAME : DID_NOT_COME);
    int result = 0;
    held[HELD_CHILDREN]++;
    waitpid(child, &result, 0);
    if (fault.manner == KILL && WIFSIGNALED(result) && WTERMSIG(result) == SIGKILL) return true;
    if (WIFEXITED(result) && WEXITSTATUS(result) >= CAME) return WEXITSTATUS(result) == CAME;
    give_up("the child ended with status %#x", (unsigned)result);
}

static bool try_fault(const Sweep *sweep, Fault fault) {
    bool is_apart = fault.manner == KILL || sweep->scenario->is_first;
    bool came = is_apart ? play_in_child(sweep, fault) : play_here(sweep, fault);
    if (fault.manner == KILL) play_here(sweep, (Fault){0});
    int strays = sweep->scenario->is_cold ? clear_folder("cache", ".part") : 0;
    if (fault.manner != KILL && strays + clear_folder("tmp", "slicefuse-") > 0) give_up("files were left behind");
    return came;
}

// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): the run has failed already, and this only says where
static void report_crash(int number) { give_up("signal %d", number); }

/* The first run loads the drivers, and the second counts the visits. */
static void survey(Sweep *sweep, int visits[MAX_SITES]) {
    if (!sweep->scenario->is_first) sweep->right_hash = play(sweep, (Fault){0});
    if (sweep->scenario->is_cold) clear_folder("cache", "");
    try_fault(sweep, (Fault){0});
    for (int k = 0; k < MAX_SITES; k++) visits[k] = sites()[k].visits;
}

static int visits_to_try(const char *kind, const Site *site, int visits) {
    bool is_wanted = strcmp(kind, "kills") == 0 ? site->family == FAMILY_SYSTEM
                                                : (strcmp(kind, "arena") == 0) == (site->family == FAMILY_ARENA);
    int most = site->family == FAMILY_ARENA ? 1 : MOST_VISITS;
    return !is_wanted ? 0 : visits < most ? visits : most;
}

int main(int count, char **words) {
    if (count != 5) give_up("usage: inject DEVICE SCENARIO requests|arena|kills STRIDE");
    Sweep sweep = {words[1], scenario_named(words[2]), 0};
    const char *kind = words[3];
    long stride = strtol(words[4], NULL, 10), turn = 0;
    Manner first = strcmp(kind, "kills") == 0 ? KILL : FAIL_ONCE,
           last = strcmp(kind, "requests") == 0 ? FAIL_ON : first;
    sites();
    signal(SIGSEGV, report_crash);
    signal(SIGABRT, report_crash);
    slf_device *keeper = NULL; /* of CUDA's context */
    if (!sweep.scenario->is_first && slf_device_open(sweep.device, &keeper, NULL) != SLF_OK) give_up("no such device");

    static int visits[MAX_SITES];
    int came[FAMILIES] = {0};
    survey(&sweep, visits);
    for (const Site *site = sites(); site < sites() + MAX_SITES; site++)
        for (int visit = visits_to_try(kind, site, visits[site - sites()]); visit-- > 0;)
            for (Manner manner = first; manner <= last; manner++)
                if (turn++ % stride == 0) came[site->family] += try_fault(&sweep, (Fault){site, visit, manner});
    slf_device_close(keeper);
    printf("withstood %d in the arena, %d of memory, %d of the system, %d of drivers\n", came[FAMILY_ARENA],
           came[FAMILY_MEMORY], came[FAMILY_SYSTEM], came[FAMILY_DRIVER]);
    return 0;
}
