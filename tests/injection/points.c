/* Counts the visits to each site, and decides which is to fail. */
#include "injection.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

_Atomic long held[HOLDINGS];
_Atomic bool was_shut_out;

static Fault planned;
static _Atomic bool is_running, has_come, is_lasting;

Site *sites(void) {
    static Site *table;
    if (!table)
        table = mmap(NULL, MAX_SITES * sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return table;
}

static Site *site_at(Family family, const char *name, const void *address) {
    for (size_t k = (uintptr_t)address;; k++) {
        Site *site = &sites()[k % MAX_SITES];
        const void *found = site->address;
        if (!found && atomic_compare_exchange_strong(&site->address, &found, address)) {
            site->name = name;
            site->family = family;
            return site;
        }
        if (found == address) return site;
    }
}

void run_begin(Fault fault) {
    for (Site *site = sites(), *end = site + MAX_SITES; site < end; site++)
        atomic_store_explicit(&site->visits, 0, memory_order_relaxed);
    planned = fault;
    has_come = is_lasting = was_shut_out = false;
    is_running = true;
}

void run_end(void) { is_running = false; }
bool fault_has_come(void) { return atomic_load(&has_come); }
void fault_relent(void) { is_lasting = false; }

bool is_to_fail(Family family, const char *name, const void *address) {
    if (!is_running) return false;
    Site *site = site_at(family, name, address);
    int visit = site->visits++;
    if (site != planned.site || visit != planned.visit) return is_lasting && family == planned.site->family;
    is_lasting = planned.manner == FAIL_ON;
    has_come = true;
    return true;
}

void die_if_asked(void) {
    if (planned.manner == KILL) raise(SIGKILL);
}

void give_up(const char *format, ...) {
    static const char *const manners[] = {"failing once", "failing from then on", "killed"};
    extern const char __executable_start[]; // NOLINT(bugprone-reserved-identifier): the linker's
    if (planned.site)
        printf("at visit %d of %s (addr2line: %#tx), %s: ", planned.visit, planned.site->name,
               (const char *)planned.site->address - __executable_start - 1, manners[planned.manner]);
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    puts("");
    fflush(stdout);
    _exit(1);
}
