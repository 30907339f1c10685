package cluster

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"
)

func connected(t *testing.T) (ours net.Conn, theirs *net.TCPConn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if ours, err = dial(t.Context(), "tcp", listener.Addr().String()); err == nil {
		theirs, err = listener.AcceptTCP()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close(); theirs.Close() })
	return ours, theirs
}

func TestASocketCarriesMoreThanItsBuffersHoldAndThenEnds(t *testing.T) {
	ours, theirs := connected(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		_, _ = io.CopyN(theirs, theirs, int64(len(sent)))
		theirs.Close()
	}()
	go func() { _, _ = ours.Write(sent) }()
	if echoed, err := io.ReadAll(ours); err != nil || !bytes.Equal(echoed, sent) {
		t.Errorf("read %d bytes of %d, %v", len(echoed), len(sent), err)
	}
}

func TestASocketReportsADeadlineAndAReset(t *testing.T) {
	ours, theirs := connected(t)
	_ = ours.SetDeadline(time.Now().Add(time.Millisecond))
	if _, err := ours.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("after its deadline: %v", err)
	}
	_ = errors.Join(ours.SetDeadline(time.Time{}), theirs.SetLinger(0), theirs.Close())
	if _, err := ours.Read(make([]byte, 1)); !hungUp(err) || errors.Is(err, io.EOF) {
		t.Errorf("after a reset: %v", err)
	}
}
