/* Preloaded into the gateway: its disk and its wall clock, with levers that levers.py pulls from outside. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* levers.py says what each means. */
struct levers {
    _Atomic int64_t clock_offset, is_full, room, good_syncs, bad_syncs, sync_microseconds, crash_in;
    _Atomic int64_t tears_the_log, log_synced, failures, servers_die;
};

static int is_server; /* and not one of its children */

/* Looked up late, because the process that loads this forks before it learns which file is meant. */
static struct levers *levers(void) {
    static struct levers at_rest, *shared;
    const char *file;
    if (!shared && (file = getenv("LEVERS"))) {
        int fd = open(file, O_RDWR | O_CLOEXEC);
        void *mapped = mmap(NULL, sizeof at_rest, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (mapped == MAP_FAILED) abort();
        close(fd);
        shared = mapped;
    }
    return shared ? shared : &at_rest;
}

static int fail(int error) {
    levers()->failures++;
    errno = error;
    return -1;
}

static int time_to_crash(int in_a_record) {
    if (!is_server || (levers()->tears_the_log && !in_a_record)) return 0;
    return levers()->crash_in > 0 && --levers()->crash_in == 0;
}

/* The number of the segment's first record, or 0 for any other file. */
static int64_t log_segment(int fd) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0 || fnmatch("*/log/gateway-*.jsonl", path, 0)) return 0;
    return atoll(strrchr(path, '-') + 1);
}

/* `call` is SYS_write, which is taken to append, or SYS_pwrite64. */
static ssize_t store(long call, int fd, const void *data, size_t size, off_t offset) {
    struct stat file;
    if (fd <= STDERR_FILENO || fstat(fd, &file) || !S_ISREG(file.st_mode))
        return syscall(call, fd, data, size, offset);
    if (time_to_crash(log_segment(fd) > 0)) {
        syscall(call, fd, data, call == SYS_write ? size / 2 : size, offset);
        kill(getpid(), SIGKILL);
    }
    if (levers()->is_full && (call == SYS_write || offset + (off_t)size > file.st_size)) {
        int64_t room = levers()->room;
        if (room <= 0) return fail(ENOSPC);
        if ((int64_t)size > room) size = room;
        levers()->room -= size;
    }
    return syscall(call, fd, data, size, offset);
}

static int make_durable(long call, int fd) {
    struct stat before;
    /* A replica's indexer syncs segments too, which it only reads. It would set `log_synced` back. */
    int64_t segment = fcntl(fd, F_GETFL) & O_APPEND ? log_segment(fd) : 0;
    is_server |= segment > 0;
    if (time_to_crash(0)) kill(getpid(), SIGKILL);
    if (levers()->bad_syncs > 0 && levers()->good_syncs-- <= 0) {
        levers()->bad_syncs--;
        return fail(EIO);
    }
    if (fstat(fd, &before)) return -1;
    usleep(levers()->sync_microseconds);
    int result = syscall(call, fd);
    if (segment && result == 0) levers()->log_synced = (segment << 32) + before.st_size;
    if (time_to_crash(0)) kill(getpid(), SIGKILL);
    return result;
}

ssize_t write(int fd, const void *data, size_t size) { return store(SYS_write, fd, data, size, 0); }
ssize_t pwrite(int fd, const void *data, size_t size, off_t at) { return store(SYS_pwrite64, fd, data, size, at); }
ssize_t pwrite64(int fd, const void *data, size_t size, off64_t at) { return pwrite(fd, data, size, at); }
int fsync(int fd) { return make_durable(SYS_fsync, fd); }
int fdatasync(int fd) { return make_durable(SYS_fdatasync, fd); }

int clock_gettime(clockid_t clock, struct timespec *now) {
    static int (*real)(clockid_t, struct timespec *);
    if (!real) real = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(clock, now);
    if (result == 0 && clock == CLOCK_REALTIME) now->tv_sec += levers()->clock_offset;
    return result;
}
