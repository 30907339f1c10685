package embeddings

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestWithoutRedisTheWholeTableIsHot(t *testing.T) {
	table := randomTable(50, 8, 1)
	s, err := NewStore(t.Context(), table, StoreOptions{HotRows: 3})
	must(t, err)
	if fetch(t, s, table, 49, 0, 49); !slices.Equal(s.Hot(), table.Data) {
		t.Error("some rows are not hot")
	}
	wantError(t, s.Fetch(t.Context(), []int32{50}, make([]int8, 8)), "row 50 is outside")
	wantError(t, s.Fetch(t.Context(), []int32{1}, make([]int8, 7)), "do not fit")
	_, err = NewStore(t.Context(), withoutRows(table), StoreOptions{})
	wantError(t, err, "without its embedding rows", "--redis")
	wantError(t, Publish(t.Context(), nil, withoutRows(table), nil), "publish the whole model")
}

func TestAPublishedTableIsReadInOneRoundTrip(t *testing.T) {
	onEachServer(t, func(t *testing.T, redis server) {
		table := randomTable(3000, 400, 1) // several chunks
		redis.publish(t, table)
		s := redis.store(t, withoutRows(table))
		if !slices.Equal(s.Hot(), table.Data[:hotRows*400]) || s.Ready() != nil {
			t.Fatal("the hot rows are wrong, or", s.Ready())
		}
		before := s.Stats()
		fetch(t, s, table, append(rowRange(0, 3000), 7, 7)...)
		// The readiness probe's round trips are of one row.
		if now := s.Stats(); now.FromRedis-before.FromRedis != 3001+now.RoundTrips-before.RoundTrips || now.Missed > 0 {
			t.Errorf("from %+v to %+v", before, now)
		}
	})
}

func TestAReplicaWithNoTableWaitsForOneThatHasIt(t *testing.T) {
	onEachServer(t, func(t *testing.T, redis server) {
		table := randomTable(3000, 400, 1)
		core, logs := observer.New(zap.WarnLevel)
		options, ctx := StoreOptions{Redis: redis.client(t), HotRows: 2500, Log: zap.New(core)}, bounded(t)
		var s *Store
		started := make(chan error, 1)
		go func() {
			var err error
			s, err = NewStore(ctx, withoutRows(table), options)
			started <- err
		}()
		eventually(t, "the wait is logged with its remedy", func() bool {
			return slices.ContainsFunc(logs.All(), func(e observer.LoggedEntry) bool {
				return strings.Contains(e.ContextMap()["error"].(string), "training publish")
			})
		})
		if len(started) > 0 {
			t.Fatal("it started with no rows")
		}
		redis.store(t, table)
		must(t, <-started)
		defer s.Close()
		if !slices.Equal(s.Hot(), table.Data[:2500*400]) {
			t.Error("the hot rows are wrong")
		}
	})
}

func TestAnIdleReplicaFillsRedisAgainAfterAFlushOrARestart(t *testing.T) {
	onEachServer(t, func(t *testing.T, redis server) {
		table, admin := randomTable(3000, 400, 1), redis.client(t)
		redis.store(t, table)
		for _, fault := range []func(){
			func() {},
			func() { must(t, admin.FlushAll(t.Context()).Err()) },
			func() { redis.kill(); redis.start() },
		} {
			fault()
			eventually(t, "every row and the mark are in Redis", func() bool { return admin.DBSize(t.Context()).Val() == 3001 })
		}
	})
}

func TestAKilledRedisStopsOnlyTheReplicaWithNoTable(t *testing.T) {
	onEachServer(t, func(t *testing.T, redis server) {
		table := randomTable(200, 16, 1)
		whole, light := redis.store(t, table), redis.store(t, withoutRows(table))
		redis.kill()
		eventually(t, "an idle replica notices", func() bool { return light.Ready() != nil })
		wantError(t, light.Ready(), redis.addr)
		waiting := startFetch(t, light, table, 150, 20)
		fetch(t, whole, table, 150, 20)
		must(t, whole.Ready())
		late := redis.store(t, table)
		fetch(t, late, table, 199)

		redis.start()
		waiting()
		eventually(t, "it is ready again", func() bool { return light.Ready() == nil })
		before := whole.Stats().FromRedis
		eventually(t, "Redis is used again", func() bool {
			fetch(t, whole, table, 150)
			return whole.Stats().FromRedis > before
		})
	})
}

