/* OpenMP's threads. GCC's runtime ends the process if it cannot start one, and hangs in the child of a fork. */
#ifndef SLF_RUNTIME_THREADS_H
#define SLF_RUNTIME_THREADS_H

/* The size for the calling thread's next parallel region: `wanted`, or less if the system has no room for so many. */
int threads_obtain(int wanted);
/* Ends the calling thread's helpers. Its next parallel region starts new ones. */
void threads_dismiss(void);

#endif
