/* Passes slf_call_options.interrupt on to a GPU's kernels and graphs, which cannot see the caller's memory.
 *
 * An alarm is a word of the host's that they can see. The calling thread may be held up anywhere in the driver, so a
 * thread of the device's own watches the callers' flags, and raises their alarms. */
#ifndef SLF_RUNTIME_ALARM_H
#define SLF_RUNTIME_ALARM_H

#include "runtime/device.h"

#include <pthread.h>

typedef struct Alarm {
    DeviceMemory memory; /* the kernels' argument */
    volatile int *word;  /* the same, as the host sees it */

    /* Under the lock of the list. */
    const volatile int *interrupt;
    bool is_taken;
    struct Alarm *next;
} Alarm;

/* Start from ALARMS_INITIALIZER. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Alarm *first;
    pthread_t watcher;
    bool has_watcher, is_asleep, is_closing;
    int idle_ticks;
} Alarms;

#define ALARMS_INITIALIZER \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

/* Gives an alarm that is raised within a few hundredths of a second once *interrupt is not 0. */
slf_status alarm_take(slf_device *device, const volatile int *interrupt, Alarm **out, slf_diag *diag);
/* From now on the caller's flag is not read, and the alarm stays as it is. */
void alarm_detach(slf_device *device, Alarm *alarm);
/* The work that was given it must be done. */
void alarm_give_back(slf_device *device, Alarm *alarm);
/* Ends the thread, and frees the alarms. */
void alarms_release(slf_device *device);

#endif
