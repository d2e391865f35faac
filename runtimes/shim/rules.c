// Applies the harness's disk rules to one operation.
#include "shim.h"
#include <string.h>
#include <time.h>

enum { POLL_MS = 2, EXIT_AS_IF_KILLED = 137 };

static int begins_with(const char *name, const char *prefix) { return strncmp(name, prefix, strlen(prefix)) == 0; }

int role_of(const char *name) {
  for (int index = 0; index < MAX_PREFIXES && control->prefixes[index].role; index++) {
    if (begins_with(name, control->prefixes[index].text)) return control->prefixes[index].role;
  }
  return 0;
}

double monotonic_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void wait_while_active(int index, double at_most_ms) {
  double deadline = monotonic_ms() + at_most_ms, left;
  while (LOAD(control->states[index]) == ACTIVE && (left = deadline - monotonic_ms()) > 0) {
    nanosleep(&(struct timespec){0, (left < POLL_MS ? left : POLL_MS) * 1e6}, NULL);
  }
}

// As abrupt as SIGKILL, which the first process of a container could not send to itself.
static void crash(void) { _exit(EXIT_AS_IF_KILLED); }

struct verdict judge(enum operation operation, const char *name) {
  struct verdict verdict = {0};
  int role = name ? role_of(name) : 0;
  for (int index = 0; role && !verdict.error && index < MAX_RULES; index++) {
    int state = LOAD(control->states[index]);
    if (state == UNUSED) break;
    if (state != ACTIVE) continue;
    struct rule *rule = &control->rules[index];
    if (!(rule->roles & role) || !(rule->operations & operation) || !begins_with(name, rule->name_prefix)) continue;
    double earlier = __atomic_fetch_add(&rule->matches, 1, __ATOMIC_SEQ_CST);
    if (earlier < rule->skip || earlier >= rule->skip + rule->times) continue;

    if (rule->effect == CRASH_BEFORE) crash();
    if (rule->effect == CRASH_AFTER) verdict.crashes_after = 1;
    if (rule->effect == DELAY) wait_while_active(index, rule->delay_ms);
    if (rule->effect == BLOCK) wait_while_active(index, __builtin_inf());
    if (rule->effect == BLOCK || rule->effect == FAIL) verdict.error = LOAD(rule->error);
  }
  return verdict;
}

long conclude(struct verdict verdict, long result) {
  if (verdict.crashes_after) crash();
  if (!verdict.error) return result;
  errno = verdict.error;
  return -1;
}
