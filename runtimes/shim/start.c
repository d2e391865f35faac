#include "shim.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct control *control;
char data_folder[PATH_MAX + 16], undo_folder[PATH_MAX + 16];

static void say_and_exit(const char *text, int code) {
  syscall(SYS_write, STDERR_FILENO, text, strlen(text));
  _exit(code);
}

__attribute__((constructor)) static void start(void) {
  if (getenv("ZOOQUAKE_SHIM_PROBE")) say_and_exit("zooquake: the shim loads\n", 0);

  const char *given = getenv("ZOOQUAKE_NODE");
  char folder[PATH_MAX], path[PATH_MAX + 16];
  void *mapped = MAP_FAILED;
  if (given && realpath(given, folder)) {
    snprintf(data_folder, sizeof data_folder, "%s/data/", folder);
    snprintf(undo_folder, sizeof undo_folder, "%s/.shim/undo/", folder);
    snprintf(path, sizeof path, "%s/.shim/control", folder);
    int fd = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    mapped = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
  }
  // To go on would be to run unconfined, and without the faults that the history claims.
  if (mapped == MAP_FAILED) say_and_exit("zooquake: the shim cannot map its control file\n", 1);
  control = mapped;
}
