// Keeps what is needed to undo the creations and renames that no sync has followed; power-loss.ts does that.
//
// ext4 and XFS commit changes of names in order, and a sync of any file can take all earlier ones along. So there is one
// journal, and any sync empties it. A record is four strings: the time, the old path, the new path, and a link to the
// file that was replaced. It is written before its change is made, so that no sync can pass between them unseen.
#include "shim.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void names_forget(void) {
  if (!control || !control->journals) return;
  char journal[PATH_MAX + 48];
  snprintf(journal, sizeof journal, "%snames", undo_folder);
  syscall(SYS_unlinkat, AT_FDCWD, journal, 0);
}

// Both paths are absolute, and in the data folder. A creation has no `from`.
void names_remember(const char *from, const char *to) {
  if (!control->journals) return;
  char replaced[32] = "", path[PATH_MAX + 48], record[2 * PATH_MAX + 64];
  if (from && syscall(SYS_faccessat, AT_FDCWD, to, F_OK) == 0) {
    long long serial = __atomic_add_fetch(&control->writes, 1, __ATOMIC_SEQ_CST);
    snprintf(replaced, sizeof replaced, "replaced-%lld", serial);
    snprintf(path, sizeof path, "%s%s", undo_folder, replaced);
    if (syscall(SYS_linkat, AT_FDCWD, to, AT_FDCWD, path, 0) != 0) return names_forget();
  }
  size_t folder = strlen(data_folder);
  int length = snprintf(record, sizeof record, "%lld%c%s%c%s%c%s%c", (long long)monotonic_ms(), 0,
                        from ? from + folder : "", 0, to + folder, 0, replaced, 0);
  snprintf(path, sizeof path, "%snames", undo_folder);
  int journal = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (syscall(SYS_write, journal, record, length) != length) names_forget();
  close(journal);
}
