// Bends the wall clock. Monotonic clocks stay true.
#include "shim.h"
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/time.h>
#include <time.h>

#define BILLION 1000000000LL

// musl has none.
__attribute__((weak)) void *dlvsym(void *, const char *, const char *);

static void *find_next(const char *name) {
  // For condition variables, plain dlsym may give glibc's obsolete version.
  void *found = dlvsym ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL;
  return found ? found : dlsym(RTLD_NEXT, name);
}

#define NEXT(name)                                                                                                     \
  ({                                                                                                                   \
    static __typeof__(name) *next;                                                                                     \
    next ? next : (next = find_next(#name));                                                                           \
  })

static int true_time(clockid_t id, struct timespec *time) { return NEXT(clock_gettime)(id, time); }

static int is_wall(clockid_t id) { return id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE; }

static int64_t bend_ns(struct timespec truth) {
  if (!control) return 0;
  struct clock clock = control->clocks[LOAD(control->current_clock)];
  double elapsed_ms = truth.tv_sec * 1e3 + truth.tv_nsec / 1e6 - clock.since_ms;
  double bend_ms = clock.offset_ms + clock.drift_rate * elapsed_ms;
  if (clock.strobe_period_ms > 0 && (int64_t)(elapsed_ms / clock.strobe_period_ms) % 2 == 0) {
    bend_ms += clock.strobe_amplitude_ms;
  }
  return (int64_t)(control->base_offset_ms * 1e6) + (int64_t)(bend_ms * 1e6);
}

static struct timespec shifted(struct timespec time, int64_t ns) {
  int64_t nanoseconds = time.tv_nsec + ns % BILLION + BILLION;
  int64_t seconds;
  if (__builtin_add_overflow(time.tv_sec, ns / BILLION + nanoseconds / BILLION - 1, &seconds)) return time;
  return (struct timespec){seconds, nanoseconds % BILLION};
}

static struct timespec bent_now(void) {
  struct timespec now;
  true_time(CLOCK_REALTIME, &now);
  return shifted(now, bend_ns(now));
}

HOOK int clock_gettime(clockid_t id, struct timespec *time) {
  if (!is_wall(id)) return true_time(id, time);
  *time = bent_now();
  return 0;
}

HOOK int gettimeofday(struct timeval *restrict time, void *restrict zone) {
  if (zone) syscall(SYS_gettimeofday, NULL, zone);
  struct timespec now = bent_now();
  if (time) *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

HOOK time_t time(time_t *result) {
  time_t now = bent_now().tv_sec;
  if (result) *result = now;
  return now;
}

// A deadline on the bent clock, as the kernel's clock has it. Otherwise a wait would end at once, or in years.
static struct timespec unbent(clockid_t id, const struct timespec *deadline) {
  if (!is_wall(id)) return *deadline;
  struct timespec now;
  true_time(CLOCK_REALTIME, &now);
  return shifted(*deadline, -bend_ns(now));
}

HOOK int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
  // A condition variable does not tell its clock. But the two are decades apart, and a deadline is near its own.
  struct timespec monotonic;
  true_time(CLOCK_MONOTONIC, &monotonic);
  int on_wall = deadline->tv_sec > (monotonic.tv_sec + bent_now().tv_sec) / 2;
  struct timespec until = unbent(on_wall ? CLOCK_REALTIME : CLOCK_MONOTONIC, deadline);
  return NEXT(pthread_cond_timedwait)(condition, mutex, &until);
}

HOOK int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  struct timespec until = unbent(CLOCK_REALTIME, deadline);
  return NEXT(pthread_mutex_timedlock)(mutex, &until);
}

HOOK int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  struct timespec until = unbent(CLOCK_REALTIME, deadline);
  return NEXT(sem_timedwait)(semaphore, &until);
}

HOOK int clock_nanosleep(clockid_t id, int flags, const struct timespec *time, struct timespec *left) {
  struct timespec until = flags & TIMER_ABSTIME ? unbent(id, time) : *time;
  return NEXT(clock_nanosleep)(id, flags, &until, left);
}