func TestABadValueIsNeverUsedAndIsReplaced(t *testing.T) {
	onEachServer(t, func(t *testing.T, redis server) {
		table, other := randomTable(200, 16, 1), randomTable(200, 16, 2)
		redis.publish(t, table)
		redis.publish(t, other)
		admin, ctx, key := redis.client(t), t.Context(), table.KeyPrefix()
		damage := func() {
			good := admin.Get(ctx, key+"100").Val()
			flipped := []byte(good)
			flipped[3] ^= 1
			must(t, admin.MSet(ctx, key+"100", flipped, key+"101", good, key+"102", good[:16], key+"103", good+"x", key+"104", "",
				key+"105", admin.Get(ctx, other.KeyPrefix()+"105").Val()).Err())
			must(t, admin.Del(ctx, key+"106", key+"107").Err())
			must(t, admin.LPush(ctx, key+"107", "a list").Err())
			must(t, admin.SAdd(ctx, key+"wanted", "-1", "200", "junk").Err())
		}
		rows := rowRange(98, 110)
		light := redis.store(t, withoutRows(table))

		damage()
		waiting := startFetch(t, light, table, rows...)
		eventually(t, "the damage is seen", func() bool { return light.Stats().Damaged >= 6 })
		whole := redis.store(t, table)
		waiting()

		damage()
		eventually(t, "the replica with the table mends what it misses", func() bool {
			before := whole.Stats().FromLocal
			fetch(t, whole, table, rows...)
			return whole.Stats().FromLocal == before
		})
		fetch(t, redis.store(t, withoutRows(other)), other, rows...)
	})
}

func TestAHungRedisHoldsUpNeitherALocalTableNorAStop(t *testing.T) {
	onEachServer(t, func(t *testing.T, redis server) {
		table, valve := randomTable(200, 16, 1), newValve(t, redis)
		valve.addr += "?read_timeout=1h"
		whole, light, closing := valve.store(t, table), valve.store(t, withoutRows(table)), valve.store(t, withoutRows(table))
		valve.shut.Store(true)
		waiting := startFetch(t, light, table, 150)
		fetch(t, whole, table, 150)
		trips := whole.Stats().RoundTrips
		if fetch(t, whole, table, 151); whole.Stats().RoundTrips > trips {
			t.Error("the replica with the table goes on asking a hung Redis")
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancelled, closed := make(chan error), make(chan error)
		go func() { cancelled <- light.Fetch(ctx, []int32{150}, make([]int8, 16)) }()
		go func() { closed <- closing.Fetch(t.Context(), []int32{150}, make([]int8, 16)) }()
		eventually(t, "it is not ready", func() bool { return light.Ready() != nil })
		cancel()
		closing.Close()
		whole.Close()
		if a, b := <-cancelled, <-closed; !errors.Is(a, context.Canceled) || !errors.Is(b, errClosed) {
			t.Error(a, b)
		}
		valve.shut.Store(false)
		waiting()
	})
}

func TestRowsArriveThroughARedisTooSmallForThem(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"allkeys-lru", "allkeys-random"} {
		t.Run(policy, func(t *testing.T) {
			redis := startReal(t, "--maxmemory", "6mb", "--maxmemory-policy", policy, "--port")
			table := randomTable(20_000, 400, 1)
			wantError(t, Publish(bounded(t), redis.client(t), table, func(int) {}), "gone when read back", "maxmemory")
			redis.store(t, table)
			light := redis.store(t, withoutRows(table))
			if fetch(t, light, table, rowRange(0, 12_000)...); light.Stats().Missed == 0 {
				t.Error("nothing was evicted")
			}
		})
	}
}

func TestAFullRedisIsNamed(t *testing.T) {
	t.Parallel()
	redis, table := startReal(t, "--maxmemory", "3mb", "--port"), randomTable(20_000, 400, 1)
	wantError(t, Publish(bounded(t), redis.client(t), table, func(int) {}), "OOM", "raise maxmemory")
	fetch(t, redis.store(t, table), table, 11, 19_999)
}

func TestARepeatingFailureIsLoggedOnce(t *testing.T) {
	t.Parallel()
	redis := startMini(t)
	client := redis.client(t)
	redis.kill()
	core, logs := observer.New(zap.WarnLevel)
	s, err := NewStore(t.Context(), randomTable(20, 4, 1), StoreOptions{Redis: client, Log: zap.New(core)})
	must(t, err)
	defer s.Close()
	eventually(t, "it has failed five times", func() bool { return s.Stats().Errors >= 5 })
	all := logs.All()
	if len(all) == 0 || len(all) > 1 && all[1].Time.Sub(all[0].Time) < logEvery {
		t.Errorf("logged %v", all)
	}
}
