// Keeps, for each file of the data, what is needed to take it back to its last sync; power-loss.ts does that.
//
// A journal is named by its file's inode. It holds a mark and then records; those up to the mark are synced.
// Whenever we are in doubt we forget, since a disk may always keep more than it promised and never less.
#include "shim.h"
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

// Followed by the bytes that the write replaces: as many as lie before the file's old end.
struct record {
  int64_t serial, at_ms, offset, length, old_size;
};

// As WRITE_BACK_MS in harness/runtime.ts.
enum { WRITE_BACK_MS = 30000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Gives -1, and takes no lock, if there is no journal.
static int open_journal(int fd, int flags, struct stat *file) {
  char path[PATH_MAX + 48];
  if (!control->journals || syscall(SYS_fstat, fd, file) != 0) return -1;
  snprintf(path, sizeof path, "%s%llu", undo_folder, (unsigned long long)file->st_ino);
  int journal = syscall(SYS_openat, AT_FDCWD, path, flags | O_RDWR | O_CLOEXEC, 0666);
  if (journal >= 0) pthread_mutex_lock(&lock);
  return journal;
}

static void close_journal(int journal) {
  pthread_mutex_unlock(&lock);
  close(journal);
}

static int append(int journal, const void *bytes, long length) {
  return syscall(SYS_write, journal, bytes, length) == length;
}

static int append_old_bytes(int journal, int fd, int64_t from, int64_t to) {
  if (from >= to) return 1;
  // The server's own descriptor may be for writing only.
  char path[32], buffer[8192];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int reader = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  while (from < to) {
    long got = pread(reader, buffer, to - from < (long)sizeof buffer ? to - from : (long)sizeof buffer, from);
    if (got <= 0 || !append(journal, buffer, got)) break;
    from += got;
  }
  close(reader);
  return from == to;
}

// An offset below zero is the descriptor's own position.
void undo_remember(int fd, int64_t offset, size_t length) {
  struct stat file;
  int journal = open_journal(fd, O_CREAT, &file);
  if (journal < 0) return undo_forget(fd);
  if (fcntl(fd, F_GETFL) & O_APPEND) offset = file.st_size;
  else if (offset < 0) offset = lseek(fd, 0, SEEK_CUR);
  int64_t serial = __atomic_add_fetch(&control->writes, 1, __ATOMIC_SEQ_CST);
  struct record record = {serial, monotonic_ms(), offset, length, file.st_size}, oldest;
  int64_t end = offset + record.length < file.st_size ? offset + record.length : file.st_size;
  int64_t synced = 0;
  // The kernel has written the file back by now. This also bounds the journal of a file that is never synced.
  if (pread(journal, &oldest, sizeof oldest, sizeof synced) == sizeof oldest &&
      record.at_ms - oldest.at_ms > WRITE_BACK_MS) {
    syscall(SYS_ftruncate, journal, 0);
  }
  int kept = (lseek(journal, 0, SEEK_END) > 0 || append(journal, &synced, sizeof synced)) &&
             append(journal, &record, sizeof record) && append_old_bytes(journal, fd, offset, end);
  if (!kept) syscall(SYS_ftruncate, journal, 0);
  close_journal(journal);
}

// Taken before a sync, which does not cover what is written while it runs.
int64_t undo_mark(void) { return LOAD(control->writes); }

void undo_forget_until(int fd, int64_t mark) {
  struct stat file;
  int journal = open_journal(fd, 0, &file);
  if (journal < 0) return;
  int64_t synced = 0;
  pread(journal, &synced, sizeof synced, 0);
  if (mark >= undo_mark()) syscall(SYS_ftruncate, journal, 0);
  else if (mark > synced) syscall(SYS_pwrite64, journal, &mark, sizeof mark, 0);
  close_journal(journal);
}

void undo_forget(int fd) { undo_forget_until(fd, INT64_MAX); }

// What is written to the file from now until its next sync counts as synced.
void undo_exempt(int fd) {
  struct stat file;
  int journal = open_journal(fd, O_CREAT | O_TRUNC, &file);
  if (journal < 0) return;
  append(journal, &(int64_t){INT64_MAX}, sizeof(int64_t));
  close_journal(journal);
}

void undo_forget_all(void) {
  DIR *folder = control->journals ? opendir(undo_folder) : NULL;
  if (!folder) return;
  for (struct dirent *entry; (entry = readdir(folder));) syscall(SYS_unlinkat, dirfd(folder), entry->d_name, 0);
  closedir(folder);
}
