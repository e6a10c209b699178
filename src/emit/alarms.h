/* Has the loops of a GPU's kernel that may be endless look, now and then, whether the call's alarm has been raised. */
#ifndef SLF_EMIT_ALARMS_H
#define SLF_EMIT_ALARMS_H

#include "emit/printer.h"

/* For a preamble: defines rings(alarm). */
void print_alarm_helper(Printer *p);
/* Decides KernelLaunch.heeds_alarm for a lowered kernel. The rest is for one that does. */
bool kernel_heeds_alarm(const KFunc *func, const Target *target);
/* Prints a loop, a branch or a break, and returns true, if the alarm changes it. */
bool print_heeding_alarm(Printer *p, const KNode *node);

#endif
