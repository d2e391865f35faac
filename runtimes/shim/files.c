// Passes each operation on a file of the node's data through the rules and the undo journal.
#include "shim.h"
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>

// Makes the system call, unless a rule fails it.
#define CALL(verdict, ...) ((verdict).error ? -1 : syscall(__VA_ARGS__))

enum { TRACKED_DESCRIPTORS = 65536 };

// Only a hint, which spares sockets a look-up. Servers close descriptors in ways that we cannot see.
static uint8_t may_be_data[TRACKED_DESCRIPTORS];

static int path_of(int fd, char path[PATH_MAX]) {
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  long length = readlink(link, path, PATH_MAX - 2);
  if (length > 0) path[length] = 0;
  return length > 0;
}

static int is_in_data(const char *path) { return strncmp(path, data_folder, strlen(data_folder)) == 0; }

// The present name of an open file of the data, or NULL for anything else.
static const char *name_of(int fd, char path[PATH_MAX]) {
  return control && path_of(fd, path) && is_in_data(path) ? strrchr(path, '/') + 1 : NULL;
}

// The same for a file that need not exist yet. `whole` gets its absolute path.
static const char *name_at(int base, const char *path, char whole[PATH_MAX]) {
  if (!control || !path || strlen(path) >= PATH_MAX - 1) return NULL;
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  snprintf(whole, PATH_MAX, "%.*s.", (int)(name - path), path);
  int fd = syscall(SYS_openat, base, whole, O_PATH | O_CLOEXEC);
  int found = path_of(fd, whole) && strlen(whole) + strlen(name) < PATH_MAX - 1;
  close(fd);
  return found && is_in_data(strcat(strcat(whole, "/"), name)) ? name : NULL;
}

static int open_file(int base, const char *path, int flags, mode_t mode) {
  char whole[PATH_MAX];
  const char *name = (flags & O_ACCMODE) == O_RDONLY ? NULL : name_at(base, path, whole);
  struct verdict verdict = judge(OP_OPEN, name);
  struct stat file = {0};
  if (name && syscall(SYS_newfstatat, base, path, &file, 0) != 0 && (flags & O_CREAT) && !verdict.error) {
    names_remember(NULL, whole);
  }
  int fd = CALL(verdict, SYS_openat, base, path, flags, mode);
  if (name && fd >= 0) {
    if (fd < TRACKED_DESCRIPTORS) may_be_data[fd] = 1;
    // ext4 and XFS write a file back as it is closed, if it was emptied to be written anew.
    if (file.st_size > 0 && (flags & O_TRUNC)) undo_exempt(fd);
    // An empty file may be new, and have the inode of a removed one.
    else if (file.st_size == 0) undo_forget(fd);
  }
  return conclude(verdict, fd);
}

#define MODE_AFTER(flags)                                                                                              \
  ({                                                                                                                   \
    va_list rest;                                                                                                      \
    va_start(rest, flags);                                                                                             \
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;                    \
    va_end(rest);                                                                                                      \
    mode;                                                                                                              \
  })

HOOK int open(const char *path, int flags, ...) { return open_file(AT_FDCWD, path, flags, MODE_AFTER(flags)); }
HOOK int openat(int base, const char *path, int flags, ...) { return open_file(base, path, flags, MODE_AFTER(flags)); }
HOOK int __open_2(const char *path, int flags) { return open_file(AT_FDCWD, path, flags, 0); }

static int sync_file(long call, int fd) {
  char path[PATH_MAX];
  const char *name = name_of(fd, path);
  struct verdict verdict = judge(OP_SYNC, name);
  int64_t mark = name ? undo_mark() : 0;
  names_forget();
  long result = CALL(verdict, call, fd);
  if (name && result == 0) undo_forget_until(fd, mark);
  return conclude(verdict, result);
}

HOOK int fsync(int fd) { return sync_file(SYS_fsync, fd); }
HOOK int fdatasync(int fd) { return sync_file(SYS_fdatasync, fd); }

static int sync_everything(long call, int fd) {
  if (control) undo_forget_all();
  return syscall(call, fd);
}

HOOK int syncfs(int fd) { return sync_everything(SYS_syncfs, fd); }
HOOK void sync(void) { sync_everything(SYS_sync, -1); }

