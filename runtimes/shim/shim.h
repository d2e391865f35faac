// A library that is preloaded into a server to bend its wall clock, fail its disk and confine its listeners.
//
// The harness steers it through a file that both map; control.ts is the other side of `struct control`. The harness
// fills in a record first and then changes the one byte that publishes it, so neither side needs a lock.
//
// It is linked against no C library and makes system calls itself where it can, so that one build also loads in
// container images whose C library is older, or is musl.
#define _GNU_SOURCE
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default")))
// On a 64-bit system, `open64` is `open`, and so on. The linker gives the name, since musl's headers make it a macro.
#define ALSO_AS(name, original) HOOK __typeof__(original) also_##name __asm__(#name) __attribute__((alias(#original)))
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

enum { MAX_PREFIXES = 16, MAX_REDIRECTS = 64, MAX_RULES = 65536 };
enum role { ROLE_LOG = 1, ROLE_SNAPSHOT = 2, ROLE_EPOCH = 4 };
enum operation { OP_OPEN = 1, OP_WRITE = 2, OP_SYNC = 4, OP_RENAME = 8, OP_TRUNCATE = 16, OP_REMOVE = 32 };
enum effect { DELAY, BLOCK, FAIL, CRASH_BEFORE, CRASH_AFTER };
enum state { UNUSED, ACTIVE, LIFTED };

struct prefix {
  uint8_t role;
  char text[63];
};

// In network byte order.
struct redirect {
  uint16_t port, to_port;
  uint32_t to_host;
};

struct clock {
  double since_ms, offset_ms, drift_rate, strobe_amplitude_ms, strobe_period_ms;
};

struct rule {
  uint64_t matches; // Counted by the shim.
  double skip, times, delay_ms;
  uint8_t roles, operations, effect;
  uint8_t error; // Of FAIL; or of BLOCK, once it is lifted.
  char name_prefix[92];
};

struct control {
  // Written before each start.
  uint8_t confines, journals;
  uint8_t has_bound; // Set by the shim: proof that it is inside the process that serves.
  uint8_t has_seen_log_write; // Set by the shim: proof that the server's writes pass through it.
  int64_t writes;    // Counted by the shim, to number the records of its journals.
  double base_offset_ms;
  struct prefix prefixes[MAX_PREFIXES];
  struct redirect redirects[MAX_REDIRECTS];
  // Written at any time.
  uint8_t current_clock;
  struct clock clocks[256];
  uint8_t states[MAX_RULES];
  struct rule rules[MAX_RULES];
};

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "needs a 64-bit little-endian system");
_Static_assert(offsetof(struct control, current_clock) == 1560 && offsetof(struct control, rules) == 77344 &&
                   sizeof(struct rule) == 128,
               "control.ts relies on this layout");

// NULL until the shim has started. Until then, every hook passes its call on.
extern struct control *control;
// Both end in a slash.
extern char data_folder[], undo_folder[];

// rules.c
struct verdict {
  int error, crashes_after;
};
// Applies the rules to an operation on the file called `name`. It may sleep, or never return.
struct verdict judge(enum operation operation, const char *name);
int role_of(const char *name);
double monotonic_ms(void);
// Passes an operation's result on, unless the verdict is to crash.
long conclude(struct verdict verdict, long result);

// undo.c
void undo_remember(int fd, int64_t offset, size_t length);
int64_t undo_mark(void);
void undo_forget_until(int fd, int64_t mark);
void undo_forget(int fd);
void undo_exempt(int fd);
void undo_forget_all(void);

// names.c
void names_remember(const char *from, const char *to);
void names_forget(void);
