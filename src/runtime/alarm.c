/* Keeps a device's alarms, and the thread that raises them. */
#include "runtime/backend.h"
#include "runtime/platform.h"

#include <stdlib.h>
#include <string.h>

enum {
    TICK_MILLISECONDS = 20,
    TICKS_AWAKE = 50 /* after the last call, so that one call after another need not wake the thread */
};

static void raise_where_asked(Alarms *alarms) {
    alarms->idle_ticks++;
    for (Alarm *alarm = alarms->first; alarm; alarm = alarm->next) {
        if (alarm->interrupt) alarms->idle_ticks = 0;
        if (is_interrupted(alarm->interrupt)) *alarm->word = 1;
    }
}

static void *watch(void *data) {
    Alarms *alarms = data;
    pthread_mutex_lock(&alarms->lock);
    while (!alarms->is_closing) {
        raise_where_asked(alarms);
        alarms->is_asleep = alarms->idle_ticks > TICKS_AWAKE;
        if (alarms->is_asleep)
            pthread_cond_wait(&alarms->changed, &alarms->lock);
        else
            platform_wait_briefly(&alarms->changed, &alarms->lock, TICK_MILLISECONDS);
    }
    pthread_mutex_unlock(&alarms->lock);
    return NULL;
}

/* These two need the lock. */
static slf_status wake_watcher(slf_device *device, slf_diag *diag) {
    Alarms *alarms = &device->alarms;
    alarms->idle_ticks = 0;
    if (alarms->is_asleep) pthread_cond_signal(&alarms->changed);
    int error = alarms->has_watcher ? 0 : platform_start_thread(&alarms->watcher, watch, alarms);
    if (error)
        return diag_set(diag, SLF_ERR_MACHINE,
                        "cannot start the thread that passes interrupts on to %s: %s; raise the limit on processes",
                        device->id, strerror(error));
    alarms->has_watcher = true;
    return SLF_OK;
}

static Alarm *take_idle(const Alarms *alarms, const volatile int *interrupt) {
    Alarm *alarm = alarms->first;
    while (alarm && alarm->is_taken) alarm = alarm->next;
    if (!alarm) return NULL;
    alarm->is_taken = true;
    alarm->interrupt = interrupt;
    return alarm;
}

/* The driver may wait here for another call's kernel, whose alarm must still be raised: so the lock is not held. */
static slf_status add_alarm(slf_device *device, const volatile int *interrupt, Alarm **out, slf_diag *diag) {
    Alarm *alarm = malloc(sizeof *alarm);
    if (!alarm) return out_of_host_memory(diag);
    *alarm = (Alarm){.interrupt = interrupt, .is_taken = true};
    slf_status status = device->backend->link->new_alarm(device, alarm, diag);
    if (status != SLF_OK) {
        free(alarm);
        return status;
    }
    *alarm->word = 0;
    pthread_mutex_lock(&device->alarms.lock);
    alarm->next = device->alarms.first;
    *out = device->alarms.first = alarm;
    slf_status awake = wake_watcher(device, diag);
    pthread_mutex_unlock(&device->alarms.lock);
    return awake;
}

slf_status alarm_take(slf_device *device, const volatile int *interrupt, Alarm **out, slf_diag *diag) {
    pthread_mutex_lock(&device->alarms.lock);
    slf_status status = wake_watcher(device, diag);
    *out = status == SLF_OK ? take_idle(&device->alarms, interrupt) : NULL;
    pthread_mutex_unlock(&device->alarms.lock);
    return status != SLF_OK || *out ? status : add_alarm(device, interrupt, out, diag);
}

void alarm_detach(slf_device *device, Alarm *alarm) {
    pthread_mutex_lock(&device->alarms.lock);
    alarm->interrupt = NULL;
    pthread_mutex_unlock(&device->alarms.lock);
}

void alarm_give_back(slf_device *device, Alarm *alarm) {
    pthread_mutex_lock(&device->alarms.lock);
    alarm->interrupt = NULL;
    alarm->is_taken = false;
    *alarm->word = 0;
    pthread_mutex_unlock(&device->alarms.lock);
}

void alarms_release(slf_device *device) {
    Alarms *alarms = &device->alarms;
    pthread_mutex_lock(&alarms->lock);
    alarms->is_closing = true;
    pthread_cond_signal(&alarms->changed);
    pthread_mutex_unlock(&alarms->lock);
    if (alarms->has_watcher) pthread_join(alarms->watcher, NULL);
    while (alarms->first) {
        Alarm *alarm = alarms->first;
        alarms->first = alarm->next;
        device->backend->link->free_alarm(device, alarm);
        free(alarm);
    }
    pthread_cond_destroy(&alarms->changed);
    pthread_mutex_destroy(&alarms->lock);
}
