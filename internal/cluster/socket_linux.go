package cluster

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket reads and writes without telling Go's scheduler that it may block, which it never does.
// The scheduler takes a long copy for a blocked thread, hands its core to another, and then polls
// every 20 µs for a while.
type socket struct {
	net.Conn
	raw syscall.RawConn
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	raw, err := conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return socket{conn, raw}, nil
}

func (s socket) Read(p []byte) (int, error) {
	n, err := s.transfer(s.raw.Read, "read", unix.SYS_READ, p)
	if n == 0 && len(p) > 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s socket) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = s.transfer(s.raw.Write, "write", unix.SYS_WRITE, p[written:])
	}
	return written, err
}

// transfer makes one system call, once the socket is ready for it.
func (s socket) transfer(whenReady func(func(uintptr) bool) error, name string, call uintptr, p []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := whenReady(func(fd uintptr) bool {
		for errno = unix.EINTR; errno == unix.EINTR; {
			n, _, errno = unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		}
		return errno != unix.EAGAIN
	})
	if err == nil && errno != 0 {
		err = &net.OpError{Op: name, Net: "tcp", Source: s.LocalAddr(), Addr: s.RemoteAddr(), Err: os.NewSyscallError(name, errno)}
	}
	if err != nil {
		return 0, err
	}
	return int(n), nil
}