// Apart from `write_file`, so that writes to sockets need no large stack frame.
__attribute__((noinline)) static struct verdict before_write(int fd, int64_t offset, size_t length) {
  char path[PATH_MAX];
  const char *name = name_of(fd, path);
  if (!name && fd < TRACKED_DESCRIPTORS) may_be_data[fd] = 0;
  if (name && role_of(name) == ROLE_LOG) control->has_seen_log_write = 1;
  struct verdict verdict = judge(OP_WRITE, name);
  if (!name || verdict.error || !control->journals) return verdict;
  if (fcntl(fd, F_GETFL) & O_DSYNC) {
    undo_forget(fd);
    names_forget();
  } else undo_remember(fd, offset, length);
  return verdict;
}

// `count` is of bytes, or of vectors. An offset below zero is the descriptor's own position.
static ssize_t write_file(long call, int fd, const void *data, size_t count, int64_t offset) {
  struct verdict verdict = {0};
  if (fd >= TRACKED_DESCRIPTORS || (fd >= 0 && may_be_data[fd])) {
    int has_vectors = call == SYS_writev || call == SYS_pwritev;
    size_t length = has_vectors ? 0 : count;
    for (size_t index = 0; has_vectors && index < count; index++) length += ((struct iovec *)data)[index].iov_len;
    verdict = before_write(fd, offset, length);
  }
  return conclude(verdict, CALL(verdict, call, fd, data, count, offset, 0L));
}

HOOK ssize_t write(int fd, const void *bytes, size_t count) { return write_file(SYS_write, fd, bytes, count, -1); }
HOOK ssize_t writev(int fd, const struct iovec *parts, int count) {
  return write_file(SYS_writev, fd, parts, count, -1);
}
HOOK ssize_t pwrite(int fd, const void *bytes, size_t count, off_t offset) {
  return write_file(SYS_pwrite64, fd, bytes, count, offset);
}
HOOK ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset) {
  return write_file(SYS_pwritev, fd, parts, count, offset);
}

HOOK int ftruncate(int fd, off_t size) {
  char path[PATH_MAX];
  const char *name = name_of(fd, path);
  struct verdict verdict = judge(OP_TRUNCATE, name);
  // Journalling file systems make this durable with the next sync of any file, so it is never undone.
  struct stat file;
  if (name && !verdict.error && syscall(SYS_fstat, fd, &file) == 0 && size < file.st_size) {
    undo_forget(fd);
    names_forget();
  }
  return conclude(verdict, CALL(verdict, SYS_ftruncate, fd, size));
}

HOOK int truncate(const char *path, off_t size) {
  char whole[PATH_MAX];
  if (!name_at(AT_FDCWD, path, whole)) return syscall(SYS_truncate, path, size);
  int fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  int result = ftruncate(fd, size);
  close(fd);
  return result;
}

HOOK int renameat(int old_base, const char *old_path, int new_base, const char *new_path) {
  char from[PATH_MAX], to[PATH_MAX];
  const char *name = name_at(old_base, old_path, from);
  struct verdict verdict = judge(OP_RENAME, name);
  if (name && !verdict.error && syscall(SYS_faccessat, AT_FDCWD, from, F_OK) == 0) {
    if (name_at(new_base, new_path, to)) names_remember(from, to);
    else names_forget();
  }
  return conclude(verdict, CALL(verdict, SYS_renameat2, old_base, old_path, new_base, new_path, 0));
}

HOOK int rename(const char *old_path, const char *new_path) { return renameat(AT_FDCWD, old_path, AT_FDCWD, new_path); }

HOOK int unlinkat(int base, const char *path, int flags) {
  char whole[PATH_MAX];
  const char *name = name_at(base, path, whole);
  struct verdict verdict = judge(OP_REMOVE, name);
  // A removal is never undone, so no change before it may be.
  if (name) names_forget();
  return conclude(verdict, CALL(verdict, SYS_unlinkat, base, path, flags));
}

HOOK int unlink(const char *path) { return unlinkat(AT_FDCWD, path, 0); }

HOOK int remove(const char *path) {
  int result = unlink(path);
  return result != 0 && errno == EISDIR ? rmdir(path) : result;
}

// Built against musl too, since it may be loaded into a server that has glibc.
ALSO_AS(open64, open);
ALSO_AS(openat64, openat);
ALSO_AS(__open64_2, __open_2);
ALSO_AS(pwrite64, pwrite);
ALSO_AS(pwritev64, pwritev);
ALSO_AS(ftruncate64, ftruncate);
ALSO_AS(truncate64, truncate);
