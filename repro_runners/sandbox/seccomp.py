"""The system calls that a jail may make. Any other fails as if the kernel lacked it, so that libraries fall back."""

import errno
import functools
import socket
import tempfile

from repro_runners.errors import SandboxUnavailable

_FILES = """
    access chdir chmod chown close close_range copy_file_range creat dup dup2 dup3 faccessat faccessat2 fadvise64
    fallocate fchdir fchmod fchmodat fchown fchownat fcntl fdatasync fgetxattr flistxattr flock fremovexattr fsetxattr
    fstat fstatfs fsync ftruncate futimesat getcwd getdents getdents64 getxattr inotify_add_watch inotify_init
    inotify_init1 inotify_rm_watch ioctl lchown lgetxattr link linkat listxattr llistxattr lremovexattr lseek lsetxattr
    lstat mkdir mkdirat mknod mknodat newfstatat open openat pipe pipe2 pread64 preadv preadv2 pwrite64 pwritev pwritev2
    read readahead readlink readlinkat readv removexattr rename renameat renameat2 rmdir sendfile setxattr stat statfs
    statx symlink symlinkat sync_file_range truncate umask unlink unlinkat utime utimensat utimes write writev
"""
# CUDA and OpenMP place memory on NUMA nodes, and CUDA pins it.
_MEMORY = """
    brk get_mempolicy madvise mbind membarrier memfd_create mincore mlock mlock2 mlockall mmap mprotect mremap msync
    munlock munlockall munmap pkey_alloc pkey_free pkey_mprotect semctl semget semop semtimedop set_mempolicy shmat
    shmctl shmdt shmget
"""
_PROCESSES = """
    arch_prctl capget execve execveat exit exit_group fork futex get_robust_list getcpu getegid geteuid getgid getgroups
    getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid gettid getuid
    pidfd_open prctl prlimit64 rseq sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr
    sched_getparam sched_getscheduler sched_rr_get_interval sched_setaffinity sched_setparam sched_setscheduler
    sched_yield set_robust_list set_tid_address setgid setpgid setpriority setregid setresgid setresuid setreuid
    setrlimit setsid setuid sysinfo uname vfork wait4 waitid
"""
_SIGNALS_AND_TIME = """
    alarm clock_getres clock_gettime clock_nanosleep epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2
    epoll_wait eventfd eventfd2 getitimer gettimeofday kill nanosleep pause pidfd_send_signal poll ppoll pselect6
    restart_syscall rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait
    rt_tgsigqueueinfo select setitimer sigaltstack signalfd signalfd4 tgkill time timer_create timer_delete
    timer_getoverrun timer_gettime timer_settime timerfd_create timerfd_gettime timerfd_settime times tkill
"""
_SOCKETS = """
    accept accept4 bind connect getpeername getsockname getsockopt listen recvfrom recvmmsg recvmsg sendmmsg sendmsg
    sendto setsockopt shutdown
"""
_ALLOWED = (_FILES + _MEMORY + _PROCESSES + _SIGNALS_AND_TIME + _SOCKETS).split()
# clone3 keeps its flags where no filter can read them, so it is left out; libc then uses clone.
_NEW_NAMESPACES = 0x7E020000
_PERSONALITIES = (0, 0x0040000, 0xFFFFFFFF)  # Linux, without address randomisation, and the query
_PROTOCOLS = (
    (socket.AF_UNIX, 0),
    (socket.AF_NETLINK, socket.NETLINK_ROUTE),  # getaddrinfo lists the interfaces by it
    *(
        (family, protocol)
        for family in (socket.AF_INET, socket.AF_INET6)
        for protocol in (0, socket.IPPROTO_TCP, socket.IPPROTO_UDP)
    ),
)


@functools.cache
def program() -> bytes:
    """The filter, compiled for this machine. A call by another architecture's convention kills its process."""
    try:
        import pyseccomp
    except (RuntimeError, OSError) as error:
        raise SandboxUnavailable("The sandbox needs libseccomp. Run: sudo apt-get install libseccomp2") from error
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(pyseccomp.Attr.ACT_BADARCH, pyseccomp.KILL_PROCESS)
    allow, argument = functools.partial(rules.add_rule, pyseccomp.ALLOW), pyseccomp.Arg
    for name in _ALLOWED:
        if (number := pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)) >= 0:
            allow(number)
    allow("clone", argument(0, pyseccomp.MASKED_EQ, _NEW_NAMESPACES, 0))
    allow("socketpair", argument(0, pyseccomp.EQ, socket.AF_UNIX))
    for personality in _PERSONALITIES:
        allow("personality", argument(0, pyseccomp.EQ, personality))
    for family, protocol in _PROTOCOLS:
        allow("socket", argument(0, pyseccomp.EQ, family), argument(2, pyseccomp.EQ, protocol))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
