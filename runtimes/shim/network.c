// Keeps listeners on loopback, and sends stand-in ports to their real addresses.
#include "shim.h"
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
};

// Copies an IP address, so that it can be changed. Gives 0 for any other kind.
static int copy_ip(union address *copy, const struct sockaddr *address, socklen_t length) {
  if (!control || !address || length < sizeof copy->v4) return 0;
  if (address->sa_family != AF_INET && address->sa_family != AF_INET6) return 0;
  memcpy(copy, address, length < sizeof *copy ? length : sizeof *copy);
  return 1;
}

static void set_host(union address *address, uint32_t host) {
  if (address->any.sa_family == AF_INET) {
    address->v4.sin_addr.s_addr = host;
    return;
  }
  uint32_t mapped[4] = {0, 0, htonl(0xffff), host};
  memcpy(&address->v6.sin6_addr, mapped, sizeof mapped);
}

static int is_loopback(const union address *address) {
  if (address->any.sa_family == AF_INET) return ntohl(address->v4.sin_addr.s_addr) >> 24 == 127;
  const struct in6_addr *host = &address->v6.sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(host) || (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == 127);
}

static void confine(int fd, union address *address) {
  int only_v6 = 0;
  socklen_t size = sizeof only_v6;
  if (address->any.sa_family == AF_INET6) getsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &only_v6, &size);
  if (only_v6) address->v6.sin6_addr = (struct in6_addr)IN6ADDR_LOOPBACK_INIT;
  else set_host(address, htonl(INADDR_LOOPBACK));
}

// Both families keep the port in the same place.
static void redirect(union address *address) {
  for (int index = 0; index < MAX_REDIRECTS && control->redirects[index].port; index++) {
    struct redirect redirect = control->redirects[index];
    if (redirect.port != address->v4.sin_port) continue;
    address->v4.sin_port = redirect.to_port;
    set_host(address, redirect.to_host);
    return;
  }
}

// The C library declares these two with a union of pointers, so they get their names from the linker.
HOOK int hook_bind(int fd, const struct sockaddr *address, socklen_t length) __asm__("bind");
HOOK int hook_connect(int fd, const struct sockaddr *address, socklen_t length) __asm__("connect");

int hook_bind(int fd, const struct sockaddr *address, socklen_t length) {
  union address copy = {0};
  if (!copy_ip(&copy, address, length)) return syscall(SYS_bind, fd, address, length);
  control->has_bound = 1;
  redirect(&copy);
  if (control->confines && !is_loopback(&copy)) confine(fd, &copy);
  return syscall(SYS_bind, fd, &copy, length);
}

int hook_connect(int fd, const struct sockaddr *address, socklen_t length) {
  union address copy = {0};
  if (!copy_ip(&copy, address, length)) return syscall(SYS_connect, fd, address, length);
  redirect(&copy);
  return syscall(SYS_connect, fd, &copy, length);
}
