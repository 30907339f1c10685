package embeddings

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// A server is a Redis on loopback that comes back empty after it is killed.
type server struct {
	addr        string
	kill, start func()
}

func (s server) url() string { return "redis://" + s.addr }

// onEachServer runs test on miniredis and, where it is installed, on redis-server.
func onEachServer(t *testing.T, test func(*testing.T, server)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) server{
		"miniredis": startMini, "redis-server": func(t *testing.T) server { return startReal(t, "--port") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func startMini(t *testing.T) server {
	mini := miniredis.RunT(t)
	return server{addr: mini.Addr(), kill: mini.Close, start: func() {
		mini.FlushAll()
		must(t, mini.Restart())
	}}
}

// startReal starts redis-server with args, which end in the option that takes its port.
func startReal(t *testing.T, args ...string) server {
	binary, err := exec.LookPath("redis-server")
	if err != nil {
		t.Skip("redis-server is not on PATH")
	}
	free := listen(t)
	s := server{addr: free.Addr().String()}
	free.Close()
	args = append(args, strconv.Itoa(free.Addr().(*net.TCPAddr).Port), "--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir())
	var cmd *exec.Cmd
	s.kill = func() {
		_ = cmd.Process.Kill() // it may be dead already
		_ = cmd.Wait()
	}
	s.start = func() {
		cmd = exec.Command(binary, args...)
		must(t, cmd.Start())
		eventually(t, "redis-server listens", func() bool {
			conn, err := net.Dial("tcp", s.addr)
			return err == nil && conn.Close() == nil
		})
	}
	s.start()
	t.Cleanup(s.kill)
	return s
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

// A valve is a proxy that holds the server's replies while it is shut.
type valve struct {
	server
	shut atomic.Bool
}

func newValve(t *testing.T, to server) *valve {
	l := listen(t)
	v := &valve{server: server{addr: l.Addr().String()}}
	t.Cleanup(func() { v.shut.Store(false) })
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			go v.join(near, to.addr)
		}
	}()
	return v
}

func (v *valve) join(near net.Conn, addr string) {
	defer near.Close()
	far, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	var replies sync.WaitGroup
	replies.Go(func() { _, _ = io.Copy(held{near, v}, far) })
	_, _ = io.Copy(far, near)
	far.Close()
	replies.Wait()
}

type held struct {
	to    io.Writer
	valve *valve
}

func (h held) Write(b []byte) (int, error) {
	for h.valve.shut.Load() {
		time.Sleep(5 * time.Millisecond)
	}
	return h.to.Write(b)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}

// bounded turns a wait that would never end into a failure.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func dial(t *testing.T, o DialOptions) *redis.Client {
	client, err := Dial(o)
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func (s server) client(t *testing.T) *redis.Client { return dial(t, DialOptions{URL: s.url()}) }

func (s server) publish(t *testing.T, table Table) {
	must(t, Publish(bounded(t), s.client(t), table, func(int) {}))
}

const hotRows = 10

func (s server) store(t *testing.T, table Table) *Store {
	store, err := NewStore(bounded(t), table, StoreOptions{Redis: s.client(t), HotRows: hotRows})
	must(t, err)
	t.Cleanup(store.Close)
	return store
}

func randomTable(rows, dim int, seed byte) Table {
	data := make([]int8, rows*dim)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(bytesOf(data)) // it never fails
	table, _ := NewTable(dim, data)
	return table
}

func withoutRows(table Table) Table {
	table.Data = nil
	return table
}

// startFetch fetches rows in the background. Its result waits for them and checks them against want.
func startFetch(t *testing.T, s *Store, want Table, rows ...int32) (wait func()) {
	done, ctx, got := make(chan error, 1), bounded(t), make([]int8, len(rows)*want.Dim)
	go func() { done <- s.Fetch(ctx, rows, got) }()
	return func() {
		t.Helper()
		must(t, <-done)
		for i, row := range rows {
			if !slices.Equal(got[i*want.Dim:][:want.Dim], want.Row(row)) {
				t.Fatalf("row %d is wrong", row)
			}
		}
	}
}

func fetch(t *testing.T, s *Store, want Table, rows ...int32) {
	t.Helper()
	startFetch(t, s, want, rows...)()
}
